//! A set of small numbers that threads put in and take out without a lock.
//!
//! Only one thread succeeds in taking a number, and it sees all that the thread which put it in had written before.
//! That makes a number a token for something: a job to run, a helper to call, or a place on the board.

use crate::sync::{AtomicU64, edit};
use crossbeam_utils::CachePadded;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

/// How many numbers share a word, and so a cache line.
pub(super) const WORD_BITS: usize = u64::BITS as usize;

#[derive(Default)]
pub(super) struct AtomicBitSet {
    words: Box<[CachePadded<AtomicU64>]>,
}

fn bit(number: usize) -> u64 {
    1 << (number % WORD_BITS)
}

impl AtomicBitSet {
    /// A set with room for the numbers below `limit`.
    pub(super) fn empty(limit: usize) -> Self {
        Self { words: (0..limit.div_ceil(WORD_BITS)).map(|_| CachePadded::default()).collect() }
    }

    /// The set of all numbers below `limit`.
    pub(super) fn full(limit: usize) -> Self {
        let mut set = Self::empty(limit);
        for number in 0..limit {
            set.insert_unshared(number);
        }
        set
    }

    pub(super) fn word_count(&self) -> usize {
        self.words.len()
    }

    pub(super) fn clear(&mut self) {
        for word in &mut self.words {
            edit(word, |bits| *bits = 0);
        }
    }

    pub(super) fn insert_unshared(&mut self, number: usize) {
        edit(&mut self.words[number / WORD_BITS], |bits| *bits |= bit(number));
    }

    pub(super) fn insert(&self, number: usize) {
        self.words[number / WORD_BITS].fetch_or(bit(number), Release);
    }

    pub(super) fn contains(&self, number: usize) -> bool {
        self.word(number / WORD_BITS) & bit(number) != 0
    }

    /// One bit for each of the numbers from `index * WORD_BITS` on.
    pub(super) fn word(&self, index: usize) -> u64 {
        self.words[index].load(Acquire)
    }

    /// The numbers that are not in the set, in rising order, up to the end of its last word.
    pub(super) fn missing(&self) -> impl Iterator<Item = usize> {
        (0..self.words.len()).flat_map(|index| {
            let mut bits = !self.word(index);
            std::iter::from_fn(move || {
                let number = (bits != 0).then(|| index * WORD_BITS + bits.trailing_zeros() as usize)?;
                bits ^= bit(number);
                Some(number)
            })
        })
    }

    /// Takes `number` out. Returns false if it was not there.
    pub(super) fn take(&self, number: usize) -> bool {
        self.words[number / WORD_BITS].fetch_and(!bit(number), AcqRel) & bit(number) != 0
    }

    pub(super) fn lowest_in_word(&self, index: usize) -> Option<usize> {
        let bits = self.word(index);
        (bits != 0).then(|| index * WORD_BITS + bits.trailing_zeros() as usize)
    }

    pub(super) fn take_lowest_in_word(&self, index: usize) -> Option<usize> {
        loop {
            let number = self.lowest_in_word(index)?;
            if self.take(number) {
                return Some(number);
            }
        }
    }

    pub(super) fn take_lowest(&self) -> Option<usize> {
        (0..self.words.len()).find_map(|index| self.take_lowest_in_word(index))
    }

    /// Takes out up to `wanted` numbers, many in one step, and returns how many it got.
    pub(super) fn take_several(&self, wanted: usize) -> usize {
        let mut taken = 0;
        for word in &self.words {
            while taken < wanted {
                let chosen = lowest_bits(word.load(Acquire), wanted - taken);
                if chosen == 0 {
                    break;
                }
                taken += (word.fetch_and(!chosen, AcqRel) & chosen).count_ones() as usize;
            }
        }
        taken
    }
}

/// The lowest `count` of the bits that are set in `bits`.
fn lowest_bits(bits: u64, count: usize) -> u64 {
    let mut higher = bits;
    for _ in 0..count.min(bits.count_ones() as usize) {
        higher &= higher - 1;
    }
    bits ^ higher
}

#[cfg(test)]
#[cfg(not(heddle_loom))]
mod tests {
    use super::*;

    #[test]
    fn each_number_is_taken_once_and_the_lowest_first() {
        let set = AtomicBitSet::empty(200);
        for number in [199, 64, 3, 63] {
            set.insert(number);
        }
        assert!(set.take(63) && !set.take(63));
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| set.take_lowest())), [3, 64, 199]);
    }

    #[test]
    fn several_are_taken_across_words_and_no_more_than_are_there() {
        let set = AtomicBitSet::full(70);
        assert_eq!([0, 2, 64].map(|wanted| set.take_several(wanted)), [0, 2, 64]);
        assert_eq!(Vec::from_iter((0..70).filter(|&number| set.contains(number))), [66, 67, 68, 69]);
        assert_eq!(set.take_several(usize::MAX), 4);
    }
}
