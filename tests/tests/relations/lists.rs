//! Random edits of every kind of relation, against one plain list.

use crate::*;
use heddle_ecs::{Error, Format, HasSource, HasTarget, Snapshot};

type Edge = (Entity, Entity, u32);

/// The entity at the other end of `edge`, if `R` lets it be followed from `entity` in that direction.
fn other_end<R: Relation>((source, target, _): Edge, entity: Entity, forwards: bool) -> Option<Entity> {
    if source == entity && (forwards || R::SYMMETRIC) {
        Some(target)
    } else if target == entity && (!forwards || R::SYMMETRIC) {
        Some(source)
    } else {
        None
    }
}

fn adjacent<R: Relation>(list: &[Edge], entity: Entity, forwards: bool) -> Vec<(Entity, u32)> {
    list.iter().filter_map(|&edge| Some((other_end::<R>(edge, entity, forwards)?, edge.2))).collect()
}

/// `start`, and all that edges lead to from it, breadth first.
fn closure<R: Relation>(list: &[Edge], start: Entity, forwards: bool) -> Vec<Entity> {
    let mut met = vec![start];
    let mut next = 0;
    while next < met.len() {
        for (other, _) in adjacent::<R>(list, met[next], forwards) {
            if !met.contains(&other) {
                met.push(other);
            }
        }
        next += 1;
    }
    met
}

fn position<R: Relation>(list: &[Edge], source: Entity, target: Entity) -> Option<usize> {
    list.iter().position(|&edge| other_end::<R>(edge, source, true) == Some(target))
}

/// Returns whether the edge is accepted.
fn relate<R: Relation>(list: &mut Vec<Edge>, (source, target, number): Edge) -> bool {
    if let Some(index) = position::<R>(list, source, target) {
        list[index].2 = number;
        return true;
    }
    if R::ACYCLIC && closure::<R>(list, target, true).contains(&source) {
        return false;
    }
    if R::TARGETS == Targets::One {
        list.retain(|&edge| other_end::<R>(edge, source, true).is_none());
        list.retain(|&edge| !R::SYMMETRIC || other_end::<R>(edge, target, true).is_none());
    }
    list.push((source, target, number));
    true
}

fn check_entity<R: Numbered>(world: &World, list: &[Edge], entity: Entity) {
    let related = world.related::<R>();
    let numbers = |edges: heddle_ecs::Edges<R>| Vec::from_iter(edges.map(|(other, data)| (other, data.number())));
    let outgoing = adjacent::<R>(list, entity, true);
    let incoming = adjacent::<R>(list, entity, false);
    assert_eq!(numbers(related.edges_from(entity)), outgoing);
    assert_eq!(numbers(related.edges_to(entity)), incoming);
    assert!(related.sources(entity).rev().eq(incoming.iter().rev().map(|&(other, _)| other)));
    assert_eq!(related.targets(entity).len(), outgoing.len());
    for &(target, number) in &outgoing {
        assert_eq!(related.get(entity, target).map(|data| data.number()), Some(number));
    }
    assert_eq!(world.query::<Entity>().filter::<HasTarget<R>>().contains(entity), !outgoing.is_empty());
    assert_eq!(world.query::<Entity>().filter::<HasSource<R>>().contains(entity), !incoming.is_empty());
}

fn follows_a_plain_list<R: Numbered>(steps: u32) {
    let registry = registry();
    let mut world = World::new();
    let mut list = Vec::<Edge>::new();
    let mut dice = Dice(7);
    let mut entities = spawn::<24>(&mut world);
    let mut snapshot = Snapshot::new();
    let mut at_snapshot = None;
    for step in 0..if cfg!(miri) { 300 } else { steps } {
        // The first few entities are hubs, whose lists grow long and shrink again.
        let among = if dice.below(2) == 0 { 3 } else { entities.len() };
        let source = entities[dice.below(among)];
        let target = entities[dice.below(entities.len())];
        match dice.below(400) {
            0..230 => {
                let result = world.relate(source, target, R::new(step));
                assert_eq!(result.is_ok(), relate::<R>(&mut list, (source, target, step)));
                assert!(matches!(result, Ok(()) | Err(Error::RelationCycle { .. })));
            }
            230..370 => {
                let expected = position::<R>(&list, source, target).map(|index| list.remove(index).2);
                assert_eq!(world.unrelate::<R>(source, target).unwrap().map(R::number), expected);
            }
            370..374 => {
                world.unrelate_targets::<R>(source).unwrap();
                list.retain(|&edge| other_end::<R>(edge, source, true).is_none());
            }
            374..378 => {
                world.unrelate_sources::<R>(target).unwrap();
                list.retain(|&edge| other_end::<R>(edge, target, false).is_none());
            }
            378..388 => {
                let cascades = R::ON_TARGET_GONE == OnTargetGone::Despawn;
                let dead = if cascades { closure::<R>(&list, target, false) } else { vec![target] };
                world.despawn(target).unwrap();
                list.retain(|(source, target, _)| !dead.contains(source) && !dead.contains(target));
                assert_eq!(world.len(), entities.len() - dead.len());
                for entity in entities.iter_mut().filter(|entity| dead.contains(entity)) {
                    *entity = world.spawn(Hp(step));
                }
            }
            388..392 => {
                assert_eq!(
                    Vec::from_iter(world.related::<R>().walk_targets(source)),
                    closure::<R>(&list, source, true)[1..]
                );
                let targets = adjacent::<R>(&list, source, true);
                let reaches = targets.iter().any(|&(next, _)| closure::<R>(&list, next, true).contains(&target));
                assert_eq!(world.related::<R>().reaches(source, target), reaches);
            }
            392..394 => {
                for (.., data) in world.related_mut::<R>().iter_mut() {
                    *data = R::new(data.number() + 1);
                }
                for edge in &mut list {
                    edge.2 += 1;
                }
            }
            394..396 => {
                world.snapshot_into(&registry, &mut snapshot).unwrap();
                at_snapshot = Some((list.clone(), entities));
            }
            396..398 => {
                if let Some(earlier) = &at_snapshot {
                    world.restore(&registry, &snapshot).unwrap();
                    (list, entities) = earlier.clone();
                }
            }
            398 => world.shrink(),
            _ => {
                let save = world.save(&registry, Format::Binary).unwrap();
                world = World::new();
                world.load(&registry, &save).unwrap();
            }
        }
        // After a despawn, `target` is a dead handle whose slot is in use again.
        check_entity::<R>(&world, &list, source);
        check_entity::<R>(&world, &list, target);
        if step % 16 == 0 {
            assert_eq!(edges::<R>(&world), list);
            assert_eq!(world.related::<R>().len(), list.len());
        }
    }
}

#[test]
fn many_to_many_edges_follow_a_plain_list() {
    follows_a_plain_list::<Likes>(100_000);
}

#[test]
fn edges_to_one_target_follow_a_plain_list() {
    follows_a_plain_list::<MemberOf>(15_000);
}

#[test]
fn cascading_edges_follow_a_plain_list() {
    follows_a_plain_list::<Needs>(15_000);
    follows_a_plain_list::<Twin>(15_000);
}

#[test]
fn symmetric_edges_follow_a_plain_list() {
    follows_a_plain_list::<Knows>(15_000);
    follows_a_plain_list::<Married>(15_000);
}

#[test]
fn acyclic_edges_follow_a_plain_list() {
    follows_a_plain_list::<After>(15_000);
    follows_a_plain_list::<ReportsTo>(15_000);
    follows_a_plain_list::<Wired>(15_000);
}

#[test]
fn a_refused_edge_changes_nothing() {
    let mut world = World::new();
    let [a, b, c, dead] = spawn(&mut world);
    world.despawn(dead).unwrap();
    world.relate_batch([(a, b, ReportsTo(1)), (b, c, ReportsTo(2))]).unwrap();

    fails_with(world.relate(b, a, ReportsTo(3)), "`ReportsTo` is acyclic");
    fails_with(world.relate(a, dead, ReportsTo(3)), "not alive");
    fails_with(world.relate(Entity::NULL, a, ReportsTo(3)), "not alive");
    assert_eq!(world.unrelate::<ReportsTo>(a, dead).unwrap(), None);
    assert_eq!(edges::<ReportsTo>(&world), [(a, b, 1), (b, c, 2)]);

    fails_with(world.relate_batch([(a, b, Likes(1)), (a, dead, Likes(2)), (a, c, Likes(3))]), "not alive");
    assert_eq!(edges::<Likes>(&world), [(a, b, 1)]);
}

#[test]
fn a_batch_survives_a_size_hint_that_lies() {
    struct Liar(Option<(Entity, Entity, Likes)>);
    impl Iterator for Liar {
        type Item = (Entity, Entity, Likes);

        fn next(&mut self) -> Option<Self::Item> {
            self.0.take()
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (usize::MAX, None)
        }
    }
    let mut world = World::new();
    let [a, b] = spawn(&mut world);
    world.relate_batch(Liar(Some((a, b, Likes(1))))).unwrap();
    assert_eq!(edges::<Likes>(&world), [(a, b, 1)]);
}

#[test]
fn relating_moves_no_row() {
    let mut world = World::new();
    let mut entities = world.spawn_batch((0..500).map(Hp));
    entities.extend(world.spawn_batch((0..500).map(|n| (Hp(n), Ammo(n)))));
    let addresses = |world: &World| Vec::from_iter(world.query::<&Hp>().iter().map(std::ptr::from_ref));
    let before = addresses(&world);

    let edges = entities.iter().zip(entities.iter().rev()).map(|(&source, &target)| (source, target, MemberOf(0)));
    world.relate_batch(edges).unwrap();

    assert_eq!(addresses(&world), before);
    assert!(world.entities().eq(entities));
}

/// With a search of either list for each edge, this would take many minutes.
#[test]
#[cfg_attr(miri, ignore)]
fn a_hub_loses_edges_from_the_middle_of_its_lists() {
    let mut world = World::new();
    let hub = world.spawn(());
    let others = world.spawn_batch((0..200_000).map(|_| ()));
    world.relate_batch(others.iter().flat_map(|&other| [(hub, other, Likes(0)), (other, hub, Likes(0))])).unwrap();

    for &other in others.iter().rev().step_by(2) {
        assert!(world.unrelate::<Likes>(hub, other).unwrap().is_some());
        assert!(world.unrelate::<Likes>(other, hub).unwrap().is_some());
    }

    assert!(world.related::<Likes>().targets(hub).eq(others.iter().copied().step_by(2)));
    assert!(world.related::<Likes>().sources(hub).eq(others.iter().copied().step_by(2)));
}

#[test]
fn the_edges_of_one_entity_can_be_written_from_either_end() {
    struct Owes(u32);
    impl Relation for Owes {}

    let mut world = World::new();
    let [ann, bo, cy] = [(); 3].map(|()| world.spawn(()));
    world.relate_batch([(ann, bo, Owes(0)), (ann, cy, Owes(0)), (bo, cy, Owes(0))]).unwrap();
    let mut debts = world.related_mut::<Owes>();
    for (_, debt) in debts.edges_from_mut(ann) {
        debt.0 += 1;
    }
    for (_, debt) in debts.edges_to_mut(cy) {
        debt.0 += 10;
    }
    assert!(world.related::<Owes>().iter().map(|(.., debt)| debt.0).eq([1, 11, 10]));
}
