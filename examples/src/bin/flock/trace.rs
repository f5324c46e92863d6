//! Writes Heddle's `tracing` spans as a Chrome trace, which Perfetto opens.

use heddle_examples::cli::Outcome;
use std::fmt::Debug;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing_chrome::{ChromeLayerBuilder, EventOrSpan, FlushGuard};
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry};

/// A trace that is being written.
pub struct Trace {
    guard: FlushGuard,
    path: PathBuf,
    failure: Arc<OnceLock<io::Error>>,
}

impl Trace {
    /// Completes the file, and fails if any part of it could not be written.
    pub fn finish(self) -> Outcome {
        drop(self.guard);
        match self.failure.get() {
            Some(cause) => Err(crate::about("write", &self.path)(cause).into()),
            None => Ok(()),
        }
    }
}

/// Keeps the first error to itself, since `tracing_chrome` would panic on it in a thread that nobody hears from.
struct TraceFile {
    file: File,
    failure: Arc<OnceLock<io::Error>>,
}

impl Write for TraceFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.failure.get().is_none()
            && let Err(cause) = self.file.write_all(bytes)
        {
            self.failure.get_or_init(|| cause);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Records to `path`.
pub fn start(path: &Path) -> Outcome<Trace> {
    let failure = Arc::new(OnceLock::new());
    let file = TraceFile { file: File::create(path).map_err(crate::about("write", path))?, failure: failure.clone() };
    let builder = ChromeLayerBuilder::new().writer(file).include_args(true).include_locations(false);
    let (chrome, guard) = builder
        .name_fn(Box::new(|item| match item {
            EventOrSpan::Event(event) => event.metadata().name().to_owned(),
            EventOrSpan::Span(span) => {
                span.extensions().get::<Title>().map_or(span.name(), |title| &title.0).to_owned()
            }
        }))
        .build();
    tracing_subscriber::registry().with(Titles).with(chrome).try_init()?;
    Ok(Trace { guard, path: path.into(), failure })
}

/// A span's kind and its `name` field, as in `system flock`. A span's own name can only be the kind.
struct Title(String);

impl Visit for Title {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        if field.name() == "name" {
            self.0 = format!("{} {value:?}", self.0);
        }
    }
}

/// Gives each span its [`Title`].
struct Titles;

impl Layer<Registry> for Titles {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, Registry>) {
        let mut title = Title(attributes.metadata().name().to_owned());
        attributes.record(&mut title);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(title);
        }
    }
}
