//! When each row of a watched column was added and last changed.
//!
//! Above the rows stand levels of summaries, each an upper bound on one cache line of the level below, so a
//! search skips what has not changed. Jobs that own different rows can share a summary, hence the atomics. Relaxed
//! order is enough: whoever reads a row's mark is ordered after its writer by the schedule.

mod search;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const LEVELS: usize = 5;
const LEVEL_BITS: usize = 3;
const LINE: usize = 1 << LEVEL_BITS;

/// A moment in a store's history of changes. 64 bits never wrap, however rarely a reader looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(pub u64);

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
pub struct Stamps([Level; LEVELS]);

#[derive(Default)]
struct Level(Vec<Line>);

/// The stamps under one summary. They share a cache line, which a write has fetched by the time a search reads it.
#[derive(Default)]
#[repr(C, align(64))]
struct Line([AtomicU64; LINE]);

impl Level {
    #[inline]
    fn stamps(&self) -> &[AtomicU64] {
        const { assert!(size_of::<Line>() == LINE * size_of::<AtomicU64>()) };
        // SAFETY: a line is `LINE` stamps with no padding.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() * LINE) }
    }
}

impl Marks {
    pub(crate) fn resize(&mut self, rows: usize) {
        self.added.resize(rows);
        self.changed.resize(rows);
    }

    pub(crate) fn set_new(&self, rows: Range<usize>, tick: Stamp) {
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
        for (level, Level(lines)) in self.0.iter_mut().enumerate() {
            let len = rows.div_ceil(LINE << (level * LEVEL_BITS));
            crate::pages::reserve(lines, len.saturating_sub(lines.len()));
            lines.resize_with(len, Line::default);
            lines.shrink_to_fit();
        }
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> Stamp {
        Stamp(self.0[0].stamps()[row].load(Relaxed))
    }

    #[inline]
    pub(crate) fn set(&self, row: usize, tick: Stamp, sharing: Sharing) {
        put(&self.0[0].stamps()[row], tick);
        for level in 1..LEVELS {
            // SAFETY: the first level has this row, and each level has an entry for every line of the one below.
            let summary = unsafe { self.0[level].stamps().get_unchecked(row >> (level * LEVEL_BITS)) };
            match sharing {
                // A locked instruction would stall each random write until its cache misses are served.
                Sharing::SameTick => put(summary, tick),
                Sharing::AnyTick => raise(summary, tick),
            }
        }
    }

    pub(crate) fn set_range(&self, rows: Range<usize>, tick: Stamp) {
        if rows.is_empty() {
            return;
        }
        self.0[0].stamps()[rows.clone()].iter().for_each(|stamp| stamp.store(tick.0, Relaxed));
        for level in 1..LEVELS {
            let (summaries, shift) = (self.0[level].stamps(), level * LEVEL_BITS);
            let (first, last) = (rows.start >> shift, (rows.end - 1) >> shift);
            raise(&summaries[first], tick);
            raise(&summaries[last], tick);
            // The blocks between lie wholly within `rows`, so no other job marks them.
            summaries[first..last].iter().skip(1).for_each(|summary| summary.store(tick.0, Relaxed));
        }
    }
}

/// Loads first, because the CPU overlaps the cache misses of loads but waits out those of stores one by one.
#[inline]
fn put(stamp: &AtomicU64, tick: Stamp) {
    if stamp.load(Relaxed) != tick.0 {
        stamp.store(tick.0, Relaxed);
    }
}

#[inline]
fn raise(summary: &AtomicU64, tick: Stamp) {
    if summary.load(Relaxed) < tick.0 {
        summary.fetch_max(tick.0, Relaxed);
    }
}
