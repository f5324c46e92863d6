//! Snapshots, hashes, the determinism check, and saved files.

mod check;
mod damage;
mod faults;
mod files;
mod hashes;
mod history;
mod later_events;
mod merging;
mod round_trips;
mod saves;
mod scatters;
mod shapes;
mod side_tables;
mod sim;
mod snapshots;
mod systems_json;
mod values;

use heddle_ecs::Format;

const FORMATS: [Format; 2] = [Format::Binary, Format::Json];

/// Implements `Component` with its defaults.
macro_rules! components {
    ($($T:ty),*) => { $(impl heddle_ecs::Component for $T {})* };
}
use components;

/// Asserts that `result` is an error whose message holds `words`.
#[track_caller]
fn fails_with<T: std::fmt::Debug>(result: Result<T, heddle_ecs::StateError>, words: &str) {
    let message = result.expect_err(words).to_string();
    assert!(message.contains(words), "`{message}` lacks `{words}`");
}
