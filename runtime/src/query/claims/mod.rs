//! Many bidders, few places: rows bid for targets, the bids are settled, and each row learns whether it won.

mod contest;
#[allow(unsafe_code)]
mod outcomes;

pub use outcomes::{Outcome, Outcomes};

use super::{Query, ReadItem};
use crate::base::Rng;
use crate::parallel::Parallel;
use contest::Contests;
use heddle_storage::{Entity, QueryData, QueryFilter};
use std::hash::Hash;

struct Bid<K, P> {
    bidder: Entity,
    target: K,
    priority: P,
}

/// Decides who gets what several entities want at once: a meal, a free cell, a seat.
///
/// [`Query::par_bid`] adds bids for targets of the type `K`, and [`settle`](Self::settle) picks the winners. The
/// highest priorities `P` win, and a random draw decides among equals, so no row has an advantage. All of it runs on the
/// query's threads, with the same result on any number of them.
///
/// Keep it in a [`Local`](crate::Local), so that its memory is reused, and settle in the run that bids: bids are not
/// part of snapshots.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// use heddle_ecs::{Claims, Outcome};
/// # struct Wolf { prey: Entity, meals: u32 }
/// # impl Component for Wolf {}
///
/// fn hunt(mut wolves: Query<&mut Wolf>, mut claims: Local<Claims<Entity>>, mut rng: Rng, mut commands: Commands) {
///     wolves.par_bid(&mut claims, |wolf| Some(wolf.prey));
///     let outcomes = claims.settle(&mut rng, |_sheep| 1);
///     wolves.par_for_each_outcome(&outcomes, |wolf, outcome| match outcome {
///         Outcome::Won(_) => wolf.meals += 1,
///         Outcome::Lost(_) => wolf.prey = Entity::NULL,
///     });
///     for (_wolf, sheep) in outcomes.winners() {
///         commands.despawn(sheep);
///     }
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// let sheep = world.spawn(());
/// world.spawn_batch((0..3).map(|_| Wolf { prey: sheep, meals: 0 }));
/// schedule.add(hunt)?;
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!(world.query::<&Wolf>().iter().map(|wolf| wolf.meals).sum::<u32>(), 1);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct Claims<K, P = ()> {
    /// The bids that wait to be settled, in the order that plain loops would have made them.
    waiting: Vec<Bid<K, P>>,
    /// Where the bids of each loop end. Within one loop, no entity bids twice.
    loop_ends: Vec<usize>,
    /// The bids that the latest [`Outcomes`] was about, and otherwise spare memory.
    settled: Vec<Bid<K, P>>,
    /// Those of the latest query that bid.
    threads: Option<Parallel>,
    contests: Contests,
}

impl<K, P> Claims<K, P> {
    /// No bids.
    pub fn new() -> Self {
        Self {
            waiting: Vec::new(),
            loop_ends: Vec::new(),
            settled: Vec::new(),
            threads: None,
            contests: Contests::new(),
        }
    }

    /// Picks the winners among the bids made since the last call: for each target, at most `capacity(target)` of them.
    ///
    /// It takes one number from `rng`. A bidder's draw follows from that and from its handle, not from its row. So an
    /// entity that has bid for several targets has the same luck with each.
    ///
    /// # Panics
    /// If `capacity` panics, or there are more than `u32::MAX` bids. The bids are then dropped.
    #[must_use = "only the outcomes tell who won"]
    #[track_caller]
    pub fn settle(&mut self, rng: &mut Rng, capacity: impl Fn(K) -> usize + Sync) -> Outcomes<'_, K, P>
    where
        K: Copy + Eq + Hash + Sync,
        P: Ord + Sync,
    {
        // No user's code may run while the bids and the ends of their loops disagree, and a priority can have a `Drop`.
        self.settled.clear();
        std::mem::swap(&mut self.waiting, &mut self.settled);
        let loop_ends = std::mem::take(&mut self.loop_ends);
        let threads = self.threads.take().unwrap_or_else(Parallel::caller_only);
        let draws = Rng::from_seed(rng.next_u64());
        let has_lost = self.contests.decide(&self.settled, &threads, &draws, capacity);
        Outcomes::new(&self.settled, has_lost, loop_ends)
    }
}

impl<K, P> Default for Claims<K, P> {
    fn default() -> Self {
        Self::new()
    }
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Calls `choose` on each item, on several threads, and adds a bid for the target that it returns to `claims`.
    /// Several queries can bid before the claims are [settled](Claims::settle).
    #[track_caller]
    pub fn par_bid<K: Send>(&self, claims: &mut Claims<K>, choose: impl Fn(ReadItem<'_, D>) -> Option<K> + Sync) {
        self.par_bid_with_priority(claims, |item| choose(item).map(|target| (target, ())));
    }

    /// As [`par_bid`](Self::par_bid), where `choose` returns a target and a priority. Higher priorities win; for lower
    /// ones to, wrap them in [`Reverse`](std::cmp::Reverse).
    #[track_caller]
    pub fn par_bid_with_priority<K: Send, P: Send>(
        &self,
        claims: &mut Claims<K, P>,
        choose: impl Fn(ReadItem<'_, D>) -> Option<(K, P)> + Sync,
    ) {
        // The bids go to the spare list first, so that a loop which panics adds none.
        let fresh = &mut claims.settled;
        fresh.clear();
        fresh.reserve(self.spanned_rows());
        let view = self.view.read_only().with_entities();
        Query { view, hierarchy: self.hierarchy, parallel: self.parallel }.par_collect(fresh, |(bidder, item)| {
            choose(item).map(|(target, priority)| Bid { bidder, target, priority })
        });
        if claims.waiting.is_empty() {
            std::mem::swap(&mut claims.waiting, fresh);
        } else {
            claims.waiting.append(fresh);
        }
        claims.loop_ends.push(claims.waiting.len());
        claims.threads = self.parallel.cloned();
    }
}

crate::base::opaque_debug!([K, P] Claims<K, P>);
