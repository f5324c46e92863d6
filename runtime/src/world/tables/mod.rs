//! Side tables: state about entities that is kept beside storage, so that changing it moves no row.
//!
//! The world reaches all of them through [`SideTables`], which is the one place that lists them. How they go through
//! snapshots, hashes, diffs, saves and merges is in `state/side_tables.rs`.

#[cfg(feature = "shard")]
mod arrivals;
mod hierarchy;
mod names;
mod revision;

pub(crate) use hierarchy::Hierarchy;
pub(crate) use revision::Revision;

use heddle_storage::Entity;

/// What the world tells every side table.
trait SideTable {
    /// Forgets `entity`, which was alive until just now. This runs at every despawn, so a table that is not in use
    /// must return after one test.
    fn despawned(&mut self, entity: Entity);

    /// Forgets every entity, and keeps the memory.
    fn clear(&mut self);

    /// Frees spare memory.
    fn shrink(&mut self);
}

/// Every side table of one world.
#[derive(Default)]
pub(crate) struct SideTables {
    pub(crate) names: names::Names,
    pub(crate) hierarchy: Hierarchy,
    #[cfg(feature = "shard")]
    pub(crate) arrivals: arrivals::Arrivals,
}

/// Makes one statically dispatched call on each table.
macro_rules! on_each_table {
    ($tables:ident.$method:ident($($argument:expr),*)) => {
        $tables.names.$method($($argument),*);
        $tables.hierarchy.$method($($argument),*);
        #[cfg(feature = "shard")]
        $tables.arrivals.$method($($argument),*);
    };
}

impl SideTables {
    /// All the clean-up that follows the store's despawn of `entity`.
    #[inline]
    pub(crate) fn despawned(&mut self, entity: Entity) {
        on_each_table!(self.despawned(entity));
    }

    /// The clean-up that follows when the store loses all its entities.
    pub(crate) fn clear(&mut self) {
        on_each_table!(self.clear());
    }

    pub(crate) fn shrink(&mut self) {
        on_each_table!(self.shrink());
    }
}
