//! Where a schedule reports what it does: in `tracing` spans, and in a record of the tick that it hands to a sink.
//!
//! Nothing here changes a result. A tick that nobody observes only tests the flags in [`Observer::begin_tick`], and
//! only a recorded tick reads a clock.

mod recording;
mod spans;

pub(crate) use recording::{Sample, TickEvent, TickRecord, TickSink};

use crate::parallel::probe::{JobProbe, MemberCost, Rewind};
use crate::schedule::program::Program;
use crate::schedule::tree::Tree;
use crate::system::{Gate, HookPoint, SystemId};
use recording::Recording;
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
    sink: Option<Box<dyn TickSink>>,
    /// The events of the current tick, if the sink wants them.
    recording: Option<Recording>,
    /// The spans of the current tick, if a subscriber wants them.
    spans: Option<Spans>,
}

impl Observer {
    pub(crate) fn sink(&self) -> Option<&dyn TickSink> {
        self.sink.as_deref()
    }

    pub(crate) fn sink_or_insert(&mut self, make: fn() -> Box<dyn TickSink>) -> &mut dyn TickSink {
        &mut **self.sink.get_or_insert_with(make)
    }

    /// The observer itself, if anybody observes the current tick.
    #[inline]
    pub(crate) fn if_active(&self) -> Option<&Self> {
        if self.recording.is_some() || self.spans.is_some() { Some(self) } else { None }
    }

    /// Whether the current tick has spans. A span cannot be shared, so such a tick is not tiled.
    #[inline]
    pub(crate) fn is_tracing(&self) -> bool {
        self.spans.is_some()
    }

    /// Called first in a tick, before enabled flags are read.
    #[inline]
    pub(crate) fn begin_tick(&mut self, tree: &mut Tree, number: u64) {
        if self.sink.is_some() || Spans::are_wanted() {
            self.start(tree, number);
        }
    }

    #[cold]
    fn start(&mut self, tree: &mut Tree, number: u64) {
        let wants_record = self.sink.as_mut().is_some_and(|sink| sink.begin_tick(tree));
        self.spans = Spans::are_wanted().then(|| Spans::begin(tree, number));
        self.recording = wants_record.then(|| Recording::new(tree, number));
    }

    /// Called instead of [`Self::end_tick`] if the tick cannot begin after all.
    pub(crate) fn cancel_tick(&mut self) {
        self.recording = None;
        self.spans = None;
    }

    fn record(&self, event: TickEvent) {
        if let Some(recording) = &self.recording {
            recording.push(event);
        }
    }

    /// Called as a run of the root, or a step of a fixed-step group, begins.
    pub(crate) fn begin_round(&self, group: SystemId) {
        self.record(TickEvent::Round(group));
    }

    /// Called before a segment runs on one world.
    pub(crate) fn begin_pass(&self) {
        self.record(TickEvent::Pass);
    }

    /// Called before each update of a system that has a query.
    pub(crate) fn matched(&self, system: SystemId, entities: usize) {
        self.record(TickEvent::Matched(system, entities));
    }

    /// Called, on the thread that does it, around each activity of an observed tick. `work` does not unwind.
    #[inline(never)]
    pub(crate) fn scope<R>(&self, activity: Activity, work: impl FnOnce() -> R) -> R {
        let _uncounted = Rewind::here();
        let entered = self.spans.as_ref().map(|spans| spans.enter(activity));
        let origin = self.recording.as_ref().map(Recording::origin);
        let job = JobProbe::begin(origin, entered.as_ref().map(|entered| entered.parent()));
        let result = work();
        if let Some(timings) = job.end() {
            self.record(TickEvent::Done(Sample { activity, timings }));
        }
        result
    }

    /// As [`Self::scope`], around a tile of several `systems`. `work` returns what was measured of each.
    pub(crate) fn scope_tile(&self, systems: &[SystemId], work: impl FnOnce() -> Vec<MemberCost>) {
        let _uncounted = Rewind::here();
        let job = JobProbe::begin(self.recording.as_ref().map(Recording::origin), None);
        let costs = work();
        let Some(whole) = job.end() else { return };
        for (&system, timings) in systems.iter().zip(whole.divide(&costs)) {
            self.record(TickEvent::Done(Sample { activity: Activity::Update(system), timings }));
        }
    }

    /// Called last in an observed tick.
    pub(crate) fn end_tick(&mut self, tree: &Tree, program: &Program, worlds: usize, threads: usize) {
        if let Some(recording) = self.recording.take()
            && let Some(sink) = &mut self.sink
        {
            sink.end_tick(recording.finish(worlds, threads), tree, program);
        }
        self.spans = None;
    }
}

/// Does `work` as `activity`, telling the observer if there is one.
#[inline]
pub(crate) fn observed<R>(observer: Option<&Observer>, activity: Activity, work: impl FnOnce() -> R) -> R {
    match observer {
        Some(observer) => observer.scope(activity, work),
        None => work(),
    }
}
