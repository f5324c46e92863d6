//! Readers that take only some events, or drop those that came while they were skipped.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Removed, SystemConfig};

struct Paused(bool);

fn is_playing(paused: Res<Paused>) -> bool {
    !paused.0
}

/// A system that logs the numbers that it is sent, and the entities that lose a `Pos` as `u32::MAX`.
fn reader(log: &Log<u32>) -> SystemConfig {
    let log = log.clone();
    let read = move |mut clicks: Events<u32>, mut removed: Removed<Pos>| {
        log.extend(clicks.read().copied());
        log.extend(removed.read().map(|_| u32::MAX));
    };
    read.into_system()
}

fn paused_world() -> World {
    let mut world = World::new();
    world.set_singleton(Paused(true));
    world
}

#[test]
fn clicks_made_in_a_pause_are_dropped_only_by_a_reader_that_asks() {
    for mut schedule in schedules() {
        let [plain, own, in_group, disabled] = [(); 4].map(|()| Log::new());
        schedule.add(reader(&plain).run_if(is_playing)).unwrap();
        schedule.add(reader(&own).run_if(is_playing).drop_events_while_skipped()).unwrap();
        let inner = Group::new("inner").add(reader(&in_group)).drop_events_while_skipped();
        schedule.add(Group::new("game").add(inner).run_if(is_playing)).unwrap();
        let switched = schedule.add(reader(&disabled).drop_events_while_skipped()).unwrap();
        schedule.set_enabled(switched, false).unwrap();
        let mut world = paused_world();
        schedule.prepare(&mut world).unwrap();

        for click in 0..600u32 {
            world.send(click).unwrap();
            let entity = world.spawn(Pos(0));
            world.despawn(entity).unwrap();
            tick(&mut schedule, &mut world);
        }
        world.set_singleton(Paused(false));
        schedule.set_enabled(switched, true).unwrap();
        world.send(600u32).unwrap();
        tick(&mut schedule, &mut world);

        assert_eq!(plain.take().len(), 601 + 600);
        assert_eq!([own.take(), in_group.take(), disabled.take()], [[600]; 3]);
    }
}

#[test]
fn a_reader_that_runs_loses_nothing_that_is_sent_after_its_turn() {
    let log = Log::new();
    let mut world = World::new();
    let mut schedule = Schedule::new();
    schedule.add(reader(&log).run_if(|| true).drop_events_while_skipped()).unwrap();
    schedule.add(|time: Time, mut commands: Commands| commands.send(time.tick() as u32)).unwrap();
    for _ in 0..4 {
        tick(&mut schedule, &mut world);
    }
    assert_eq!(log.take(), [0, 1, 2]);
}

#[test]
fn a_tick_that_is_too_short_for_a_fixed_step_is_no_pause() {
    let log = Log::new();
    let mut world = paused_world();
    let mut schedule = Schedule::new();
    let steps = Group::new("steps").fixed_step(4.0).add(reader(&log));
    schedule.add(steps.run_if(is_playing).drop_events_while_skipped()).unwrap();
    schedule.prepare(&mut world).unwrap();
    for click in 0..10u32 {
        world.set_singleton(Paused(click < 2));
        world.send(click).unwrap();
        tick(&mut schedule, &mut world);
    }
    assert_eq!(log.take(), Vec::from_iter(2..10));
}

#[test]
fn a_reader_takes_some_and_leaves_the_rest_for_later_runs() {
    let batches = Log::new();
    let log = batches.clone();
    let read = move |mut events: Events<u32>, mut removed: Removed<Pos>| {
        assert_eq!((events.peek().len(), removed.peek().len()), (events.len(), removed.len()));
        let first = events.read_next().copied();
        log.push((Vec::from_iter(first.into_iter().chain(events.read_up_to(1).copied())), removed.read_next()));
    };
    let mut world = World::new();
    let mut schedule = Schedule::new();
    schedule.add(read).unwrap();
    schedule.prepare(&mut world).unwrap();
    for event in 0..5u32 {
        world.send(event).unwrap();
    }
    let doomed = world.spawn_batch([Pos(0), Pos(1)]);
    world.clear().unwrap();

    for _ in 0..4 {
        tick(&mut schedule, &mut world);
    }
    let expected = [(vec![0, 1], Some(doomed[0])), (vec![2, 3], Some(doomed[1])), (vec![4], None), (vec![], None)];
    assert_eq!(batches.take(), expected);
}

#[test]
fn a_slow_reader_is_told_once_of_each_event_that_it_missed() {
    let seen = Log::new();
    let log = seen.clone();
    let mut world = World::new();
    world.set_event_backlog(2);
    let mut schedule = Schedule::new();
    let read = move |mut events: Events<u32>| {
        log.push((events.missed(), events.read_next().copied()));
        if events.missed() > 0 {
            events.clear();
        }
    };
    schedule.add(read).unwrap();
    schedule.prepare(&mut world).unwrap();
    for event in 0..10u32 {
        world.send(event).unwrap();
    }
    for _ in 0..3 {
        tick(&mut schedule, &mut world);
    }
    assert_eq!(seen.take(), [(0, Some(0)), (7, Some(8)), (0, None)]);
}
