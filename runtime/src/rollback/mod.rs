//! What a game needs around exact rollback.

mod mirror;

pub use mirror::{Mirror, Previous};
