//! A `Scatter` in a singleton is part of the world's state.

use crate::FORMATS;
use heddle_ecs::Scatter;
use heddle_ecs::prelude::*;
use heddle_tests::{THREADS, eager_schedule};
use serde::{Deserialize, Serialize};

/// What an entity has been sent, in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Received(Vec<u32>);
crate::components!(Received);
heddle_ecs::state_hash!(Received(values));

const ENTITIES: u32 = 500;

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Received>("received").hashed().saved();
    registry.singleton::<Scatter<u32>>("mail").hashed().saved();
    registry
}

/// A world in which entity `n` has sent `n` to entity `n % 7 * 70`, on `threads` threads.
fn world_with_mail(threads: usize) -> World {
    let mut world = World::new();
    world.spawn_batch((0..ENTITIES).map(|_| Received(Vec::new())));
    world.set_singleton(Scatter::<u32>::new());
    send(&mut world, threads);
    world
}

fn send(world: &mut World, threads: usize) {
    let all: Vec<_> = world.entities().collect();
    let send = move |mut senders: Query<Entity>, mut mail: ResMut<Scatter<u32>>| {
        senders.par_emit(&mut mail, |sender, mail| mail.emit(all[sender.slot() as usize % 7 * 70], sender.slot()));
    };
    let mut schedule = eager_schedule(threads);
    schedule.add(send).unwrap();
    schedule.tick(world, 1.0).unwrap();
}

/// Delivers the mail, and asserts that it was that of `rounds` calls of `send`.
fn assert_delivers(world: &mut World, rounds: usize) {
    let deliver = |mut receivers: Query<&mut Received>, mut mail: ResMut<Scatter<u32>>| {
        receivers.par_absorb(&mut mail, |received, value| received.0.push(value));
    };
    let mut schedule = eager_schedule(3);
    schedule.add(deliver).unwrap();
    schedule.tick(world, 1.0).unwrap();
    for (slot, received) in (0..).zip(world.query::<&Received>()) {
        let expected = Vec::from_iter((0..ENTITIES).filter(|sender| sender % 7 * 70 == slot));
        assert_eq!(received.0, expected.repeat(rounds));
    }
}

#[test]
fn a_rewind_keeps_the_waiting_values_and_drops_later_ones() {
    let registry = registry();
    for threads in THREADS {
        let mut world = world_with_mail(threads);
        let snapshot = world.snapshot(&registry).unwrap();
        send(&mut world, threads);
        send(&mut world, threads);

        world.restore(&registry, &snapshot).unwrap();
        assert_delivers(&mut world, 1);

        world.restore(&registry, &snapshot).unwrap();
        send(&mut world, threads);
        assert_delivers(&mut world, 2);
    }
}

#[test]
fn waiting_values_hash_alike_at_any_thread_count() {
    let registry = registry();
    let hashes = THREADS.map(|threads| world_with_mail(threads).state_hash(&registry).unwrap());
    assert_eq!(hashes, [hashes[0]; THREADS.len()]);

    let mut emptied = world_with_mail(1);
    emptied.singleton_mut::<Scatter<u32>>().unwrap().clear();
    assert_ne!(emptied.state_hash(&registry).unwrap(), hashes[0]);
}

#[test]
fn waiting_values_are_saved_in_their_order() {
    let registry = registry();
    for format in FORMATS {
        let [serial, parallel] = [1, 8].map(|threads| world_with_mail(threads).save(&registry, format).unwrap());
        let bytes = parallel.into_bytes();
        assert!(serial.into_bytes() == bytes);

        let mut loaded = World::new();
        loaded.load(&registry, &bytes).unwrap();
        assert_delivers(&mut loaded, 1);
    }
}
