//! Writes Heddle's `tracing` spans as a Chrome trace, which Perfetto opens.

use heddle_examples::cli::Outcome;
use std::fmt::Debug;
use std::path::Path;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing_chrome::{ChromeLayerBuilder, EventOrSpan, FlushGuard};
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry};

/// Records to `path`. The file is complete once the result is dropped.
pub fn start(path: &Path) -> Outcome<FlushGuard> {
    let file = std::fs::File::create(path).map_err(crate::about("write", path))?;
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
    Ok(guard)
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
