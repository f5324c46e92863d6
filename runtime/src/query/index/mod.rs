//! Indexes: ways to find entities by the value of a component, which are never stale.
//!
//! An index belongs to its world, and all readers of one type and filter share it. It is no part of the state: every
//! answer is put in an order that follows from the entities and their values, so how the index was built never shows.

mod holders;
#[allow(unsafe_code)]
mod shared;
mod spatial;
mod value;

pub(crate) use shared::{IndexContents, IndexedQuery, SharedIndex};
pub(crate) use spatial::SpatialContents;
pub use spatial::{Around, Located, Neighbour, Point, Space, SpatialIndex};
pub(crate) use value::ValueContents;
pub use value::{Keyed, ValueIndex};
