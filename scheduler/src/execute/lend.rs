//! Lets idle threads call a borrowed closure.
//!
//! [`Crew::lend`] lists the closure while its body runs. A visitor is counted in and out under the lock, and the
//! lender leaves only once the listing is closed and its count is zero. So the borrow outlives every call, the
//! visitors' writes are visible to the lender, and nobody waits for a helper that has not started.
//!
//! `news` counts events that a waiting thread could care about, and changes only under the lock. A thread reads
//! it *before* it looks for work, and sleeps or retires only if it is unchanged under the lock: no wake-up is lost.

use crate::sync::{Arc, AtomicUsize, Condvar, Mutex, MutexGuard, spin_until, wait};
use crossbeam_utils::CachePadded;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::Duration;

/// How long a helper looks for more work before it returns to its pool.
pub(super) const HELPER_SPIN: Duration = Duration::from_micros(50);
/// How long a lender polls before it sleeps. Its wake-up would delay the whole tick, so it is more patient.
const LENDER_SPIN: Duration = Duration::from_micros(200);

/// Does whatever work is on offer, then returns.
type Work<'a> = &'a (dyn Fn() + Sync);

/// Names a listing. Later listings have higher tickets.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Ticket(u64);

/// A reading of the news counter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct News(usize);

/// The helpers of one executor.
pub(super) struct Crew {
    board: Arc<Board>,
    size: usize,
    start: Box<dyn Fn(Helper) + Send + Sync>,
}

/// A request for one more thread to look for work.
pub struct Helper(Arc<Board>);

struct Board {
    state: Mutex<State>,
    changed: Condvar,
    news: CachePadded<AtomicUsize>,
}

#[derive(Default)]
struct State {
    listings: Vec<Listing>,
    last_ticket: Ticket,
    /// Helpers that were requested and have not retired.
    helpers: usize,
}

struct Listing {
    ticket: Ticket,
    /// `None` once closed.
    work: Option<Work<'static>>,
    visitors: usize,
}

impl Crew {
    pub(super) fn new(size: usize, start: Box<dyn Fn(Helper) + Send + Sync>) -> Self {
        let news = CachePadded::new(AtomicUsize::new(0));
        Self { board: Arc::new(Board { state: Mutex::default(), changed: Condvar::new(), news }), size, start }
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    /// Offers `work` to idle threads while `body` runs. They hear of it through [`Self::announce`].
    pub(super) fn lend(&self, work: Work<'_>, body: impl FnOnce(Ticket)) {
        // SAFETY: only the lifetime changes. The reference is copied out of its listing only by a counted visitor,
        // and `Loan::drop`, which runs before this function returns or unwinds, waits until there is none.
        let work = unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) };
        let mut state = self.board.state.lock();
        state.last_ticket.0 += 1;
        let ticket = state.last_ticket;
        state.listings.push(Listing { ticket, work: Some(work), visitors: 0 });
        drop(state);
        let _loan = Loan { board: &self.board, ticket };
        body(ticket);
    }

    /// Wakes waiting threads, and starts up to `wanted` more helpers.
    pub(super) fn announce(&self, wanted: usize) {
        let mut state = self.board.state.lock();
        let missing = wanted.min(self.size - state.helpers);
        state.helpers += missing;
        self.board.publish(state);
        for _ in 0..missing {
            (self.start)(Helper(self.board.clone()));
        }
    }

    pub(super) fn news(&self) -> News {
        self.board.news()
    }

    /// Helps with work listed after `own`, then waits for news later than `seen`.
    ///
    /// Older work may be what called this thread's lender, and must not run on top of it.
    pub(super) fn idle(&self, own: Ticket, seen: News) {
        self.board.visit_after(own);
        self.board.await_news(seen);
    }
}

impl Helper {
    /// Runs listed work until none has appeared for a short while.
    pub fn run(self) {
        let board = &*self.0;
        loop {
            let seen = board.news();
            board.visit_after(Ticket::default());
            if !spin_until(HELPER_SPIN, || board.news() != seen) {
                let mut state = board.state.lock();
                if board.news() == seen {
                    state.helpers -= 1;
                    return;
                }
            }
        }
    }
}

impl Board {
    fn news(&self) -> News {
        News(self.news.load(Acquire))
    }

    fn publish(&self, state: MutexGuard<'_, State>) {
        // A load and a store would do, but loom would then skip the runs in which a poll races with them.
        self.news.fetch_add(1, Release);
        drop(state);
        self.changed.notify_all();
    }

    fn await_news(&self, seen: News) {
        if !spin_until(LENDER_SPIN, || self.news() != seen) {
            let mut state = self.state.lock();
            while self.news() == seen {
                state = wait(&self.changed, state);
            }
        }
    }

    /// Calls each open listing later than `last` once, oldest first.
    fn visit_after(&self, mut last: Ticket) {
        loop {
            let mut state = self.state.lock();
            let mut later = state.listings.iter_mut().filter(|listing| listing.ticket > last);
            let Some((work, listing)) = later.find_map(|listing| Some((listing.work?, listing))) else { return };
            listing.visitors += 1;
            last = listing.ticket;
            drop(state);
            let _visit = Visit { board: self, ticket: last };
            work();
        }
    }
}

impl State {
    fn position(&self, ticket: Ticket) -> usize {
        self.listings.iter().position(|listing| listing.ticket == ticket).expect("a listing outlasts its users")
    }
}

/// Counts a visitor out.
struct Visit<'a> {
    board: &'a Board,
    ticket: Ticket,
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        let mut state = self.board.state.lock();
        let position = state.position(self.ticket);
        let listing = &mut state.listings[position];
        listing.visitors -= 1;
        if listing.visitors == 0 && listing.work.is_none() {
            self.board.publish(state);
        }
    }
}

/// Closes a listing and waits for those inside it.
struct Loan<'a> {
    board: &'a Board,
    ticket: Ticket,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        loop {
            let mut state = self.board.state.lock();
            let position = state.position(self.ticket);
            state.listings[position].work = None;
            if state.listings[position].visitors == 0 {
                state.listings.remove(position);
                return;
            }
            let seen = self.board.news();
            drop(state);
            self.board.await_news(seen);
        }
    }
}

#[cfg(test)]
#[cfg(not(heddle_loom))]
mod tests {
    use super::*;

    /// Otherwise a helper would keep itself from retiring for as long as anything is listed.
    #[test]
    fn visiting_an_open_listing_is_no_news() {
        let (crew, visits) = (Crew::new(1, Box::new(drop)), Mutex::new(0));
        crew.lend(&|| *visits.lock() += 1, |_| {
            let seen = crew.news();
            crew.board.visit_after(Ticket::default());
            assert!(crew.news() == seen);
        });
        assert_eq!(visits.into_inner(), 1);
    }
}
