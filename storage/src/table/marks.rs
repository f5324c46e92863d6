//! When each row of a watched column was added and last changed.
//!
//! Above the rows stand three levels of summaries, each an upper bound on 16 entries of the level below, so a
//! search skips what has not changed. Jobs that own different rows can share a summary, hence the atomics. Relaxed
//! order is enough: whoever reads a row's mark is ordered after its writer by the schedule.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const LEVELS: usize = 4;
const LEVEL_BITS: usize = 4;

/// A moment in a store's history of changes. 64 bits never wrap, however rarely a reader looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tick(pub u64);

/// Who else may be marking the same column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// Only jobs with the same tick.
    SameTick,
    /// Jobs with any tick, so a summary must not be lowered.
    AnyTick,
}

#[derive(Default)]
pub(crate) struct Marks {
    pub(crate) added: Stamps,
    pub(crate) changed: Stamps,
}

/// One tick a row.
#[derive(Default)]
pub(crate) struct Stamps([Vec<AtomicU64>; LEVELS]);

impl Marks {
    pub(crate) fn resize(&mut self, rows: usize) {
        self.added.resize(rows);
        self.changed.resize(rows);
    }

    pub(crate) fn set_new(&self, rows: Range<usize>, tick: Tick) {
        self.added.set_range(rows.clone(), tick);
        self.changed.set_range(rows, tick);
    }

    pub(crate) fn copy(&self, row: usize, from: &Self, from_row: usize) {
        self.added.set(row, from.added.get(from_row), Sharing::AnyTick);
        self.changed.set(row, from.changed.get(from_row), Sharing::AnyTick);
    }
}

impl Stamps {
    fn resize(&mut self, rows: usize) {
        for (level, stamps) in self.0.iter_mut().enumerate() {
            let len = rows.div_ceil(1 << (level * LEVEL_BITS));
            crate::pages::reserve(stamps, len.saturating_sub(stamps.len()));
            stamps.resize_with(len, AtomicU64::default);
            stamps.shrink_to_fit();
        }
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> Tick {
        Tick(self.0[0][row].load(Relaxed))
    }

    #[inline]
    pub(crate) fn set(&self, row: usize, tick: Tick, sharing: Sharing) {
        put(&self.0[0][row], tick);
        for level in 1..LEVELS {
            let summary = &self.0[level][row >> (level * LEVEL_BITS)];
            match sharing {
                // A locked instruction would stall each random write until its cache misses are served.
                Sharing::SameTick => put(summary, tick),
                Sharing::AnyTick => raise(summary, tick),
            }
        }
    }

    pub(crate) fn set_range(&self, rows: Range<usize>, tick: Tick) {
        if rows.is_empty() {
            return;
        }
        self.0[0][rows.clone()].iter().for_each(|stamp| stamp.store(tick.0, Relaxed));
        for level in 1..LEVELS {
            let shift = level * LEVEL_BITS;
            let (first, last) = (rows.start >> shift, (rows.end - 1) >> shift);
            raise(&self.0[level][first], tick);
            raise(&self.0[level][last], tick);
            // The blocks between lie wholly within `rows`, so no other job marks them.
            self.0[level][first..last].iter().skip(1).for_each(|summary| summary.store(tick.0, Relaxed));
        }
    }

    /// The first of `rows` marked after `since`, or `rows.end`.
    pub(crate) fn seek(&self, rows: Range<usize>, since: Tick) -> usize {
        // Climbs while blocks are clean, and descends into the first that is not.
        let (mut row, mut level) = (rows.start, 0);
        while row < rows.end {
            let (stamps, shift) = (&self.0[level], level * LEVEL_BITS);
            let (first, last) = (row >> shift, (rows.end - 1) >> shift);
            let last = if level == LEVELS - 1 { last } else { last.min(first | ((1 << LEVEL_BITS) - 1)) };
            match stamps[first..last + 1].iter().position(|stamp| stamp.load(Relaxed) > since.0) {
                Some(offset) if level == 0 => return first + offset,
                Some(offset) => (row, level) = (row.max((first + offset) << shift), level - 1),
                None => (row, level) = ((last + 1).saturating_mul(1 << shift), (level + 1).min(LEVELS - 1)),
            }
        }
        rows.end
    }
}

/// Loads first, because the CPU overlaps the cache misses of loads but waits out those of stores one by one.
#[inline]
fn put(stamp: &AtomicU64, tick: Tick) {
    if stamp.load(Relaxed) != tick.0 {
        stamp.store(tick.0, Relaxed);
    }
}

#[inline]
fn raise(summary: &AtomicU64, tick: Tick) {
    if summary.load(Relaxed) < tick.0 {
        summary.fetch_max(tick.0, Relaxed);
    }
}
