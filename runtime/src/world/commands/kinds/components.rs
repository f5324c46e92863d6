//! Commands that change the components of one entity.

use super::Command;
use crate::base::Error;
use crate::world::commands::Target;
use crate::world::commands::replay::Replay;
use heddle_storage::{Bundle, Component};
use std::marker::PhantomData;

pub(in crate::world::commands) struct Insert<H, B> {
    pub(in crate::world::commands) entity: H,
    pub(in crate::world::commands) bundle: B,
}

impl<H: Target, B: Bundle> Command for Insert<H, B> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        let entity = replay.resolve(self.entity)?;
        replay.world.insert(entity, self.bundle)
    }
}

pub(in crate::world::commands) struct Remove<H, T> {
    pub(in crate::world::commands) entity: H,
    pub(in crate::world::commands) component: PhantomData<fn() -> T>,
}

impl<H: Target, T: Component> Command for Remove<H, T> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        let entity = replay.resolve(self.entity)?;
        match replay.world.remove::<T>(entity) {
            // What was asked for already holds.
            Err(Error::MissingComponent { .. }) if replay.skips_failures() => Ok(()),
            result => result.map(drop),
        }
    }
}

pub(in crate::world::commands) struct Edit<H, T, F> {
    pub(in crate::world::commands) entity: H,
    pub(in crate::world::commands) edit: F,
    pub(in crate::world::commands) component: PhantomData<fn() -> T>,
}

impl<H: Target, T: Component, F: FnOnce(&mut T) + Send + 'static> Command for Edit<H, T, F> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        let entity = replay.resolve(self.entity)?;
        (self.edit)(replay.world.get_mut(entity)?);
        Ok(())
    }
}

pub(in crate::world::commands) struct RemoveBundle<H, B> {
    pub(in crate::world::commands) entity: H,
    pub(in crate::world::commands) bundle: PhantomData<fn() -> B>,
}

impl<H: Target, B: Bundle> Command for RemoveBundle<H, B> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        let entity = replay.resolve(self.entity)?;
        replay.world.remove_bundle::<B>(entity).map(drop)
    }
}
