//! How a change becomes known: events and collectors.

pub(crate) mod collector;
pub(crate) mod events;
pub(crate) mod indexes;
pub(crate) mod removal;
