//! Lends each range of a split loop its own rows.

use crate::parallel::Sharing;
use crate::{QueryData, QueryFilter};
use heddle_storage::{TableId, View};
use std::marker::PhantomData;
use std::ops::Range;

/// A mutable slice whose elements are lent to different threads.
pub(super) struct Dealt<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: a thread gets only `&mut T` out of it, and only to elements that no other has.
unsafe impl<T: Send> Sync for Dealt<'_, T> {}

impl<'a, T> Dealt<'a, T> {
    pub(super) fn new(items: &'a mut [T]) -> Self {
        Self { start: items.as_mut_ptr(), len: items.len(), borrow: PhantomData }
    }

    /// # Safety
    /// Nothing else uses these elements while the result lives.
    #[inline]
    pub(super) unsafe fn range(&self, range: Range<usize>) -> &'a mut [T] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: the range is within the borrowed slice, and the caller rules out other users.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) }
    }

    /// # Safety
    /// As [`Self::range`].
    #[inline]
    pub(super) unsafe fn one(&self, index: usize) -> &'a mut T {
        // SAFETY: the caller's guarantee.
        unsafe { &mut self.range(index..index + 1)[0] }
    }
}

/// Calls `visit` on parts of `items` that cover it, each with the index of its start.
pub(crate) fn split_slice<T: Send>(sharing: Sharing<'_>, items: &mut [T], visit: impl Fn(usize, &mut [T]) + Sync) {
    let items = Dealt::new(items);
    // SAFETY: the ranges are disjoint.
    sharing.run(|| (), |(), range| visit(range.start, unsafe { items.range(range) }));
}

/// Turns positions among the rows of a list of tables into tables and rows. Positions must not fall.
pub(super) struct Walker<'a> {
    /// The tables that are not wholly behind.
    tables: &'a [TableId],
    /// The position of the first row of `tables[0]`.
    start: usize,
}

impl<'a> Walker<'a> {
    pub(super) fn new(tables: &'a [TableId]) -> Self {
        Self { tables, start: 0 }
    }

    /// Takes the first table's worth off `positions`. `open` gives a table's length and whatever else is wanted of
    /// it, or `None` to pass it over.
    #[inline]
    pub(super) fn next<T>(
        &mut self,
        positions: &mut Range<usize>,
        open: impl Fn(TableId) -> Option<(usize, T)>,
    ) -> Option<(T, Range<usize>)> {
        while positions.start < positions.end {
            let Some((&table, rest)) = self.tables.split_first() else { break };
            match open(table) {
                Some((len, table)) if positions.start < self.start + len => {
                    let rows = positions.start - self.start..len.min(positions.end - self.start);
                    positions.start = self.start + rows.end;
                    return Some((table, rows));
                }
                passed => (self.tables, self.start) = (rest, self.start + passed.map_or(0, |(len, _)| len)),
            }
        }
        positions.start = positions.end;
        None
    }
}

/// The right to lend a range of a query's rows, once each.
pub(crate) struct Rows<'w, D: QueryData, F: QueryFilter> {
    view: View<'w, D, F>,
    walker: Walker<'w>,
    positions: Range<usize>,
}

impl<'w, D: QueryData, F: QueryFilter> Rows<'w, D, F> {
    pub(crate) fn all(view: View<'w, D, F>) -> Self {
        Self { walker: Walker::new(view.tables()), view, positions: 0..usize::MAX }
    }

    /// Where the next row stands among all of the query's.
    pub(crate) fn position(&self) -> usize {
        self.positions.start
    }

    pub(super) fn positions(&self) -> Range<usize> {
        self.positions.clone()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.positions.is_empty() || self.walker.tables.is_empty()
    }

    /// Calls `visit` on those of the next `count` rows that match.
    #[inline]
    pub(crate) fn for_next(&mut self, count: usize, mut visit: impl FnMut(D::Item<'w>)) {
        let mut positions = self.positions.start..self.positions.start.saturating_add(count).min(self.positions.end);
        self.positions.start = positions.end;
        let open = |table| self.view.cursor(table).map(|cursor| (cursor.rows(), cursor));
        while let Some((cursor, rows)) = self.walker.next(&mut positions, open) {
            // SAFETY: the rows are within the table, were this value's to lend, and are no longer.
            unsafe { cursor.for_each(rows, &mut visit) };
        }
    }

    #[inline]
    pub(crate) fn for_each(&mut self, visit: impl FnMut(D::Item<'w>)) {
        self.for_next(usize::MAX, visit);
    }
}

/// Deals the rows of `view` out to `visit`. Each item of the loop stands for `block` rows.
pub(crate) fn split_rows<'w, D: QueryData, F: QueryFilter>(
    sharing: Sharing<'_>,
    view: View<'w, D, F>,
    block: usize,
    visit: impl Fn(&mut Rows<'w, D, F>) + Sync,
) {
    // SAFETY: each alias lends only the positions that it is given below, and those are disjoint.
    let join = || Rows::all(unsafe { view.alias() });
    sharing.run(join, |rows, range| {
        rows.positions = range.start * block..range.end * block;
        visit(rows);
    });
}
