//! Counts the events that a waiting thread could care about, so that no wake-up is lost.
//!
//! A thread reads the count *before* it looks for work, and waits only while the count is unchanged. Whoever makes
//! work, or ends what another waits for, raises the count afterwards. The lock is taken only by a thread that goes to
//! sleep, and by the one that wakes it.

use crate::sync::{AtomicU64, Condvar, Mutex, sleep_on, spin_until};
use crossbeam_utils::CachePadded;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::time::Duration;

/// How long a lender polls before it sleeps. Its wake-up would delay the whole tick, so it is patient.
const LENDER_SPIN: Duration = Duration::from_micros(200);
/// After this long without news, the awaited threads may be blocked rather than busy.
const STALL: Duration = Duration::from_millis(250);

/// This bit of the counter says that a thread may be asleep. The count is in the bits above it.
const HAS_SLEEPERS: u64 = 1;
const ONE_EVENT: u64 = 2;

#[derive(Default)]
pub(super) struct News {
    counter: CachePadded<AtomicU64>,
    sleep_lock: Mutex<()>,
    changed: Condvar,
}

/// The count at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct NewsCount(u64);

impl NewsCount {
    fn of(counter: u64) -> Self {
        Self(counter / ONE_EVENT)
    }
}

impl News {
    pub(super) fn count(&self) -> NewsCount {
        NewsCount::of(self.counter.load(Acquire))
    }

    /// Counts an event, and wakes the threads that sleep in [`Self::wait`].
    pub(super) fn publish(&self) {
        if self.counter.fetch_add(ONE_EVENT, AcqRel) & HAS_SLEEPERS != 0 {
            let guard = self.sleep_lock.lock();
            self.counter.fetch_and(!HAS_SLEEPERS, Relaxed);
            drop(guard);
            self.changed.notify_all();
        }
    }

    /// Whether anything was published after `seen`. If not, whoever publishes next sees all that this thread has
    /// written so far.
    pub(super) fn has_changed_since(&self, seen: NewsCount) -> bool {
        // A load would not be ordered with the next `publish`, so this writes the value back.
        NewsCount::of(self.counter.fetch_add(0, AcqRel)) != seen
    }

    /// Returns once something was published after `seen`. Calls `on_stall` now and then if that takes long.
    pub(super) fn wait(&self, seen: NewsCount, on_stall: impl Fn()) {
        if spin_until(LENDER_SPIN, || self.count() != seen) {
            return;
        }
        loop {
            // The lock is held from setting the bit until the sleep begins, so no notification falls between the two.
            let guard = self.sleep_lock.lock();
            if NewsCount::of(self.counter.fetch_or(HAS_SLEEPERS, AcqRel)) != seen {
                return;
            }
            sleep_on(&self.changed, guard, STALL);
            if self.count() != seen {
                return;
            }
            on_stall();
        }
    }
}
