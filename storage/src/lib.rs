//! The storage inside [`heddle-ecs`](https://docs.rs/heddle-ecs). **Not a public API**: any release may change it.
//!
//! A [`Store`] holds entities, their components and singletons, and a [`View`] queries it. Nothing here knows of
//! threads or systems: the `unsafe` constructors state what a scheduler must guarantee to share one store.

#![allow(unsafe_code)]

#[macro_use]
mod tuples;

mod component;
mod entity;
mod map_entities;
mod pages;
mod panic;
mod query;
#[cfg(feature = "serde")]
mod remapping;
#[cfg(feature = "serde")]
mod serde_impls;
mod short_sort;
mod singleton;
mod slots;
mod store;
mod table;
pub mod template;

pub use component::{
    Bundle, BundleParts, Component, ComponentHook, ComponentId, ComponentType, Flat, HookContext, Requirement, Storage,
    flatten, visit_values,
};
pub use entity::{Entity, Mask};
pub use map_entities::{EntityMapper, MapEntities};
pub use pages::{prefer_huge as prefer_huge_pages, reserve as reserve_large};
pub use panic::{FirstPanic, PanicPayload, discard};
pub use query::{
    Added, Appeared, ChangeWindow, Changed, Cursor, Declaration, DisjointRefusal, Filter, Has, HasSource, HasTarget,
    InstructionSet, MarkReaders, Mut, NoSource, NoTarget, Or, Packed, PackedMut, PresenceFilter, QueryData,
    QueryFilter, QueryIter, ReadOnlyData, RowId, Selection, Slices, TableCache, View, With, Without,
};
pub use query::{FromFields, QueryFields};
#[cfg(feature = "serde")]
pub use remapping::{OutsideReferences, Remapping};
#[cfg(feature = "serde")]
pub use serde_impls::{serialized_entities, with_raw_ids, with_remapping};
pub use singleton::{SingletonId, Singletons};
pub use store::{
    Change, CopyFailure, Direction, Interest, Note, OnTargetGone, Refusal, Relation, RelationId, Sorted, Store,
    Targets, Topic, snapshot,
};
pub use table::{Stamp, TableId};

mod sealed {
    pub trait Data {}
    pub trait Filter {}
    pub trait Bundle {}
}
