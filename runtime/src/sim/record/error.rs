//! Why a row or a table was not written.

use crate::base::printable;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

/// Why a [`Recorder`](super::Recorder) did not write a row or a table.
///
/// `Debug` prints the same sentence as `Display`, so an error returned from `main` reads well.
#[derive(Clone)]
pub struct RecordError(Problem);

/// The sorts of [`RecordError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RecordErrorKind {
    /// The file's name does not end in a format that this build writes.
    Format,
    /// One row does not fit the table. It is left out, and the recorder goes on.
    Row,
    /// The table could not be written, as on a full disk. Every later call gives this error again.
    Io,
}

#[derive(Clone)]
enum Problem {
    Format { path: PathBuf, advice: &'static str },
    Row(String),
    Io { path: Option<PathBuf>, cause: Arc<io::Error> },
}

impl RecordError {
    pub(super) fn format(path: PathBuf, advice: &'static str) -> Self {
        Self(Problem::Format { path, advice })
    }

    pub(super) fn row(reason: impl ToString) -> Self {
        Self(Problem::Row(reason.to_string()))
    }

    pub(super) fn io(path: Option<PathBuf>, cause: io::Error) -> Self {
        Self(Problem::Io { path, cause: Arc::new(cause) })
    }

    /// What sort of error this is.
    pub fn kind(&self) -> RecordErrorKind {
        match self.0 {
            Problem::Format { .. } => RecordErrorKind::Format,
            Problem::Row(_) => RecordErrorKind::Row,
            Problem::Io { .. } => RecordErrorKind::Io,
        }
    }
}

impl fmt::Display for RecordError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(match &self.0 {
            Problem::Format { path, advice } => format!("cannot write `{}`: {advice}", path.display()),
            Problem::Row(reason) => format!("cannot record the row: {reason}"),
            Problem::Io { path: Some(path), cause } => format!("cannot write `{}`: {cause}", path.display()),
            Problem::Io { path: None, cause } => format!("cannot write the table: {cause}"),
        }))
    }
}

impl fmt::Debug for RecordError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for RecordError {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &self.0 {
            Problem::Io { cause, .. } => Some(&**cause),
            _ => None,
        }
    }
}

impl serde::ser::Error for RecordError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::row(message)
    }
}
