//! Cuts the rows of a tile's tables into the batches that its systems are handed.

use crate::system::RowBatch;
use heddle_storage::{Store, TableId};
use std::ops::Range;

/// Walks a list of tables, whose rows are numbered from 0 across all of them. The positions asked for must not fall.
pub(super) struct BatchCutter<'a> {
    store: &'a Store,
    /// The tables that are not wholly behind.
    tables: &'a [TableId],
    /// The position of the first row of `tables[0]`.
    start: usize,
}

impl<'a> BatchCutter<'a> {
    pub(super) fn new(store: &'a Store, tables: &'a [TableId]) -> Self {
        Self { store, tables, start: 0 }
    }

    /// Takes the next batch off `positions`: as many whole tables as fit in `most_rows`, or else a part of one table.
    #[inline]
    pub(super) fn next(&mut self, positions: &mut Range<usize>, most_rows: usize) -> Option<RowBatch<'a>> {
        if positions.start >= positions.end {
            return None;
        }
        let mut len = self.store.table_len(*self.tables.first()?);
        while self.start + len <= positions.start {
            self.start += len;
            self.tables = &self.tables[1..];
            len = self.store.table_len(*self.tables.first()?);
        }

        let room = most_rows.min(positions.len());
        if positions.start > self.start || len > room {
            let rows = positions.start - self.start..len.min(positions.end - self.start);
            positions.start = self.start + rows.end;
            return Some(RowBatch { tables: &self.tables[..1], rows });
        }

        let mut rows = 0;
        let fits = |&&table: &&TableId| {
            let fits = rows + self.store.table_len(table) <= room;
            if fits {
                rows += self.store.table_len(table);
            }
            fits
        };
        let (batch, rest) = self.tables.split_at(self.tables.iter().take_while(fits).count());
        self.tables = rest;
        self.start += rows;
        positions.start += rows;
        Some(RowBatch::whole(batch))
    }
}
