//! Many events sent by command, which are appended in bulk where nothing could tell.

use crate::support::*;
use heddle_ecs::Error;
use heddle_ecs::prelude::*;

#[test]
fn a_long_run_of_sends_reaches_readers_and_handlers_in_row_order() {
    for has_handler in [false, true] {
        for mut schedule in schedules() {
            let read = Log::new();
            let handled = Log::new();
            let mut world = World::new();
            world.spawn_batch((0..5_001).map(Pos));
            if has_handler {
                let handled = handled.clone();
                world.subscribe(move |_, event: &u32| handled.push(*event)).keep();
            }
            let send = |pos: &Pos, mut commands: Commands| commands.send(pos.0);
            let log = read.clone();
            schedule.add(Group::new("send").add(each(send))).unwrap();
            schedule.add(move |mut events: Events<u32>| log.extend(events.read().copied())).unwrap();

            for _ in 0..3 {
                tick(&mut schedule, &mut world);
                assert_eq!(read.take(), Vec::from_iter(0..5_001));
                assert_eq!(handled.take(), Vec::from_iter(0..if has_handler { 5_001 } else { 0 }));
            }
        }
    }
}

#[test]
fn a_flush_counts_bulk_sends_and_sends_nothing_after_a_failure() {
    let read = Log::new();
    let log = read.clone();
    let mut world = World::new();
    let mut schedule = Schedule::new();
    schedule.add(move |mut events: Events<u32>| log.extend(events.read().copied())).unwrap();
    schedule.prepare(&mut world).unwrap();

    let mut buffer = CommandBuffer::new();
    for event in 0..40u32 {
        if event == 20 {
            buffer.despawn(Entity::NULL).unwrap();
        }
        buffer.send(event);
    }
    assert_fails!(buffer.flush(&mut world), Error::Command { index: 20, .. });
    tick(&mut schedule, &mut world);
    assert_eq!(read.take(), Vec::from_iter(0..20));
}

#[test]
fn sends_flushed_by_a_handler_wait_behind_earlier_events() {
    let read = Log::new();
    let log = read.clone();
    let mut world = World::new();
    let mut schedule = Schedule::new();
    schedule.add(move |mut events: Events<u32>| log.extend(events.read().copied())).unwrap();
    schedule.prepare(&mut world).unwrap();
    let _handler = world.subscribe(|world, _: &()| {
        world.send(1u32).unwrap();
        let mut buffer = CommandBuffer::new();
        buffer.send(2u32);
        buffer.send(3u32);
        buffer.flush(world).unwrap();
    });

    world.send(()).unwrap();
    tick(&mut schedule, &mut world);
    assert_eq!(read.take(), [1, 2, 3]);
}
