//! Sharded runs, through the public API. `examples/tests/sharded_life.rs` kills and pauses real processes.

mod checkpoints;
mod cluster;
mod drift;
mod failures;
mod messages;
mod processes;
