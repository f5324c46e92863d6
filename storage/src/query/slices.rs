//! The iterator over a query's runs.

use super::{Cursor, QueryData, QueryFilter, View};
use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

/// The items of a query as slices, one set for each run of adjacent matching rows.
///
/// A run is a whole table unless a filter asks each row. If the query fetches a packed type, it is one row.
pub struct Slices<'w, D: QueryData, F: QueryFilter = ()> {
    /// Its tables are those not yet begun.
    view: View<'w, D, F>,
    cursor: Option<Cursor<'w, D, F>>,
    /// The rows of the cursor's table that no run has covered.
    rest: Range<usize>,
}

impl<'w, D: QueryData, F: QueryFilter> View<'w, D, F> {
    /// The items, a run at a time.
    #[inline(always)]
    pub fn slices(self) -> Slices<'w, D, F> {
        Slices { view: self, cursor: None, rest: 0..0 }
    }
}

impl<'w, D: QueryData, F: QueryFilter> Iterator for Slices<'w, D, F> {
    type Item = D::Slices<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<D::Slices<'w>> {
        loop {
            if let Some(cursor) = &self.cursor
                && let Some(run) = cursor.next_run(&mut self.rest)
            {
                // SAFETY: the run matches, and is no longer among the rest, so it is lent once.
                return Some(unsafe { cursor.take_run(run) });
            }
            let cursor = self.view.take_first_table()?;
            self.rest = 0..cursor.rows();
            self.cursor = Some(cursor);
        }
    }
}

impl<D: QueryData, F: QueryFilter> FusedIterator for Slices<'_, D, F> {}

impl<D: QueryData, F: QueryFilter> fmt::Debug for Slices<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Slices").finish_non_exhaustive()
    }
}
