//! What one run of an ensemble is, and where it starts from.

use super::RunFailure;
use crate::base::{BoxError, opaque_debug, panic_message};
use crate::parallel::Parallel;
use crate::schedule::Schedule;
use crate::state::{Registry, Snapshot, StateError};
use crate::world::World;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The state that every run branches from.
pub(super) struct BurnIn<'a> {
    pub(super) snapshot: Snapshot,
    pub(super) registry: &'a Registry,
    /// Only a journal needs it, so types that cannot be hashed are an error only then.
    pub(super) hash: Result<u64, String>,
}

/// Every case with every seed. The runs are numbered case by case.
pub(super) struct Runs<'a, Case> {
    pub(super) cases: Vec<Case>,
    pub(super) seeds: Vec<u64>,
    pub(super) burn_in: Option<BurnIn<'a>>,
}

impl<Case> Runs<'_, Case> {
    pub(super) fn len(&self) -> usize {
        self.cases.len() * self.seeds.len()
    }

    /// The run with this number, whose schedule will use `threads`.
    pub(super) fn get<'r>(&'r self, number: usize, threads: Option<&'r Parallel>) -> Run<'r, Case> {
        Run { runs: self, number, threads }
    }
}

/// One case of an [`Ensemble`](super::Ensemble) with one seed.
pub struct Run<'a, Case> {
    runs: &'a Runs<'a, Case>,
    number: usize,
    threads: Option<&'a Parallel>,
}

impl<'a, Case> Run<'a, Case> {
    /// Its place among all the runs, from 0: first every seed of the first case, and so on. Parts do not change it.
    pub fn number(&self) -> usize {
        self.number
    }

    /// Its parameters.
    pub fn case(&self) -> &'a Case {
        &self.runs.cases[self.case_number()]
    }

    /// The place of its case in [`Ensemble::cases`](super::Ensemble::cases).
    pub fn case_number(&self) -> usize {
        self.number / self.runs.seeds.len()
    }

    /// Its seed.
    pub fn seed(&self) -> u64 {
        self.runs.seeds[self.number % self.runs.seeds.len()]
    }

    /// An empty schedule on this run's share of the threads: one, unless there are more threads than runs.
    pub fn schedule(&self) -> Schedule {
        let one_thread = || Parallel::with_threads(1).expect("one thread needs no pool");
        Schedule::with_parallel(self.threads.cloned().unwrap_or_else(one_thread))
    }

    /// The world that this run starts from, with the run's seed. It is empty, or a copy of the
    /// [burn-in](super::Ensemble::branch_from).
    ///
    /// A burn-in also restores what `schedule` keeps, such as clocks and unread events, so add the systems first.
    pub fn world(&self, schedule: &mut Schedule) -> Result<World, StateError> {
        let mut world = World::with_seed(self.seed());
        if let Some(burn_in) = &self.runs.burn_in {
            schedule.restore(&mut world, burn_in.registry, &burn_in.snapshot)?;
            world.set_seed(self.seed());
        }
        Ok(world)
    }

    /// Calls `model` on this run, and catches its error or panic.
    pub(super) fn attempt<T>(&self, model: impl FnOnce(&Self) -> Result<T, BoxError>) -> Result<T, RunFailure> {
        // An error's `Display` and `Drop` are the user's code too.
        let outcome = catch_unwind(AssertUnwindSafe(|| model(self).map_err(|error| error.to_string())));
        let outcome = outcome.unwrap_or_else(|panic| Err(format!("it panicked: {}", panic_message(panic))));
        outcome.map_err(|message| self.failure(message))
    }

    pub(super) fn failure(&self, message: String) -> RunFailure {
        RunFailure { number: self.number, case_number: self.case_number(), seed: self.seed(), message }
    }
}

opaque_debug!([Case] Run<'_, Case>);
