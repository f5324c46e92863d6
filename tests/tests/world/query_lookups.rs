//! The items of the only entity, of a list, and of every pair; and `Has`.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, Has};

/// A schedule that logs the changed `Pos`s, and has seen those there are.
fn watcher(world: &mut World) -> (Schedule, Log<Entity>) {
    let changed = Log::new();
    let log = changed.clone();
    let mut schedule = Schedule::with_threads(1).unwrap();
    schedule.add(move |query: Query<Entity, Changed<Pos>>| log.extend(&query)).unwrap();
    tick(&mut schedule, world);
    changed.take();
    (schedule, changed)
}

#[test]
fn single_wants_exactly_one_match() {
    let mut world = World::new();
    assert_fails!(world.query::<&Pos>().single(), Error::NotSingle { found: 0, .. }, "`&Pos` matches 0 entities");
    world.spawn(Pos(1));
    let chosen = world.spawn((Pos(2), Fly));
    let asleep = world.spawn((Pos(3), Fly));
    world.set_enabled(asleep, false).unwrap();
    let (mut schedule, changed) = watcher(&mut world);

    assert_fails!(world.query_mut::<&mut Pos>().single_mut(), Error::NotSingle { found: 2, .. });
    world.query_mut::<&mut Pos>().filter::<With<Fly>>().single_mut().unwrap().0 = 9;

    let kept = world.query::<(Entity, &Pos)>().filter::<With<Fly>>().into_single().unwrap();
    assert_eq!(kept, (chosen, &Pos(9)));
    tick(&mut schedule, &mut world);
    assert_eq!(changed.take(), [chosen], "a call that fails marks nothing");
}

#[test]
fn a_list_gives_the_items_that_match_in_its_own_order() {
    let mut world = World::new();
    let [first, second, dead, asleep] = [1, 2, 3, 4].map(|n| world.spawn(Pos(n)));
    let bare = world.spawn(());
    world.despawn(dead).unwrap();
    world.set_enabled(asleep, false).unwrap();

    let list = vec![second, dead, bare, first, asleep, Entity::NULL, second];
    let query = world.query::<&Pos>();

    assert!(query.iter_many(&list).eq(&[Pos(2), Pos(1), Pos(2)]));
    assert_eq!(query.iter_many(list).count(), 3);
}

#[test]
fn a_list_is_lent_mutably_all_at_once_unless_it_repeats() {
    let mut world = World::new();
    let all = world.spawn_batch((0..5).map(Pos));
    let bare = world.spawn(());
    let (mut schedule, changed) = watcher(&mut world);

    let mut query = world.query_mut::<&mut Pos>();
    let repeated = query.iter_many_mut([all[0], all[2], all[4], all[2]]).map(|items| items.len());
    assert_fails!(repeated, Error::RepeatedEntity { entity, .. } if *entity == all[2]);
    let mut items: Vec<_> = query.iter_many_mut([all[3], bare, bare, all[1], all[0]]).unwrap().take(2).collect();
    let [from, to] = &mut items[..] else { panic!("two were taken") };
    std::mem::swap(*from, *to);

    assert!(world.query::<&Pos>().iter().eq(&[0, 3, 2, 1, 4].map(Pos)));
    tick(&mut schedule, &mut world);
    assert_eq!(changed.take(), [all[1], all[3]]);
}

fn several_from_a_world<const P: bool>() {
    let mut world = World::new();
    let [orc, elf] = [1, 2].map(|hp| world.spawn(Hp::<P>(hp)));
    let bare = world.spawn(());
    world.set_enabled(elf, false).unwrap();

    let [first, second] = world.get_disjoint_mut::<Hp<P>, 2>([orc, elf]).unwrap();
    std::mem::swap(first, second);

    assert_eq!([orc, elf].map(|entity| world.get::<Hp<P>>(entity).unwrap().0), [2, 1]);
    assert_fails!(world.get_disjoint_mut::<Hp<P>, 2>([orc, orc]), Error::RepeatedEntity { .. });
    assert_fails!(world.get_disjoint_mut::<Hp<P>, 2>([orc, bare]), Error::MissingComponent { .. });
    assert_fails!(world.get_disjoint_mut::<Hp<P>, 2>([Entity::NULL, orc]), Error::NotAlive { .. });
}

#[test]
fn a_world_lends_one_type_of_several_entities() {
    several_from_a_world::<TABLE>();
    several_from_a_world::<PACKED>();
}

fn pairs_across_tables<const P: bool>() {
    let mut world = World::new();
    for n in 0..if cfg!(miri) { 12 } else { 150 } {
        let entity = world.spawn(Pos(n));
        if n % 7 != 0 {
            world.insert(entity, Hp::<P>(0)).unwrap();
        }
        if n % 3 == 0 {
            world.insert(entity, Sel).unwrap();
        }
    }
    let order: Vec<_> = world.entities().filter(|&entity| world.has::<Hp<P>>(entity)).collect();
    let mut expected = Vec::new();
    for (index, &first) in order.iter().enumerate() {
        expected.extend(order[index + 1..].iter().map(|&second| (first, second)));
    }

    let mut query = world.query_mut::<(Entity, &mut Hp<P>)>();
    assert!(query.pairs().map(|(first, second)| (first.0, second.0)).eq(expected.iter().copied()));
    let mut visited = Vec::new();
    query.for_each_pair(|(first, hp), (second, other_hp)| {
        visited.push((first, second));
        hp.0 += 1;
        other_hp.0 += 1;
    });

    assert_eq!(visited, expected);
    assert!(world.query::<&Hp<P>>().iter().all(|hp| hp.0 as usize == order.len() - 1));
}

#[test]
fn every_pair_is_visited_once_in_iteration_order() {
    pairs_across_tables::<TABLE>();
    pairs_across_tables::<PACKED>();
}

#[test]
fn one_entity_makes_no_pair_and_is_not_marked() {
    let mut world = World::new();
    world.spawn(Pos(0));
    let (mut schedule, changed) = watcher(&mut world);

    world.query_mut::<&mut Pos>().for_each_pair(|_, _| panic!("there is no pair"));

    assert_eq!(world.query::<&Pos>().pairs().count(), 0);
    tick(&mut schedule, &mut world);
    assert_eq!(changed.take(), []);
}

fn has_tells_presence<const P: bool>() {
    let mut world = World::new();
    let all = world.spawn_batch((0..100).map(Pos));
    assert!(world.query::<Has<Hp<P>>>().iter().eq([false; 100]), "a type that the world has not met");
    for &entity in &all[20..70] {
        world.insert(entity, Hp::<P>(0)).unwrap();
    }
    world.set_enabled(all[0], false).unwrap();
    let expected: Vec<_> = (1..100).map(|n| (n, (20..70).contains(&n))).collect();

    let mut query = world.query::<(&Pos, Has<Hp<P>>)>();
    assert_eq!(sorted(query.iter().map(|(pos, has)| (pos.0, has))), expected);
    assert_eq!(sorted(query.slices().flat_map(|(run, has)| run.iter().map(move |pos| (pos.0, has)))), expected);
    let mut visited = Vec::new();
    query.for_each(|(pos, has)| visited.push((pos.0, has)));
    assert_eq!(sorted(visited), expected);
    assert_eq!(world.query::<Has<Hp<P>>>().count(), 99);
}

#[test]
fn has_tells_presence_and_excludes_nobody() {
    has_tells_presence::<TABLE>();
    has_tells_presence::<PACKED>();
}

#[test]
fn has_conflicts_with_no_writer() {
    let mut schedule = Schedule::with_threads(1).unwrap();
    assert!(schedule.add(|_: Query<Has<Pos>>, _: Query<(&mut Pos, Has<Pos>)>| {}).is_ok());
}
