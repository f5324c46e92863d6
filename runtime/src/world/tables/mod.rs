//! State that is kept beside storage, for some of its entities.

mod hierarchy;
mod names;

pub(crate) use hierarchy::{Hierarchy, Levels};
pub(crate) use names::Names;
