//! The two ways in which workloads are timed. Both give every case a process of its own, and compare checksums.
//!
//! The tuned suite and the scenarios run in rounds, with a [`Harness`]. The everyday suite takes [`turns`].

mod rounds;
mod runner;
pub mod turns;

pub use rounds::{Case, Harness, Threads, case};
pub use runner::{compare, run};
