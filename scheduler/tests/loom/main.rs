//! Models of the shipped executor, which loom runs in every interleaving up to a bound. Run them with `.ci/loom`.
#![cfg(heddle_loom)]

mod flows;
mod harness;
mod loops;
mod wakeups;
