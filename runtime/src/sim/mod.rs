//! Agent-based models, and the way from a model to a table of results.
//!
//! Agents stand on a [`Grid`], or are the nodes of a [`Network`]. They act [in random order](crate::Query::in_random_order),
//! or in parallel with [`Claims`](crate::Claims). An [`Ensemble`] runs a model for many parameters and seeds, and a
//! [`Recorder`] writes what it gives as CSV or Parquet.

mod activation;
mod ensemble;
mod grid;
mod network;
mod record;

pub use ensemble::{Ensemble, EnsembleError, EnsembleErrorKind, Progress, Run, RunFailure};
pub use grid::{Cell, Grid, Neighbourhood, Occupants};
pub use network::{EdgeListError, Network};
pub use record::{RecordError, RecordErrorKind, Recorder};
