//! Registers the two types that a world's [`State`] consists of.

use super::{Registered, Registry, StateHash, StateHasher};
use crate::schedule::states::{ScopedTo, State, StateChange};
use std::any::Any;
use std::marker::PhantomData;
#[cfg(feature = "serde")]
use {
    super::registry::Kind,
    super::{MismatchKind, StateReport},
    crate::world::World,
    heddle_storage::snapshot::Values,
};

/// A type of state in a [`Registry`], about which more can be said.
pub struct RegisteredState<'r, S> {
    registry: &'r mut Registry,
    name: String,
    state: PhantomData<fn() -> S>,
}

impl Registry {
    /// Makes the [`State<S>`] part of the state as the singleton `name`, with any change that is waiting, and
    /// [`ScopedTo<S>`] as the component `name` followed by `.scope`.
    #[track_caller]
    pub fn state<S: Any + Clone + Send + Sync>(&mut self, name: &str) -> RegisteredState<'_, S> {
        let mut registered = RegisteredState { registry: self, name: name.to_owned(), state: PhantomData };
        registered.singleton().entry().outlasts_merges = true;
        registered.scope();
        registered
    }

    /// Takes out of the `singletons` of a merge each state that `world` has already. To replace it would skip the exit
    /// from one state and the entry into the other.
    #[cfg(feature = "serde")]
    pub(super) fn drop_outlasted(&self, singletons: &mut Vec<Values>, world: &World, report: &mut StateReport) {
        singletons.retain(|value| {
            let ty = value.as_slice().item_type();
            let entry = &self.entries[&(Kind::Singleton, ty)];
            let is_outlasted = entry.outlasts_merges && world.store.singletons.contains(ty);
            if is_outlasted {
                let remedy = "change it with `set_state`, or save only entities with `save_entities`";
                report.add(MismatchKind::Singleton, &entry.name, "is a state, so the world keeps its own", remedy);
            }
            !is_outlasted
        });
    }
}

impl<S: Any + Clone + Send + Sync> RegisteredState<'_, S> {
    #[track_caller]
    fn singleton(&mut self) -> Registered<'_, State<S>> {
        self.registry.singleton(&self.name)
    }

    #[track_caller]
    fn scope(&mut self) -> Registered<'_, ScopedTo<S>> {
        self.registry.component(&format!("{}.scope", self.name))
    }

    /// As [`Registered::hashed`], for both.
    pub fn hashed(mut self) -> Self
    where
        S: StateHash,
    {
        self.singleton().hashed();
        self.scope().hashed();
        self
    }

    /// As [`Registered::unhashed`], for both.
    pub fn unhashed(mut self) -> Self {
        self.singleton().unhashed();
        self.scope().unhashed();
        self
    }

    /// As [`Registered::unsaved`], for both.
    #[cfg(feature = "serde")]
    pub fn unsaved(mut self) -> Self {
        self.singleton().unsaved();
        self.scope().unsaved();
        self
    }

    /// As [`Registered::saved`], for both.
    #[cfg(feature = "serde")]
    pub fn saved(mut self) -> Self
    where
        S: serde::Serialize + serde::de::DeserializeOwned,
    {
        self.singleton().saved();
        self.scope().saved();
        self
    }
}

impl<S: StateHash> StateHash for State<S> {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.write(&(&self.current, &self.suspended, self.is_entered));
        match &self.requested {
            None => hasher.write(&0u8),
            Some(StateChange::Set(next)) => hasher.write(&(1u8, next)),
            Some(StateChange::Push(next)) => hasher.write(&(2u8, next)),
            Some(StateChange::Pop) => hasher.write(&3u8),
        }
    }
}

impl<S: StateHash> StateHash for ScopedTo<S> {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.write(&self.0);
    }
}

crate::base::opaque_debug!([S] RegisteredState<'_, S>);
