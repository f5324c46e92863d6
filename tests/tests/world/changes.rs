//! `Added` and `Changed` between the systems of one schedule, and at scale.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{QueryFilter, SystemConfig};

/// A system that logs what `F` selects in each run.
fn reader<F: QueryFilter>(runs: &Log<Vec<Entity>>) -> SystemConfig {
    let runs = runs.clone();
    let read = move |mut query: Query<Entity, F>| {
        let mut found = Vec::new();
        query.par_collect(&mut found, Some);
        runs.push(found);
    };
    read.into_system()
}

/// Of a million tracked rows, none change and then ten do, on the edges of blocks. Exactly those are found.
#[test]
fn no_change_is_missed_among_a_million() {
    let mut world = World::new();
    let all = world.spawn_batch((0..1_000_000).map(Pos));
    let ten = [0, 15, 16, 255, 256, 4095, 4096, 500_000, 999_998, 999_999].map(|row| all[row]);
    for mut schedule in schedules() {
        let runs = Log::new();
        schedule.add(reader::<Changed<Pos>>(&runs)).unwrap();
        tick(&mut schedule, &mut world);
        assert!(runs.take()[0] == all, "a first run sees every row");

        tick(&mut schedule, &mut world);
        ten.iter().for_each(|&entity| world.get_mut::<Pos>(entity).unwrap().0 += 1);
        (0..2).for_each(|_| tick(&mut schedule, &mut world));
        assert_eq!(runs.take(), [&[][..], &ten, &[]]);
    }
}

fn readers_around_writers<const P: bool>() {
    for mut schedule in schedules() {
        let (mut world, before, between, after) = (World::new(), Log::new(), Log::new(), Log::new());
        let all = world.spawn_batch((0..2000).map(Hp::<P>));
        // Every 37th flies, so that the two writers share blocks of rows.
        let (fliers, walkers): (Vec<_>, Vec<_>) = all.iter().partition(|entity| entity.slot() % 37 == 0);
        fliers.iter().for_each(|&entity| world.insert(entity, Fly).unwrap());
        let in_tick = |tick| move |time: Time| time.tick() == tick;
        let write_walkers = |mut query: Query<&mut Hp<P>, Without<Fly>>| query.par_for_each(|hp| hp.0 += 1);
        schedule.add(reader::<Changed<Hp<P>>>(&before)).unwrap();
        schedule.add(each(|hp: &mut Hp<P>| hp.0 += 1).filter::<With<Fly>>().run_if(in_tick(1))).unwrap();
        schedule.add(reader::<Changed<Hp<P>>>(&between)).unwrap();
        schedule.add(write_walkers.run_if(in_tick(1))).unwrap();
        schedule.add(reader::<Changed<Hp<P>>>(&after)).unwrap();
        (0..4).for_each(|_| tick(&mut schedule, &mut world));

        assert_eq!(before.take(), [&all[..], &[], &all, &[]]);
        assert_eq!(between.take(), [&all[..], &fliers, &walkers, &[]]);
        assert_eq!(after.take(), [&all[..], &all, &[], &[]]);
    }
}

/// A reader sees an earlier system's writes in the same tick and a later one's in the next, once each.
#[test]
fn readers_see_each_write_once_at_their_place() {
    readers_around_writers::<TABLE>();
    readers_around_writers::<PACKED>();
}

/// A system that writes what it filters on is not woken by its own writes, though it is by its own commands.
#[test]
fn a_system_does_not_see_its_own_writes() {
    for mut schedule in schedules() {
        let mut world = World::new();
        let [e, f] = [(); 2].map(|()| world.spawn(Pos(0)));
        let bump = move |entity: Entity, pos: &mut Pos, mut commands: Commands| {
            pos.0 += 1;
            if entity == f {
                commands.edit(f, |_: &mut Pos| {});
            }
        };
        schedule.add(each(bump).filter::<Changed<Pos>>()).unwrap();
        (0..3).for_each(|_| tick(&mut schedule, &mut world));
        assert_eq!([e, f].map(|entity| world.get::<Pos>(entity).unwrap().0), [1, 3]);
    }
}

/// A loop that stops early has changed only the items that it took.
#[test]
fn only_lent_items_count_as_changed() {
    let (mut world, mut schedule, runs) = (World::new(), Schedule::with_threads(1).unwrap(), Log::new());
    let all = world.spawn_batch((0..100).map(Pos));
    schedule.add(reader::<Changed<Pos>>(&runs)).unwrap();
    tick(&mut schedule, &mut world);
    world.query_mut::<&mut Pos>().iter_mut().find(|pos| pos.0 == 2).unwrap();
    tick(&mut schedule, &mut world);
    assert_eq!(runs.take(), [&all[..], &all[..3]]);
}

/// Like `Changed`, a system's collector does not report back what that system wrote once it had looked.
#[test]
fn a_systems_writes_after_its_flush_are_not_reported_to_it() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let [early, late] = [0, 0].map(|value| world.spawn(Pos(value)));
    world.set_singleton(Vec::<Entity>::new());
    let system = move |mut seen: Collected<With<Pos>>, mut all: Query<&mut Pos>, mut heard: ResMut<Vec<Entity>>| {
        all.get_mut(early).unwrap().0 += 1;
        *heard = seen.flush().changed().to_vec();
        all.get_mut(late).unwrap().0 += 1;
    };
    schedule.add(system).unwrap();
    (0..2).for_each(|_| tick(&mut schedule, &mut world));
    assert_eq!(world.singleton::<Vec<Entity>>().unwrap(), &[early]);
}
