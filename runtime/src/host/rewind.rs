//! Snapshots and saves of hosted worlds. Managers and provided values are no part of them.

use super::{Life, Runtime};
use crate::{Error, Registry, Schedule, Snapshot, StateError, World, WorldId};

impl Runtime {
    /// As [`Schedule::snapshot`], for the hosted world `id`. To rewind every world, take one snapshot of each.
    pub fn snapshot(&self, id: WorldId, registry: &Registry) -> Result<Snapshot, StateError> {
        self.schedule.snapshot(self.world(id)?, registry)
    }

    /// As [`Schedule::snapshot_into`], for the hosted world `id`.
    pub fn snapshot_into(&self, id: WorldId, registry: &Registry, snapshot: &mut Snapshot) -> Result<(), StateError> {
        self.schedule.snapshot_into(self.world(id)?, registry, snapshot)
    }

    /// As [`Schedule::restore`], for the hosted world `id`. The runtime must have started.
    pub fn restore(&mut self, id: WorldId, registry: &Registry, snapshot: &Snapshot) -> Result<(), StateError> {
        let (schedule, world) = self.started(id, "restore a snapshot")?;
        schedule.restore(world, registry, snapshot)
    }

    /// As [`Schedule::state_hash`], for the hosted world `id`.
    pub fn state_hash(&self, id: WorldId, registry: &Registry) -> Result<u64, StateError> {
        self.schedule.state_hash(self.world(id)?, registry)
    }

    /// As [`Schedule::save`], for the hosted world `id`.
    #[cfg(feature = "serde")]
    pub fn save(&self, id: WorldId, registry: &Registry, format: crate::Format) -> Result<crate::Save, StateError> {
        self.schedule.save(self.world(id)?, registry, format)
    }

    /// As [`Schedule::load`], for the hosted world `id`. The runtime must have started.
    #[cfg(feature = "serde")]
    pub fn load(&mut self, id: WorldId, registry: &Registry, save: &[u8]) -> Result<(), StateError> {
        let (schedule, world) = self.started(id, "load a save")?;
        schedule.load(world, registry, save)
    }

    fn started(&mut self, id: WorldId, action: &'static str) -> Result<(&mut Schedule, &mut World), Error> {
        self.expect(Life::Started, action)?;
        let index = self.index_of(id)?;
        Ok((&mut self.schedule, &mut self.worlds[index]))
    }
}
