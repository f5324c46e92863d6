//! Lends every two items of a query together.

use super::{QueryData, QueryFilter, View};

impl<D: QueryData, F: QueryFilter> View<'_, D, F> {
    /// Calls `visit` on each item with each later one, in iteration order.
    #[inline]
    pub fn for_each_pair(mut self, mut visit: impl for<'a> FnMut(D::Item<'a>, D::Item<'a>)) {
        while let Some(cursor) = self.take_first_table() {
            for row in cursor.all_matches().flatten() {
                // The first item is lent anew for each pair, since `visit` takes it by value.
                // SAFETY: the row matches and is none of the later ones, and `visit` cannot keep an item.
                let mut visit_with = |later| visit(unsafe { cursor.take(row) }, later);
                let later_rows = [(cursor, row + 1)].into_iter().chain(self.cursors().map(|cursor| (cursor, 0)));
                for (later, first_row) in later_rows {
                    // SAFETY: the rows are within their table, and the items of earlier calls are gone.
                    unsafe { later.for_each(first_row..later.rows(), &mut visit_with) };
                }
            }
        }
    }
}
