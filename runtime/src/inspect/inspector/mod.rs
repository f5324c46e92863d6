//! Answers a page's questions about a world, pauses its ticks, and keeps its recent past.
//!
//! Users' values may be touched only by the thread that ticks, and only while no system runs. So the server leaves each
//! request at a [`Desk`], and a [`Session`] answers it as the next tick begins, or at once while it holds the tick up.

mod answers;
mod desk;
mod fields;
#[cfg(heddle_fuzz)]
mod fuzzing;
mod history;
mod request;
mod session;
mod writers;

pub(super) use desk::Desk;
pub(super) use request::Request;

use crate::schedule::tick::debugger::Debugger;
use crate::state::Registry;
use session::Session;

/// What the page of [`Schedule::serve_inspector`](crate::Schedule::serve_inspector) may see and do. That method has an example.
#[derive(Clone, Debug)]
#[must_use]
#[cfg_attr(docsrs, doc(cfg(feature = "monitor")))]
pub struct Inspector {
    registry: Registry,
    is_editable: bool,
    history_bytes: usize,
}

impl Inspector {
    /// An inspector that shows the values whose types `registry` saves or [shows](Registry::show), and changes none.
    pub fn new(registry: Registry) -> Self {
        Self { registry, is_editable: false, history_bytes: 256 << 20 }
    }

    /// Lets the page edit saved values, and resume from an earlier tick. Either is an input to the simulation.
    pub fn editable(self) -> Self {
        Self { is_editable: true, ..self }
    }

    /// Sets how much memory the snapshots of recent ticks may take. At first, 256 MiB; 0 keeps none. What your values own
    /// on the heap comes on top of that.
    pub fn history_bytes(self, bytes: usize) -> Self {
        Self { history_bytes: bytes, ..self }
    }

    /// The server's end, and the schedule's.
    pub(super) fn open(self) -> (Desk, Box<dyn Debugger>) {
        let (desk, tray) = desk::open(self.is_editable);
        (desk, Box::new(Session::new(self, tray)))
    }
}
