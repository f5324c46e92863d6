//! A `tracing` subscriber is user code too, and its panic is not a system's.

use crate::fuse::{self, Blown, user_code};
use crate::serial_schedule;
use heddle_ecs::prelude::*;
use tracing::span::{Attributes, Id, Record};
use tracing::{Dispatch, Event, Metadata, Subscriber};

/// Runs user code for each system's span.
struct Touchy;

impl Subscriber for Touchy {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        if span.metadata().name() == "system" {
            user_code();
        }
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

/// A subscriber's panic unwinds out of a tick; once that tick is ended, the next one runs its systems.
#[test]
fn a_schedule_outlives_a_subscribers_panic() {
    let (mut world, mut schedule) = (World::new(), serial_schedule());
    world.set_singleton(0u32);
    schedule.add(|mut runs: ResMut<u32>| *runs += 1).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    // With only one subscriber, `tracing` lets another test's thread switch a span off for all.
    let [touchy, _second] = [Touchy, Touchy].map(Dispatch::new);

    let traced_tick = || tracing::dispatcher::with_default(&touchy, || schedule.tick(&mut world, 1.0).unwrap());
    assert_eq!(fuse::run(0..1, traced_tick).1, Some(Blown(0)));
    schedule.end_tick(&mut world).unwrap();

    tracing::dispatcher::with_default(&touchy, || schedule.tick(&mut world, 1.0).unwrap());
    assert_eq!(*world.singleton::<u32>().unwrap(), 2);
}
