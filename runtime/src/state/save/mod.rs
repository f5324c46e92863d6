//! Saved files. `docs/formats.md` describes them.
//!
//! Both formats hold one [`Document`](document::Document), in which users' values are opaque payloads. Nothing read
//! from a file is trusted, and all of it is decoded and checked before a world changes.

mod document;
mod envelope;
mod file;
mod later_events;
mod merge;
mod migrate;
mod read;
mod registered;
#[cfg(feature = "shard")]
mod shape;
mod side_tables;
mod tables;
mod tree;
#[cfg(feature = "shard")]
mod wire;
mod write;

pub(super) use envelope::Payloads;
pub(crate) use envelope::utf8;
pub use file::Save;
pub use merge::Merged;
pub(super) use read::check_clock;
#[cfg(feature = "shard")]
pub(crate) use shape::shape_of;
pub(super) use side_tables::check_names_and_links;

use super::restore::RestoreCall;
use super::{Format, OnMismatch, Registry, StateError, StateReport};
use crate::schedule::Schedule;
use crate::schedule::tick::TickPhase;
use crate::world::World;
use heddle_storage::Entity;

fn damaged(reason: impl ToString) -> StateError {
    StateError::Damaged { reason: reason.to_string() }
}

impl World {
    /// What a [snapshot](Self::snapshot) holds, as bytes.
    ///
    /// ```
    /// # use heddle_ecs::{Format, prelude::*};
    /// let (mut world, mut registry) = (World::new(), Registry::new());
    /// registry.singleton::<u32>("score").saved();
    /// world.set_singleton(7u32);
    /// let save = world.save(&registry, Format::Binary)?;
    ///
    /// let mut loaded = World::new();
    /// loaded.load(&registry, &save)?;
    /// assert_eq!(*loaded.singleton::<u32>()?, 7);
    /// # Ok::<(), heddle_ecs::StateError>(())
    /// ```
    pub fn save(&self, registry: &Registry, format: Format) -> Result<Save, StateError> {
        write::world(self, None, registry, format)
    }

    /// Only `entities`, to be [merged](Self::merge): their components, masks, enabled flags and names, and the links
    /// and edges among them.
    pub fn save_entities(&self, registry: &Registry, entities: &[Entity], format: Format) -> Result<Save, StateError> {
        write::entities(self, entities, registry, format)
    }

    /// [Restores](Self::restore) the world in `save`, passing over any schedule that was saved with it.
    pub fn load(&mut self, registry: &Registry, save: &[u8]) -> Result<(), StateError> {
        let (snapshot, report) = read::snapshot(save, registry, read::LoadScope::World)?;
        RestoreCall::new(&snapshot, registry, None, report).of_world(self).map(drop)
    }

    /// As [`load`](Self::load), but returns the report of what does not match, or refuses if there is any.
    pub fn load_checked(
        &mut self,
        registry: &Registry,
        save: &[u8],
        on_mismatch: OnMismatch,
    ) -> Result<StateReport, StateError> {
        let (snapshot, report) = read::snapshot(save, registry, read::LoadScope::World)?;
        RestoreCall::new(&snapshot, registry, Some(on_mismatch), report).of_world(self)
    }
}

impl Schedule {
    /// What a [snapshot](Self::snapshot) holds, as bytes.
    pub fn save(&self, world: &World, registry: &Registry, format: Format) -> Result<Save, StateError> {
        self.expect(TickPhase::Between, "save")?;
        write::world(world, Some(self), registry, format)
    }

    /// [Restores](Self::restore) the world and schedule in `save`. Systems are known by their names, so add them first.
    pub fn load(&mut self, world: &mut World, registry: &Registry, save: &[u8]) -> Result<(), StateError> {
        let (snapshot, report) = read::snapshot(save, registry, read::LoadScope::WorldAndSchedule)?;
        RestoreCall::new(&snapshot, registry, None, report).of_schedule(self, world).map(drop)
    }

    /// As [`load`](Self::load), but returns the report of what does not match, or refuses if there is any.
    pub fn load_checked(
        &mut self,
        world: &mut World,
        registry: &Registry,
        save: &[u8],
        on_mismatch: OnMismatch,
    ) -> Result<StateReport, StateError> {
        let (snapshot, report) = read::snapshot(save, registry, read::LoadScope::WorldAndSchedule)?;
        RestoreCall::new(&snapshot, registry, Some(on_mismatch), report).of_schedule(self, world)
    }
}
