//! Where a schedule reports what it does: to the profiler, to `tracing` and to the monitor.
//!
//! Nothing here changes a result. A tick that nobody observes only tests the flags in [`Observer::begin_tick`], and
//! only the profiler reads a clock.

#[allow(unsafe_code)]
mod allocator;
mod dot;
#[cfg(feature = "monitor")]
pub(crate) mod link;
mod probe;
mod profile;
mod profiler;
mod report;
mod simulate;
mod spans;
mod tasks;
mod text;

pub use allocator::CountingAllocator;
pub(crate) use probe::LoopProbe;
pub use profile::{Profile, ProfileRow};
pub use report::{PathStep, SerialPart, TickReport};
pub use tasks::Wait;
#[cfg(feature = "monitor")]
pub(crate) use {probe::Sample, report::CORES, tasks::TaskId, text::printable};

use crate::SystemId;
use crate::borrow::Gate;
use crate::borrow::HookPoint;
use crate::schedule::{Program, Tree};
use allocator::Rewind;
use probe::Job;
use profiler::{Event, Profiler, Recording};
use spans::Spans;

/// Something that a tick spends time on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Activity {
    /// One update of a system on one world.
    Update(SystemId),
    /// One run condition of a system or group.
    Condition(SystemId, Gate),
    /// The begin or end hook of a system or group.
    Hook(SystemId, HookPoint),
    /// The replay of a group's commands on one world.
    Replay(SystemId),
}

impl Activity {
    pub(crate) fn node(self) -> SystemId {
        let (Self::Update(id) | Self::Condition(id, _) | Self::Hook(id, _) | Self::Replay(id)) = self;
        id
    }
}

#[derive(Default)]
pub(crate) struct Observer {
    is_profiling: bool,
    profiler: Profiler,
    /// Of the current tick, if it is profiled.
    recording: Option<Recording>,
    /// Of the current tick, if it is traced.
    spans: Option<Spans>,
    #[cfg(feature = "monitor")]
    pub(crate) monitors: Vec<std::sync::Arc<link::Link>>,
}

impl Observer {
    /// Called first in a tick, before enabled flags are read. While it returns true, systems are not tiled.
    #[inline]
    pub(crate) fn begin_tick(&mut self, tree: &mut Tree, number: u64) -> bool {
        if self.is_profiled() || Spans::are_wanted() {
            self.start(tree, number);
            return self.recording.is_some() || self.spans.is_some();
        }
        false
    }

    #[inline]
    fn is_profiled(&self) -> bool {
        #[cfg(feature = "monitor")]
        if !self.monitors.is_empty() {
            return true;
        }
        self.is_profiling
    }

    #[cold]
    fn start(&mut self, tree: &mut Tree, number: u64) {
        #[cfg(feature = "monitor")]
        {
            self.monitors.iter().for_each(|link| link.apply_switches(tree));
            self.monitors.retain(|link| link.is_open());
        }
        self.spans = Spans::are_wanted().then(|| Spans::begin(tree, number));
        self.recording = self.is_profiled().then(|| Recording::new(tree, number));
    }

    /// Called instead of [`Self::end_tick`] if the tick cannot begin after all.
    pub(crate) fn cancel_tick(&mut self) {
        (self.recording, self.spans) = (None, None);
    }

    fn record(&self, event: Event) {
        if let Some(recording) = &self.recording {
            recording.push(event);
        }
    }

    /// Called in an observed tick as a run of the root, or a step of a fixed-step group, begins.
    pub(crate) fn begin_round(&self, group: SystemId) {
        self.record(Event::Round(group));
    }

    /// Called in an observed tick before a segment runs on one world.
    pub(crate) fn begin_pass(&self) {
        self.record(Event::Pass);
    }

    /// Called before each update in an observed tick, for a system that has a query.
    pub(crate) fn matched(&self, system: SystemId, entities: usize) {
        self.record(Event::Matched(system, entities));
    }

    /// Called, on the thread that does it, around each activity of an observed tick. `work` does not unwind.
    #[inline(never)]
    pub(crate) fn scope<R>(&self, activity: Activity, work: impl FnOnce() -> R) -> R {
        let _uncounted = Rewind::here();
        let entered = self.spans.as_ref().map(|spans| spans.enter(activity));
        let origin = self.recording.as_ref().map(|recording| recording.origin);
        let job = Job::begin(origin, entered.as_ref().map(|entered| entered.parent()));
        let result = work();
        job.end(activity).into_iter().for_each(|sample| self.record(Event::Done(sample)));
        result
    }

    /// Called last in an observed tick.
    #[cfg_attr(not(feature = "monitor"), expect(unused_variables))]
    pub(crate) fn end_tick(&mut self, tree: &Tree, program: &Program, worlds: usize, threads: usize) {
        if let Some(recording) = self.recording.take() {
            let samples = self.profiler.end(recording, tree, program, worlds);
            #[cfg(feature = "monitor")]
            if !self.monitors.is_empty() {
                let report = self.profiler.report(link::REPORTED_TICKS);
                let frame = link::Frame::new(self.profiler.profile(tree), report, samples, threads);
                self.monitors.iter().for_each(|link| link.publish(frame.clone()));
            }
        }
        self.spans = None;
    }
}
