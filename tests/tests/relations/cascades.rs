//! Who dies with a target, and in which order.

use crate::*;
use heddle_ecs::{ComponentChange, EdgeEvent};
use std::sync::{Arc, Mutex};

/// The entities that `despawn` destroys, in order. No edge may name a dead entity at any point.
fn deaths(world: &mut World, despawn: impl FnOnce(&mut World)) -> Vec<Entity> {
    let dead = Arc::new(Mutex::new(Vec::new()));
    let log = dead.clone();
    let _watching = world.subscribe_component::<Hp>(move |world, event| {
        if event.change == ComponentChange::Removed {
            log.lock().unwrap().push(event.entity);
            for (source, target, _) in [edges::<Needs>(world), edges::<Likes>(world)].concat() {
                assert!(world.is_alive(source) && world.is_alive(target));
            }
        }
    });
    despawn(world);
    dead.lock().unwrap().clone()
}

fn needs(world: &mut World, pairs: &[(Entity, Entity)]) {
    world.relate_batch(pairs.iter().map(|&(source, target)| (source, target, Needs(0)))).unwrap();
}

#[test]
fn a_pair_related_both_ways_cascades_one_way() {
    for victim_is_needed in [true, false] {
        let mut world = World::new();
        let [turret, tank] = spawn(&mut world);
        needs(&mut world, &[(turret, tank)]);
        world.relate(tank, turret, Likes(0)).unwrap();

        let victim = if victim_is_needed { tank } else { turret };
        let dead = deaths(&mut world, |world| world.despawn(victim).unwrap());

        assert_eq!(dead, if victim_is_needed { vec![turret, tank] } else { vec![turret] });
        assert!(world.related::<Needs>().is_empty() && world.related::<Likes>().is_empty());
    }
}

#[test]
fn a_ring_dies_once() {
    let mut world = World::new();
    let [a, b, c, bystander] = spawn(&mut world);
    needs(&mut world, &[(b, a), (c, b), (a, c), (a, a), (a, bystander)]);
    assert_eq!(deaths(&mut world, |world| world.despawn(a).unwrap()), [c, b, a]);
}

#[test]
fn in_a_diamond_each_dies_before_what_it_needs() {
    let mut world = World::new();
    let [top, left, right, bottom] = spawn(&mut world);
    needs(&mut world, &[(left, top), (right, top), (bottom, left), (bottom, right)]);
    assert_eq!(deaths(&mut world, |world| world.despawn(top).unwrap()), [bottom, right, left, top]);
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_chain_of_a_million_needs_no_stack() {
    let mut world = World::new();
    let chain = world.spawn_batch((0..1_000_000).map(|_| ()));
    world.relate_batch(chain.windows(2).map(|pair| (pair[1], pair[0], Needs(0)))).unwrap();
    world.despawn(chain[1]).unwrap();
    assert!(world.entities().eq([chain[0]]));
    assert!(world.related::<Needs>().is_empty());
}

#[test]
fn a_cascade_follows_edges_and_parent_links_in_turn() {
    for whole_tree in [false, true] {
        let mut world = World::new();
        let [root, child, a, b, c, d] = spawn(&mut world);
        needs(&mut world, &[(a, root), (c, b)]);
        for (child, parent) in [(child, root), (b, a), (d, c)] {
            world.set_parent(child, parent).unwrap();
        }
        if whole_tree {
            assert_eq!(deaths(&mut world, |world| world.despawn_tree(root).unwrap()), [d, c, b, a, child, root]);
        } else {
            assert_eq!(deaths(&mut world, |world| world.despawn(root).unwrap()), [d, c, b, a, root]);
            assert_eq!(world.parent(child), None);
        }
    }
}

#[test]
fn a_tree_dies_in_the_same_order_beside_an_unrelated_cascade() {
    let orders = [false, true].map(|with_cascade| {
        let mut world = World::new();
        let entities = spawn::<32>(&mut world);
        let mut dice = Dice(3);
        for index in 1..30 {
            world.set_parent(entities[index], entities[dice.below(index)]).unwrap();
        }
        if with_cascade {
            needs(&mut world, &[(entities[30], entities[31])]);
        }
        deaths(&mut world, |world| world.despawn_tree(entities[0]).unwrap())
    });
    assert_eq!(orders[0].len(), 30);
    assert_eq!(orders[0], orders[1]);
}

#[test]
fn the_order_does_not_depend_on_which_relation_was_used_first() {
    let orders = [false, true].map(|twin_first| {
        let mut world = World::new();
        let [root, dependant, twin] = spawn(&mut world);
        if twin_first {
            world.relate(root, twin, Twin(0)).unwrap();
        }
        needs(&mut world, &[(dependant, root)]);
        world.relate(root, twin, Twin(0)).unwrap();
        deaths(&mut world, |world| world.despawn(root).unwrap())
    });
    assert_eq!(orders[0].len(), 3);
    assert_eq!(orders[0], orders[1]);
}

#[test]
fn a_handler_can_neither_save_a_victim_nor_leave_a_dependant_behind() {
    let mut world = World::new();
    let [root, first, second, latecomer] = spawn(&mut world);
    needs(&mut world, &[(second, root), (first, root)]);
    let _meddling = world.subscribe_component::<Hp>(move |world, event| {
        if event.entity == first {
            world.unrelate::<Needs>(second, root).unwrap();
            world.relate(latecomer, root, Needs(0)).unwrap();
        }
    });
    assert_eq!(deaths(&mut world, |world| world.despawn(root).unwrap()), [first, second, latecomer, root]);
}

#[test]
fn clearing_gives_the_same_ids_whether_or_not_anything_watches() {
    let next_ids = [false, true].map(|watched| {
        let mut world = World::new();
        let [a, _, c] = spawn(&mut world);
        needs(&mut world, &[(c, a)]);
        let _watching = watched.then(|| world.subscribe(|_, _: &EdgeEvent<Needs>| {}));
        world.clear().unwrap();
        assert!(world.related::<Needs>().is_empty());
        spawn::<3>(&mut world)
    });
    assert_eq!(next_ids[0], next_ids[1]);
}

/// Spawns and despawns that alternate within one table are replayed by a loop of their own.
#[test]
fn despawns_between_recorded_spawns_cascade_too() {
    let mut world = World::new();
    let entities = spawn::<41>(&mut world);
    let mut buffer = CommandBuffer::new();
    for pair in entities.chunks_exact(2) {
        needs(&mut world, &[(pair[1], pair[0])]);
        buffer.spawn(Hp(100));
        buffer.despawn(pair[0]).unwrap();
    }
    buffer.flush(&mut world).unwrap();
    assert_eq!(world.len(), 21);
    assert!(world.related::<Needs>().is_empty());
}
