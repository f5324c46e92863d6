//! The state hash. Its golden values pin the order of everything written here.
//!
//! Types are taken in the order of their stable names. Change marks, collectors and readers' positions are left out,
//! since they exist only where something watches.

use super::later_events::LaterRecord;
use super::logs::Logs;
use super::registry::{Entry, Kind, Purpose};
use super::side_tables::SideRecord;
use super::systems::{BoundSystems, Systems};
use super::{Registry, StateError, StateHasher};
use crate::schedule::Schedule;
use crate::world::World;
use heddle_storage::snapshot::{ColumnRef, TableRef};

impl Registry {
    /// The columns of `tables` that take part in `purpose`, in the order of their stable names.
    pub(super) fn columns<'a>(
        &'a self,
        tables: impl IntoIterator<Item = TableRef<'a>>,
        purpose: Purpose,
    ) -> Result<Vec<(&'a Entry, TableRef<'a>, ColumnRef<'a>)>, StateError> {
        let mut columns = Vec::new();
        for table in tables {
            for column in table.columns() {
                if let Some(entry) = self.find_component(column.ty(), purpose)? {
                    columns.push((entry, table, column));
                }
            }
        }
        columns.sort_by_key(|(entry, ..)| &entry.name);
        Ok(columns)
    }
}

impl World {
    /// A hash of the ids, the order and every value of the world, with its names, links, edges, seed and clock.
    ///
    /// It is the same in every run and build, on every platform and at every thread count. It does not depend on what
    /// watches or reads the world, or on its capacity.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// let (mut a, mut b, mut registry) = (World::new(), World::new(), Registry::new());
    /// registry.singleton::<f32>("gravity").hashed();
    /// a.set_singleton(9.8f32);
    /// b.set_singleton(1.6f32);
    /// assert_ne!(a.state_hash(&registry)?, b.state_hash(&registry)?);
    /// # Ok::<(), heddle_ecs::StateError>(())
    /// ```
    pub fn state_hash(&self, registry: &Registry) -> Result<u64, StateError> {
        let store = &self.store;
        let hasher = &mut StateHasher::new();
        hasher.write(&(self.seed, self.clock.ticks, self.clock.elapsed));
        hasher.write_all(store.free_handles());
        hasher.write_all(store.retired_slots());

        hasher.write(&store.filled_tables().count());
        for table in store.filled_tables() {
            let columns = registry.columns([table], Purpose::Hash)?;
            hasher.write(&(table.mask(), table.is_enabled(), table.entities(), columns.len()));
            for (entry, _, column) in columns {
                hasher.write(&entry.name);
                entry.hash(column.values(), hasher);
            }
        }
        let sets = registry.columns(store.filled_sets(), Purpose::Hash)?;
        hasher.write(&sets.len());
        for (entry, set, column) in sets {
            hasher.write(&(&entry.name, set.entities()));
            entry.hash(column.values(), hasher);
        }
        let mut singletons = registry.singletons(self, Purpose::Hash).collect::<Result<Vec<_>, _>>()?;
        singletons.sort_by_key(|(entry, _)| &entry.name);
        hasher.write(&singletons.len());
        for (entry, value) in singletons {
            hasher.write(&entry.name);
            entry.hash(value, hasher);
        }
        SideRecord::hash(self, registry, hasher)?;
        LaterRecord::hash(self, registry, hasher)?;
        Ok(hasher.finish())
    }
}

impl Schedule {
    /// As [`World::state_hash`], and also of the systems' switches, fixed-step clocks and registered fields, and of the
    /// events of hashed types that a system has yet to read.
    pub fn state_hash(&self, world: &World, registry: &Registry) -> Result<u64, StateError> {
        let hasher = &mut StateHasher::new();
        hasher.write(&world.state_hash(registry)?);

        let mut systems = Systems::default();
        let mut logs = Logs::default();
        systems.capture(self, Some(world), registry, Purpose::Hash)?;
        for record in systems.0.iter().filter(|record| record.is_notable()) {
            hasher.write(&(&record.name, record.enabled, record.mask, record.fixed));
            if let Some(fields) = record.fields.as_ref().map(|fields| fields.as_slice()) {
                registry.entries[&(Kind::System, fields.item_type())].hash(fields, hasher);
            }
        }
        let matched = &systems.as_captured();
        logs.capture(world, BoundSystems::of(matched, self, world), registry, Purpose::Hash)?;
        let events = logs.unread().filter(|log| log.key.0 == Kind::Event);
        let mut events: Vec<_> = events.map(|log| (&registry.entries[&log.key], &log.items)).collect();
        events.sort_by_key(|(entry, _)| &entry.name);
        for (entry, items) in events {
            hasher.write(&(&entry.name, items.len()));
            entry.hash(items.as_slice(), hasher);
        }
        Ok(hasher.finish())
    }
}
