//! Seeded random scripts, played on a world and on a plain model of it.

mod changes;
mod collectors;
mod model;
mod observers;
mod script;

use crate::support::{Route, Way, routes};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

/// Checks `cases` inputs from a fixed seed, and shrinks one that fails.
fn check<S: Strategy>(cases: u32, inputs: S, property: impl Fn(S::Value)) {
    let config = Config { cases, failure_persistence: None, max_shrink_iters: 500, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&inputs, |input| {
        property(input);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

fn any_route() -> impl Strategy<Value = Route> {
    prop::sample::select(Vec::from_iter(routes()))
}

fn direct() -> Route {
    Route::new(Way::Direct, 1)
}
