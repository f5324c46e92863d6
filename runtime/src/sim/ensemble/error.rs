//! Why a run, or a whole ensemble, failed.

use crate::base::{BoxError, printable};
use std::path::PathBuf;
use std::{fmt, io};

/// One run that returned an error or panicked.
#[derive(Clone, PartialEq, Eq)]
pub struct RunFailure {
    pub(super) number: usize,
    pub(super) case_number: usize,
    pub(super) seed: u64,
    pub(super) message: String,
}

impl RunFailure {
    /// The run's [number](super::Run::number).
    pub fn number(&self) -> usize {
        self.number
    }

    /// The place of its case in [`Ensemble::cases`](super::Ensemble::cases).
    pub fn case_number(&self) -> usize {
        self.case_number
    }

    /// Its seed.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The text of its error or panic.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for RunFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "run {} (case {}, seed {}): {}", self.number, self.case_number, self.seed, printable(&self.message))
    }
}

impl fmt::Debug for RunFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Why an [`Ensemble`](super::Ensemble) did not give every result.
///
/// `Debug` prints the same sentence as `Display`, so an error returned from `main` reads well.
pub struct EnsembleError(Box<Problem>);

/// The sorts of [`EnsembleError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EnsembleErrorKind {
    /// The settings make no sense, or the threads did not start.
    Settings,
    /// Some runs [failed](EnsembleError::failures). All the others were done.
    Runs,
    /// The closure that takes the results returned an error, which is the source of this one.
    Stopped,
    /// A journal could not be read or written, or another process is writing it.
    Io,
    /// A file is not a journal, or is damaged. It was left as it is.
    Damaged,
    /// A later release wrote the journal. It was left as it is.
    Newer,
    /// A journal is that of a different sweep. It was left as it is.
    Mismatch,
    /// The journals lack some runs.
    Incomplete,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("cannot run the ensemble: {0}")]
    Settings(String),
    #[error("{} of {total} runs failed; the first is {}", failures.len(), failures[0])]
    Runs { failures: Vec<RunFailure>, total: usize },
    #[error("the ensemble stopped at run {number}: {cause}")]
    Stopped { number: usize, cause: BoxError },
    #[error("cannot use the journal `{}`: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("cannot use the journal `{}`: {reason}", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error("the journal `{}` has format version {version}, and this program reads up to {supported}; use a newer program", path.display())]
    Newer { path: PathBuf, version: u32, supported: u32 },
    #[error("the journal `{}` is that of a different sweep: {difference}; choose another file", path.display())]
    Mismatch { path: PathBuf, difference: String },
    #[error("the journals lack {missing} of {total} runs, first run {first}; add the other parts, or resume the sweep")]
    Incomplete { missing: usize, total: usize, first: usize },
}

impl From<Problem> for EnsembleError {
    fn from(problem: Problem) -> Self {
        Self(Box::new(problem))
    }
}

impl EnsembleError {
    /// What sort of error this is.
    pub fn kind(&self) -> EnsembleErrorKind {
        match *self.0 {
            Problem::Settings(_) => EnsembleErrorKind::Settings,
            Problem::Runs { .. } => EnsembleErrorKind::Runs,
            Problem::Stopped { .. } => EnsembleErrorKind::Stopped,
            Problem::Io { .. } => EnsembleErrorKind::Io,
            Problem::Damaged { .. } => EnsembleErrorKind::Damaged,
            Problem::Newer { .. } => EnsembleErrorKind::Newer,
            Problem::Mismatch { .. } => EnsembleErrorKind::Mismatch,
            Problem::Incomplete { .. } => EnsembleErrorKind::Incomplete,
        }
    }

    /// The runs that failed, in order. It is empty unless the kind is [`Runs`](EnsembleErrorKind::Runs).
    pub fn failures(&self) -> &[RunFailure] {
        match &*self.0 {
            Problem::Runs { failures, .. } => failures,
            _ => &[],
        }
    }
}

impl fmt::Display for EnsembleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.0))
    }
}

impl fmt::Debug for EnsembleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for EnsembleError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &*self.0 {
            Problem::Stopped { cause, .. } => Some(&**cause),
            Problem::Io { cause, .. } => Some(cause),
            _ => None,
        }
    }
}
