//! Writes rows to a table, on a thread of its own.
//!
//! The caller only flattens each row into cells. Batches of them go through a bounded queue to the thread, which
//! formats and writes them. A caller that outruns the disk waits, so memory stays flat and no row is dropped.

mod csv;
mod error;
#[cfg(feature = "arrow")]
mod parquet;
mod row;
mod table;

pub use error::{RecordError, RecordErrorKind};

use crate::base::{opaque_debug, panic_message};
use row::Layout;
use serde::Serialize;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use table::{Batch, Cell, TableWriter};

/// A batch is handed over once its cells take this much memory.
const BATCH_BYTES: usize = 128 << 10;
/// It is also handed over once it is this old, so that the file of a slow run grows as the run goes on.
const BATCH_AGE: Duration = Duration::from_secs(1);
const QUEUED_BATCHES: usize = 8;

/// Writes a table as CSV or Parquet, row by row, without holding up the caller for the disk.
///
/// A row is anything that serde sees as a struct or a map, or a tuple of those. The first row names the columns. To
/// record from a system, make the recorder a singleton and take it as `ResMut<Recorder>`.
///
/// Call [`finish`](Self::finish) to learn whether all was written. Dropping a recorder also completes the table, but
/// can only log an error.
///
/// ```
/// use heddle_ecs::sim::Recorder;
///
/// #[derive(serde::Serialize)]
/// struct Census { step: u32, sheep: usize, mean_energy: f64 }
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("census.csv");
/// let mut recorder = Recorder::create(&path)?;
/// recorder.record(&Census { step: 1, sheep: 60, mean_energy: 5.0 })?;
/// recorder.finish()?;
/// assert_eq!(std::fs::read_to_string(&path)?, "step,sheep,mean_energy\n1,60,5.0\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Recorder {
    layout: Layout,
    /// The row at hand. It joins the batch only when it is whole, so an error or a panic leaves no part of it there.
    row: Vec<Cell>,
    batch: Vec<Cell>,
    batch_bytes: usize,
    batch_started: Instant,
    path: Option<PathBuf>,
    /// Once the thread has ended, this is how.
    writing: Writing,
}

enum Writing {
    Running { queue: SyncSender<Batch>, thread: JoinHandle<io::Result<()>> },
    Ended(Result<(), RecordError>),
}

impl Recorder {
    /// Creates or empties the file at `path`. Its name must end in `.csv` or, with the feature `arrow`, in `.parquet`.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, RecordError> {
        let path = path.as_ref();
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("csv") => Self::to_file(path, csv::CsvWriter::new),
            #[cfg(feature = "arrow")]
            Some("parquet") => Self::to_file(path, parquet::ParquetWriter::new),
            #[cfg(not(feature = "arrow"))]
            Some("parquet") => Err(RecordError::format(path.into(), "Parquet needs the feature `arrow` of heddle-ecs")),
            _ => Err(RecordError::format(path.into(), "its name must end in `.csv` or `.parquet`")),
        }
    }

    /// Writes CSV to `destination`, such as standard output or a compressor.
    pub fn csv(destination: impl Write + Send + 'static) -> Result<Self, RecordError> {
        Self::start(csv::CsvWriter::new(destination), None, None)
    }

    fn to_file<W: TableWriter + Send + 'static>(path: &Path, writer: fn(File) -> W) -> Result<Self, RecordError> {
        let failed = |cause| RecordError::io(Some(path.into()), cause);
        let file = File::create(path).map_err(failed)?;
        // A pipe or a device cannot be synced.
        let is_regular = file.metadata().map_err(failed)?.is_file();
        let to_sync = if is_regular { Some(file.try_clone().map_err(failed)?) } else { None };
        Self::start(writer(file), Some(path.into()), to_sync)
    }

    fn start(
        mut writer: impl TableWriter + Send + 'static,
        path: Option<PathBuf>,
        to_sync: Option<File>,
    ) -> Result<Self, RecordError> {
        let (queue, batches) = mpsc::sync_channel(QUEUED_BATCHES);
        let write_all = move || {
            for batch in batches {
                writer.write(batch)?;
            }
            writer.finish()?;
            // A network file system may tell of a full disk only now.
            to_sync.map_or(Ok(()), |file| file.sync_all())
        };
        let thread = thread::Builder::new().name("heddle-recorder".into()).spawn(write_all);
        let thread = thread.map_err(|cause| RecordError::io(path.clone(), cause))?;
        Ok(Self {
            layout: Layout::default(),
            row: Vec::new(),
            batch: Vec::new(),
            batch_bytes: 0,
            batch_started: Instant::now(),
            path,
            writing: Writing::Running { queue, thread },
        })
    }

    /// Adds a row. It waits only if the disk has fallen behind by about 1 MiB of cells.
    ///
    /// A row with other columns or types than the earlier ones is refused. A failure to write shows in a later call.
    pub fn record(&mut self, row: &(impl Serialize + ?Sized)) -> Result<(), RecordError> {
        if let Writing::Ended(outcome) = &self.writing {
            return outcome.clone();
        }
        self.layout.flatten(row, &mut self.row)?;
        self.batch_bytes += self.row.iter().map(Cell::bytes).sum::<usize>();
        self.batch.append(&mut self.row);

        let is_due = self.batch_bytes >= BATCH_BYTES || self.batch_started.elapsed() >= BATCH_AGE;
        if is_due && !self.hand_over() {
            return self.end();
        }
        Ok(())
    }

    /// Waits until every row is written and the table is complete.
    pub fn finish(mut self) -> Result<(), RecordError> {
        self.end()
    }

    /// Queues the batch. It is false if the thread has stopped.
    fn hand_over(&mut self) -> bool {
        let Writing::Running { queue, .. } = &self.writing else { return false };
        let next = Vec::with_capacity(self.batch.len());
        let batch = Batch { columns: self.layout.columns().to_vec(), cells: std::mem::replace(&mut self.batch, next) };
        let is_queued = batch.cells.is_empty() || queue.send(batch).is_ok();
        self.batch_bytes = 0;
        self.batch_started = Instant::now();
        is_queued
    }

    fn end(&mut self) -> Result<(), RecordError> {
        self.hand_over();
        let outcome = match std::mem::replace(&mut self.writing, Writing::Ended(Ok(()))) {
            Writing::Ended(outcome) => outcome,
            Writing::Running { queue, thread } => {
                drop(queue);
                let written = thread.join().unwrap_or_else(|panic| Err(io::Error::other(panic_message(panic))));
                written.map_err(|cause| RecordError::io(self.path.clone(), cause))
            }
        };
        self.writing = Writing::Ended(outcome.clone());
        outcome
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if matches!(self.writing, Writing::Running { .. })
            && let Err(error) = self.end()
        {
            tracing::error!("{error}");
        }
    }
}

opaque_debug!(Recorder);
