//! Each hard limit that a test can reach: work at the limit succeeds, and past it is a clear error.

use crate::{Pos, serial_schedule};
use heddle_ecs::Error;
use heddle_ecs::prelude::*;

/// No threads, and more than 4,096, are refused with the range.
#[test]
fn thread_counts_are_from_1_to_4096() {
    for threads in [0, 4097, usize::MAX] {
        let error = Schedule::with_threads(threads).unwrap_err();
        assert!(matches!(error, Error::Threads { .. }) && error.to_string().contains("1 to 4096"), "{error}");
    }
}

fn nested(depth: usize) -> Group {
    let innermost = Group::new("level").add(|mut runs: ResMut<u32>| *runs += 1);
    (1..depth).fold(innermost, |inner, _| Group::new("level").fixed_step(1.0).add(inner))
}

/// Groups nest 256 deep, the root included; deeper is refused, by `add` and by `move_to`, and changes nothing.
#[test]
fn groups_nest_256_deep() {
    let (mut world, mut schedule) = (World::new(), serial_schedule());
    world.set_singleton(0u32);
    let deepest = schedule.add(nested(255)).unwrap();
    let other = schedule.add(Group::new("other")).unwrap();

    for error in [schedule.add(nested(256)).unwrap_err(), schedule.move_to(deepest, other, 0).unwrap_err()] {
        assert!(error.to_string().contains("at most 256 deep"), "{error}");
    }

    schedule.tick(&mut world, 1.0).unwrap();
    assert_eq!(*world.singleton::<u32>().unwrap(), 1);
}

/// A handler that sends its own event again is stopped after 1,048,576, and the world goes on.
#[test]
fn a_chain_of_events_ends() {
    let mut world = World::new();
    world.set_singleton(0u32);
    let _echo = world.subscribe(|world, &round: &u32| {
        world.set_singleton(round);
        world.send(round + 1).unwrap();
    });

    let error = world.send(0u32).unwrap_err();

    assert!(matches!(error, Error::EventChain { limit: 1_048_576, .. }), "{error}");
    assert_eq!(*world.singleton::<u32>().unwrap(), 1_048_576);
}

/// A reader that sleeps through more events than the limit is told how many it missed.
#[test]
fn a_backlog_of_events_is_bounded_and_counted() {
    let (mut world, mut schedule) = (World::new(), serial_schedule());
    world.set_event_backlog(10);
    let read = |mut events: Events<u32>, mut commands: Commands| {
        commands.set_singleton((events.missed(), Vec::from_iter(events.read().copied())));
    };
    schedule.add(read.run_if(|time: Time| time.tick() == 1)).unwrap();
    schedule.prepare(&mut world).unwrap();
    (0..25u32).for_each(|event| world.send(event).unwrap());

    (0..2).for_each(|_| schedule.tick(&mut world, 1.0).unwrap());

    assert_eq!(*world.singleton::<(u64, Vec<u32>)>().unwrap(), (15, Vec::from_iter(15..25)));
}

/// A tile holds 64 systems, which is no limit on a schedule: 200 neighbouring row systems all run, in order.
#[test]
fn more_row_systems_than_a_tile_holds_all_run() {
    let (mut world, mut schedule) = (World::new(), serial_schedule());
    world.spawn_batch((0..200).map(|_| Pos(0.0)));
    for place in 0..200u8 {
        schedule.add(each(move |pos: &mut Pos| pos.0 += f32::from(pos.0 == f32::from(place)))).unwrap();
    }

    schedule.tick(&mut world, 1.0).unwrap();

    assert!(world.query::<&Pos>().iter().all(|pos| pos.0 == 200.0));
}
