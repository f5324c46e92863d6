//! Which rows each way of writing marks, and which rows each way of reading finds, against a plain model.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Mut, QueryFilter};
use std::collections::BTreeSet;

/// A schedule whose one system lists what passes `F`, and checks that every way of reading agrees.
struct Reader {
    schedule: Schedule,
    runs: Log<Vec<Entity>>,
}

impl Reader {
    fn new<F: QueryFilter>() -> Self {
        let runs = Log::new();
        let log = runs.clone();
        let read = move |mut query: Query<Entity, F>| {
            let mut by_loop = Vec::new();
            for entity in &query {
                by_loop.push(entity);
            }
            let mut by_call = Vec::new();
            query.for_each(|entity| by_call.push(entity));
            assert_eq!(by_call, by_loop);
            assert_eq!(query.slices().flatten().copied().collect::<Vec<_>>(), by_loop);
            assert_eq!(query.iter().last(), by_loop.last().copied());
            assert_eq!((query.count(), query.is_empty()), (by_loop.len(), by_loop.is_empty()));
            assert!(by_loop.iter().all(|&entity| query.contains(entity)));

            let mut rest = query.iter();
            let mut resumed: Vec<_> = rest.by_ref().take(by_loop.len() / 3).collect();
            let (least, most) = rest.size_hint();
            assert!((least..=most.unwrap()).contains(&(by_loop.len() - resumed.len())));
            rest.for_each(|entity| resumed.push(entity));
            assert_eq!(resumed, by_loop);
            log.push(by_loop);
        };
        let mut schedule = Schedule::with_threads(1).unwrap();
        schedule.add(read).unwrap();
        Self { schedule, runs }
    }

    fn read(&mut self, world: &mut World) -> Vec<Entity> {
        tick(&mut self.schedule, world);
        self.runs.take().remove(0)
    }
}

/// Writes some `Hp`s in one of many ways, and gives the entities that must now count as changed.
fn write<const P: bool>(world: &mut World, rng: &mut Rng) -> Vec<Entity> {
    let mut written = Vec::new();
    let most = world.query::<&Hp<P>>().count();
    let some = rng.range(0..=most);
    let grounded = Filter::new().none_of::<Fly>();
    let mut query = world.query_mut::<(Entity, &mut Hp<P>)>();
    match rng.range(0..10) {
        0 => {
            for (entity, _) in query {
                written.push(entity);
            }
        }
        1 | 2 => written.extend(query.iter_mut().take(some).map(|(entity, _)| entity)),
        3 => query.for_each(|(entity, _)| written.push(entity)),
        4 => written.extend(query.matching(&grounded).into_iter().take(some).map(|(entity, _)| entity)),
        5 => written.extend(query.filter::<With<Fly>>().into_iter().take(some).map(|(entity, _)| entity)),
        6 => written.extend(query.slices_mut().take(1).flat_map(|(entities, _)| entities)),
        7 => {
            let mut rest = query.iter_mut();
            written.extend(rest.by_ref().take(some).map(|(entity, _)| entity));
            rest.for_each(|(entity, _)| written.push(entity));
        }
        8 => {
            for (entity, hp) in world.query_mut::<(Entity, Option<&mut Hp<P>>)>().into_iter().take(some) {
                if hp.is_some() {
                    written.push(entity);
                }
            }
        }
        _ => {
            for (entity, mut hp) in world.query_mut::<(Entity, Mut<Hp<P>>)>() {
                if rng.chance(0.02) {
                    hp.0 += 1;
                    written.push(entity);
                }
            }
        }
    }
    written
}

/// Moves rows about, which changes no value.
fn move_rows(world: &mut World, rng: &mut Rng) {
    let all: Vec<_> = world.entities().collect();
    let entity = all[rng.range(0..all.len())];
    match rng.range(0..8) {
        0 => world.despawn(entity).unwrap(),
        1 | 2 => world.insert(entity, Sel).unwrap(),
        3 | 4 => _ = world.remove::<Sel>(entity),
        5 => world.sort_rows_by_key(|pos: &Pos| pos.0.wrapping_mul(entity.slot() | 1) % 101),
        6 => world.shrink(),
        _ => world.insert(entity, Fly).unwrap(),
    }
}

fn readers_find_what_was_lent<const P: bool>() {
    let steps = if cfg!(miri) { 30 } else { 1200 };
    for (seed, rows) in [(1, 150), (2, 700)].into_iter().take(if cfg!(miri) { 1 } else { 2 }) {
        let mut rng = Rng::from_seed(seed);
        let mut world = World::new();
        for (row, entity) in world.spawn_batch((0..rows).map(|n| (Pos(n), Hp::<P>(n)))).into_iter().enumerate() {
            if row % 5 == 0 || (64..140).contains(&row) {
                world.insert(entity, Fly).unwrap();
            }
            if row % 9 == 0 {
                world.insert(entity, Sel).unwrap();
            }
        }
        // They read at different rates, so that each has its own share of the writes to catch up on.
        let mut readers =
            [0.7, 0.2].map(|rate| (rate, Reader::new::<Changed<Hp<P>>>(), BTreeSet::from_iter(world.entities())));
        let mut fliers = Reader::new::<(Changed<Hp<P>>, With<Fly>)>();
        let mut either = Reader::new::<Or<(Changed<Hp<P>>, With<Fly>)>>();
        for step in 0..steps {
            let mut written = Vec::new();
            match rng.range(0..8) {
                0..4 => written = write::<P>(&mut world, &mut rng),
                4 => written.push(world.spawn((Pos(step), Hp::<P>(0)))),
                _ => move_rows(&mut world, &mut rng),
            }
            for (index, (rate, reader, unseen)) in readers.iter_mut().enumerate() {
                unseen.extend(&written);
                if !rng.chance(*rate) {
                    continue;
                }
                let expected = |world: &World, keep: fn(bool, bool) -> bool| {
                    let passes = |entity: &Entity| keep(unseen.contains(entity), world.has::<Fly>(*entity));
                    world.entities().filter(passes).collect::<Vec<_>>()
                };
                assert_eq!(reader.read(&mut world), expected(&world, |changed, _| changed), "step {step}");
                if index == 0 {
                    assert_eq!(fliers.read(&mut world), expected(&world, |changed, flies| changed && flies));
                    assert_eq!(either.read(&mut world), expected(&world, |changed, flies| changed || flies));
                }
                unseen.clear();
            }
        }
    }
}

/// However loops start and stop, and however rows move between them.
#[test]
fn only_the_rows_that_were_lent_count_as_changed() {
    readers_find_what_was_lent::<TABLE>();
    readers_find_what_was_lent::<PACKED>();
}

/// A loop's marks come back with a snapshot, and those of a later loop do not outlive the restore.
#[test]
fn a_restore_brings_back_the_marks_of_its_moment() {
    let mut registry = Registry::new();
    registry.component::<Pos>("pos");
    let mut world = World::new();
    let all = world.spawn_batch((0..200).map(Pos));
    let mut reader = Reader::new::<Changed<Pos>>();
    reader.read(&mut world);

    assert_eq!(world.query_mut::<&mut Pos>().into_iter().take(70).count(), 70);
    let snapshot = world.snapshot(&registry).unwrap();
    tick(&mut Schedule::with_threads(1).unwrap(), &mut world);
    world.query_mut::<&mut Pos>().for_each(|pos| pos.0 += 1);
    world.restore(&registry, &snapshot).unwrap();

    assert_eq!(reader.read(&mut world), all[..70]);
}

#[test]
fn set_if_neq_marks_only_a_different_value() {
    let mut world = World::new();
    let all = world.spawn_batch([3, 7, 3, 1].map(Pos));
    let mut reader = Reader::new::<Changed<Pos>>();
    reader.read(&mut world);

    let stored = Vec::from_iter(world.query_mut::<Mut<Pos>>().into_iter().map(|mut pos| pos.set_if_neq(Pos(3))));

    assert_eq!(stored, [false, true, false, true]);
    assert_eq!(reader.read(&mut world), [all[1], all[3]]);
    assert!(world.query::<&Pos>().iter().all(|pos| pos.0 == 3));
}

#[test]
fn a_lazy_loan_marks_its_own_rows_however_it_was_lent() {
    let mut world = World::new();
    let all = world.spawn_batch((0..300).map(Pos));
    let selected = world.spawn_batch((300..303).map(|n| (Pos(n), Sel)));
    let mut reader = Reader::new::<Changed<Pos>>();
    reader.read(&mut world);

    let mut query = world.query_mut::<Mut<Pos>>();
    assert_eq!(query.get_mut(all[5]).unwrap().0, 5);
    query.get_mut(all[6]).unwrap().into_inner();
    query.get_mut(all[7]).unwrap().reborrow().0 = 7;
    query.for_each(|mut pos| _ = pos.0 == 250 && pos.set_if_neq(Pos(0)));
    for mut slice in query.slices_mut() {
        if slice.len() == 3 {
            slice[0].0 = 0;
        }
    }

    assert_eq!(reader.read(&mut world), [&[all[6], all[7], all[250]], &selected[..]].concat());
}

/// The threads' ranges start in the middle of the table.
#[test]
fn a_parallel_loop_marks_only_what_it_writes() {
    for mut schedule in schedules() {
        let mut world = World::new();
        let all = world.spawn_batch((0..1000).map(Pos));
        let mut reader = Reader::new::<Changed<Pos>>();
        reader.read(&mut world);
        let heal = |mut pos: Mut<Pos>| _ = pos.0 % 333 == 1 && pos.set_if_neq(Pos(0));
        schedule.add(move |mut query: Query<Mut<Pos>>| query.par_for_each(heal)).unwrap();

        tick(&mut schedule, &mut world);

        assert_eq!(reader.read(&mut world), [all[1], all[334], all[667]]);
    }
}
