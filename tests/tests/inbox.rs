//! Producers that race with each other, and with a world that ticks.

use heddle_ecs::prelude::*;
use heddle_ecs::{Error, Inbox, Rejected};
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Barrier};
use std::thread;

const PRODUCERS: u64 = 8;

/// The key of the buffer that spawned it.
struct Letter(u64);
impl Component for Letter {}

fn letter(key: u64) -> CommandBuffer {
    let mut buffer = CommandBuffer::new();
    buffer.spawn(Letter(key));
    buffer
}

/// Ticks until every producer has ended, and twice more. Returns the tick and key of each letter in the order that
/// they were applied, and what the producers returned. They can read the number of a recent tick.
fn race<T: Send>(produce: impl Fn(u64, &Inbox, &AtomicU64) -> Vec<T> + Sync) -> (Vec<(u64, u64)>, Vec<T>) {
    let mut world = World::new();
    let mut schedule = Schedule::with_threads(1).unwrap();
    let inbox = world.inbox();
    let recent_tick = AtomicU64::new(0);
    let mut applied = Vec::new();
    let mut tick = || {
        let number = world.tick_count();
        recent_tick.store(number, Relaxed);
        schedule.tick(&mut world, 1.0).unwrap();
        let letters: Vec<_> = world.query::<(Entity, &Letter)>().iter().map(|(id, letter)| (id, letter.0)).collect();
        for (entity, key) in letters {
            applied.push((number, key));
            world.despawn(entity).unwrap();
        }
    };
    let run_producer = |producer| produce(producer, &inbox, &recent_tick);
    let results = thread::scope(|scope| {
        let producers = Vec::from_iter((0..PRODUCERS).map(|producer| scope.spawn(move || run_producer(producer))));
        while !producers.iter().all(|producer| producer.is_finished()) {
            tick();
        }
        producers.into_iter().flat_map(|producer| producer.join().unwrap()).collect()
    });
    tick();
    tick();
    (applied, results)
}

#[test]
fn every_submitted_buffer_is_applied_once_and_in_key_order_within_its_tick() {
    let (applied, mut submitted) = race(|producer, inbox, _| {
        let keys = Vec::from_iter((0..2000).rev().map(|number| number * PRODUCERS + producer));
        for &key in &keys {
            inbox.submit(key, letter(key)).unwrap();
        }
        keys
    });
    assert!(applied.is_sorted());
    let mut keys = Vec::from_iter(applied.iter().map(|&(_, key)| key));
    keys.sort_unstable();
    submitted.sort_unstable();
    assert_eq!(keys, submitted);
}

#[test]
fn a_buffer_for_a_tick_that_is_about_to_begin_is_applied_in_it_or_handed_back() {
    let (applied, mut accepted) = race(|_, inbox, recent_tick| {
        let mut accepted = Vec::new();
        for attempt in 0.. {
            // All producers ask for the same few keys, so they race with each other too.
            let tick = recent_tick.load(Relaxed) + attempt % 2;
            let key = attempt / 2 % 50;
            match inbox.submit_for(tick, key, letter(key)) {
                Ok(()) => accepted.push((tick, key)),
                Err(rejected) => {
                    assert!(matches!(rejected.error(), Error::TickPassed { .. } | Error::DuplicateKey { .. }));
                    assert_eq!(rejected.into_buffer().pending(), 1);
                    thread::yield_now();
                }
            }
            if accepted.len() == 200 {
                break;
            }
        }
        accepted
    });
    accepted.sort_unstable();
    assert_eq!(BTreeSet::from_iter(&accepted).len(), accepted.len(), "a key was accepted twice for one tick");
    assert_eq!(applied, accepted);
}

#[test]
fn a_key_stays_taken_while_its_buffer_waits_for_a_later_tick() {
    let mut world = World::new();
    let mut schedule = Schedule::with_threads(1).unwrap();
    let inbox = world.inbox();
    inbox.submit_for(2, 7, letter(7)).unwrap();
    for _ in 0..2 {
        schedule.tick(&mut world, 1.0).unwrap();
        let rejected = inbox.submit_for(2, 7, letter(7)).unwrap_err();
        assert!(matches!(rejected.error(), Error::DuplicateKey { key: 7, tick: 2, .. }), "{rejected}");
    }
    inbox.submit(3, letter(3)).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    assert_eq!(Vec::from_iter(world.query::<&Letter>().iter().map(|letter| letter.0)), [3, 7]);
}

#[test]
fn a_world_that_ends_under_its_producers_keeps_no_buffer() {
    struct Share(#[expect(dead_code)] Arc<()>);
    impl Component for Share {}

    let world = World::new();
    let inbox = world.inbox();
    let shared = Arc::new(());
    let started = Barrier::new(PRODUCERS as usize + 1);
    let produce = |producer: u64| -> Result<(), Rejected> {
        started.wait();
        for number in 0.. {
            let mut buffer = CommandBuffer::new();
            buffer.spawn(Share(shared.clone()));
            inbox.submit(number * PRODUCERS + producer, buffer)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        for producer in 0..PRODUCERS {
            scope.spawn(move || assert!(matches!(produce(producer).unwrap_err().error(), Error::ShutDown)));
        }
        started.wait();
        drop(world);
    });
    assert_eq!(Arc::strong_count(&shared), 1);
}

#[test]
fn a_value_that_is_dropped_by_clear_may_submit() {
    struct Resubmits(Inbox);
    impl Component for Resubmits {}
    impl Drop for Resubmits {
        fn drop(&mut self) {
            self.0.submit(1, letter(1)).unwrap();
        }
    }

    let mut world = World::new();
    let inbox = world.inbox();
    let mut buffer = CommandBuffer::new();
    buffer.spawn(Resubmits(inbox.clone()));
    inbox.submit(1, buffer).unwrap();
    inbox.clear();
    Schedule::with_threads(1).unwrap().tick(&mut world, 1.0).unwrap();
    assert_eq!(world.query::<&Letter>().iter().count(), 1);
}
