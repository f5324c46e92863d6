//! Spreads the items of a loop over threads.
//!
//! Threads claim ranges from one counter, so the ranges are disjoint and cover every item. Ranges shrink as the
//! loop nears its end, which evens out the finish whatever the items cost.

use super::cost::{CostHistory, LoopSite, Stopwatch, WARM_SAVING};
use super::panics::EarliestPanic;
use super::{DispatchPolicy, Executor, Team};
use crate::sync::AtomicUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The least work that is worth a claim.
const GRAIN: Duration = Duration::from_micros(5);
/// A claim takes this fraction of one thread's share of what is left.
const CLAIMS_PER_SHARE: usize = 4;
/// A loop whose cost is not known yet is cut into at most this many grains.
const UNKNOWN_LOOP_GRAINS: usize = 1024;

/// How a loop is to run.
pub enum Loop<'a> {
    /// On the calling thread, while the stopwatch lives.
    Inline(Stopwatch<'a>),
    /// On several threads.
    Split(Split<'a>),
}

/// A loop that is worth sharing.
pub struct Split<'a> {
    team: &'a Team,
    history: Option<&'a CostHistory>,
    items: usize,
    grain: usize,
}

impl Executor {
    /// Decides how to run the loop at `site` over `items` items.
    #[inline]
    pub fn plan_loop(&self, site: LoopSite, items: usize) -> Loop<'_> {
        self.plan(items, |team| team.costs.history(site))
    }

    /// Decides how to run a loop over `items` items that keeps its own history.
    #[inline]
    pub fn plan_known_loop<'a>(&'a self, history: &'a CostHistory, items: usize) -> Loop<'a> {
        self.plan(items, |_| history)
    }

    #[inline]
    fn plan<'a>(&'a self, items: usize, history: impl FnOnce(&'a Team) -> &'a CostHistory) -> Loop<'a> {
        let Some(team) = self.team.as_deref().filter(|_| items > 1) else { return Loop::Inline(Stopwatch::default()) };
        if self.dispatch == DispatchPolicy::Always {
            return Loop::Split(Split { team, history: None, items, grain: 1 });
        }
        let history = history(team);
        let Some(cost) = history.estimate(items) else {
            let grain = items.div_ceil(UNKNOWN_LOOP_GRAINS);
            return Loop::Split(Split { team, history: Some(history), items, grain });
        };
        if cost < WARM_SAVING && !history.sample_due() {
            Loop::Inline(Stopwatch::default())
        } else if team.costs.repays(loop_saving(cost, items, self.threads())) {
            Loop::Split(Split { team, history: Some(history), items, grain: grain_len(cost, items) })
        } else {
            Loop::Inline(Stopwatch::start(history, items))
        }
    }
}

/// The time that `threads` threads save on a loop whose `items` items take `cost` together.
pub(crate) fn loop_saving(cost: Duration, items: usize, threads: usize) -> Duration {
    cost - cost / u32::try_from(threads.min(items)).unwrap_or(u32::MAX)
}

/// How many of `items` items, which take `cost` together, make one [`GRAIN`] of work.
pub(crate) fn grain_len(cost: Duration, items: usize) -> usize {
    (items as f64 * GRAIN.div_duration_f64(cost)).ceil() as usize
}

/// How many of the `left` items one of `threads` threads claims next.
pub(crate) fn claim_len(left: usize, threads: usize, grain: usize) -> usize {
    (left / threads.saturating_mul(CLAIMS_PER_SHARE)).max(grain).min(left)
}

impl Split<'_> {
    /// Calls `body` on disjoint ranges that cover the items. Each thread makes its own state with `join`, and
    /// meets its ranges in rising order.
    ///
    /// # Panics
    /// If ranges panic, the rest still run, and then the panic of the earliest is resumed. If `join` panics, that
    /// counts as its thread's first range panicking, and other ranges may be left out.
    pub fn run<S>(self, join: impl Fn() -> S + Sync, body: impl Fn(&mut S, Range<usize>) + Sync) {
        let next = AtomicUsize::new(0);
        let busy_nanos = AtomicU64::new(0);
        let panic = EarliestPanic::default();
        self.share(&|| {
            let Some(first) = self.claim(&next) else { return };
            let start = self.history.map(|_| Instant::now());
            panic.catch(first.start, || {
                let mut state = join();
                for range in std::iter::once(first).chain(std::iter::from_fn(|| self.claim(&next))) {
                    panic.catch(range.start, || body(&mut state, range));
                }
                // A plain loop drops its state after every item.
                panic.catch(self.items, || drop(state));
            });
            if let Some(start) = start {
                busy_nanos.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
            }
        });
        if let Some(history) = self.history {
            history.record(self.items, Duration::from_nanos(busy_nanos.into_inner()));
        }
        panic.resume();
    }

    fn share(&self, work: &(dyn Fn() + Sync)) {
        let crew = &self.team.crew;
        crew.lend(&|_| work(), |_| {
            crew.announce(self.items.div_ceil(self.grain) - 1);
            work();
        });
    }

    /// Relaxed is enough: the counter only divides the items, and `lend` publishes what was done to them.
    fn claim(&self, next: &AtomicUsize) -> Option<Range<usize>> {
        let end = |start: usize| start + claim_len(self.items - start, self.team.crew.threads(), self.grain);
        let start = next.fetch_update(Relaxed, Relaxed, |start| (start < self.items).then(|| end(start))).ok()?;
        Some(start..end(start))
    }
}

#[cfg(test)]
#[cfg(not(heddle_loom))]
mod tests {
    use super::*;

    /// The grain of a loop over 1,000 items on `threads` threads, if it is split.
    fn grain(threads: usize, cost: Duration) -> Option<usize> {
        let executor = Executor::with_helpers(threads - 1, drop);
        let site = LoopSite::at(1);
        let history = executor.team.as_ref().unwrap().costs.history(site);
        history.record(1000, cost);
        // Uses up the sample that a new site is due.
        history.sample_due();
        match executor.plan_loop(site, 1000) {
            Loop::Inline(_) => None,
            Loop::Split(split) => Some(split.grain),
        }
    }

    #[test]
    fn a_loop_is_split_into_grains_if_its_saving_repays() {
        assert_eq!(grain(2, Duration::from_micros(10)), None);
        // Half of this is saved, which is too little even for a helper that is awake.
        assert_eq!(grain(2, Duration::from_micros(28)), None);
        assert_eq!(grain(2, Duration::from_micros(160)), Some(32));
        assert_eq!(grain(8, Duration::from_micros(90)), Some(56));
        assert_eq!(grain(2, Duration::from_secs(1)), Some(1));
    }

    #[test]
    fn an_inline_loop_is_timed_unless_it_is_cheap_and_was_timed_lately() {
        for (cost, sample_used, timed) in [(14, false, true), (14, true, false), (15, true, true)] {
            let executor = Executor::with_helpers(1, drop);
            let site = LoopSite::at(1);
            let history = executor.team.as_ref().unwrap().costs.history(site);
            history.record(1000, Duration::from_micros(cost));
            if sample_used {
                history.sample_due();
            }
            let plan = executor.plan_loop(site, 1000);
            // Any real sample pulls the average down from here.
            history.record(1, Duration::from_secs(3600));
            let before = history.estimate(1);
            drop(plan);
            assert_eq!(history.estimate(1) != before, timed, "{cost} µs");
        }
    }

    #[test]
    fn an_unknown_loop_is_split_and_measured() {
        let executor = Executor::with_helpers(1, drop);
        let site = LoopSite::at(1);
        let Loop::Split(split) = executor.plan_loop(site, 5000) else { panic!("not split") };
        assert_eq!(split.grain, 5);
        split.run(|| (), |(), _| {});
        assert!(executor.team.unwrap().costs.history(site).estimate(1).is_some());
    }

    #[test]
    fn claims_shrink_from_a_quarter_share_to_the_grain() {
        let executor = Executor::with_helpers(2, drop);
        let split = Split { team: executor.team.as_ref().unwrap(), history: None, items: 240, grain: 16 };
        let next = AtomicUsize::new(0);
        let lengths = Vec::from_iter(std::iter::from_fn(|| split.claim(&next)).take(99).map(|range| range.len()));
        assert_eq!(lengths, [&[20, 18][..], &[16; 12], &[10]].concat());
    }
}
