//! When each row of a watched column was added and last changed.
//!
//! Above the rows stand levels of summaries, each an upper bound on one cache line of the level below, so a
//! search skips what has not changed. A summary never falls. Beside them stand two *prefixes*, which mark all the rows
//! that a loop has passed without touching any.
//!
//! Jobs that own different rows can share a summary, hence the atomics. The schedule orders whoever reads a row's
//! stamp after its writer. A writer that finds a summary already raised by another job leaves those above it alone, so
//! raising one releases them.

mod prefix;
mod search;

use prefix::Prefixes;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

/// The rows' own level, and four of summaries.
const LEVELS: usize = 5;
/// A row's summary on a level is found by shifting its number by this much for each level.
const LEVEL_BITS: usize = 3;
/// How many stamps fit in a cache line.
const LINE: usize = 1 << LEVEL_BITS;

/// A moment in a store's history of changes. 64 bits never wrap, however rarely a reader looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(pub u64);

/// Who else may be marking the same column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// Nobody, or only jobs that write the same stamp.
    SameStamp,
    /// Jobs with any stamp, so raising a summary takes a locked instruction.
    AnyStamp,
}

/// The change marks of one column.
#[derive(Default)]
pub(crate) struct Marks {
    pub(crate) added: Stamps,
    pub(crate) changed: Stamps,
    /// When each value was added or, if later, its entity was last enabled. It is kept only if something asks.
    appeared: Option<Box<Stamps>>,
    /// False if they are kept only to track writes. Then they are no part of the state.
    pub(crate) is_watched: bool,
}

/// When one value was added, was last changed, and appeared.
#[derive(Clone, Copy)]
pub struct RowMarks {
    /// When the entity got a value of the type.
    pub added: Stamp,
    /// When the value was last written.
    pub changed: Stamp,
    /// When the entity was last enabled, if that was recorded and is later than `added`; otherwise `added`.
    pub appeared: Stamp,
}

impl Marks {
    /// Blank marks for no rows, which record what these do.
    pub(crate) fn blank_copy(&self) -> Self {
        Self {
            appeared: self.appeared.as_ref().map(|_| Box::default()),
            is_watched: self.is_watched,
            ..Self::default()
        }
    }

    pub(crate) fn resize(&mut self, rows: usize) {
        self.added.resize(rows);
        self.changed.resize(rows);
        if let Some(appeared) = &mut self.appeared {
            appeared.resize(rows);
        }
    }

    /// Starts or stops recording when entities are enabled, in a column of `rows` rows with room for `capacity`.
    pub(crate) fn record_enabling(&mut self, wanted: bool, rows: usize, capacity: usize) {
        if !wanted {
            self.appeared = None;
        } else if self.appeared.is_none() {
            let appeared = self.appeared.insert(Box::default());
            appeared.resize(capacity);
            for row in 0..rows {
                appeared.set(row, self.added.get(row), Sharing::AnyStamp);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn appeared(&self) -> &Stamps {
        self.appeared.as_deref().unwrap_or(&self.added)
    }

    /// Marks `row` as added. The caller marks it as changed.
    #[inline]
    pub(crate) fn set_added(&self, row: usize, stamp: Stamp) {
        self.added.set(row, stamp, Sharing::SameStamp);
        self.set_enabled(row, stamp);
    }

    /// Notes that the entity of `row` has been enabled.
    #[inline]
    pub(crate) fn set_enabled(&self, row: usize, stamp: Stamp) {
        if let Some(appeared) = &self.appeared {
            appeared.set(row, stamp, Sharing::SameStamp);
        }
    }

    /// Marks `rows` as added, and so also as changed.
    pub(crate) fn set_new(&self, rows: Range<usize>, stamp: Stamp) {
        self.added.set_range(rows.clone(), stamp);
        self.changed.set_range(rows.clone(), stamp);
        if let Some(appeared) = &self.appeared {
            appeared.set_range(rows, stamp);
        }
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> RowMarks {
        RowMarks { added: self.added.get(row), changed: self.changed.get(row), appeared: self.appeared().get(row) }
    }

    /// Gives `row` the marks of a value that has been moved or restored. Nothing else uses the column meanwhile.
    #[inline]
    pub(crate) fn set_row(&self, row: usize, marks: RowMarks) {
        self.added.set(row, marks.added, Sharing::SameStamp);
        self.changed.set(row, marks.changed, Sharing::SameStamp);
        self.set_enabled(row, marks.appeared);
    }
}

/// One stamp a row, and the summaries over them.
#[derive(Default)]
pub struct Stamps {
    /// The rows come first. Each later level has an entry for every line of the one before.
    levels: [Level; LEVELS],
    /// The summary of the whole column.
    latest: AtomicU64,
    /// A row's stamp is the later of its own and theirs. The summaries in `levels` do not cover them.
    prefixes: Prefixes,
}

impl Stamps {
    fn resize(&mut self, rows: usize) {
        for (level, Level(lines)) in self.levels.iter_mut().enumerate() {
            let len = rows.div_ceil(LINE << (level * LEVEL_BITS));
            crate::pages::reserve(lines, len.saturating_sub(lines.len()));
            lines.resize_with(len, Line::default);
            lines.shrink_to_fit();
        }
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> Stamp {
        Stamp(self.levels[0].stamps()[row].load(Relaxed)).max(self.prefixes.stamp_of(row))
    }

    /// False if no row was marked after `since`.
    #[inline]
    pub(crate) fn any_after(&self, since: Stamp) -> bool {
        self.latest.load(Relaxed) > since.0
    }

    /// Gives one row a stamp, which may be earlier than the one it has only if nothing else uses the column.
    #[inline]
    pub(crate) fn set(&self, row: usize, stamp: Stamp, sharing: Sharing) {
        assert!(row < self.levels[0].stamps().len());
        self.uncover(row, stamp);
        // SAFETY: asserted above.
        unsafe { self.set_unchecked(row, stamp, sharing) };
    }

    /// Marks one row with the present stamp.
    ///
    /// # Safety
    /// `row` is below the number of rows that the stamps were last resized for.
    #[inline(always)]
    pub(crate) unsafe fn set_unchecked(&self, row: usize, stamp: Stamp, sharing: Sharing) {
        debug_assert!(row < self.levels[0].stamps().len());
        // SAFETY: the first level has this row, and each level has an entry for every line of the one below.
        let entry = |level: usize| unsafe { self.levels[level].stamps().get_unchecked(row >> (level * LEVEL_BITS)) };
        // The CPU overlaps the cache misses of loads, but waits out those of stores one by one. So load first.
        if entry(0).load(Relaxed) != stamp.0 {
            entry(0).store(stamp.0, Relaxed);
        }
        // Summaries are raised from the top down, so the lowest answers for all.
        if entry(1).load(Acquire) < stamp.0 {
            self.raise_summaries(row, stamp, sharing);
        }
    }

    /// It is out of line, and counts as rare, so that a loop which marks rows stays small and keeps its registers.
    #[cold]
    #[inline(never)]
    fn raise_summaries(&self, row: usize, stamp: Stamp, sharing: Sharing) {
        raise(&self.latest, stamp, sharing);
        for level in (1..LEVELS).rev() {
            raise(&self.levels[level].stamps()[row >> (level * LEVEL_BITS)], stamp, sharing);
        }
    }

    /// Marks rows that no other job marks meanwhile.
    pub(crate) fn set_range(&self, rows: Range<usize>, stamp: Stamp) {
        if rows.is_empty() {
            return;
        }
        self.uncover(rows.start, stamp);
        fill(&self.levels[0].stamps()[rows.clone()], stamp);
        raise(&self.latest, stamp, Sharing::AnyStamp);
        for level in (1..LEVELS).rev() {
            let summaries = self.levels[level].stamps();
            let first = rows.start >> (level * LEVEL_BITS);
            let last = (rows.end - 1) >> (level * LEVEL_BITS);
            raise(&summaries[first], stamp, Sharing::AnyStamp);
            if first < last {
                // The summaries between cover only rows of the range, so no other job raises them.
                fill(&summaries[first + 1..last], stamp);
                raise(&summaries[last], stamp, Sharing::AnyStamp);
            }
        }
    }
}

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

#[inline]
fn fill(entries: &[AtomicU64], stamp: Stamp) {
    for entry in entries {
        entry.store(stamp.0, Relaxed);
    }
}

/// Makes `summary` at least `stamp`.
#[inline(always)]
fn raise(summary: &AtomicU64, stamp: Stamp, sharing: Sharing) {
    if summary.load(Acquire) < stamp.0 {
        match sharing {
            // A locked instruction would stall each random write until its cache misses are served.
            Sharing::SameStamp => summary.store(stamp.0, Release),
            Sharing::AnyStamp => _ = summary.fetch_max(stamp.0, AcqRel),
        }
    }
}
