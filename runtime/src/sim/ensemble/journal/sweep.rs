//! What tells the journal of one sweep from that of another.
//!
//! The threads and the part are not among it: they change no result, so a sweep may go on with others.

use crate::sim::ensemble::error::Problem;
use crate::sim::ensemble::{Ensemble, EnsembleError};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Sweep {
    label: String,
    cases: usize,
    cases_hash: u64,
    seeds: usize,
    seeds_hash: u64,
    burn_in: Option<u64>,
}

impl Sweep {
    pub(super) fn of<Case: Serialize>(ensemble: &Ensemble<'_, Case>) -> Result<Self, EnsembleError> {
        let runs = &ensemble.runs;
        // Unlike their bytes, this does not depend on the order of a hash map.
        let cases = crate::state::Fingerprint::of(&runs.cases)
            .map_err(|error| Problem::Settings(format!("a journal must serialize the cases: {error}")))?;
        let burn_in = runs.burn_in.as_ref().map(|burn_in| burn_in.hash.clone()).transpose();
        Ok(Self {
            label: ensemble.label.clone(),
            cases: runs.cases.len(),
            cases_hash: cases.0,
            seeds: runs.seeds.len(),
            seeds_hash: xxh3_64(&Vec::from_iter(runs.seeds.iter().flat_map(|seed| seed.to_le_bytes()))),
            burn_in: burn_in.map_err(|error| Problem::Settings(format!("a journal must hash the burn-in: {error}")))?,
        })
    }

    pub(super) fn runs(&self) -> usize {
        self.cases * self.seeds
    }

    /// How the sweep of a journal differs from this one, if it does.
    pub(super) fn difference(&self, theirs: &Self) -> Option<String> {
        Some(if theirs.label != self.label {
            format!("its label is `{}`, not `{}`", theirs.label, self.label)
        } else if theirs.cases != self.cases {
            format!("it has {} cases, not {}", theirs.cases, self.cases)
        } else if theirs.cases_hash != self.cases_hash {
            "its cases have other parameters".to_owned()
        } else if theirs.seeds != self.seeds {
            format!("it has {} seeds, not {}", theirs.seeds, self.seeds)
        } else if theirs.seeds_hash != self.seeds_hash {
            "it has other seeds".to_owned()
        } else if theirs.burn_in != self.burn_in {
            "its burn-in differs".to_owned()
        } else {
            return None;
        })
    }
}
