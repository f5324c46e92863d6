//! What the example programs share.

pub mod census;
pub mod cli;
#[cfg(feature = "monitor")]
pub mod monitor;
pub mod pattern;
pub mod perf;
#[cfg(feature = "terminal")]
pub mod terminal;
