//! Workloads outside the two suites' means: single features, and costs that must not grow with size.
//!
//! To add one, write a module with a `CASES` table and list it in [`MODULES`].

// The tuned suite's component types and helpers, of which the scenarios use a part.
#[allow(dead_code, unused_macros)]
#[macro_use]
#[path = "../../tuned/src/workloads.rs"]
mod workloads;
#[path = "../../tuned/src/setup.rs"]
mod setup;

mod agents;
mod derived;
mod growth;
mod indexes;
mod instantiate;
mod left_out;
mod many_worlds;
mod pitfalls;
mod relate;
mod rewind;
mod rollback;

use harness::Case;

#[rustfmt::skip]
const MODULES: &[&[Case]] = &[
    agents::CASES,
    derived::CASES,
    instantiate::CASES,
    left_out::CASES,
    growth::CASES,
    many_worlds::CASES,
    indexes::CASES,
    pitfalls::CASES,
    relate::CASES,
    rewind::CASES,
    rollback::CASES,
];

/// The cases of every scenario, with those of the peers that are built.
pub fn cases() -> Vec<&'static Case> {
    let cases = MODULES.iter().chain(scenario_peers::CASES).copied().flatten();
    #[cfg(feature = "rollback-peer")]
    let cases = cases.chain(rollback_peer::CASES);
    cases.collect()
}
