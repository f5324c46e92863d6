//! Lends each range of a split loop its own rows.

use crate::parallel::SharedLoop;
use heddle_storage::{Cursor, Entity, QueryData, QueryFilter, TableId, View};
use std::ops::Range;

/// Turns positions among the rows of a list of tables into tables and rows. Positions must not fall.
pub(crate) struct Walker<'a> {
    /// The tables that are not wholly behind.
    tables: &'a [TableId],
    /// The position of the first row of `tables[0]`.
    start: usize,
}

impl<'a> Walker<'a> {
    pub(crate) fn new(tables: &'a [TableId]) -> Self {
        Self { tables, start: 0 }
    }

    /// Takes the first table's worth off `positions`. `open` gives a table's length and whatever else is wanted of
    /// it, or `None` to pass it over.
    #[inline]
    pub(crate) fn next<T>(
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
                Some((len, _)) => {
                    self.tables = rest;
                    self.start += len;
                }
                None => self.tables = rest,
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

    pub(crate) fn positions(&self) -> Range<usize> {
        self.positions.clone()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.positions.is_empty() || self.walker.tables.is_empty()
    }

    /// Gives up the next `count` rows, and calls `visit` with those of each table.
    #[inline]
    fn take(&mut self, count: usize, mut visit: impl FnMut(Cursor<'w, D, F>, Range<usize>)) {
        let mut positions = self.positions.start..self.positions.start.saturating_add(count).min(self.positions.end);
        self.positions.start = positions.end;
        let open = |table| self.view.cursor(table).map(|cursor| (cursor.rows(), cursor));
        while let Some((cursor, rows)) = self.walker.next(&mut positions, open) {
            visit(cursor, rows);
        }
    }

    /// Calls `visit` on the item of each of the next `count` rows that matches.
    #[inline]
    pub(crate) fn for_next(&mut self, count: usize, mut visit: impl FnMut(D::Item<'w>)) {
        // SAFETY: the rows are within the table, were this value's to lend, and are no longer.
        self.take(count, |cursor, rows| unsafe { cursor.for_each(rows, &mut visit) });
    }

    /// Calls `visit` on the item of each matching row.
    #[inline]
    pub(crate) fn for_each(&mut self, visit: impl FnMut(D::Item<'w>)) {
        self.for_next(usize::MAX, visit);
    }

    /// Calls `visit` on the entity of each matching row, and lends nothing.
    #[inline]
    pub(super) fn for_each_entity(&mut self, mut visit: impl FnMut(Entity)) {
        self.take(usize::MAX, |cursor, rows| cursor.for_each_entity(rows, &mut visit));
    }
}

/// Deals the rows of `view` out to `visit`. Each item of the loop stands for `block` rows.
pub(crate) fn split_rows<'w, D: QueryData, F: QueryFilter>(
    sharing: SharedLoop<'_>,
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
