//! Keeps each run's result in a file as it ends, so that a sweep can be resumed, and its parts joined.

mod entry;
mod file;
mod sweep;

use super::error::Problem;
use super::progress::Tally;
use super::{Ensemble, EnsembleError, Run, workers};
use crate::base::{BoxError, SystemResult};
use entry::Content;
use file::{Appender, Entries};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::Path;
use sweep::Sweep;

impl<Case: Serialize> Ensemble<'_, Case> {
    /// Does each run whose result the journal at `path` lacks, and adds the result as soon as the run ends.
    ///
    /// The file is created if there is none. So the same call starts a sweep, resumes one that was killed, and tries
    /// failed runs again. Failures are reported as by [`run`](Self::run). A journal with other cases, seeds, burn-in
    /// or [label](Self::label) is refused, and left as it is.
    ///
    /// ```
    /// # use heddle_ecs::sim::Ensemble;
    /// # let folder = tempfile::tempdir()?;
    /// let sweep = || Ensemble::new([10, 20]).seeds(1..=2);
    /// let paths = ["0.journal", "1.journal"].map(|name| folder.path().join(name));
    ///
    /// // Each of these could be on a machine of its own.
    /// sweep().part(0, 2).run_to_journal(&paths[0], |run| Ok(run.case() + run.seed()))?;
    /// sweep().part(1, 2).run_to_journal(&paths[1], |run| Ok(run.case() + run.seed()))?;
    ///
    /// let mut sums = Vec::new();
    /// sweep().read_journals(&paths, |_, sum: u64| {
    ///     sums.push(sum);
    ///     Ok(())
    /// })?;
    /// assert_eq!(sums, [11, 12, 21, 22]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn run_to_journal<T: Serialize + DeserializeOwned>(
        &self,
        path: impl AsRef<Path>,
        model: impl Fn(&Run<'_, Case>) -> Result<T, BoxError> + Sync,
    ) -> Result<(), EnsembleError>
    where
        Case: Sync,
    {
        let (runs, mut numbers, threads) = (&self.runs, self.numbers()?, workers::thread_count(self.threads)?);
        let (mut journal, entries) = Appender::open::<T>(path.as_ref(), &Sweep::of(self)?)?;
        let total = numbers.len();
        numbers.retain(|&number| !entries.has_result(number));

        let run_and_encode = |run: &Run<'_, Case>| {
            let entry = entry::encode(Content::Result, run.number(), &model(run)?);
            entry.map_err(|error| format!("a journal cannot hold its result: {error}").into())
        };
        let mut tally = Tally::start(total - numbers.len(), total, &self.on_progress);
        workers::spread(
            threads,
            &numbers,
            |number, threads| runs.get(number, Some(threads)).attempt(run_and_encode),
            |number, outcome| {
                match &outcome {
                    Ok(entry) => journal.append(entry)?,
                    Err(failure) => {
                        let entry = entry::encode(Content::Failure, number, &failure.message);
                        journal.append(&entry.map_err(Problem::Settings)?)?;
                    }
                }
                tally.count(&outcome);
                Ok(1)
            },
        )?;
        journal.sync()?;
        tally.verdict()
    }

    /// Gives `take` the results in the journals at `paths`, just as [`run`](Self::run) would have given them.
    ///
    /// The journals may come in any order, and may overlap. If they lack a run, that is an error before any result is
    /// given. Runs that failed are reported at the end.
    pub fn read_journals<T: DeserializeOwned>(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        mut take: impl FnMut(&Run<'_, Case>, T) -> SystemResult,
    ) -> Result<(), EnsembleError> {
        let (numbers, sweep, paths) = (self.numbers()?, Sweep::of(self)?, Vec::from_iter(paths));
        let mut entries = Entries::new(&sweep);
        for path in &paths {
            entries.add_journal(path.as_ref(), &sweep)?;
        }
        let mut lacking = numbers.iter().filter(|&&number| entries.get(number).is_none());
        if let Some(&first) = lacking.next() {
            return Err(Problem::Incomplete { missing: 1 + lacking.count(), total: numbers.len(), first }.into());
        }

        let mut tally = Tally::start(0, numbers.len(), &|_| {});
        for number in numbers {
            let (run, entry) = (self.runs.get(number, None), entries.get(number).expect("none is lacking"));
            let outcome = if entry.is_result() { Ok(entry.load()?) } else { Err(run.failure(entry.load()?)) };
            tally.count(&outcome);
            if let Ok(result) = outcome {
                take(&run, result).map_err(|cause| Problem::Stopped { number, cause })?;
            }
        }
        tally.verdict()
    }
}
