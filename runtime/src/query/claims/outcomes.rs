//! The result of settling claims, and the loop that tells each bidder its own.

use super::Bid;
use crate::parallel::LoopPlan;
use crate::query::Query;
use heddle_scheduler::LoopSite;
use heddle_storage::{Entity, QueryData, QueryFilter, View};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// What became of one bid, with the target that it was for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome<K> {
    /// The bidder has one of the target's places.
    Won(K),
    /// Others have filled the target, or it had no place.
    Lost(K),
}

/// Who won and who lost, as [`Claims::settle`](super::Claims::settle) decided. Bids are listed in the order that plain
/// loops would have made them.
pub struct Outcomes<'c, K, P = ()> {
    bids: &'c [Bid<K, P>],
    /// One for each bid. Nothing writes them any more.
    has_lost: &'c [AtomicBool],
    /// Where the bids of each loop end. Within one loop, no entity has bid twice.
    loop_ends: Vec<usize>,
}

impl<'c, K: Copy, P> Outcomes<'c, K, P> {
    pub(super) fn new(bids: &'c [Bid<K, P>], has_lost: &'c [AtomicBool], loop_ends: Vec<usize>) -> Self {
        Self { bids, has_lost, loop_ends }
    }

    /// The bidder and the target of each bid that won.
    pub fn winners(&self) -> impl Iterator<Item = (Entity, K)> {
        self.within(0..self.bids.len()).filter_map(|(bidder, outcome)| match outcome {
            Outcome::Won(target) => Some((bidder, target)),
            Outcome::Lost(_) => None,
        })
    }

    /// The bidder and the target of each bid that lost.
    pub fn losers(&self) -> impl Iterator<Item = (Entity, K)> {
        self.within(0..self.bids.len()).filter_map(|(bidder, outcome)| match outcome {
            Outcome::Won(_) => None,
            Outcome::Lost(target) => Some((bidder, target)),
        })
    }

    #[inline]
    fn within(&self, numbers: Range<usize>) -> impl Iterator<Item = (Entity, Outcome<K>)> {
        self.bids[numbers.clone()].iter().zip(&self.has_lost[numbers]).map(|(bid, has_lost)| {
            (bid.bidder, if has_lost.load(Relaxed) { Outcome::Lost(bid.target) } else { Outcome::Won(bid.target) })
        })
    }
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Calls `visit` with the outcome of each bid and the item of its bidder, on several threads. It need not be the
    /// query that bid: bidders that do not match are passed over.
    #[track_caller]
    pub fn par_for_each_outcome<K: Copy + Sync, P: Sync, V>(&mut self, outcomes: &Outcomes<'_, K, P>, visit: V)
    where
        V: Fn(D::Item<'_>, Outcome<K>) + Sync,
    {
        let mut start = 0;
        for &end in &outcomes.loop_ends {
            let tell = |view: &mut View<'_, D, F>, offsets: Range<usize>| {
                for (bidder, outcome) in outcomes.within(start + offsets.start..start + offsets.end) {
                    if let Some(item) = view.reborrow().lend(bidder) {
                        visit(item, outcome);
                    }
                }
            };
            let mut view = self.view.reborrow();
            match LoopPlan::new(self.parallel, LoopSite::of::<V>(), end - start) {
                LoopPlan::Inline(_timing) => tell(&mut view, 0..end - start),
                // SAFETY: these bids come from one loop over a query, so their bidders differ. Each alias lends only
                // those of its own ranges, which are disjoint, and `view` itself lends nothing meanwhile.
                LoopPlan::Shared(sharing) => sharing.run(|| unsafe { view.alias() }, tell),
            }
            start = end;
        }
    }
}

crate::base::opaque_debug!([K, P] Outcomes<'_, K, P>);
