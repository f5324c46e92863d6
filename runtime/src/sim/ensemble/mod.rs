//! Runs one model for many cases and seeds.
//!
//! A run depends only on its case, its seed and the burn-in, and results are handed over in the order of the runs. So
//! neither the threads nor the division into parts can show in them.

mod error;
mod journal;
mod progress;
mod run;
mod workers;

pub use error::{EnsembleError, EnsembleErrorKind, RunFailure};
pub use progress::Progress;
pub use run::Run;

use crate::base::{BoxError, SystemResult};
use crate::schedule::Schedule;
use crate::state::{Registry, StateError};
use crate::world::World;
use error::Problem;
use progress::Tally;
use run::{BurnIn, Runs};
use std::collections::BTreeMap;
use std::fmt;

/// A sweep: every case of a model's parameters with every seed, one world each, spread over the cores.
///
/// [`run`](Self::run) hands over the results at once. For a sweep that may be killed, or that is divided among
/// machines, use [`run_to_journal`](Self::run_to_journal) and then [`read_journals`](Self::read_journals).
///
/// ```
/// use heddle_ecs::prelude::*;
/// use heddle_ecs::sim::Ensemble;
///
/// #[derive(Clone, Copy)]
/// struct Coin { bias: f64, tosses: u32 }
///
/// let ensemble = Ensemble::new([Coin { bias: 0.5, tosses: 100 }])
///     .vary([0.0, 0.5, 1.0], |coin, bias| coin.bias = bias)
///     .seeds(0..10);
///
/// let mut heads_by_case = [0; 3];
/// ensemble.run(
///     |run| {
///         let coin = *run.case();
///         let mut schedule = run.schedule();
///         schedule.add(move |mut heads: ResMut<u32>, mut rng: Rng| *heads += u32::from(rng.chance(coin.bias)))?;
///         let mut world = run.world(&mut schedule)?;
///         world.set_singleton(0u32);
///         for _ in 0..coin.tosses {
///             schedule.tick(&mut world, 1.0)?;
///         }
///         Ok(*world.singleton::<u32>()?)
///     },
///     |run, heads| {
///         heads_by_case[run.case_number()] += heads;
///         Ok(())
///     },
/// )?;
/// assert!(matches!(heads_by_case, [0, 400..600, 1000]));
/// # Ok::<(), heddle_ecs::sim::EnsembleError>(())
/// ```
#[must_use = "an ensemble does nothing until it is run"]
pub struct Ensemble<'a, Case> {
    runs: Runs<'a, Case>,
    label: String,
    part: Part,
    threads: Option<usize>,
    on_progress: Box<dyn Fn(Progress<'_>) + 'a>,
}

#[derive(Clone, Copy, Debug)]
struct Part {
    index: usize,
    count: usize,
}

impl<'a, Case> Ensemble<'a, Case> {
    /// An ensemble of `cases`, with the one seed 0, on every core. A case is any value that holds parameters.
    pub fn new(cases: impl IntoIterator<Item = Case>) -> Self {
        Self {
            runs: Runs { cases: cases.into_iter().collect(), seeds: vec![0], burn_in: None },
            label: String::new(),
            part: Part { index: 0, count: 1 },
            threads: None,
            on_progress: Box::new(|_| {}),
        }
    }

    /// Adds an axis to the grid: each case becomes one case for each of `values`, which `set` puts into it.
    ///
    /// The axis that is added last varies fastest.
    pub fn vary<V: Clone>(mut self, values: impl IntoIterator<Item = V>, mut set: impl FnMut(&mut Case, V)) -> Self
    where
        Case: Clone,
    {
        let values = Vec::from_iter(values);
        for case in std::mem::take(&mut self.runs.cases) {
            for value in &values {
                let mut varied = case.clone();
                set(&mut varied, value.clone());
                self.runs.cases.push(varied);
            }
        }
        self
    }

    /// Runs every case once with each of `seeds`.
    pub fn seeds(mut self, seeds: impl IntoIterator<Item = u64>) -> Self {
        self.runs.seeds = seeds.into_iter().collect();
        self
    }

    /// Has [`Run::world`] give a copy of `world` as it is now, with the run's seed, in place of an empty world.
    pub fn branch_from(
        mut self,
        world: &World,
        schedule: &Schedule,
        registry: &'a Registry,
    ) -> Result<Self, StateError> {
        let snapshot = schedule.snapshot(world, registry)?;
        let hash = schedule.state_hash(world, registry).map_err(|error| error.to_string());
        self.runs.burn_in = Some(BurnIn { snapshot, registry, hash });
        Ok(self)
    }

    /// Names the model and its version. A journal cannot see the model's code, but refuses another label.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.label = label.into();
        self
    }

    /// Does only part `index` of `count`, counted from 0: the runs whose number leaves that remainder.
    pub fn part(mut self, index: usize, count: usize) -> Self {
        self.part = Part { index, count };
        self
    }

    /// Uses this many threads in all. No result depends on it.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Has `callback` called on the caller's thread: once at the start, and then as each run ends.
    pub fn on_progress(mut self, callback: impl Fn(Progress<'_>) + 'a) -> Self {
        self.on_progress = Box::new(callback);
        self
    }

    /// The cases, in order.
    pub fn cases(&self) -> &[Case] {
        &self.runs.cases
    }

    /// Calls `model` for each run, on many threads, and gives each result to `take`, on this thread and in order.
    ///
    /// A run that returns an error or panics has no result. The rest go on, and the error at the end
    /// [lists](EnsembleError::failures) those that failed. An error from `take` stops the ensemble.
    ///
    /// At most 32 results for each thread wait for their turn, so memory does not grow with the sweep.
    pub fn run<T: Send>(
        &self,
        model: impl Fn(&Run<'_, Case>) -> Result<T, BoxError> + Sync,
        mut take: impl FnMut(&Run<'_, Case>, T) -> SystemResult,
    ) -> Result<(), EnsembleError>
    where
        Case: Sync,
    {
        let (runs, numbers, threads) = (&self.runs, self.numbers()?, workers::thread_count(self.threads)?);
        let mut tally = Tally::start(0, numbers.len(), &self.on_progress);
        let mut early = BTreeMap::new();
        let mut turns = numbers.iter().peekable();
        workers::spread(
            threads,
            &numbers,
            |number, threads| runs.get(number, Some(threads)).attempt(&model),
            |number, outcome| {
                tally.count(&outcome);
                early.insert(number, outcome.ok());
                let held = early.len();
                while let Some((number, result)) = turns.peek().and_then(|turn| early.remove_entry(*turn)) {
                    turns.next();
                    if let Some(result) = result {
                        take(&runs.get(number, None), result).map_err(|cause| Problem::Stopped { number, cause })?;
                    }
                }
                Ok(held - early.len())
            },
        )?;
        tally.verdict()
    }

    /// The numbers of this part's runs. They are dealt out in turn, so that each part gets its share of a costly case.
    fn numbers(&self) -> Result<Vec<usize>, EnsembleError> {
        let Part { index, count } = self.part;
        let reason = if self.runs.cases.is_empty() {
            "it has no cases; give `new` and each `vary` at least one value".to_owned()
        } else if self.runs.seeds.is_empty() {
            "it has no seeds".to_owned()
        } else if index >= count {
            format!("there is no part {index} of {count}; parts are counted from 0")
        } else {
            return Ok((index..self.runs.len()).step_by(count).collect());
        };
        Err(Problem::Settings(reason).into())
    }
}

impl<Case> fmt::Debug for Ensemble<'_, Case> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ensemble")
            .field("label", &self.label)
            .field("cases", &self.runs.cases.len())
            .field("seeds", &self.runs.seeds.len())
            .field("part", &self.part)
            .finish_non_exhaustive()
    }
}
