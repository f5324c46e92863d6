//! The one door through which every parallel loop reaches the executor.

use super::Parallel;
use crate::parallel::probe::LoopProbe;
use heddle_scheduler::{Loop, LoopSite, Split, Stopwatch};
use std::ops::Range;

/// How a loop is to run.
pub(crate) enum LoopPlan<'a> {
    /// On this thread, while the value lives.
    Inline((Stopwatch<'a>, LoopProbe)),
    Shared(SharedLoop<'a>),
}

/// A loop that is to be spread over threads.
pub(crate) struct SharedLoop<'a> {
    split: Split<'a>,
    probe: LoopProbe,
    pub(crate) threads: usize,
}

impl<'a> LoopPlan<'a> {
    /// Plans the loop at `site`. With no threads given, it runs inline.
    #[inline]
    pub(crate) fn new(parallel: Option<&'a Parallel>, site: LoopSite, items: usize) -> Self {
        match parallel {
            Some(parallel) => Self::of(parallel, parallel.executor.plan_loop(site, items), items),
            None => Self::Inline((Stopwatch::default(), LoopProbe::start(items))),
        }
    }

    /// Wraps what the executor has planned, so that the profiler sees the loop.
    #[inline]
    pub(crate) fn of(parallel: &Parallel, planned: Loop<'a>, items: usize) -> Self {
        let probe = LoopProbe::start(items);
        match planned {
            Loop::Inline(stopwatch) => Self::Inline((stopwatch, probe)),
            Loop::Split(split) => Self::Shared(SharedLoop { split, probe, threads: parallel.threads() }),
        }
    }
}

impl SharedLoop<'_> {
    /// Calls `body` on disjoint ranges that cover `0..items`. Each thread makes its own state with `join`, and meets
    /// its ranges in rising order.
    #[inline]
    pub(crate) fn run<S>(self, join: impl Fn() -> S + Sync, body: impl Fn(&mut S, Range<usize>) + Sync) {
        let Self { split, probe, .. } = self;
        split.run(join, |state, range| probe.range(|| body(state, range)));
    }
}
