//! Safe code cannot break a world: storage against a model, injected panics, leaks, lies and swaps.
//!
//! Only `threads` starts a pool or leaks memory, so `.ci/valgrind` runs everything else.

mod fuse;
mod kinds;
mod ledger;
mod misuse;
mod model;
mod panics;
mod random;
mod required;
mod subscriber;
mod survey;
mod swaps;
mod threads;
mod values;

/// The number in the environment variable `name`, if it is set.
fn setting(name: &str) -> Option<usize> {
    std::env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// A schedule with no pool.
fn serial_schedule() -> heddle_ecs::Schedule {
    heddle_ecs::Schedule::with_threads(1).unwrap()
}
