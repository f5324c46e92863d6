//! The tuned suite: each library at its best, on one thread and on two. Its figures come from the `tuned` profile.

#[macro_use]
mod workloads;
mod heddle;
mod limit;
mod setup;

use harness::Case;

pub use workloads::WORKLOADS;

/// The cases of every contender that is built.
pub fn cases() -> Vec<&'static Case> {
    [limit::CASES, heddle::CASES].iter().chain(tuned_peers::CASES).copied().flatten().collect()
}
