//! What hooks are given.

use super::manager::Manager;
use crate::base::Error;
use crate::system::param::Time;
use crate::world::World;
use heddle_storage::Singletons;
use std::any::Any;

/// What a hook of a system, group, manager or runtime can reach. Nothing else runs beside a hook.
pub struct Context<'a> {
    name: &'a str,
    worlds: &'a mut [World],
    host: &'a mut Singletons,
    time: Time,
}

impl<'a> Context<'a> {
    pub(crate) fn new(name: &'a str, worlds: &'a mut [World], host: &'a mut Singletons, time: Time) -> Self {
        Self { name, worlds, host, time }
    }

    /// Lends the managers themselves, for a hook that must take one out while it runs.
    pub(crate) fn host_mut(&mut self) -> &mut Singletons {
        self.host
    }

    /// The world being ticked; with several, the first.
    pub fn world(&self) -> Result<&World, Error> {
        self.worlds.first().ok_or(Error::UnknownWorld)
    }

    /// As [`world`](Self::world), to change.
    pub fn world_mut(&mut self) -> Result<&mut World, Error> {
        self.worlds.first_mut().ok_or(Error::UnknownWorld)
    }

    /// Every world, in the order they were added.
    pub fn worlds(&self) -> impl ExactSizeIterator<Item = &World> {
        self.worlds.iter()
    }

    /// As [`worlds`](Self::worlds), to change.
    pub fn worlds_mut(&mut self) -> impl ExactSizeIterator<Item = &mut World> {
        self.worlds.iter_mut()
    }

    /// The time, as a system at this place would get it on the first world.
    pub fn time(&self) -> Time {
        self.time
    }

    /// The value of type `T` that was given to [`Runtime::provide`](crate::Runtime::provide).
    pub fn provided<T: Any>(&self) -> Result<&T, Error> {
        self.host.provided().ok_or_else(|| Error::not_provided::<T>(self.name))
    }

    /// The runtime's manager of type `M`. A manager's own hook does not find that manager.
    pub fn manager<M: Manager>(&self) -> Result<&M, Error> {
        self.host.get().ok_or_else(|| Error::not_provided::<M>(self.name))
    }

    /// As [`manager`](Self::manager), to change.
    pub fn manager_mut<M: Manager>(&mut self) -> Result<&mut M, Error> {
        self.host.get_mut().ok_or_else(|| Error::not_provided::<M>(self.name))
    }

    /// [`manager_mut`](Self::manager_mut) and [`world_mut`](Self::world_mut) at once.
    pub fn manager_and_world_mut<M: Manager>(&mut self) -> Result<(&mut M, &mut World), Error> {
        let manager = self.host.get_mut().ok_or_else(|| Error::not_provided::<M>(self.name))?;
        Ok((manager, self.worlds.first_mut().ok_or(Error::UnknownWorld)?))
    }
}

crate::base::opaque_debug!(Context<'_>);
