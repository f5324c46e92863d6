//! The events and removals that systems have yet to read.
//!
//! Positions are kept as distances from the log's end, so they do not depend on how long a log has had readers.

use super::registry::{Key, Kind, Purpose};
use super::systems::{BoundSystems, ReaderAddress};
use super::{Registry, StateError};
use crate::base::FirstPanic;
use crate::system::ReadLog;
use crate::world::World;
use crate::world::changes::events::AnyLog;
use heddle_storage::Entity;
use heddle_storage::snapshot::Values;

/// The logs that some system lags behind in, and others that are kept for their memory.
#[derive(Clone, Default)]
pub(super) struct Logs(pub(super) Vec<LogRecord>);

#[derive(Clone)]
pub(super) struct LogRecord {
    /// An event type, or the component whose removals these are.
    pub(super) key: Key,
    /// They go as far back as the slowest reader.
    pub(super) items: Values,
    /// How many of the last items came since the latest tick began.
    pub(super) recent: u64,
    /// How far each reader is behind, counting what it missed. One that has read everything is not listed.
    pub(super) readers: Vec<(ReaderAddress, u64)>,
}

/// What the registry knows a log's items by, and the Rust name of that type.
pub(super) fn log_key(log: ReadLog) -> (Key, &'static str) {
    match log {
        ReadLog::Events(ty) => ((Kind::Event, ty.id), ty.name),
        ReadLog::Removals(ty) => ((Kind::Component, ty.id()), ty.name()),
    }
}

/// A log that some reader is bound to.
fn open_log(world: &World, log: ReadLog) -> &dyn AnyLog {
    match log {
        ReadLog::Events(ty) => world.bus.channels[&ty.id].log(),
        ReadLog::Removals(ty) => {
            let id = world.store.component_id(ty).expect("a reader registers its component");
            &world.bus.components[&id].removals
        }
    }
}

impl Logs {
    pub(super) fn unread(&self) -> impl Iterator<Item = &LogRecord> {
        self.0.iter().filter(|record| !record.readers.is_empty())
    }

    pub(super) fn capture(
        &mut self,
        world: &World,
        bound: Option<BoundSystems<'_>>,
        registry: &Registry,
        purpose: Purpose,
    ) -> Result<(), StateError> {
        for record in &mut self.0 {
            record.readers.clear();
            record.items.clear();
        }
        let Some(bound) = bound else { return Ok(()) };
        for (address, log, position) in bound.readers() {
            let lag = open_log(world, log).end() - position.get();
            if lag == 0 {
                continue;
            }
            let (key, name) = log_key(log);
            let Some(entry) = registry.find(key, name, purpose)? else { continue };
            let index = self.0.iter().position(|record| record.key == key).unwrap_or(self.0.len());
            if index == self.0.len() {
                let items = if key.0 == Kind::Event { (entry.empty)() } else { Values::new::<Entity>() };
                self.0.push(LogRecord { key, items, recent: 0, readers: Vec::new() });
            }
            self.0[index].readers.push((address, lag));
        }
        for record in self.0.iter_mut().filter(|record| !record.readers.is_empty()) {
            let log = open_log(world, bound.log_at(record.readers[0].0));
            record.recent = log.copy_last(record.longest_lag(), &mut record.items);
        }
        Ok(())
    }

    /// Readers without a record go on with the next item. Logs that `omits` accepts are left alone.
    pub(super) fn restore(
        &self,
        world: &mut World,
        bound: Option<BoundSystems<'_>>,
        omits: impl Fn(Key) -> bool,
        panic: &mut FirstPanic,
    ) {
        let mut restore = |key: Key, log: &mut dyn AnyLog| {
            if omits(key) {
                return;
            }
            panic.guard(|| log.skip_all());
            if let Some(bound) = bound
                && let Some(record) = self.unread().find(|record| record.key == key)
            {
                panic.guard(|| record.restore(log, bound));
            }
        };
        for (&ty, channel) in &mut world.bus.channels {
            restore((Kind::Event, ty), channel.log_mut());
        }
        for (&id, channel) in &mut world.bus.components {
            restore((Kind::Component, world.store.component_type(id).id()), &mut channel.removals);
        }
    }
}

impl LogRecord {
    pub(super) fn longest_lag(&self) -> u64 {
        self.readers.iter().map(|&(_, lag)| lag).max().unwrap_or(0)
    }

    /// Fills the empty `log`, and sets its readers back.
    fn restore(&self, log: &mut dyn AnyLog, bound: BoundSystems<'_>) {
        let end = log.fill(&self.items, self.recent, self.longest_lag());
        for &(address, lag) in &self.readers {
            if let Some(reader) = bound.reader(self.key, address) {
                reader.set(end - lag);
            }
        }
    }
}
