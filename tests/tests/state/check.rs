//! The determinism check.

use crate::sim::{Hp, Sim, registry};
use heddle_ecs::prelude::*;
use heddle_ecs::{StateError, check_determinism};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The verdict on a schedule in which `noise` is added to every `Hp`, between two innocent writers of it.
fn verdict(noise: impl Fn(Time) -> u32 + Send + Sync + 'static) -> (u64, Option<String>) {
    let noise = Arc::new(noise);
    let result = check_determinism(&registry(), 20, 1.0, || {
        let (mut world, mut schedule, noise) = (World::new(), Schedule::new(), noise.clone());
        world.spawn(Hp(0));
        schedule.add((|_: Query<&Hp>| {}).named("reader")).unwrap();
        schedule.add(each(|hp: &mut Hp| hp.0 ^= 5).named("later").after("noisy")).unwrap();
        schedule.add(each(move |hp: &mut Hp, time: Time| hp.0 ^= noise(time)).named("noisy")).unwrap();
        (world, schedule)
    });
    let Err(StateError::Diverged { tick, system, difference, .. }) = result else { panic!("{result:?}") };
    assert_eq!(difference.type_name(), Some("hp"));
    (tick, system)
}

#[test]
fn a_deterministic_schedule_passes() {
    check_determinism(&registry(), 30, 0.375, || Some(Sim::after(40)).map(|sim| (sim.world, sim.schedule)).unwrap())
        .unwrap();
}

#[test]
fn a_shared_atomic_is_named_with_its_tick() {
    let tickets = AtomicU32::new(0);
    let noise = move |time: Time| if time.tick() >= 7 { tickets.fetch_add(1, Relaxed) } else { 0 };
    assert_eq!(verdict(noise), (7, Some("noisy".to_owned())));
}

#[test]
fn a_divergence_that_never_repeats_is_laid_on_the_first_writer() {
    let once = AtomicU32::new(1);
    assert_eq!(verdict(move |_| once.swap(0, Relaxed)), (0, Some("noisy".to_owned())));
}

#[test]
fn a_system_that_asks_for_the_thread_count_is_named() {
    let result = check_determinism(&registry(), 5, 1.0, || {
        let (mut world, mut schedule) = (World::new(), Schedule::with_threads(1).unwrap());
        world.spawn(Hp(0));
        schedule.add(each(|hp: &mut Hp| hp.0 += 1).named("first")).unwrap();
        let count = |mut all: Query<&mut Hp>, parallel: Parallel| all.for_each(|hp| hp.0 += parallel.threads() as u32);
        schedule.add(Group::new("inner").add(count.named("count"))).unwrap();
        (world, schedule)
    });
    crate::fails_with(result, "tick 0, in the system `count`: the `hp` of entity 0v1 differs");
}
