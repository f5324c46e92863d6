//! Spreads the items of a loop over threads.
//!
//! Threads claim ranges from one counter, so the ranges are disjoint and cover every item. Ranges shrink as the
//! loop nears its end, which evens out the finish whatever the items cost.

use super::cost::{History, Site, Stopwatch, WARM_SAVING};
use super::{Dispatch, Executor, FirstPanic, Team};
use crate::sync::AtomicUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The least work that is worth a claim.
const GRAIN: Duration = Duration::from_micros(5);
/// A claim takes this fraction of one thread's share of what is left.
const CLAIMS_PER_SHARE: usize = 4;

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
    history: Option<&'a History>,
    items: usize,
    grain: usize,
}

impl Executor {
    /// Decides how to run the loop at `site` over `items` items.
    #[inline]
    pub fn plan_loop(&self, site: Site, items: usize) -> Loop<'_> {
        let Some(team) = self.team.as_deref().filter(|_| items > 1) else { return Loop::Inline(Stopwatch::default()) };
        if self.dispatch == Dispatch::Always {
            return Loop::Split(Split { team, history: None, items, grain: 1 });
        }
        let history = team.costs.history(site);
        let Some(cost) = history.estimate(items) else {
            return Loop::Split(Split { team, history: Some(history), items, grain: items.div_ceil(1024) });
        };
        if cost < WARM_SAVING && !history.sample_due() {
            Loop::Inline(Stopwatch::default())
        } else if team.costs.repays(cost - cost / self.threads().min(items) as u32) {
            let grain = (items as f64 * GRAIN.div_duration_f64(cost)).ceil() as usize;
            Loop::Split(Split { team, history: Some(history), items, grain })
        } else {
            Loop::Inline(Stopwatch::start(history, items))
        }
    }
}

impl Split<'_> {
    /// Calls `body` on disjoint ranges that cover the items. Each thread makes its own state with `join`, and
    /// meets its ranges in rising order.
    ///
    /// # Panics
    /// If ranges panic, the rest still run, and then the panic of the earliest is resumed.
    pub fn run<S>(self, join: impl Fn() -> S + Sync, body: impl Fn(&mut S, Range<usize>) + Sync) {
        let (next, busy_nanos, panic) = (AtomicUsize::new(0), AtomicU64::new(0), FirstPanic::default());
        self.share(&|| {
            let Some(first) = self.claim(&next) else { return };
            let start = self.history.map(|_| Instant::now());
            panic.catch(first.start, || {
                let mut state = join();
                for range in std::iter::once(first).chain(std::iter::from_fn(|| self.claim(&next))) {
                    panic.catch(range.start, || body(&mut state, range));
                }
            });
            busy_nanos.fetch_add(start.map_or(0, |start| start.elapsed().as_nanos() as u64), Relaxed);
        });
        if let Some(history) = self.history {
            history.record(self.items, Duration::from_nanos(busy_nanos.into_inner()));
        }
        panic.resume();
    }

    fn share(&self, work: &(dyn Fn() + Sync)) {
        let crew = &self.team.crew;
        crew.lend(work, |_| {
            crew.announce(self.items.div_ceil(self.grain) - 1);
            work();
        });
    }

    /// Relaxed is enough: the counter only divides the items, and `lend` publishes what was done to them.
    fn claim(&self, next: &AtomicUsize) -> Option<Range<usize>> {
        let parts = (self.team.crew.size() + 1) * CLAIMS_PER_SHARE;
        let end = |start: usize| {
            let left = self.items - start;
            start + (left / parts).max(self.grain).min(left)
        };
        let start = next.fetch_update(Relaxed, Relaxed, |start| (start < self.items).then(|| end(start))).ok()?;
        Some(start..end(start))
    }
}
