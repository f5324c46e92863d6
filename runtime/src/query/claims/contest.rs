//! Finds the bids that lose.
//!
//! Bids are dealt into buckets by the hash of their target, so that one thread sees all the bids for a target, in a
//! table that fits its cache. Hashes decide only who does the work: a verdict follows from priorities and draws alone.

use super::Bid;
use crate::base::Rng;
use crate::parallel::{Grouped, Parallel};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// About this many bids go into one bucket.
const BUCKET_LEN: usize = 2048;

/// The working memory of a settlement.
pub(super) struct Contests {
    /// 0, 1, 2 and so on: the places of the bids in their list.
    numbers: Vec<u32>,
    buckets: Grouped<u32>,
    has_lost: Vec<AtomicBool>,
}

impl Contests {
    pub(super) fn new() -> Self {
        Self { numbers: Vec::new(), buckets: Grouped::new(), has_lost: Vec::new() }
    }

    /// Tells for each of `bids` whether it has lost.
    #[track_caller]
    pub(super) fn decide<K: Copy + Eq + Hash + Sync, P: Ord + Sync>(
        &mut self,
        bids: &[Bid<K, P>],
        threads: &Parallel,
        draws: &Rng,
        capacity: impl Fn(K) -> usize + Sync,
    ) -> &[AtomicBool] {
        let Ok(count) = u32::try_from(bids.len()) else {
            panic!("cannot settle {} bids at once: the most is {}", bids.len(), u32::MAX)
        };
        self.numbers.extend(self.numbers.len() as u32..count);
        let numbers = &self.numbers[..bids.len()];
        self.has_lost.clear();
        self.has_lost.resize_with(bids.len(), AtomicBool::default);

        let judge = Judge { bids, draws, capacity, has_lost: &self.has_lost };
        let bucket_count = bids.len().div_ceil(BUCKET_LEN);
        if bucket_count <= 1 {
            judge.decide(numbers);
        } else {
            let bucket_of_bid = |&number: &u32| bucket_of(bids[number as usize].target, bucket_count);
            threads.group_by_key(numbers, bucket_count, &mut self.buckets, bucket_of_bid);
            threads.for_range(0..bucket_count, |bucket| judge.decide(self.buckets.group(bucket)));
        }
        &self.has_lost
    }
}

#[inline]
fn bucket_of(target: impl Hash, bucket_count: usize) -> usize {
    // A bucket's table uses the same hash. Scrambling it here keeps the targets of one bucket spread over that table.
    let scrambled = FxBuildHasher.hash_one(target).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    ((scrambled * bucket_count as u64) >> 32) as usize
}

/// The bids of one bucket for one target, as a chain from the latest to the first.
struct Contest {
    /// A place in the bucket.
    latest: u32,
    len: u32,
}

/// What all the buckets of a settlement share.
struct Judge<'a, K, P, C> {
    bids: &'a [Bid<K, P>],
    draws: &'a Rng,
    capacity: C,
    has_lost: &'a [AtomicBool],
}

impl<K: Copy + Eq + Hash, P: Ord, C: Fn(K) -> usize> Judge<'_, K, P, C> {
    /// Marks the losers among the bids whose numbers are in `bucket`.
    fn decide(&self, bucket: &[u32]) {
        // A bucket that is far longer than usual has many bids for a few targets.
        let expected_targets = bucket.len().min(2 * BUCKET_LEN);
        let mut by_target = FxHashMap::with_capacity_and_hasher(expected_targets, FxBuildHasher);
        let mut contests = Vec::with_capacity(expected_targets);
        let mut earlier = Vec::with_capacity(bucket.len());
        for (place, &number) in (0..).zip(bucket) {
            let contest = *by_target.entry(self.bids[number as usize].target).or_insert_with(|| {
                contests.push(Contest { latest: place, len: 0 });
                contests.len() as u32 - 1
            });
            let contest = &mut contests[contest as usize];
            earlier.push(std::mem::replace(&mut contest.latest, place));
            contest.len += 1;
        }

        let mut rivals = Vec::new();
        for Contest { latest, len } in contests {
            let places = (self.capacity)(self.bids[bucket[latest as usize] as usize].target);
            if len as usize <= places {
                continue;
            }
            rivals.clear();
            let mut place = latest as usize;
            for _ in 0..len {
                let number = bucket[place] as usize;
                let bid = &self.bids[number];
                rivals.push((Reverse(&bid.priority), self.draws.for_entity(bid.bidder).next_u64(), number));
                place = earlier[place] as usize;
            }
            rivals.select_nth_unstable(places);
            for &(.., number) in &rivals[places..] {
                self.has_lost[number].store(true, Relaxed);
            }
        }
    }
}
