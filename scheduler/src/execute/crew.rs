//! Calls as many helpers as there is work for, and no more.
//!
//! A helper is at work, or *spinning* in case more comes, or *retired*, which gives its thread back to the pool. The
//! numbers of the last two kinds are kept in two sets, and taking a number out of one calls that helper. Spinning
//! helpers are called in one step, however many. Starting a retired one is slow, so the announcer starts only one, and
//! each that starts brings in two more.
//!
//! No call is lost. A helper enters a set and then checks the news; an announcer publishes news and then looks in the
//! sets. Whichever of the two reaches the news second sees what the other did.

use super::bits::AtomicBitSet;
use super::lend::{Board, ThreadNumber, Ticket, Work};
use super::news::NewsCount;
use super::subscriber::LendersSubscriber;
use crate::sync::spin_until;
use std::sync::{Arc, Weak};
use std::time::Duration;

/// How long a helper waits for more work before it returns to its pool.
pub(super) const HELPER_SPIN: Duration = Duration::from_micros(50);
/// Enough for a loop in a loop in a job on every thread. Work beyond that stays with the thread that has it.
const LISTINGS_PER_THREAD: usize = 4;
/// A small crew may still be shared by many callers. Each listing slows the models, so they get fewer.
const MIN_LISTINGS: usize = if cfg!(heddle_loom) { 8 } else { 32 };

/// Where helpers get their threads.
pub(super) trait ThreadSource: Send + Sync {
    /// Arranges for `helper` to run on another thread, and returns without waiting for it. It must not panic.
    fn start(&self, helper: Helper);

    /// Hears that a lender has waited long for its helpers. It must not panic.
    fn on_stall(&self) {}
}

impl<F: Fn(Helper) + Send + Sync> ThreadSource for F {
    fn start(&self, helper: Helper) {
        self(helper);
    }
}

/// The helpers of one executor.
pub(super) struct Crew {
    shared: Arc<CrewState>,
    source: Arc<dyn ThreadSource>,
    size: usize,
}

/// What a crew shares with its helpers, which may outlive it.
struct CrewState {
    board: Board,
    spinning: AtomicBitSet,
    retired: AtomicBitSet,
    /// It is weak so that a helper which waits in a pool's queue does not keep that pool alive.
    source: Weak<dyn ThreadSource>,
}

/// A request for one more thread to look for work.
pub struct Helper {
    crew: Arc<CrewState>,
    number: usize,
    /// How many more helpers this one is to bring in.
    recruits: usize,
}

impl Crew {
    pub(super) fn new(size: usize, source: Arc<dyn ThreadSource>) -> Self {
        let shared = CrewState {
            board: Board::new(((size + 1) * LISTINGS_PER_THREAD).max(MIN_LISTINGS)),
            spinning: AtomicBitSet::empty(size),
            retired: AtomicBitSet::full(size),
            source: Arc::downgrade(&source),
        };
        Self { shared: Arc::new(shared), source, size }
    }

    /// The helpers and one lender.
    pub(super) fn threads(&self) -> usize {
        self.size + 1
    }

    /// Offers `work` to idle threads while `body` runs. They hear of it through [`Self::announce`]. None may come, so
    /// `body` must be able to do all the work itself.
    pub(super) fn lend(&self, work: Work<'_>, body: impl FnOnce(Ticket)) {
        let subscriber = LendersSubscriber::capture();
        let work = |thread| {
            let _subscribed = subscriber.adopt();
            work(thread);
        };
        self.shared.board.lend(&work, body, &|seen| self.wait(seen));
    }

    /// Wakes waiting lenders, and calls up to `wanted` helpers.
    pub(super) fn announce(&self, wanted: usize) {
        self.shared.board.news().publish();
        let called = self.shared.spinning.take_several(wanted);
        self.shared.start_helpers(wanted - called);
    }

    pub(super) fn news_count(&self) -> NewsCount {
        self.shared.board.news().count()
    }

    /// Helps with work listed after `own`, then waits for news later than `seen`.
    ///
    /// Older work may be what called this thread's lender, and must not run on top of it.
    pub(super) fn idle(&self, own: Ticket, seen: NewsCount) {
        self.shared.board.visit(own, ThreadNumber::LENDER);
        self.wait(seen);
    }

    fn wait(&self, seen: NewsCount) {
        self.shared.board.news().wait(seen, || self.source.on_stall());
    }
}

impl CrewState {
    /// Starts one retired helper, and leaves it to bring in the rest of `count`.
    fn start_helpers(self: &Arc<Self>, count: usize) {
        if count > 0
            && let Some(number) = self.retired.take_lowest()
            && let Some(source) = self.source.upgrade()
        {
            source.start(Helper { crew: self.clone(), number, recruits: count - 1 });
        }
    }
}

impl Helper {
    /// Runs listed work until none has appeared for a short while.
    pub fn run(self) {
        self.run_unless(|| false);
    }

    /// Runs listed work, but does not wait for more while `is_needed_elsewhere` holds.
    pub(super) fn run_unless(self, is_needed_elsewhere: impl Fn() -> bool) {
        let board = &self.crew.board;
        // The work may have ended while this helper was on its way.
        if self.recruits > 0 && board.is_in_use() {
            self.crew.start_helpers(self.recruits.div_ceil(2));
            self.crew.start_helpers(self.recruits / 2);
        }
        loop {
            let seen = board.news().count();
            board.visit(Ticket::BEFORE_ALL, ThreadNumber(self.number + 1));
            if !self.is_called_soon(seen, &is_needed_elsewhere) && self.retire(seen) {
                return;
            }
        }
    }

    /// Spins for a short while, and tells whether there is reason to look for work again.
    fn is_called_soon(&self, seen: NewsCount, is_needed_elsewhere: impl Fn() -> bool) -> bool {
        let spinning = &self.crew.spinning;
        spinning.insert(self.number);
        let missed_news = self.crew.board.news().has_changed_since(seen);
        if !missed_news {
            spin_until(HELPER_SPIN, || !spinning.contains(self.number) || is_needed_elsewhere());
        }
        let was_called = !spinning.take(self.number);
        was_called || missed_news
    }

    /// Returns false if this helper must look for work again instead.
    fn retire(&self, seen: NewsCount) -> bool {
        self.crew.retired.insert(self.number);
        // An announcer may have looked while this helper was in neither set. If its number is gone already, another
        // thread was started under it.
        let must_stay = self.crew.board.news().has_changed_since(seen) && self.crew.retired.take(self.number);
        !must_stay
    }
}

#[cfg(test)]
#[cfg(not(heddle_loom))]
mod tests {
    use super::*;

    #[test]
    fn an_announcement_calls_only_as_many_spinning_helpers_as_it_wants() {
        let crew = Crew::new(100, Arc::new(|_| unreachable!("enough helpers are spinning")));
        let CrewState { spinning, retired, .. } = &*crew.shared;
        for _ in 0..80 {
            spinning.insert(retired.take_lowest().unwrap());
        }
        let still_spinning = [0, 1, 70].map(|wanted| {
            crew.announce(wanted);
            (0..100).filter(|&number| spinning.contains(number)).count()
        });
        assert_eq!(still_spinning, [80, 79, 9]);
    }
}
