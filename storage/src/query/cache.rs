//! Remembers which non-empty tables a query spans, so that a system does not look at the rest.

use crate::table::{FillTime, Table};
use crate::{Store, TableId};

/// The non-empty tables that pass some test, in iteration order.
///
/// It only saves time: a view checks each table again, so a stale cache cannot make it unsound.
#[derive(Default)]
pub struct TableCache {
    tables: Vec<TableId>,
    seen: FillTime,
}

impl TableCache {
    /// Catches up with `store`, asking `wanted` only about tables that have filled since the last call.
    #[inline]
    pub fn refresh(&mut self, store: &Store, wanted: impl Fn(TableId) -> bool) -> &[TableId] {
        if self.seen != store.tables.clock() {
            self.catch_up(store, &wanted);
        }
        &self.tables
    }

    /// The tables as of the last refresh.
    #[inline]
    pub fn tables(&self) -> &[TableId] {
        &self.tables
    }

    fn catch_up(&mut self, store: &Store, wanted: &dyn Fn(TableId) -> bool) {
        let tables = &store.tables;
        let seen = self.seen;
        // A table that has emptied and filled again has moved to the end of the order.
        let is_in_place = |table: &Table| table.len() > 0 && table.filled_at() <= seen;
        self.tables.retain(|id| tables.all().get(id.index()).is_some_and(is_in_place));

        let is_known = |&id: &TableId| id != TableId::NOWHERE && tables[id].filled_at() <= seen;
        let first_new = tables.order().iter().rposition(is_known).map_or(0, |last| last + 1);
        for &id in &tables.order()[first_new..] {
            if id != TableId::NOWHERE && wanted(id) {
                self.tables.push(id);
            }
        }
        self.seen = tables.clock();
    }
}

impl Store {
    /// The non-empty tables in iteration order, with some empty ones between.
    #[inline]
    pub(super) fn table_order(&self) -> &[TableId] {
        self.tables.order()
    }

    /// How many rows `table` has.
    #[inline]
    pub fn table_len(&self, table: TableId) -> usize {
        self.tables[table].len()
    }
}
