//! Side tables: state about entities that is kept beside storage, so that changing it moves no row.
//!
//! The world reaches all of them through [`SideTables`], which is the one place that lists them. How they go through
//! snapshots, hashes, diffs, saves and merges is in `state/side_tables.rs`.

#[cfg(feature = "shard")]
mod arrivals;
mod hierarchy;
mod names;
pub(crate) mod relations;
mod revision;
pub(crate) mod visit_order;

pub(crate) use hierarchy::Hierarchy;
pub use hierarchy::ParentEvent;
pub(crate) use revision::Revision;

use crate::world::World;
use crate::world::changes::events::Bus;
use heddle_storage::{Entity, Store};
use std::any::Any;

/// What the world asks and tells every side table.
pub(crate) trait SideTable {
    /// Whether the table knows of the entity that lives in the slot of `entity`. It may err towards yes. This is asked
    /// at every despawn, so a table that is not in use must answer after one test.
    fn holds(&self, entity: Entity) -> bool;

    /// Forgets `entity`, which was alive until just now.
    fn despawned(&mut self, entity: Entity, effects: &mut Effects<'_>);

    /// Forgets every entity, keeps the memory, and sends no event. The store keeps any panic.
    fn clear(&mut self, store: &mut Store);

    /// Frees spare memory.
    fn shrink(&mut self);
}

/// What a change to a side table may reach besides the table. The world must be settled afterwards.
pub(crate) struct Effects<'w> {
    pub(crate) store: &'w mut Store,
    bus: &'w mut Bus,
}

impl Effects<'_> {
    /// Has `event` delivered when the world is next settled, if anything would hear it.
    #[inline(always)]
    fn raise<E: Any + Send + Sync>(&mut self, event: E) {
        // Most worlds have no channel at all, and this one test is all that is worth inlining for them.
        if self.bus.has_channels() {
            self.enqueue(event);
        }
    }

    #[inline(never)]
    fn enqueue<E: Any + Send + Sync>(&mut self, event: E) {
        if self.bus.enqueue(event) {
            self.store.unsettle();
        }
    }
}

/// Every side table of one world.
#[derive(Default)]
pub(crate) struct SideTables {
    pub(crate) names: names::Names,
    pub(crate) hierarchy: Hierarchy,
    pub(crate) relations: relations::Relations,
    #[cfg(feature = "shard")]
    pub(crate) arrivals: arrivals::Arrivals,
}

/// Does `$work` for each table in turn. It is a macro so that every call is statically dispatched.
macro_rules! on_each_table {
    ($tables:expr, |$table:ident| $work:expr) => {
        let SideTables {
            names,
            hierarchy,
            relations,
            #[cfg(feature = "shard")]
            arrivals,
        } = $tables;
        on_each_table!(@ $table, $work, names, hierarchy, relations);
        #[cfg(feature = "shard")]
        on_each_table!(@ $table, $work, arrivals);
    };
    (@ $table:ident, $work:expr, $($field:ident),*) => {$(
        let $table = $field;
        $work;
    )*};
}

impl SideTables {
    /// Whether a despawn of `entity` may concern any table. If not, the store's despawn is all there is to do.
    #[inline]
    pub(crate) fn holds(&self, entity: Entity) -> bool {
        let mut is_held = false;
        on_each_table!(self, |table| is_held |= table.holds(entity));
        is_held
    }

    /// All the clean-up that follows the store's despawn of `entity`.
    #[inline]
    pub(crate) fn despawned(&mut self, entity: Entity, effects: &mut Effects<'_>) {
        on_each_table!(self, |table| table.despawned(entity, effects));
    }

    /// The clean-up that follows when `store` has lost all its entities.
    pub(crate) fn clear(&mut self, store: &mut Store) {
        on_each_table!(self, |table| table.clear(store));
    }

    pub(crate) fn shrink(&mut self) {
        on_each_table!(self, |table| table.shrink());
    }

    /// Whether anything would hear of the links and edges that a despawn removes.
    pub(crate) fn is_watched(&self, bus: &Bus) -> bool {
        bus.is_heard::<ParentEvent>() || self.relations.iter().any(|(_, table)| table.is_watched(bus))
    }
}

impl World {
    #[inline]
    pub(crate) fn side_with_effects(&mut self) -> (&mut SideTables, Effects<'_>) {
        (&mut self.side, Effects { store: &mut self.store, bus: &mut self.bus })
    }
}
