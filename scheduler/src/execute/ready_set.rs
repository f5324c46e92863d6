//! Holds the jobs that are ready, one bit each, so that the lowest bit is the most urgent job.
//!
//! Many threads on one word would take turns at its cache line. So the jobs are dealt out, most urgent first, over
//! several *lanes*. A thread looks in its own lane first, and in the others only when that is empty. One word from
//! each lane makes a *stripe*, and most graphs fit in one. With one lane and one stripe the order is exact.

use super::bits::{AtomicBitSet, WORD_BITS};
use crate::graph::JobId;

#[derive(Default)]
pub(super) struct ReadySet {
    bits: AtomicBitSet,
    /// The job that each bit stands for. Bits that stand for none are never set.
    jobs: Vec<JobId>,
    lanes: usize,
    stripes: usize,
    /// How many jobs have a bit.
    dealt: usize,
}

/// Where a job has its bit.
#[derive(Clone, Copy, Default)]
pub(super) struct ReadyBit {
    number: usize,
    stripe: usize,
}

/// Where a thread looks first. It remembers its stripe, so that a long graph is not searched from the start each time.
pub(super) struct SearchStart {
    lane: usize,
    stripe: usize,
}

impl ReadySet {
    /// Forgets all jobs, and makes room for `jobs` of them in at most `lanes` lanes.
    pub(super) fn rearrange(&mut self, jobs: usize, lanes: usize) {
        self.lanes = lanes.min(jobs).max(1);
        self.stripes = jobs.div_ceil(self.lanes * WORD_BITS);
        self.dealt = 0;
        let words = self.stripes * self.lanes;
        if self.bits.word_count() != words {
            self.bits = AtomicBitSet::empty(words * WORD_BITS);
            self.jobs.resize(words * WORD_BITS, JobId(0));
        }
    }

    /// Gives a bit to `job`, which is less urgent than those that have one.
    pub(super) fn deal(&mut self, job: JobId) -> ReadyBit {
        let lane = self.dealt % self.lanes;
        let depth = self.dealt / self.lanes;
        let stripe = depth / WORD_BITS;
        let number = self.word_at(stripe, lane) * WORD_BITS + depth % WORD_BITS;
        self.jobs[number] = job;
        self.dealt += 1;
        ReadyBit { number, stripe }
    }

    fn word_at(&self, stripe: usize, lane: usize) -> usize {
        stripe * self.lanes + lane
    }

    pub(super) fn search_start(&self, thread: usize) -> SearchStart {
        SearchStart { lane: thread % self.lanes, stripe: 0 }
    }

    pub(super) fn clear(&mut self) {
        self.bits.clear();
    }

    pub(super) fn insert_unshared(&mut self, bit: ReadyBit) {
        self.bits.insert_unshared(bit.number);
    }

    /// Makes a job ready. The inserting thread's search moves back to it, because the others may be further on.
    pub(super) fn insert(&self, bit: ReadyBit, start: &mut SearchStart) {
        self.bits.insert(bit.number);
        start.stripe = start.stripe.min(bit.stripe);
    }

    /// The most urgent job in the word where `start` looks first. The set must have room for a job.
    pub(super) fn peek(&self, start: &SearchStart) -> Option<JobId> {
        let number = self.bits.lowest_in_word(self.word_at(start.stripe, start.lane))?;
        Some(self.jobs[number])
    }

    pub(super) fn is_empty(&self) -> bool {
        (0..self.bits.word_count()).all(|word| self.bits.word(word) == 0)
    }

    /// Takes an urgent job. It returns `None` only after it has found every word empty.
    pub(super) fn take(&self, start: &mut SearchStart) -> Option<JobId> {
        for stripe in (start.stripe..self.stripes).chain(0..start.stripe) {
            for lane in (start.lane..self.lanes).chain(0..start.lane) {
                if let Some(number) = self.bits.take_lowest_in_word(self.word_at(stripe, lane)) {
                    start.stripe = stripe;
                    return Some(self.jobs[number]);
                }
            }
        }
        None
    }
}

#[cfg(test)]
#[cfg(not(heddle_loom))]
mod tests {
    use super::*;

    /// A set in which all of `jobs` jobs are ready, and their bits.
    fn filled(jobs: usize, lanes: usize) -> (ReadySet, Vec<ReadyBit>) {
        let mut set = ReadySet::default();
        set.rearrange(jobs, lanes);
        let bits = Vec::from_iter((0..jobs).map(|job| set.deal(JobId(job))));
        for &bit in &bits {
            set.insert_unshared(bit);
        }
        (set, bits)
    }

    fn drain(set: &ReadySet, start: &mut SearchStart) -> Vec<usize> {
        std::iter::from_fn(|| set.take(start)).map(|job| job.0).collect()
    }

    #[test]
    fn one_lane_gives_the_exact_order() {
        let (set, _) = filled(200, 1);
        assert_eq!(drain(&set, &mut set.search_start(5)), Vec::from_iter(0..200));
    }

    #[test]
    fn a_thread_empties_its_own_lane_and_then_the_others() {
        let (set, _) = filled(7, 3);
        assert_eq!(drain(&set, &mut set.search_start(4)), [1, 4, 2, 5, 0, 3, 6]);
    }

    #[test]
    fn a_job_behind_the_search_is_still_found() {
        let (set, bits) = filled(1000, 4);
        let mut start = set.search_start(2);
        assert_eq!(drain(&set, &mut start).len(), 1000);
        assert!(set.is_empty());
        set.insert(bits[1], &mut set.search_start(0));
        assert_eq!(drain(&set, &mut start), [1]);
    }
}
