//! Systems that read events and removals, however rarely they run.

use crate::support::*;
use heddle_ecs::SystemId;
use heddle_ecs::prelude::*;
use std::sync::Arc;

/// An event that holds a share of a token, so that the token counts the events that exist.
struct Numbered(u32, #[allow(dead_code)] Arc<()>);

/// Each of a reader's runs: how many events it missed, and those it got.
type Runs = Log<(u64, Vec<u32>)>;

fn reader(runs: &Runs) -> heddle_ecs::SystemConfig {
    let runs = runs.clone();
    let read = move |mut events: Events<Numbered>| {
        let (missed, unread) = (events.missed(), events.len());
        let numbers = Vec::from_iter(events.read().map(|event| event.0));
        assert!(numbers.len() == unread && events.is_empty());
        runs.push((missed, numbers));
    };
    read.into_system()
}

fn add_disabled(schedule: &mut Schedule, world: &mut World, system: heddle_ecs::SystemConfig) -> SystemId {
    let id = schedule.add(system).unwrap();
    schedule.prepare(world).unwrap();
    schedule.set_enabled(id, false).unwrap();
    id
}

/// One event a frame reaches a fixed-step reader once, whether it runs every tenth frame or five times a frame.
#[test]
fn a_fixed_step_reader_gets_each_event_once() {
    for mut schedule in schedules() {
        let (mut world, token, runs) = (World::new(), Arc::new(()), Runs::new());
        let share = Arc::downgrade(&token);
        let sender = move |time: Time, mut commands: Commands| {
            commands.send(Numbered(time.tick() as u32, share.upgrade().unwrap()));
        };
        let sender = schedule.add(Group::new("input").add(sender)).unwrap();
        schedule.add(Group::new("physics").fixed_step(10.0).add(reader(&runs))).unwrap();

        (0..30).for_each(|_| schedule.tick(&mut world, 1.0).unwrap());
        assert_eq!(runs.take(), [0..10, 10..20, 20..30].map(|numbers| (0, numbers.collect())));
        for frame in 30..40 {
            schedule.tick(&mut world, 50.0).unwrap();
            assert_eq!(runs.take(), [vec![frame], vec![], vec![], vec![], vec![]].map(|numbers| (0, numbers)));
            assert_eq!(Arc::strong_count(&token), 2, "only this frame's event is kept");
        }
        schedule.set_enabled(sender, false).unwrap();
        tick(&mut schedule, &mut world);
        assert_eq!(Arc::strong_count(&token), 1);
    }
}

fn rare_removals<const P: bool>() {
    for route in routes() {
        let (mut world, mut schedule, runs) = (World::new(), route.schedule(), Log::new());
        let all = world.spawn_batch((0..10).map(Hp::<P>));
        let log = runs.clone();
        let read = move |mut removed: Removed<Hp<P>>| log.push(Vec::from_iter(removed.read()));
        let reader = add_disabled(&mut schedule, &mut world, read.into_system());
        for frame in 0..40 {
            if let Some(&entity) = all.get(frame) {
                play!(route, &mut world, remove::<Hp<P>>(entity));
            }
            schedule.set_enabled(reader, frame % 20 == 19).unwrap();
            tick(&mut schedule, &mut world);
        }
        assert_eq!(runs.take(), [all, vec![]]);
    }
}

/// Ten removals, one a frame, all reach a reader that runs every twentieth frame, once each.
#[test]
fn a_rare_reader_sees_every_removal() {
    rare_removals::<TABLE>();
    rare_removals::<PACKED>();
}

/// Events from a parallel loop reach each of two readers once, in row order.
#[test]
fn each_reader_gets_a_parallel_loops_events_in_row_order() {
    for mut schedule in schedules() {
        let (mut world, runs) = (World::new(), [Runs::new(), Runs::new()]);
        world.spawn_batch((0..3000).map(Pos));
        let sender = each(|pos: &Pos, mut commands: Commands| commands.send(Numbered(pos.0, Arc::default())));
        schedule.add(reader(&runs[0])).unwrap();
        schedule.add(Group::new("send").add(sender.run_if(|time: Time| time.tick() == 0))).unwrap();
        schedule.add(reader(&runs[1])).unwrap();
        (0..2).for_each(|_| tick(&mut schedule, &mut world));

        let (all, none) = ((0, Vec::from_iter(0..3000)), (0, vec![]));
        assert_eq!(runs.map(|runs| runs.take()), [[none.clone(), all.clone()], [all, none]]);
    }
}

/// A disabled reader holds back no more than the limit, learns how many it missed, and costs other readers nothing.
#[test]
fn unread_events_are_bounded_and_counted() {
    for mut schedule in schedules() {
        let (mut world, token, idle, busy) = (World::new(), Arc::new(()), Runs::new(), Runs::new());
        world.set_event_backlog(5);
        let sleeper = add_disabled(&mut schedule, &mut world, reader(&idle));
        schedule.add(reader(&busy)).unwrap();
        schedule.prepare(&mut world).unwrap();

        for frame in 0..10 {
            let numbers = frame * 8..frame * 8 + 8;
            numbers.clone().for_each(|number| world.send(Numbered(number, token.clone())).unwrap());
            tick(&mut schedule, &mut world);
            assert_eq!(busy.take(), [(0, numbers.collect())], "more than the limit in one tick");
            assert!(Arc::strong_count(&token) - 1 <= 5 + 8);
        }
        schedule.set_enabled(sleeper, true).unwrap();
        (0..2).for_each(|_| tick(&mut schedule, &mut world));
        assert_eq!(idle.take(), [(75, Vec::from_iter(75..80)), (0, vec![])]);
    }
}

/// The same bound holds for a reader of removals.
#[test]
fn unread_removals_are_bounded_and_counted() {
    for mut schedule in schedules() {
        let (mut world, runs) = (World::new(), Log::new());
        world.set_event_backlog(3);
        let all = world.spawn_batch((0..10).map(Pos));
        let log = runs.clone();
        let read = move |mut removed: Removed<Pos>| log.push((removed.missed(), Vec::from_iter(removed.read())));
        let sleeper = add_disabled(&mut schedule, &mut world, read.into_system());
        for &entity in &all {
            world.despawn(entity).unwrap();
            tick(&mut schedule, &mut world);
        }
        schedule.set_enabled(sleeper, true).unwrap();
        tick(&mut schedule, &mut world);
        assert_eq!(runs.take(), [(7, all[7..].to_vec())]);
    }
}

/// Nothing is kept from before a reader met the world, nor once the reader is removed.
#[test]
fn events_are_kept_only_for_readers() {
    let (mut world, token, runs) = (World::new(), Arc::new(()), Runs::new());
    let mut schedule = Schedule::with_threads(1).unwrap();
    let id = schedule.add(reader(&runs)).unwrap();
    world.send(Numbered(0, token.clone())).unwrap();
    tick(&mut schedule, &mut world);
    assert_eq!((runs.take(), Arc::strong_count(&token)), (vec![(0, vec![])], 1));

    world.send(Numbered(1, token.clone())).unwrap();
    assert_eq!(Arc::strong_count(&token), 2);
    schedule.remove(id).unwrap();
    world.send(Numbered(2, token.clone())).unwrap();
    tick(&mut schedule, &mut world);
    assert_eq!(Arc::strong_count(&token), 1);
}
