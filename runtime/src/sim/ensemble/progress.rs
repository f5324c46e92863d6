//! Counts the runs as they end, and keeps their failures.

use super::error::Problem;
use super::{EnsembleError, RunFailure};

/// How far an ensemble has got, as [`on_progress`](super::Ensemble::on_progress) is told.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    done: usize,
    total: usize,
    failure: Option<&'a RunFailure>,
}

impl<'a> Progress<'a> {
    /// How many runs have ended, with those that failed and those that the journal already had.
    pub fn done(&self) -> usize {
        self.done
    }

    /// How many runs this part of the ensemble has.
    pub fn total(&self) -> usize {
        self.total
    }

    /// Why the run that has just ended failed, if it did.
    pub fn failure(&self) -> Option<&'a RunFailure> {
        self.failure
    }
}

pub(super) struct Tally<'a> {
    done: usize,
    total: usize,
    failures: Vec<RunFailure>,
    on_progress: &'a dyn Fn(Progress<'_>),
}

impl<'a> Tally<'a> {
    pub(super) fn start(done: usize, total: usize, on_progress: &'a dyn Fn(Progress<'_>)) -> Self {
        on_progress(Progress { done, total, failure: None });
        Self { done, total, failures: Vec::new(), on_progress }
    }

    pub(super) fn count<T>(&mut self, outcome: &Result<T, RunFailure>) {
        self.done += 1;
        let failure = outcome.as_ref().err();
        (self.on_progress)(Progress { done: self.done, total: self.total, failure });
        if let Some(failure) = failure {
            self.failures.push(failure.clone());
        }
    }

    /// The error that lists the failures, if there were any.
    pub(super) fn verdict(mut self) -> Result<(), EnsembleError> {
        if self.failures.is_empty() {
            return Ok(());
        }
        self.failures.sort_by_key(RunFailure::number);
        Err(Problem::Runs { failures: self.failures, total: self.total }.into())
    }
}
