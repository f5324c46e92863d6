//! Agent-based models, and the way from a model to a table of results.
//!
//! An [`Ensemble`] runs a model for many parameters and seeds, and a [`Recorder`] writes what it gives as CSV or
//! Parquet.

mod ensemble;
mod record;

pub use ensemble::{Ensemble, EnsembleError, EnsembleErrorKind, Progress, Run, RunFailure};
pub use record::{RecordError, RecordErrorKind, Recorder};
