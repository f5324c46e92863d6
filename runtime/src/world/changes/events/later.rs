//! Events that wait for a later tick.
//!
//! They are part of the world's state, so `state/` reads and refills this list. The schedule sends those that are due
//! as each tick begins.

use crate::base::{Error, FirstPanic};
use crate::world::World;
use heddle_storage::snapshot::AnySlice;
use std::any::{Any, TypeId, type_name};
use std::collections::BTreeMap;

/// An event of any type.
pub(crate) trait AnyEvent: Send + Sync {
    fn send(self: Box<Self>, world: &mut World) -> Result<(), Error>;
    fn as_slice(&self) -> AnySlice<'_>;
    fn type_name(&self) -> &'static str;
}

struct Waiting<E>(E);

impl<E: Any + Send + Sync> AnyEvent for Waiting<E> {
    fn send(self: Box<Self>, world: &mut World) -> Result<(), Error> {
        world.send(self.0)
    }

    fn as_slice(&self) -> AnySlice<'_> {
        AnySlice::one(&self.0)
    }

    fn type_name(&self) -> &'static str {
        type_name::<E>()
    }
}

/// Makes a waiting event from a slice of one value, whose type the function knows.
pub(crate) type CloneEvent = fn(AnySlice<'_>) -> Box<dyn AnyEvent>;

pub(crate) fn clone_event<E: Any + Clone + Send + Sync>(event: AnySlice<'_>) -> Box<dyn AnyEvent> {
    Box::new(Waiting(event.typed::<E>()[0].clone()))
}

#[derive(Default)]
pub(crate) struct LaterEvents {
    /// Each key is a tick and a serial number. Only the order of those numbers reaches a result.
    events: BTreeMap<(u64, u64), Box<dyn AnyEvent>>,
    next_number: u64,
}

impl LaterEvents {
    /// Each event with its tick, in the order that they will be sent.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (u64, &dyn AnyEvent)> {
        self.events.iter().map(|(&(tick, _), event)| (tick, &**event))
    }

    /// Puts `event` after the others of its tick.
    pub(crate) fn push(&mut self, tick: u64, event: Box<dyn AnyEvent>) {
        self.events.insert((tick, self.next_number), event);
        self.next_number += 1;
    }

    /// Takes the first event, if its tick is `tick` or an earlier one.
    #[inline]
    pub(crate) fn take_due(&mut self, tick: u64) -> Option<Box<dyn AnyEvent>> {
        let first = self.events.first_entry()?;
        (first.key().0 <= tick).then(|| first.remove())
    }

    /// Drops the events whose types `keeps` refuses.
    pub(crate) fn retain_types(&mut self, keeps: impl Fn(TypeId) -> bool, panic: &mut FirstPanic) {
        for (key, event) in std::mem::take(&mut self.events) {
            if keeps(event.as_slice().item_type()) {
                self.events.insert(key, event);
            } else {
                panic.guard(|| drop(event));
            }
        }
    }
}

impl World {
    /// [Sends](Self::send) `event` as tick number `tick` begins, before that tick's inbox and systems. Events for one
    /// tick keep the order of these calls.
    ///
    /// Until then the event is part of the world's state, so snapshots, hashes and saves need its type
    /// [registered](crate::Registry::event). A tick that has begun is [`Error::TickPassed`].
    pub fn send_at<E: Any + Send + Sync>(&mut self, tick: u64, event: E) -> Result<(), Error> {
        self.check_open()?;
        let next = self.next_tick_to_begin();
        if tick < next {
            return Err(Error::TickPassed { tick, next });
        }
        self.bus.later.push(tick, Box::new(Waiting(event)));
        Ok(())
    }

    /// As [`send_at`](Self::send_at), for the tick `ticks` after [the current or next one](Self::tick_count). During a
    /// tick, a delay of 0 sends the event at once.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// struct Boom;
    ///
    /// let mut world = World::new();
    /// let mut schedule = Schedule::new();
    /// let _noting = world.subscribe(|world, _: &Boom| _ = world.set_singleton(world.tick_count()));
    /// world.send_after(3, Boom)?;
    /// for _ in 0..10 {
    ///     schedule.tick(&mut world, 1.0)?;
    /// }
    /// assert_eq!(*world.singleton::<u64>()?, 3);
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    pub fn send_after<E: Any + Send + Sync>(&mut self, ticks: u64, event: E) -> Result<(), Error> {
        let tick = self.tick_count().saturating_add(ticks);
        if tick < self.next_tick_to_begin() { self.send(event) } else { self.send_at(tick, event) }
    }

    fn next_tick_to_begin(&self) -> u64 {
        self.clock.begun.max(self.clock.ticks)
    }
}
