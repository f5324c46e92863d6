//! A world as running systems see it.

use super::param::Entities;
use crate::world::World;
use crate::world::changes::collector::Collectors;
use crate::world::changes::events::Bus;
use crate::world::tables::Hierarchy;
use crate::world::tables::relations::Relations;
use heddle_storage::Store;

/// A world whose values other threads may be writing.
///
/// A plain `&World` would let safe code read those values. This type offers safely only the structure, which nothing
/// changes while systems run. The way to the values is `unsafe`.
#[derive(Clone, Copy)]
pub(crate) struct SharedWorld<'w>(&'w World);

impl<'w> SharedWorld<'w> {
    #[inline]
    pub(super) fn new(world: &'w World) -> Self {
        Self(world)
    }

    #[inline]
    pub(crate) fn entities(self) -> Entities<'w> {
        Entities::new(self.0)
    }

    #[inline]
    pub(crate) fn hierarchy(self) -> &'w Hierarchy {
        &self.0.side.hierarchy
    }

    #[inline]
    pub(crate) fn bus(self) -> &'w Bus {
        &self.0.bus
    }

    #[inline]
    pub(crate) fn collectors(self) -> &'w Collectors {
        &self.0.collectors
    }

    /// The edges of every relation.
    ///
    /// # Safety
    /// The caller reads and writes only the data of the relations that the running system has declared.
    #[inline]
    pub(crate) unsafe fn relations(self) -> &'w Relations {
        &self.0.side.relations
    }

    /// The components and singletons.
    ///
    /// # Safety
    /// The caller reads and writes only the values that the running system has declared. Reading the shape of the
    /// tables needs no declaration.
    #[inline]
    pub(crate) unsafe fn store(self) -> &'w Store {
        &self.0.store
    }
}
