//! Passes the records of a schedule's ticks to its profiler and its monitors.

#[cfg(feature = "monitor")]
use super::link::{Frame, MonitorLink, REPORTED_TICKS};
use super::profiler::Profiler;
use crate::schedule::Schedule;
use crate::schedule::program::Program;
use crate::schedule::tick::observer::{TickRecord, TickSink};
use crate::schedule::tree::Tree;
use std::any::Any;

#[derive(Default)]
pub(super) struct Inspection {
    pub(super) is_profiling: bool,
    pub(super) profiler: Profiler,
    #[cfg(feature = "monitor")]
    pub(super) monitors: Vec<std::sync::Arc<MonitorLink>>,
}

impl Schedule {
    /// `None` if nobody has ever asked to look at the schedule's ticks.
    pub(super) fn inspection(&self) -> Option<&Inspection> {
        (self.observer().sink()? as &dyn Any).downcast_ref()
    }

    pub(super) fn inspection_mut(&mut self) -> &mut Inspection {
        let sink = self.observer_mut().sink_or_insert(|| Box::<Inspection>::default());
        (sink as &mut dyn Any).downcast_mut().expect("no other sink is ever installed")
    }
}

#[cfg_attr(not(feature = "monitor"), expect(unused_variables))]
impl TickSink for Inspection {
    fn begin_tick(&mut self, tree: &mut Tree) -> bool {
        #[cfg(feature = "monitor")]
        {
            for link in &self.monitors {
                link.apply_switches(tree);
            }
            self.monitors.retain(|link| link.is_open());
            if self.monitors.iter().any(|link| link.wants_frames()) {
                return true;
            }
        }
        self.is_profiling
    }

    fn end_tick(&mut self, record: TickRecord, tree: &Tree, program: &Program) {
        #[cfg(feature = "monitor")]
        let threads = record.threads;
        let samples = self.profiler.end(record, tree, program);
        #[cfg(feature = "monitor")]
        if !self.monitors.is_empty() {
            let frame = Frame::new(self.profiler.profile(tree), self.profiler.report(REPORTED_TICKS), samples, threads);
            for link in &self.monitors {
                link.publish(frame.clone());
            }
        }
    }
}
