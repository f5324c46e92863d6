//! Filters for having an edge, in queries, row systems and collectors.

use crate::*;
use heddle_ecs::{HasSource, HasTarget, NoSource, NoTarget, PresenceFilter};
use heddle_tests::{THREADS, eager_schedule};

fn matches<F: PresenceFilter>(world: &World) -> Vec<Entity> {
    world.query::<Entity>().filter::<F>().iter().collect()
}

#[test]
fn edge_filters_combine_with_others() {
    let mut world = World::new();
    let [a, b, c] = spawn(&mut world);
    let armed = world.spawn(Ammo(1));
    assert_eq!(matches::<HasTarget<Likes>>(&world), []);
    assert_eq!(matches::<NoTarget<Likes>>(&world), [a, b, c, armed]);

    world.relate_batch([(armed, b, Likes(0)), (a, b, Likes(0))]).unwrap();
    world.relate(a, c, Knows(0)).unwrap();

    assert_eq!(matches::<HasTarget<Likes>>(&world), [a, armed]);
    assert_eq!(matches::<NoSource<Likes>>(&world), [a, c, armed]);
    assert_eq!(matches::<(HasTarget<Likes>, Without<Ammo>)>(&world), [a]);
    assert_eq!(matches::<Or<(HasSource<Likes>, With<Ammo>)>>(&world), [b, armed]);
    assert_eq!(matches::<(HasTarget<Knows>, HasSource<Knows>)>(&world), [a, c]);
}

#[test]
fn row_systems_and_parallel_loops_see_only_entities_with_an_edge() {
    fn heal_members(hp: &mut Hp) {
        hp.0 += 1;
    }
    fn arm_loners(mut loners: Query<&mut Ammo, NoTarget<MemberOf>>) {
        loners.par_for_each(|ammo| ammo.0 += 1);
    }
    for threads in THREADS {
        let mut world = World::new();
        let squad = world.spawn(());
        let tanks = world.spawn_batch((0..if cfg!(miri) { 70 } else { 3_001 }).map(|_| (Hp(0), Ammo(0))));
        let mut schedule = eager_schedule(threads);
        schedule.add(each(heal_members).filter::<HasTarget<MemberOf>>()).unwrap();
        schedule.add(arm_loners).unwrap();
        // The systems meet the world before the relation does.
        schedule.tick(&mut world, 1.0).unwrap();
        world.relate_batch(tanks.iter().step_by(3).map(|&tank| (tank, squad, MemberOf(0)))).unwrap();
        schedule.tick(&mut world, 1.0).unwrap();

        for (index, &tank) in tanks.iter().enumerate() {
            let expected = if index % 3 == 0 { (Hp(1), Ammo(1)) } else { (Hp(0), Ammo(2)) };
            assert_eq!((*world.get(tank).unwrap(), *world.get(tank).unwrap()), expected);
        }
    }
}

#[test]
fn a_collector_follows_who_has_an_edge() {
    let mut world = World::new();
    let [tank, scout, red, blue] = spawn(&mut world);
    let members = world.collector(Filter::new().passing::<HasTarget<MemberOf>>());
    let flush = |world: &mut World| {
        let collection = members.flush(world).unwrap();
        (collection.entered().to_vec(), collection.left().to_vec())
    };

    world.relate_batch([(tank, red, MemberOf(0)), (scout, red, MemberOf(0))]).unwrap();
    assert_eq!(flush(&mut world), (vec![tank, scout], vec![]));
    world.relate(tank, blue, MemberOf(0)).unwrap();
    assert_eq!(flush(&mut world), (vec![], vec![]));
    world.despawn(red).unwrap();
    assert_eq!(flush(&mut world), (vec![], vec![scout]));
    world.clear().unwrap();
    assert_eq!(flush(&mut world), (vec![], vec![tank]));
}
