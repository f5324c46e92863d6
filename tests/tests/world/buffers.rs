//! Free-standing command buffers, and the inbox.

use crate::support::Seen::{Create, Destroy, Dropped, Event};
use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{CollectorOptions, ComponentChange, Error, Timing};
use std::thread;

/// A thread with no world records two entities and three components, and the world's thread flushes them.
#[test]
fn a_buffer_is_filled_with_no_world() -> Result<(), Error> {
    let fill = || {
        let mut buffer = CommandBuffer::new();
        let a = buffer.spawn(());
        buffer.insert(a, Pos(1))?;
        buffer.insert(a, Vel(2))?;
        let b = buffer.spawn(());
        buffer.insert(b, Pos(3))?;
        Ok::<_, Error>((buffer, a, b))
    };
    let (mut buffer, a, b) = thread::spawn(fill).join().unwrap()?;
    assert_eq!(buffer.pending(), 5);
    assert_ne!(a, b);

    let mut world = World::new();
    buffer.flush(&mut world)?;
    assert_eq!((world.len(), buffer.pending()), (2, 0));
    let query = world.query::<(&Pos, Option<&Vel>)>();
    assert_eq!(query.get(buffer.resolve(a).unwrap())?, (&Pos(1), Some(&Vel(2))));
    assert_eq!(query.get(buffer.resolve(b).unwrap())?, (&Pos(3), None));
    Ok(())
}

fn command_by_command<const P: bool>() {
    use ComponentChange::{Added, Changed, Removed};
    for route in routes() {
        let (mut world, log) = (World::new(), Log::new());
        log.listen::<Traced<P>>(&mut world);
        log.listen::<Pos>(&mut world);
        let e = world.spawn(());
        let both = CollectorOptions::new(Filter::new().all_of::<(Traced<P>, Pos)>()).enter_timing(Timing::Immediate);
        let mut watch = Watch::new(&route, &mut world, both);
        let (first, second) = (log.traced::<P>(1), log.traced::<P>(2));

        play!(route, &mut world, insert(e, first), insert(e, second), insert(e, Pos(0)), remove::<Pos>(e));

        assert_eq!((world.get::<Traced<P>>(e).unwrap().0, world.has::<Pos>(e)), (2, false));
        let inserted = [Create(e, 1), Event(e, Added)];
        let replaced = [Destroy(e, 1), Dropped(1), Create(e, 2), Event(e, Changed)];
        assert_eq!(log.take(), [&inserted[..], &replaced, &[Event(e, Added), Event(e, Removed)]].concat());
        assert_eq!(watch.flush(&mut world), Lists { left: vec![e], ..Lists::default() });
    }
}

/// Commands that undo each other are not merged: hooks, handlers and collectors see each one.
#[test]
fn commands_apply_one_by_one() {
    command_by_command::<TABLE>();
}

/// So it is for a packed type.
#[test]
fn commands_apply_one_by_one_packed() {
    command_by_command::<PACKED>();
}

/// A recorded insert, removal and despawn change nothing until the flush.
#[test]
fn recording_changes_nothing() -> Result<(), Error> {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    let [e, f, g] = [0, 1, 2].map(|n| world.spawn(Pos(n)));
    buffer.insert(e, Vel(0))?;
    buffer.remove::<Pos>(f)?;
    buffer.despawn(g)?;

    let applied = |world: &World| [world.has::<Vel>(e), !world.has::<Pos>(f), !world.is_alive(g)];
    assert_eq!(applied(&world), [false; 3]);
    buffer.flush(&mut world)?;
    assert_eq!(applied(&world), [true; 3]);
    Ok(())
}

/// A second flush does nothing, and the buffer then takes more commands.
#[test]
fn a_buffer_is_reusable() -> Result<(), Error> {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    for round in 1..=3 {
        let spawned = buffer.spawn(Pos(round));
        buffer.flush(&mut world)?;
        buffer.flush(&mut world)?;
        assert_eq!(world.len(), round as usize);
        assert_eq!(world.get::<Pos>(buffer.resolve(spawned).unwrap())?.0, round);
    }
    Ok(())
}

/// A deferred handle of another buffer, an earlier flush or cleared commands is refused as it is recorded.
#[test]
fn foreign_and_stale_handles_are_refused() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    let foreign = CommandBuffer::new().spawn(());
    let stale = buffer.spawn(());
    buffer.flush(&mut world).unwrap();
    let cleared = buffer.spawn(());
    buffer.clear();
    let own = buffer.spawn(());

    for handle in [foreign, stale, cleared] {
        assert_fails!(buffer.insert(handle, Sel), Error::InvalidDeferred);
        assert_fails!(buffer.remove::<Sel>(handle), Error::InvalidDeferred);
        assert_fails!(buffer.despawn(handle), Error::InvalidDeferred);
        assert_fails!(buffer.spawn_with(handle, Link), Error::InvalidDeferred);
        assert_fails!(buffer.insert_with(own, vec![own, handle], |_| Sel), Error::InvalidDeferred);
        assert_eq!(buffer.pending(), 1);
    }
}

/// After a flush a handle resolves to its entity; before it, or if its spawn was not reached, to nothing.
#[test]
fn a_handle_resolves_after_the_flush() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    let applied = buffer.spawn(Pos(1));
    buffer.despawn(Entity::NULL).unwrap();
    let unreached = buffer.spawn(Pos(2));
    assert_eq!(buffer.resolve(applied), None);

    assert!(buffer.flush(&mut world).is_err());
    assert_eq!(Vec::from_iter(world.entities()), [buffer.resolve(applied).unwrap()]);
    assert_eq!((buffer.resolve(unreached), CommandBuffer::new().resolve(applied)), (None, None));
}

/// Flushes [spawn a, `failing`, spawn b], checks that it stopped between the spawns, and returns the cause.
fn cause_of_failed_flush(world: &mut World, log: &Log<Seen>, failing: impl FnOnce(&mut CommandBuffer)) -> Error {
    let (mut buffer, before) = (CommandBuffer::new(), world.len());
    let a = buffer.spawn(Pos(1));
    failing(&mut buffer);
    let b = buffer.spawn(log.traced::<TABLE>(2));

    let error = buffer.flush(world).unwrap_err();
    assert!(world.is_alive(buffer.resolve(a).unwrap()));
    assert_eq!((buffer.resolve(b), world.len(), buffer.pending()), (None, before + 1, 0));
    let message = error.to_string();
    let Error::Command { index: 1, cause, .. } = error else { panic!("unexpected error: {message}") };
    assert_eq!(message, format!("command 1 failed: {cause}"));
    *cause
}

/// A flush stops at a command on a dead entity, says which and why, and drops the rest with no hook.
#[test]
fn a_flush_stops_at_the_first_failure() {
    let (mut world, log) = (World::new(), Log::new());
    let dead = world.spawn(());
    world.despawn(dead).unwrap();
    let cause = cause_of_failed_flush(&mut world, &log, |buffer| buffer.insert(dead, log.traced::<TABLE>(1)).unwrap());
    assert!(matches!(cause, Error::NotAlive { entity, .. } if entity == dead));
    assert_eq!(log.take(), [Dropped(1), Dropped(2)]);
}

/// Removing an absent component and spawning a taken name stop a flush too, each with its own cause.
#[test]
fn absent_components_and_taken_names_fail_a_flush() {
    let (mut world, log) = (World::new(), Log::new());
    let e = world.spawn_named("Player", ()).unwrap();
    let cause = cause_of_failed_flush(&mut world, &log, |buffer| buffer.remove::<Vel>(e).unwrap());
    assert!(matches!(cause, Error::MissingComponent { .. }), "{cause}");
    let cause = cause_of_failed_flush(&mut world, &log, |buffer| _ = buffer.spawn_named("Player", ()));
    assert!(matches!(cause, Error::DuplicateName { .. }), "{cause}");
    assert_eq!(log.take(), [Dropped(2), Dropped(2)]);
}

/// A world that is shut down refuses a flush as a whole, and the commands can go to another.
#[test]
fn a_shut_down_world_leaves_the_commands_pending() {
    let (mut closed, mut open, mut buffer) = (World::new(), World::new(), CommandBuffer::new());
    closed.shut_down().unwrap();
    let a = buffer.spawn(());
    buffer.insert(a, Pos(1)).unwrap();

    assert_fails!(buffer.flush(&mut closed), Error::ShutDown);
    assert_eq!((buffer.pending(), closed.len()), (2, 0));
    buffer.flush(&mut open).unwrap();
    assert_eq!(open.query::<&Pos>().count(), 1);
}

fn spawning_pos(value: u32) -> CommandBuffer {
    let mut buffer = CommandBuffer::new();
    buffer.despawn(Entity::NULL).unwrap();
    buffer.spawn(Pos(value));
    buffer
}

fn positions(world: &World) -> Vec<u32> {
    world.query::<&Pos>().iter().map(|pos| pos.0).collect()
}

/// Buffers from three threads apply in key order as the next tick starts; a repeated key is handed back.
#[test]
fn the_inbox_applies_buffers_in_key_order() {
    for mut schedule in schedules() {
        let (mut world, seen) = (World::new(), Log::new());
        for key in [3, 1, 2] {
            let inbox = world.inbox();
            thread::spawn(move || inbox.submit(key.into(), spawning_pos(key)).unwrap()).join().unwrap();
        }
        let rejected = world.inbox().submit(1, spawning_pos(4)).unwrap_err();
        assert!(matches!(rejected.error(), Error::DuplicateKey { key: 1, .. }), "{rejected}");
        assert!(world.is_empty());

        let log = seen.clone();
        schedule.add(move |query: Query<&Pos>| log.extend(query.iter().map(|pos| pos.0))).unwrap();
        tick(&mut schedule, &mut world);
        assert_eq!((seen.take(), schedule.skipped_commands()), (vec![1, 2, 3], 3));

        world.inbox().submit(1, rejected.into_buffer()).unwrap();
        tick(&mut schedule, &mut world);
        assert_eq!(seen.take(), [1, 2, 3, 4]);
    }
}

/// At tick 5, a buffer for tick 8 is held until then, and one for tick 4 is handed back.
#[test]
fn a_buffer_waits_for_its_tick() {
    for mut schedule in schedules() {
        let (mut world, seen) = (World::new(), Log::new());
        let log = seen.clone();
        schedule.add(move |time: Time, query: Query<&Pos>| log.extend(query.iter().map(|_| time.tick()))).unwrap();
        (0..5).for_each(|_| tick(&mut schedule, &mut world));

        world.inbox().submit_for(8, 0, spawning_pos(8)).unwrap();
        let rejected = world.inbox().submit_for(4, 0, spawning_pos(4)).unwrap_err();
        assert!(matches!(rejected.error(), Error::TickPassed { tick: 4, next: 5, .. }), "{rejected}");
        assert_eq!(rejected.into_buffer().pending(), 2);

        (5..10).for_each(|_| tick(&mut schedule, &mut world));
        assert_eq!((seen.take(), positions(&world)), (vec![8, 9], vec![8]));
    }
}

/// The inbox of a world that was shut down or dropped hands buffers back.
#[test]
fn a_closed_inbox_hands_buffers_back() {
    let endings: [fn(&mut World); 2] = [|world| world.shut_down().unwrap(), |world| *world = World::new()];
    for ending in endings {
        let mut world = World::new();
        let inbox = world.inbox();
        ending(&mut world);
        let rejected = inbox.submit(0, spawning_pos(1)).unwrap_err();
        assert!(matches!(rejected.error(), Error::ShutDown));
        assert_eq!(rejected.into_buffer().pending(), 2);
    }
}

/// A thread builds a parent and two children for tick 3: links and ids are the same whenever it ran.
#[test]
fn a_buffer_from_a_thread_links_its_entities() {
    let run = |mut schedule: Schedule, filled_at: u64| {
        let mut world = World::new();
        schedule.add(|mut commands: Commands| _ = commands.spawn(Vel(0))).unwrap();
        for now in 0..5 {
            if now == filled_at {
                let inbox = world.inbox();
                let load = move || {
                    let mut buffer = CommandBuffer::new();
                    let parent = buffer.spawn_named("parent", ());
                    (0..2).for_each(|_| _ = buffer.spawn_with(parent, Link).unwrap());
                    inbox.submit_for(3, 0, buffer).unwrap();
                };
                thread::spawn(load).join().unwrap();
            }
            tick(&mut schedule, &mut world);
        }
        let links = world.query::<(Entity, &Link)>();
        assert!(links.iter().all(|(_, link)| link.0 == world.find("parent").unwrap()));
        Vec::from_iter(links.iter().map(|(child, link)| (child.slot(), link.0.slot())))
    };
    for filled_at in 0..=3 {
        // Three ticks have spawned one entity each by then.
        schedules().for_each(|schedule| assert_eq!(run(schedule, filled_at), [(4, 3), (5, 3)]));
    }
}

#[test]
fn a_cleared_inbox_applies_nothing_and_frees_its_keys() {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let inbox = world.inbox();
    for value in [1, 2] {
        inbox.clear();
        let mut buffer = CommandBuffer::new();
        buffer.spawn(Pos(value));
        inbox.submit(0, buffer).unwrap();
    }
    tick(&mut schedule, &mut world);
    assert_eq!(Vec::from_iter(world.query::<&Pos>().iter().map(|pos| pos.0)), [2]);
}
