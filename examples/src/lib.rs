//! What the example programs share.

pub mod census;
pub mod cli;
pub mod pattern;
pub mod perf;
#[cfg(feature = "terminal")]
pub mod terminal;
