//! What hooks are given.

use crate::{Error, Manager, Time, World};
use heddle_storage::Singletons;
use std::any::{Any, type_name};

/// What a hook of a system, group, manager or runtime can reach. Nothing else runs beside a hook.
pub struct Context<'a> {
    pub(crate) name: &'a str,
    pub(crate) worlds: &'a mut [World],
    pub(crate) host: &'a mut Singletons,
    pub(crate) time: Time,
}

impl Context<'_> {
    /// The world being ticked; with several, the first.
    pub fn world(&mut self) -> Result<&mut World, Error> {
        self.worlds.first_mut().ok_or(Error::UnknownWorld)
    }

    /// Every world, in the order they were added.
    pub fn worlds(&mut self) -> impl ExactSizeIterator<Item = &mut World> {
        self.worlds.iter_mut()
    }

    /// The time, as a system at this place would get it on the first world.
    pub fn time(&self) -> Time {
        self.time
    }

    /// The value of type `T` that was given to [`Runtime::provide`](crate::Runtime::provide).
    pub fn provided<T: Any>(&self) -> Result<&T, Error> {
        self.host.provided().ok_or_else(|| not_provided::<T>(self.name))
    }

    /// The runtime's manager of type `M`. A manager's own hook does not find that manager.
    pub fn manager_mut<M: Manager>(&mut self) -> Result<&mut M, Error> {
        self.host.get_mut().ok_or_else(|| not_provided::<M>(self.name))
    }
}

fn not_provided<T>(name: &str) -> Error {
    Error::NotProvided { system: name.to_owned(), needed: type_name::<T>() }
}

crate::opaque_debug!(Context<'_>);
