//! A query's place in one table, and the loop over its rows. `matching.rs` decides which of them match.

use super::matching::Matches;
use super::sweep::inlined_call;
use super::{Filter, MarkReaders, QueryData, QueryFilter};
use crate::table::Table;
use crate::{Entity, Stamp, Store, TableId};
use std::ops::Range;

/// A query, resolved for one table.
pub struct Cursor<'w, D: QueryData, F: QueryFilter> {
    pub(super) data: D::Cursor<'w>,
    pub(super) filter: F::Cursor<'w>,
    /// A run-time filter, if the table alone does not settle it.
    pub(super) row_filter: Option<&'w Filter>,
    pub(super) store: &'w Store,
    pub(super) table_id: TableId,
    pub(super) table: &'w Table,
    /// Change filters pass what was marked after this.
    pub(super) since: Stamp,
    pub(super) mark_readers: MarkReaders,
}

impl<D: QueryData, F: QueryFilter> Clone for Cursor<'_, D, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: QueryData, F: QueryFilter> Copy for Cursor<'_, D, F> {}

impl<'w, D: QueryData, F: QueryFilter> Cursor<'w, D, F> {
    /// How many rows the table has, matching or not.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.table.len()
    }

    /// Calls `visit` on the entity of each matching row within `rows`. Nothing is lent or marked.
    #[inline]
    pub fn for_each_entity(&self, mut rows: Range<usize>, mut visit: impl FnMut(Entity)) {
        assert!(rows.end <= self.rows());
        while let Some(matches) = self.next_matches(&mut rows) {
            for row in matches {
                visit(self.table.entities[row]);
            }
        }
    }

    /// Marks and lends one row.
    ///
    /// # Safety
    /// The row is within the table and matches, and nothing else uses what it lends for `'w`.
    #[inline(always)]
    pub(super) unsafe fn take(&self, row: usize) -> D::Item<'w> {
        debug_assert!(row < self.rows());
        // SAFETY: a row that matches is accepted, and the item is its only loan.
        unsafe {
            D::mark(self.data, row);
            D::item(self.data, row)
        }
    }

    /// Marks and lends a run.
    ///
    /// # Safety
    /// The rows are within the table and match. There is at least one, and only one if `D` is packed. Nothing else uses
    /// what they lend for `'w`.
    #[inline(always)]
    pub(super) unsafe fn take_run(&self, run: Range<usize>) -> D::Slices<'w> {
        debug_assert!(run.start < run.end && run.end <= self.rows() && (!D::PACKED || run.len() == 1));
        // SAFETY: rows that match are accepted, and the slices are their only loan. If the types accept every
        // row, no other query shares a column that this one writes, so whoever has all its rows has it alone.
        unsafe {
            if D::PACKED {
                D::mark(self.data, run.start);
            } else if !D::is_watched(self.data) {
                // There is nothing to mark.
            } else if !Self::ASKS_EACH_ROW && run.len() == self.rows() && self.mark_readers == MarkReaders::None {
                D::extend_prefix(D::begin_prefix(self.data, run.end), run.end);
            } else {
                D::mark_run(self.data, run.clone());
            }
            D::slices(self.data, run)
        }
    }

    /// Calls `visit` on each matching row within `rows`.
    ///
    /// # Safety
    /// `rows` is within the table, and nothing else uses what those rows lend for `'w`.
    #[inline(always)]
    pub unsafe fn for_each(&self, rows: Range<usize>, visit: &mut impl FnMut(D::Item<'w>)) {
        debug_assert!(rows.is_empty() || rows.end <= self.rows());
        if !Self::ASKS_EACH_ROW {
            // SAFETY: the rows are within the table and are this call's to lend.
            unsafe { self.visit_runs(rows, visit) };
        } else if let Some(stamps) = F::stamps(self.filter) {
            if stamps.any_after(self.since) {
                // SAFETY: the parts are disjoint and within `rows`.
                stamps.narrow(rows, self.since, &mut |part| unsafe { self.visit_matches(part, visit) });
            }
        } else {
            // SAFETY: the rows are within the table and are this call's to lend.
            unsafe { self.visit_matches(rows, visit) };
        }
    }

    /// The loop for a query whose types accept every row.
    ///
    /// # Safety
    /// `D` is not packed, `rows` is within the table, and nothing else uses what those rows lend for `'w`.
    #[inline(always)]
    unsafe fn visit_runs(&self, mut rows: Range<usize>, visit: &mut impl FnMut(D::Item<'w>)) {
        while let Some(run) = self.next_run(&mut rows) {
            // SAFETY: the run matches, and is no longer among `rows`, so it is lent once.
            unsafe { self.sweep(run, visit) };
            if self.is_dense() {
                break;
            }
        }
    }

    /// The loop for a query whose types ask each row.
    ///
    /// # Safety
    /// `rows` is within the table, and nothing else uses what those rows lend for `'w`.
    #[inline]
    unsafe fn visit_matches(&self, mut rows: Range<usize>, visit: &mut impl FnMut(D::Item<'w>)) {
        // A copy, which the optimiser can keep in registers whatever `visit` writes.
        let cursor = *self;
        let call = inlined_call();
        let holders = cursor.holders();
        while let Some(matches) = cursor.next_matches_among(holders, &mut rows) {
            match matches {
                // SAFETY: the run matches, and is no longer among `rows`, so it is lent once.
                Matches::Run(run) if !D::PACKED => unsafe { cursor.sweep(run, visit) },
                matches => {
                    for row in matches {
                        // SAFETY: the row matches, and is no longer among `rows`, so it is lent once.
                        call(visit, unsafe { cursor.take(row) });
                    }
                }
            }
        }
    }

    /// Runs the vectorised loop over a run.
    ///
    /// # Safety
    /// `D` is not packed. The rows are within the table and match, there is at least one, and nothing else uses what
    /// they lend for `'w`.
    #[inline(always)]
    unsafe fn sweep(&self, run: Range<usize>, visit: &mut impl FnMut(D::Item<'w>)) {
        let len = run.end - run.start;
        // SAFETY: the run can be lent and has `len` rows, and a store holds only instructions that the CPU has.
        unsafe { D::sweep(self.take_run(run), len, self.store.instructions, visit) };
    }
}
