//! Snapshots and saves of hosted worlds.

use super::Runtime;
use super::lifecycle::Life;
use crate::base::Error;
use crate::schedule::Schedule;
use crate::state::{OnMismatch, Registry, Snapshot, StateError, StateReport};
use crate::world::{World, WorldId};

/// A snapshot or save holds one world and what the worlds share: the systems' fields, switches and clocks. So take one
/// of each world at one tick, and put them all back together. Managers, provided values and buffers that wait in an
/// [`Inbox`](crate::Inbox) are no part of it.
impl Runtime {
    /// As [`Schedule::snapshot`], for the hosted world `id`.
    pub fn snapshot_world(&self, id: WorldId, registry: &Registry) -> Result<Snapshot, StateError> {
        self.schedule.snapshot(self.world(id)?, registry)
    }

    /// As [`Schedule::snapshot_into`], for the hosted world `id`.
    pub fn snapshot_world_into(
        &self,
        id: WorldId,
        registry: &Registry,
        snapshot: &mut Snapshot,
    ) -> Result<(), StateError> {
        self.schedule.snapshot_into(self.world(id)?, registry, snapshot)
    }

    /// As [`Schedule::restore`], for the hosted world `id`. The runtime must have started.
    pub fn restore_world(&mut self, id: WorldId, registry: &Registry, snapshot: &Snapshot) -> Result<(), StateError> {
        let (schedule, world) = self.started(id, "restore a snapshot")?;
        schedule.restore(world, registry, snapshot)
    }

    /// As [`Schedule::restore_checked`], for the hosted world `id`. The runtime must have started.
    pub fn restore_world_checked(
        &mut self,
        id: WorldId,
        registry: &Registry,
        snapshot: &Snapshot,
        on_mismatch: OnMismatch,
    ) -> Result<StateReport, StateError> {
        let (schedule, world) = self.started(id, "restore a snapshot")?;
        schedule.restore_checked(world, registry, snapshot, on_mismatch)
    }

    /// As [`Schedule::check_setup`], for all the hosted worlds.
    pub fn check_setup(&self, registry: &Registry) -> Result<(), StateError> {
        self.schedule.check_setup_of(self.worlds.iter(), registry)
    }

    /// As [`Schedule::state_hash`], for the hosted world `id`.
    pub fn world_hash(&self, id: WorldId, registry: &Registry) -> Result<u64, StateError> {
        self.schedule.state_hash(self.world(id)?, registry)
    }

    /// As [`Schedule::save`], for the hosted world `id`.
    #[cfg(feature = "serde")]
    pub fn save_world(
        &self,
        id: WorldId,
        registry: &Registry,
        format: crate::state::Format,
    ) -> Result<crate::state::Save, StateError> {
        self.schedule.save(self.world(id)?, registry, format)
    }

    /// As [`Schedule::load`], for the hosted world `id`. The runtime must have started.
    #[cfg(feature = "serde")]
    pub fn load_world(&mut self, id: WorldId, registry: &Registry, save: &[u8]) -> Result<(), StateError> {
        let (schedule, world) = self.started(id, "load a save")?;
        schedule.load(world, registry, save)
    }

    /// As [`Schedule::load_checked`], for the hosted world `id`. The runtime must have started.
    #[cfg(feature = "serde")]
    pub fn load_world_checked(
        &mut self,
        id: WorldId,
        registry: &Registry,
        save: &[u8],
        on_mismatch: OnMismatch,
    ) -> Result<StateReport, StateError> {
        let (schedule, world) = self.started(id, "load a save")?;
        schedule.load_checked(world, registry, save, on_mismatch)
    }

    fn started(&mut self, id: WorldId, action: &'static str) -> Result<(&mut Schedule, &mut World), Error> {
        self.expect(Life::Started, action)?;
        Ok((&mut self.schedule, self.worlds.get_mut(id)?))
    }
}
