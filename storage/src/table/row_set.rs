//! A few rows of one table, as bits.
//!
//! Where a filter has to ask each row, a branch on each answer is mispredicted about as often as a row passes.
//! Gathering the answers of a block of rows as bits, and then visiting the bits that are set, needs no such branch.

use std::ops::Range;

/// Some of the rows of one block. It iterates over them in rising order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowSet {
    /// A multiple of [`Self::BLOCK`].
    block_start: usize,
    /// Bit `n` stands for the row `block_start + n`.
    bits: u64,
}

impl RowSet {
    /// How many rows a block has.
    pub(crate) const BLOCK: usize = u64::BITS as usize;

    /// Takes from the front of `rows`, which is not empty, all that lie in the first one's block.
    #[inline(always)]
    pub(crate) fn take_block(rows: &mut Range<usize>) -> Self {
        debug_assert!(rows.start < rows.end);
        let offset = rows.start % Self::BLOCK;
        let count = (rows.end - rows.start).min(Self::BLOCK - offset);
        let set = Self { block_start: rows.start - offset, bits: (u64::MAX >> (Self::BLOCK - count)) << offset };
        rows.start += count;
        set
    }

    #[inline(always)]
    pub(crate) fn block_start(self) -> usize {
        self.block_start
    }

    #[inline(always)]
    pub(crate) fn is_empty(self) -> bool {
        self.bits == 0
    }

    #[inline(always)]
    pub(crate) fn has_at_most_one(self) -> bool {
        self.bits & self.bits.wrapping_sub(1) == 0
    }

    /// The rows that pass `test`.
    #[inline(always)]
    pub(crate) fn keep(self, test: impl Fn(usize) -> bool) -> Self {
        let mut bits = 0;
        if self.bits == u64::MAX {
            for offset in (0..Self::BLOCK).rev() {
                bits = bits * 2 + u64::from(test(self.block_start + offset));
            }
        } else {
            for row in self {
                bits |= u64::from(test(row)) << (row - self.block_start);
            }
        }
        self.keep_bits(bits)
    }

    /// The rows whose place in the block is set in `bits`.
    #[inline(always)]
    pub(crate) fn keep_bits(self, bits: u64) -> Self {
        Self { bits: self.bits & bits, ..self }
    }

    /// The rows that are not in `other`, a set of the same block.
    #[inline(always)]
    pub(crate) fn without(self, other: Self) -> Self {
        debug_assert_eq!(self.block_start, other.block_start);
        self.keep_bits(!other.bits)
    }
}

impl Iterator for RowSet {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.bits == 0 {
            return None;
        }
        let row = self.block_start + self.bits.trailing_zeros() as usize;
        self.bits &= self.bits - 1;
        Some(row)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.bits.count_ones() as usize;
        (len, Some(len))
    }
}

impl ExactSizeIterator for RowSet {}
