//! The events and removals that systems have yet to read.
//!
//! Positions are kept as distances from the log's end, so they do not depend on how long a log has had readers.

use super::registry::{Key, Kind, Purpose};
use super::systems::{Seat, Seating};
use super::{Registry, StateError};
use crate::error::FirstPanic;
use crate::events::{Channel, Log, Position};
use crate::{Entity, World};
use heddle_storage::snapshot::{AnySlice, Values};
use std::any::{Any, TypeId, type_name};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The logs that some system lags behind in, and others that are kept for their memory.
#[derive(Default)]
pub(super) struct Logs(pub(super) Vec<LogRecord>);

pub(super) struct LogRecord {
    /// An event type, or the component whose removals these are.
    pub(super) key: Key,
    /// As far back as the slowest reader.
    pub(super) items: Values,
    /// How many of the last items came since the latest tick began.
    pub(super) recent: u64,
    /// How far each reader is behind, counting what it missed.
    pub(super) readers: Vec<(Seat, u64)>,
}

/// A log of any type.
pub(crate) trait AnyLog {
    fn item_name(&self) -> &'static str;
    /// How far `reader` is behind, if it reads this log.
    fn lag(&self, reader: &Position) -> Option<u64>;
    /// Appends clones of the last `count` items to `target`, and tells how many of them are recent.
    fn copy_last(&self, count: u64, target: &mut Values) -> u64;
    /// Drops the items, and has every reader wait for the next.
    fn skip_all(&mut self);
    /// Fills an empty log, which is numbered so that a reader can be `lag` behind. Returns its end.
    fn fill(&mut self, items: &Values, recent: u64, lag: u64) -> u64;
}

/// What holds a log.
trait HasLog {
    type Item: Any;
    fn log(&self) -> &Log<Self::Item>;
    fn log_mut(&mut self) -> &mut Log<Self::Item>;
}

impl<E: Any> HasLog for Channel<E> {
    type Item = E;

    fn log(&self) -> &Log<E> {
        &self.log
    }

    fn log_mut(&mut self) -> &mut Log<E> {
        &mut self.log
    }
}

impl HasLog for Log<Entity> {
    type Item = Entity;

    fn log(&self) -> &Self {
        self
    }

    fn log_mut(&mut self) -> &mut Self {
        self
    }
}

impl<H: HasLog> AnyLog for H {
    fn item_name(&self) -> &'static str {
        type_name::<H::Item>()
    }

    fn lag(&self, reader: &Position) -> Option<u64> {
        let is_reader = self.log().readers.iter().any(|known| known.as_ptr() == Arc::as_ptr(&reader.0));
        is_reader.then(|| self.log().end() - reader.get())
    }

    fn copy_last(&self, count: u64, target: &mut Values) -> u64 {
        let log = self.log();
        let count = count.min(log.items.len() as u64);
        let (skipped, (front, back)) = (log.items.len() - count as usize, log.items.as_slices());
        target.extend(AnySlice::of(&front[skipped.min(front.len())..]));
        target.extend(AnySlice::of(&back[skipped.saturating_sub(front.len())..]));
        (log.end() - log.recent).min(count)
    }

    fn skip_all(&mut self) {
        let log = self.log_mut();
        let end = log.end();
        (log.first, log.recent) = (end, end);
        log.readers.iter().filter_map(|reader| reader.upgrade()).for_each(|position| position.store(end, Relaxed));
        log.items.clear();
    }

    fn fill(&mut self, items: &Values, recent: u64, lag: u64) -> u64 {
        let log = self.log_mut();
        log.first = log.first.max(lag);
        let mut panic = FirstPanic::default();
        panic.guard(|| items.clone_onto_queue(&mut log.items));
        let end = log.end();
        log.recent = end.saturating_sub(recent);
        log.readers.iter().filter_map(|reader| reader.upgrade()).for_each(|position| position.store(end, Relaxed));
        panic.resume();
        end
    }
}

/// Each log with its key and the name of the type in that key, in an order that must not reach a result.
fn logs(world: &World) -> impl Iterator<Item = (Key, &'static str, &dyn AnyLog)> {
    let events = world.bus.channels.iter().map(|(&ty, log)| ((Kind::Event, ty), log.item_name(), &**log as _));
    events.chain(world.bus.components.iter().map(|(&id, channel)| {
        let ty = world.store.component_type(id);
        ((Kind::Component, ty.id()), ty.name(), &channel.removals as _)
    }))
}

impl Logs {
    pub(super) fn unread(&self) -> impl Iterator<Item = &LogRecord> {
        self.0.iter().filter(|record| !record.readers.is_empty())
    }

    pub(super) fn capture(
        &mut self,
        world: &World,
        seating: Option<Seating<'_>>,
        registry: &Registry,
        purpose: Purpose,
    ) -> Result<(), StateError> {
        for record in &mut self.0 {
            record.readers.clear();
            record.items.clear();
        }
        let Some(seating) = seating else { return Ok(()) };
        for (key, name, log) in logs(world) {
            let lags = seating.seats(|binding| &binding.positions).filter_map(|(seat, at)| Some((seat, log.lag(at)?)));
            let mut behind = lags.filter(|&(_, lag)| lag > 0).peekable();
            if behind.peek().is_none() {
                continue;
            }
            let Some(entry) = registry.find(key, name, purpose)? else { continue };
            let index = self.0.iter().position(|record| record.key == key).unwrap_or_else(|| {
                let items = if key.0 == Kind::Event { (entry.empty)() } else { Values::new::<Entity>() };
                self.0.push(LogRecord { key, items, recent: 0, readers: Vec::new() });
                self.0.len() - 1
            });
            let record = &mut self.0[index];
            record.readers.extend(behind);
            record.recent = log.copy_last(record.longest_lag(), &mut record.items);
        }
        Ok(())
    }

    /// Readers without a record go on with the next item. Logs that `omits` accepts are left alone.
    pub(super) fn restore(
        &self,
        world: &mut World,
        seating: Option<Seating<'_>>,
        omits: impl Fn(Key) -> bool,
        panic: &mut FirstPanic,
    ) {
        let mut restore = |key: (Kind, TypeId), log: &mut dyn AnyLog| {
            if omits(key) {
                return;
            }
            panic.guard(|| log.skip_all());
            let (Some(record), Some(seating)) = (self.unread().find(|record| record.key == key), seating) else {
                return;
            };
            panic.guard(|| {
                let end = log.fill(&record.items, record.recent, record.longest_lag());
                for &(seat, lag) in &record.readers {
                    let reader = seating.binding(seat).and_then(|binding| binding.positions.get(seat.index));
                    reader.filter(|reader| log.lag(reader).is_some()).inspect(|reader| reader.set(end - lag));
                }
            });
        };
        world.bus.channels.iter_mut().for_each(|(&ty, log)| restore((Kind::Event, ty), &mut **log));
        for (&id, channel) in &mut world.bus.components {
            restore((Kind::Component, world.store.component_type(id).id()), &mut channel.removals);
        }
    }
}

impl LogRecord {
    pub(super) fn longest_lag(&self) -> u64 {
        self.readers.iter().map(|&(_, lag)| lag).max().unwrap_or(0)
    }
}
