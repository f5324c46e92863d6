//! Commands that are a closure.

use super::Command;
use crate::base::Error;
use crate::world::World;
use crate::world::commands::Handles;
use crate::world::commands::replay::Replay;
use heddle_storage::Entity;

/// Calls a function with the real ids of some handles.
pub(in crate::world::commands) struct Call<H, F> {
    pub(in crate::world::commands) handles: H,
    pub(in crate::world::commands) function: F,
}

impl<H, F> Command for Call<H, F>
where
    H: Handles,
    F: FnOnce(&mut World, H::Resolved) -> Result<(), Error> + Send + 'static,
{
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        let entities = replay.resolve(self.handles)?;
        (self.function)(replay.world, entities)
    }
}

/// As [`Call`], for a function that spawns one entity and leaves the world unsettled.
pub(in crate::world::commands) struct CallAndSpawn<H, F> {
    pub(in crate::world::commands) handles: H,
    pub(in crate::world::commands) function: F,
}

impl<H, F> Command for CallAndSpawn<H, F>
where
    H: Handles,
    F: FnOnce(&mut World, H::Resolved) -> Result<Entity, Error> + Send + 'static,
{
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        replay.spawn(|replay| {
            let entities = replay.resolve(self.handles)?;
            (self.function)(replay.world, entities)
        })
    }
}

/// Calls a function that spawns `count` entities, lists them, and leaves the world unsettled.
pub(in crate::world::commands) struct SpawnSeveral<F> {
    pub(in crate::world::commands) count: usize,
    pub(in crate::world::commands) function: F,
}

impl<F> Command for SpawnSeveral<F>
where
    F: FnOnce(&mut World, &mut [Entity]) -> Result<(), Error> + Send + 'static,
{
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        (self.function)(replay.world, replay.spawned.take_places(self.count))?;
        replay.world.settle()
    }
}
