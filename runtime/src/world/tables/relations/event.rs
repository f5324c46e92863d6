//! The event that reports a change to an edge.

use crate::base::short;
use heddle_storage::Entity;
use std::fmt;
use std::marker::PhantomData;

/// What happened to an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum EdgeChange {
    /// It was made.
    Added,
    /// It was made again, which replaced its data.
    Changed,
    /// It was removed, gave way to an edge to another target, or lost one of its entities.
    Removed,
}

/// The event that a world sends for each change to an edge of the relation `R`.
///
/// Read it like any other, with [`Events`](crate::Events) or [`World::subscribe`](crate::World::subscribe). Writing an
/// edge's data in place sends none. A symmetric edge is reported once, the way round that it was first made.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = ""))]
pub struct EdgeEvent<R> {
    /// The entity that the edge comes from. After a removal it may be dead.
    pub source: Entity,
    /// The entity that the edge goes to. After a removal it may be dead.
    pub target: Entity,
    /// What happened.
    pub change: EdgeChange,
    #[cfg_attr(feature = "serde", serde(skip))]
    relation: PhantomData<fn() -> R>,
}

impl<R> EdgeEvent<R> {
    pub(super) fn new(source: Entity, target: Entity, change: EdgeChange) -> Self {
        Self { source, target, change, relation: PhantomData }
    }
}

impl<R> Clone for EdgeEvent<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for EdgeEvent<R> {}

impl<R> PartialEq for EdgeEvent<R> {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source && self.target == other.target && self.change == other.change
    }
}

impl<R> Eq for EdgeEvent<R> {}

impl<R> fmt::Debug for EdgeEvent<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut event = f.debug_struct(&short(std::any::type_name::<Self>()));
        event.field("source", &self.source).field("target", &self.target).field("change", &self.change).finish()
    }
}
