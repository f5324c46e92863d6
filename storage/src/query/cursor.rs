//! A query's place in one table: which rows match, and their items.

use super::{ChangeWindow, Filter, QueryData, QueryFilter};
use crate::Store;
use crate::table::{Sharing, Table};
use std::ops::Range;

/// A query, resolved for one table.
pub struct Cursor<'w, D: QueryData, F: QueryFilter> {
    pub(super) data: D::Cursor<'w>,
    pub(super) filter: F::Cursor<'w>,
    /// A run-time filter, if the table alone does not settle it.
    pub(super) row_filter: Option<&'w Filter>,
    pub(super) store: &'w Store,
    pub(super) table: &'w Table,
    pub(super) window: ChangeWindow,
}

impl<D: QueryData, F: QueryFilter> Clone for Cursor<'_, D, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: QueryData, F: QueryFilter> Copy for Cursor<'_, D, F> {}

impl<'w, D: QueryData, F: QueryFilter> Cursor<'w, D, F> {
    /// Queries that a packed type proves disjoint can share a column, and so its summaries.
    const SHARING: Sharing = if D::PACKED || F::PACKED { Sharing::AnyTick } else { Sharing::SameTick };

    /// How many rows the table has, matching or not.
    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.table.len()
    }

    /// Whether every row matches.
    #[inline(always)]
    pub(super) fn is_dense(&self) -> bool {
        !D::PACKED && !F::PER_ROW && self.row_filter.is_none()
    }

    #[inline(always)]
    fn types_accept(&self, row: usize) -> bool {
        D::accepts(self.data, row) && (!F::PER_ROW || F::accepts(self.filter, row, self.window.since))
    }

    #[inline(always)]
    pub(super) fn accepts(&self, row: usize) -> bool {
        self.types_accept(row)
            && self.row_filter.is_none_or(|filter| self.store.matches(self.table.entities[row], filter))
    }

    /// The first run of matching rows within `rows`, which must be within the table.
    #[inline(always)]
    pub(super) fn first_run(&self, mut rows: Range<usize>) -> Option<Range<usize>> {
        if self.is_dense() {
            return (rows.start < rows.end).then_some(rows);
        }
        loop {
            let first = rows.next()?;
            if self.accepts(first) {
                let more = match self.row_filter {
                    _ if D::PACKED => 0,
                    // With no call in it, this loop keeps the cursor in registers.
                    None => rows.take_while(|&row| self.types_accept(row)).count(),
                    Some(_) => rows.take_while(|&row| self.accepts(row)).count(),
                };
                return Some(first..first + 1 + more);
            }
            rows.start = F::skip(self.filter, rows.clone(), self.window.since);
        }
    }

    /// Every run of matching rows.
    pub(super) fn runs(self) -> impl Iterator<Item = Range<usize>> {
        std::iter::successors(self.first_run(0..self.rows()), move |run| self.first_run(run.end..self.rows()))
    }

    /// Marks and lends one row.
    ///
    /// # Safety
    /// The row is accepted, and nothing else uses what it lends for `'w`.
    #[inline(always)]
    pub(super) unsafe fn take(&self, row: usize) -> D::Item<'w> {
        D::mark(self.data, row, self.window.now, Self::SHARING);
        // SAFETY: the caller's guarantee.
        unsafe { D::item(self.data, row) }
    }

    /// Marks and lends a run.
    ///
    /// # Safety
    /// `run` came from [`Self::first_run`], and nothing else uses what it lends for `'w`.
    #[inline(always)]
    pub(super) unsafe fn take_run(&self, run: Range<usize>) -> D::Slices<'w> {
        if D::PACKED {
            D::mark(self.data, run.start, self.window.now, Self::SHARING);
        } else {
            D::mark_run(self.data, run.clone(), self.window.now);
        }
        // SAFETY: the caller's guarantee; a run is not empty, and is one row if `D` is packed.
        unsafe { D::slices(self.data, run) }
    }

    /// Calls `visit` on each matching row within `rows`.
    ///
    /// # Safety
    /// `rows` is within the table, and nothing else uses what those rows lend for `'w`.
    #[inline(always)]
    pub unsafe fn for_each(&self, rows: Range<usize>, visit: &mut impl FnMut(D::Item<'w>)) {
        // SAFETY: the caller's guarantee; the parts are disjoint and within `rows`.
        unsafe {
            match F::stamps(self.filter) {
                Some(stamps) => stamps.narrow(rows, self.window.since, &mut |part| self.sweep(part, visit)),
                None => self.sweep(rows, visit),
            }
        }
    }

    /// # Safety
    /// As [`Self::for_each`].
    #[inline(always)]
    unsafe fn sweep(&self, mut rows: Range<usize>, visit: &mut impl FnMut(D::Item<'w>)) {
        while let Some(run) = self.first_run(rows.clone()) {
            rows.start = run.end;
            // SAFETY: the caller's guarantee; each run is lent once, and a store holds only instructions that the
            // CPU has.
            unsafe {
                if D::PACKED {
                    visit(self.take(run.start));
                } else {
                    D::sweep(self.take_run(run.clone()), run.end - run.start, self.store.instructions, visit);
                }
            }
            if self.is_dense() {
                break;
            }
        }
    }
}
