//! Names matching rows, and lends them later without looking for them again.

use super::matching::Matches;
use super::{Marking, QueryData, QueryFilter, View};
use crate::Entity;
use crate::slots::Location;
use crate::table::Listing;

/// A row of a table. It means something only for as long as no row of that table moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowId(Location);

impl RowId {
    /// A row that no table has.
    pub const NONE: Self = Self(Location::NOWHERE);
}

impl<'w, D: QueryData, F: QueryFilter> View<'w, D, F> {
    /// The row of `entity`, if it matches.
    #[inline(always)]
    pub fn row_of(&self, entity: Entity) -> Option<RowId> {
        self.find(entity, |cursor, row| RowId(Location { table: cursor.table_id, row: row as u32 }))
    }

    /// Calls `visit` with the first row and the entities of stretches that together are all that matches, in order.
    pub fn for_each_stretch(&self, mut visit: impl FnMut(RowId, &[Entity])) {
        for cursor in self.cursors() {
            let id = |row: usize| RowId(Location { table: cursor.table_id, row: row as u32 });
            for matches in cursor.all_matches() {
                match matches {
                    Matches::Run(rows) => visit(id(rows.start), &cursor.table.entities[rows]),
                    Matches::Scattered(rows) => {
                        for row in rows {
                            visit(id(row), &cursor.table.entities[row..=row]);
                        }
                    }
                }
            }
        }
    }

    /// Marks and lends a row.
    ///
    /// # Safety
    /// The row exists and matches, and nothing else uses what it lends while the item lives.
    #[inline(always)]
    pub unsafe fn lend_row(&self, RowId(at): RowId) -> D::Item<'w> {
        let listing = match self.run_time_filter {
            Some(_) => Listing::of(at.table, &self.store.tables[at.table]),
            None => Listing::Enabled(at.table),
        };
        let marking = Marking { stamp: self.window.now, sharing: Self::SHARING };
        let data = D::cursor(self.selection.data, self.store, listing, marking);
        let row = at.row as usize;
        debug_assert!(row < self.store.table_len(at.table) && data.is_some_and(|data| D::accepts(data, row)));
        // SAFETY: the table of a matching row has a cursor, which accepts the row. The item is its only loan.
        unsafe {
            let data = data.unwrap_unchecked();
            D::mark(data, row);
            D::item(data, row)
        }
    }
}
