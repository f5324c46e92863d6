//! The iterators of a query.

use super::{Cursor, QueryData, QueryFilter, View};
use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

/// Yields each run of matching rows once.
struct Runs<'w, D: QueryData, F: QueryFilter> {
    /// Its tables are those not yet begun.
    view: View<'w, D, F>,
    cursor: Option<Cursor<'w, D, F>>,
    /// The rows of the cursor's table that no run has covered.
    rest: Range<usize>,
}

impl<'w, D: QueryData, F: QueryFilter> Runs<'w, D, F> {
    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        loop {
            if let Some(run) = self.cursor.as_ref().and_then(|cursor| cursor.first_run(self.rest.clone())) {
                self.rest.start = run.end;
                return Some(run);
            }
            self.cursor = None;
            let table = *self.view.tables.split_off_first()?;
            self.cursor = self.view.cursor(table);
            self.rest = 0..self.cursor.as_ref().map_or(0, Cursor::rows);
        }
    }
}

/// The items of a query, in iteration order. Only those that it yields count as changed.
pub struct QueryIter<'w, D: QueryData, F: QueryFilter = ()> {
    runs: Runs<'w, D, F>,
    /// What is left of the current run.
    run: Range<usize>,
}

impl<'w, D: QueryData, F: QueryFilter> QueryIter<'w, D, F> {
    #[inline(always)]
    pub(super) fn new(view: View<'w, D, F>) -> Self {
        Self { runs: Runs { view, cursor: None, rest: 0..0 }, run: 0..0 }
    }
}

impl<'w, D: QueryData, F: QueryFilter> Iterator for QueryIter<'w, D, F> {
    type Item = D::Item<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<D::Item<'w>> {
        loop {
            if let Some(row) = self.run.next() {
                // SAFETY: a run comes with its cursor, and each of its rows is accepted and lent once.
                return Some(unsafe { self.runs.cursor.as_ref().unwrap_unchecked().take(row) });
            }
            self.run = self.runs.next()?;
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (mut least, mut most) = (self.run.len(), self.run.len() + self.runs.rest.len());
        for cursor in self.runs.view.cursors() {
            least += if cursor.is_dense() { cursor.rows() } else { 0 };
            most += cursor.rows();
        }
        (least, Some(most))
    }

    #[inline(always)]
    fn for_each<V: FnMut(Self::Item)>(self, mut visit: V) {
        if let Some(cursor) = self.runs.cursor {
            // SAFETY: these rows of the table have not been lent.
            unsafe { cursor.for_each(self.run.start..self.runs.rest.end, &mut visit) };
        }
        self.runs.view.for_each(visit);
    }

    #[inline(always)]
    fn fold<B, V: FnMut(B, Self::Item) -> B>(mut self, mut state: B, mut visit: V) -> B {
        loop {
            for row in self.run.clone() {
                // SAFETY: as in `next`.
                state = visit(state, unsafe { self.runs.cursor.as_ref().unwrap_unchecked().take(row) });
            }
            match self.runs.next() {
                Some(run) => self.run = run,
                None => return state,
            }
        }
    }
}

/// The items of a query as slices, one set for each run of adjacent matching rows.
///
/// A run is a whole table unless a filter asks each row. If the query fetches a packed type, it is one row.
pub struct Slices<'w, D: QueryData, F: QueryFilter = ()>(Runs<'w, D, F>);

impl<'w, D: QueryData, F: QueryFilter> Slices<'w, D, F> {
    #[inline(always)]
    pub(super) fn new(view: View<'w, D, F>) -> Self {
        Self(Runs { view, cursor: None, rest: 0..0 })
    }
}

impl<'w, D: QueryData, F: QueryFilter> Iterator for Slices<'w, D, F> {
    type Item = D::Slices<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<D::Slices<'w>> {
        let run = self.0.next()?;
        // SAFETY: each run is lent once.
        self.0.cursor.as_ref().map(|cursor| unsafe { cursor.take_run(run) })
    }
}

impl<D: QueryData, F: QueryFilter> FusedIterator for QueryIter<'_, D, F> {}
impl<D: QueryData, F: QueryFilter> FusedIterator for Slices<'_, D, F> {}

impl<D: QueryData, F: QueryFilter> fmt::Debug for QueryIter<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryIter").finish_non_exhaustive()
    }
}

impl<D: QueryData, F: QueryFilter> fmt::Debug for Slices<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slices").finish_non_exhaustive()
    }
}
