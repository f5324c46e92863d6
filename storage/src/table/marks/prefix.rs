//! Marks the first so many rows of a column at once.
//!
//! The commonest writer is a loop from the first row on. It may stop anywhere, and only the rows that it was lent count
//! as changed. So it records one stamp, and then only how far it has got: a store to one address, which does not keep the
//! loop from being vectorised.
//!
//! The prefix of the loop before is kept too, in case this one stops sooner. Stamps reach the rows themselves only when
//! a third would be needed, or when a row with an earlier stamp moves in under a prefix.

use super::{LEVEL_BITS, Sharing, Stamp, Stamps, raise};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// The rows below `len` were marked at `stamp`. It is changed only by someone who has the column to themselves.
#[derive(Default)]
struct Prefix {
    len: AtomicUsize,
    stamp: AtomicU64,
}

impl Prefix {
    #[inline]
    fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    #[inline]
    fn stamp(&self) -> Stamp {
        Stamp(self.stamp.load(Relaxed))
    }

    #[inline]
    fn set(&self, len: usize, stamp: Stamp) {
        self.len.store(len, Relaxed);
        self.stamp.store(stamp.0, Relaxed);
    }
}

#[derive(Default)]
pub(super) struct Prefixes {
    older: Prefix,
    /// Its stamp is not before the older one's.
    newer: Prefix,
}

impl Prefixes {
    /// The latest stamp that they give `row`, or the earliest of all.
    #[inline]
    pub(super) fn stamp_of(&self, row: usize) -> Stamp {
        if row < self.newer.len() {
            self.newer.stamp()
        } else if row < self.older.len() {
            self.older.stamp()
        } else {
            Stamp::default()
        }
    }

    /// How many rows they mark after `since`.
    #[inline]
    pub(super) fn rows_after(&self, since: Stamp) -> usize {
        if self.newer.stamp() <= since {
            0
        } else if self.older.stamp() <= since {
            self.newer.len()
        } else {
            self.newer.len().max(self.older.len())
        }
    }
}

impl Stamps {
    /// Begins an empty prefix at the present `stamp`, in a table of `rows` rows, and gives the address of its length.
    ///
    /// # Safety
    /// Nothing else uses these stamps during the call, or while the address is written.
    #[inline]
    pub(crate) unsafe fn begin_prefix(&self, stamp: Stamp, rows: usize) -> *mut usize {
        let Prefixes { older, newer } = &self.prefixes;
        debug_assert!(stamp >= newer.stamp());
        if newer.len() >= older.len().min(rows) {
            older.set(newer.len(), newer.stamp());
        } else {
            self.write_out(newer);
        }
        newer.set(0, stamp);
        raise(&self.latest, stamp, Sharing::SameStamp);
        newer.len.as_ptr()
    }

    /// A number of leading rows that were all marked after `since`.
    #[inline]
    pub(crate) fn marked_prefix(&self, since: Stamp) -> usize {
        self.prefixes.rows_after(since)
    }

    /// Makes sure that no prefix gives `row`, or any after it, a stamp later than `stamp`.
    ///
    /// That can only be so for a stamp from the past, which comes with a row that is moved or restored. Nothing else
    /// uses the column then.
    #[inline]
    pub(super) fn uncover(&self, row: usize, stamp: Stamp) {
        if row < self.prefixes.rows_after(stamp) {
            self.write_out_prefixes();
        }
    }

    #[cold]
    fn write_out_prefixes(&self) {
        let Prefixes { older, newer } = &self.prefixes;
        if older.len() > newer.len() {
            self.write_out(older);
        }
        self.write_out(newer);
        older.set(0, Stamp::default());
        newer.set(0, Stamp::default());
    }

    /// Raises the stamps and summaries of the rows of `prefix` to its own.
    fn write_out(&self, prefix: &Prefix) {
        let stamp = prefix.stamp();
        for (level, entries) in self.levels.iter().enumerate() {
            let covered = prefix.len().div_ceil(1 << (level * LEVEL_BITS));
            for entry in entries.stamps().iter().take(covered) {
                entry.store(entry.load(Relaxed).max(stamp.0), Relaxed);
            }
        }
    }
}
