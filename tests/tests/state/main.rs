//! Snapshots, hashes, the determinism check, and saved files.

mod abandoned;
mod appearing;
mod changes_table;
mod check;
mod damage;
mod faults;
mod files;
mod hashes;
mod history;
mod later_events;
mod merging;
mod patching;
mod reports;
mod round_trips;
mod saves;
mod scatters;
mod setup;
mod shapes;
mod side_tables;
mod sim;
mod snapshots;
mod states;
mod systems_json;
mod values;

use heddle_ecs::Format;

const FORMATS: [Format; 2] = [Format::Binary, Format::Json];

/// Implements `Component` with its defaults.
macro_rules! components {
    ($($T:ty),*) => { $(impl heddle_ecs::Component for $T {})* };
}
use components;

/// The kind and name of each line of `report`.
fn listed(report: &heddle_ecs::StateReport) -> Vec<(heddle_ecs::MismatchKind, &str)> {
    report.mismatches().map(|mismatch| (mismatch.kind(), mismatch.name())).collect()
}

/// Asserts that `result` is an error whose message holds `words`.
#[track_caller]
fn fails_with<T: std::fmt::Debug>(result: Result<T, heddle_ecs::StateError>, words: &str) {
    let message = result.expect_err(words).to_string();
    assert!(message.contains(words), "`{message}` lacks `{words}`");
}
