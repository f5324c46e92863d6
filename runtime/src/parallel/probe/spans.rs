//! Carries a job's `tracing` span onto the threads that run its loops.

use std::sync::Arc;
use tracing::dispatcher::{self, DefaultGuard};
use tracing::span::EnteredSpan;
use tracing::{Dispatch, Span, debug_span};

/// The target of every span that Heddle makes.
pub(crate) const TARGET: &str = "heddle";

/// Spans that this thread is in, outermost first.
pub(crate) struct EnteredSpans {
    spans: Vec<EnteredSpan>,
    dispatch: Dispatch,
    name: Arc<str>,
    _default: DefaultGuard,
}

impl EnteredSpans {
    pub(crate) fn under(dispatch: &Dispatch, name: &Arc<str>) -> Self {
        let _default = dispatcher::set_default(dispatch);
        Self { spans: Vec::new(), dispatch: dispatch.clone(), name: name.clone(), _default }
    }

    pub(crate) fn enter(&mut self, span: Span) {
        self.spans.push(span.entered());
    }

    pub(crate) fn parent(&self) -> ParentSpan {
        let span = self.spans.last().map_or_else(Span::none, |span| Span::clone(span));
        ParentSpan { dispatch: self.dispatch.clone(), name: self.name.clone(), span }
    }
}

impl Drop for EnteredSpans {
    fn drop(&mut self) {
        // A vector would drop the outermost first, and spans must be left from the inside out.
        while self.spans.pop().is_some() {}
    }
}

/// What the ranges of a job's loops need to join its span from another thread.
pub(crate) struct ParentSpan {
    dispatch: Dispatch,
    name: Arc<str>,
    span: Span,
}

impl ParentSpan {
    pub(crate) fn enter_range(&self) -> EnteredSpans {
        let mut entered = EnteredSpans::under(&self.dispatch, &self.name);
        entered.spans.push(debug_span!(target: TARGET, parent: &self.span, "range", name = &*self.name).entered());
        entered
    }
}
