//! The events and removals that systems have yet to read.
//!
//! Positions are kept as distances from the log's end, so they do not depend on how long a log has had readers.

use super::registry::{Key, Kind, Purpose};
use super::systems::{ReaderAddress, Seating};
use super::{Registry, StateError};
use crate::base::FirstPanic;
use crate::world::World;
use crate::world::changes::events::AnyLog;
use heddle_storage::Entity;
use heddle_storage::snapshot::Values;
use std::any::TypeId;

/// The logs that some system lags behind in, and others that are kept for their memory.
#[derive(Clone, Default)]
pub(super) struct Logs(pub(super) Vec<LogRecord>);

#[derive(Clone)]
pub(super) struct LogRecord {
    /// An event type, or the component whose removals these are.
    pub(super) key: Key,
    /// As far back as the slowest reader.
    pub(super) items: Values,
    /// How many of the last items came since the latest tick began.
    pub(super) recent: u64,
    /// How far each reader is behind, counting what it missed.
    pub(super) readers: Vec<(ReaderAddress, u64)>,
}

/// Each log with its key and the name of the type in that key, in an order that must not reach a result.
fn logs(world: &World) -> impl Iterator<Item = (Key, &'static str, &dyn AnyLog)> {
    let events =
        world.bus.channels.iter().map(|(&ty, channel)| ((Kind::Event, ty), channel.log().item_name(), channel.log()));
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
            let lags = seating.seats(|binding| binding.positions()).filter_map(|(seat, at)| Some((seat, log.lag(at)?)));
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
                    let reader = seating.binding(seat).and_then(|binding| binding.positions().get(seat.index));
                    reader.filter(|reader| log.lag(reader).is_some()).inspect(|reader| reader.set(end - lag));
                }
            });
        };
        world.bus.channels.iter_mut().for_each(|(&ty, log)| restore((Kind::Event, ty), log.log_mut()));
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
