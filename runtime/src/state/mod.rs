//! A world's state as a value: snapshots, hashes, diffs and saved files.
//!
//! A [`Registry`] says what may be done with each of the user's types. A [`Snapshot`] is an image of the store with
//! records of all the rest. A saved file is decoded into a snapshot and checked before the world is touched, so
//! loading is restoring.

mod check;
mod check_rollback;
mod choice;
#[cfg(feature = "serde")]
mod codec;
mod collectors;
#[cfg(feature = "serde")]
pub(crate) mod container;
mod copying;
#[cfg(feature = "serde")]
mod delta;
#[doc(hidden)]
pub mod derive_support;
mod diff;
mod edges;
mod error;
#[cfg(feature = "glam")]
mod glam;
mod hash;
mod hasher;
mod input;
mod inspecting;
mod later_events;
mod left_out;
mod logs;
mod matching;
mod prefab;
mod register;
mod registry;
mod report;
mod restore;
mod rng;
#[cfg(feature = "serde")]
mod save;
#[cfg(feature = "serde")]
mod saving;
mod scatter;
mod setup;
mod showing;
mod side_tables;
mod snapshot;
mod states;
mod systems;

pub use check::check_determinism;
pub use check_rollback::check_rollback;
#[cfg(feature = "serde")]
pub use codec::Format;
#[cfg(feature = "shard")]
pub(crate) use codec::{from_bytes, to_bytes};
#[cfg(feature = "serde")]
pub use delta::Delta;
pub use diff::Difference;
pub use error::StateError;
pub use hasher::{StateHash, StateHasher};
pub use inspecting::{InspectedEntity, RegisteredType, TypeRole};
pub use prefab::{DeferredInstance, Instance, Prefab, PrefabBuilder};
pub use register::Register;
pub use registry::{Registered, Registry};
pub use report::{Mismatch, MismatchKind, OnMismatch, StateReport};
#[cfg(feature = "shard")]
pub(crate) use save::shape_of;
#[cfg(feature = "serde")]
pub use save::{Merged, Save};
pub use snapshot::Snapshot;
pub use states::RegisteredState;
#[cfg(feature = "sim")]
pub(crate) use {codec::Fingerprint, save::utf8};
#[cfg(feature = "monitor")]
pub(crate) use {codec::tree, inspecting::Seen};

/// The type of each column that holds values in `world`, so one type may come several times.
fn component_types(world: &crate::world::World) -> impl Iterator<Item = heddle_storage::ComponentType> {
    let tables = world.store.filled_tables().chain(world.store.filled_sets());
    tables.flat_map(|table| table.columns()).map(|column| column.ty())
}

/// A list whose entries keep their memory when it is refilled.
#[derive(Clone, Default)]
struct Recycled<T> {
    entries: Vec<T>,
    len: usize,
}

impl<T: Default> Recycled<T> {
    fn clear(&mut self) {
        self.len = 0;
    }

    /// One more entry, which holds whatever it last did.
    fn reuse(&mut self) -> &mut T {
        self.len += 1;
        self.entries.resize_with(self.entries.len().max(self.len), T::default);
        &mut self.entries[self.len - 1]
    }
}

impl<T> std::ops::Deref for Recycled<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.entries[..self.len]
    }
}

impl<T> std::ops::DerefMut for Recycled<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.entries[..self.len]
    }
}

impl<T> FromIterator<T> for Recycled<T> {
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
        let entries = Vec::from_iter(entries);
        Self { len: entries.len(), entries }
    }
}

/// Makes `list` hold `items`, in the memory that it has.
fn refill<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    list.clear();
    list.extend(items);
}
