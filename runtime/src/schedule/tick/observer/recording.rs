//! The record of one tick, and who receives it.

use super::Activity;
use crate::parallel::probe::{TickStart, Timings};
use crate::schedule::program::Program;
use crate::schedule::tree::{Tree, TreeRevision};
use crate::system::SystemId;
use parking_lot::Mutex;
use std::any::Any;
use std::time::Duration;

/// Receives the records of a schedule's ticks. The profiler and the monitor are behind it.
pub(crate) trait TickSink: Any + Send + Sync {
    /// Tells whether the tick that is about to begin should be recorded. It may first enable and disable systems.
    fn begin_tick(&mut self, tree: &mut Tree) -> bool;

    fn end_tick(&mut self, record: TickRecord, tree: &Tree, program: &Program);
}

/// What one activity cost.
pub(crate) struct Sample {
    pub(crate) activity: Activity,
    pub(crate) timings: Timings,
}

pub(crate) enum TickEvent {
    /// A run of the root, or a step of a fixed-step group, begins.
    Round(SystemId),
    /// A segment begins on one world.
    Pass,
    /// The queries of a system match this many entities.
    Matched(SystemId, usize),
    Done(Sample),
}

/// Everything that happened in a tick that has ended.
pub(crate) struct TickRecord {
    pub(crate) number: u64,
    /// The revision of the tree that the tick was planned from.
    pub(crate) revision: TreeRevision,
    pub(crate) wall: Duration,
    pub(crate) events: Vec<TickEvent>,
    pub(crate) worlds: usize,
    #[cfg_attr(not(feature = "monitor"), expect(dead_code))]
    pub(crate) threads: usize,
}

/// The events of a tick that is under way.
pub(super) struct Recording {
    origin: TickStart,
    number: u64,
    revision: TreeRevision,
    events: Mutex<Vec<TickEvent>>,
}

impl Recording {
    pub(super) fn new(tree: &Tree, number: u64) -> Self {
        // Growing the list in mid-tick would hold other threads up.
        let events = Mutex::new(Vec::with_capacity(2 * tree.runnables().places() + 8));
        Self { number, revision: tree.revision(), events, origin: TickStart::now() }
    }

    /// When the tick began.
    pub(super) fn origin(&self) -> TickStart {
        self.origin
    }

    pub(super) fn push(&self, event: TickEvent) {
        self.events.lock().push(event);
    }

    pub(super) fn finish(self, worlds: usize, threads: usize) -> TickRecord {
        let Self { origin, number, revision, events } = self;
        TickRecord { number, revision, wall: origin.elapsed(), events: events.into_inner(), worlds, threads }
    }
}
