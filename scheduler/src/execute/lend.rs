//! Lets idle threads call a borrowed closure.
//!
//! [`Board::lend`] lists the closure while its body runs. A visitor counts itself in and out of the listing, and
//! calls the closure only if the listing was open as it came in. The lender leaves only once it has closed the listing
//! and seen the count at zero. So the borrow outlives every call, the visitors' writes are visible to the lender, and
//! nobody waits for a helper that has not started. None of this takes a lock.

use super::bits::AtomicBitSet;
use super::news::{News, NewsCount};
use crate::sync::{AtomicU64, UnsafeCell};
use crossbeam_utils::CachePadded;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

/// Does whatever work is on offer, then returns.
pub(super) type Work<'a> = &'a (dyn Fn(ThreadNumber) + Sync);

/// Tells a crew's threads apart, so that they can start to look for work in different places.
#[derive(Clone, Copy)]
pub(super) struct ThreadNumber(pub(super) usize);

impl ThreadNumber {
    pub(super) const LENDER: Self = Self(0);
}

/// What a lender knows of its own listing.
#[derive(Clone, Copy)]
pub(super) struct Ticket {
    /// Later listings have higher numbers.
    number: u64,
    /// Where the listing is, unless the board was full.
    index: Option<usize>,
}

impl Ticket {
    pub(super) const BEFORE_ALL: Self = Self { number: 0, index: None };
}

/// This bit of a listing's `door` says that it is open. The number of visitors is in the bits above it.
const OPEN: u64 = 1;
const ONE_VISITOR: u64 = 2;

/// Where closures are listed.
pub(super) struct Board {
    listings: Box<[CachePadded<ClosureListing>]>,
    /// The listings that no lender has.
    vacant: AtomicBitSet,
    /// Only the order of its values matters, and a lender's own writes give that, so it is outside the `sync` facade.
    last_ticket: CachePadded<std::sync::atomic::AtomicU64>,
    news: News,
}

#[derive(Default)]
struct ClosureListing {
    door: AtomicU64,
    offer: UnsafeCell<Option<(Ticket, Work<'static>)>>,
}

// SAFETY: `offer` is written only by the one lender that took the listing from `vacant`, before it opens the door.
// It is read only by visitors that came in through the open door, and those have left before the listing is vacant
// again. The closure in it is `Sync`.
unsafe impl Sync for ClosureListing {}

impl Board {
    /// A board with room for `listings` listings at once.
    pub(super) fn new(listings: usize) -> Self {
        Self {
            listings: (0..listings).map(|_| CachePadded::default()).collect(),
            vacant: AtomicBitSet::full(listings),
            last_ticket: CachePadded::default(),
            news: News::default(),
        }
    }

    pub(super) fn news(&self) -> &News {
        &self.news
    }

    /// Offers `work` to visitors while `body` runs, and then calls `wait` until the last has left. `wait` should
    /// return once there is news later than its argument. It must not unwind.
    ///
    /// If the board is full, nothing is offered. So `body` must be able to do all the work itself.
    pub(super) fn lend(&self, work: Work<'_>, body: impl FnOnce(Ticket), wait: &dyn Fn(NewsCount)) {
        let ticket = Ticket { number: self.last_ticket.fetch_add(1, Relaxed) + 1, index: self.vacant.take_lowest() };
        let Some(index) = ticket.index else { return body(ticket) };
        let listing = &self.listings[index];
        // SAFETY: only the lifetime changes. The reference is copied out of its listing only by a counted visitor,
        // and `Loan::drop`, which runs before this function returns or unwinds, waits until there is none.
        let work = unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) };
        // SAFETY: this thread alone took the listing, its door is closed, and the previous lender's visitors have left.
        listing.offer.with_mut(|offer| unsafe { offer.write(Some((ticket, work))) });
        let door = listing.door.fetch_add(OPEN, Release);
        debug_assert_eq!(door & OPEN, 0, "a vacant listing is closed");
        let _loan = Loan { board: self, index, wait };
        body(ticket);
    }

    /// Whether any lender is at work.
    pub(super) fn is_in_use(&self) -> bool {
        self.occupied().next().is_some()
    }

    /// Calls, once each, the open listings that are later than `after`.
    pub(super) fn visit(&self, after: Ticket, thread: ThreadNumber) {
        for index in self.occupied() {
            let listing = &self.listings[index];
            // Looking first keeps latecomers from holding up a lender that wants to leave.
            if after.index == Some(index) || listing.door.load(Relaxed) & OPEN == 0 {
                continue;
            }
            let was_open = listing.door.fetch_add(ONE_VISITOR, Acquire) & OPEN != 0;
            let _visit = Visit { listing, news: &self.news };
            if !was_open {
                continue;
            }
            // SAFETY: this thread came in through the open door. So the lender has written the offer, and neither
            // leaves nor gives the listing up until `_visit` is dropped.
            let (ticket, work) = listing.offer.with(|offer| unsafe { *offer }).expect("an open listing has an offer");
            if ticket.number > after.number {
                work(thread);
            }
        }
    }

    /// The indices of the listings that lenders have.
    fn occupied(&self) -> impl Iterator<Item = usize> {
        self.vacant.missing().take_while(|&index| index < self.listings.len())
    }
}

/// Counts a visitor out.
struct Visit<'a> {
    listing: &'a ClosureListing,
    news: &'a News,
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        let was_last_and_closed = self.listing.door.fetch_sub(ONE_VISITOR, AcqRel) == ONE_VISITOR;
        if was_last_and_closed {
            self.news.publish();
        }
    }
}

/// Closes a listing and waits for those inside it.
struct Loan<'a> {
    board: &'a Board,
    index: usize,
    wait: &'a dyn Fn(NewsCount),
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let door = &self.board.listings[self.index].door;
        if door.fetch_sub(OPEN, AcqRel) != OPEN {
            loop {
                let seen = self.board.news.count();
                if door.load(Acquire) == 0 {
                    break;
                }
                (self.wait)(seen);
            }
        }
        self.board.vacant.insert(self.index);
    }
}

#[cfg(test)]
#[cfg(not(heddle_loom))]
mod tests {
    use super::*;
    use std::sync::Mutex;

    fn never_waits(_: NewsCount) {
        unreachable!("no visitor is inside");
    }

    /// Nests `depth` listings, and returns those that a visitor to the innermost calls, after the one numbered `after`.
    fn visited(board: &Board, depth: usize, after: u64) -> Vec<usize> {
        fn nest(board: &Board, level: usize, depth: usize, after: Ticket, calls: &Mutex<Vec<usize>>) {
            if level > depth {
                return board.visit(after, ThreadNumber::LENDER);
            }
            let work = |_| calls.lock().unwrap().push(level);
            board.lend(&work, |_| nest(board, level + 1, depth, after, calls), &never_waits);
        }
        let calls = Mutex::default();
        nest(board, 1, depth, Ticket { number: after, index: None }, &calls);
        calls.into_inner().unwrap()
    }

    #[test]
    fn a_visitor_calls_only_later_listings() {
        assert_eq!(visited(&Board::new(100), 70, 0), Vec::from_iter(1..=70));
        assert_eq!(visited(&Board::new(100), 5, 3), [4, 5]);
    }

    #[test]
    fn a_full_board_runs_the_body_unlisted_and_has_room_again_afterwards() {
        let board = Board::new(2);
        for _ in 0..2 {
            assert_eq!(visited(&board, 4, 0), [1, 2]);
            assert!(!board.is_in_use());
        }
    }

    /// Otherwise a helper would keep itself from retiring for as long as anything is listed.
    #[test]
    fn visiting_an_open_listing_is_no_news() {
        let board = Board::new(1);
        let seen = board.news().count();
        assert_eq!(visited(&board, 1, 0), [1]);
        assert_eq!(board.news().count(), seen);
    }
}
