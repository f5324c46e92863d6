//! The scheduler against plain models, and on real threads.
#![cfg(not(heddle_loom))]

mod exchange;
#[cfg(feature = "parallel")]
mod flows;
mod graph;
#[cfg(feature = "parallel")]
mod loops;
mod order;
#[cfg(feature = "parallel")]
mod pools;
mod programs;
#[cfg(feature = "parallel")]
mod threads;
