//! Brings an image up to date by copying only the rows that may have changed.
//!
//! The values of one type lie table after table. So a column can be patched only if it starts where it did, and those
//! after a table of another length are copied whole. Tables that come and go are last in the order, which suits that.

use super::tracking::list_other_entities;
use super::{ColumnImage, ColumnRef, Image, TableImage, TableRef, Values, WritesSince};
use crate::{ComponentType, Entity, Store};
use std::ops::Range;

/// What an update works in. The image keeps it, so that updating again allocates nothing.
#[derive(Default)]
pub(super) struct UpdateScratch {
    /// The tables as they were, in the order of their fill times.
    old_tables: Vec<TableImage>,
    old_columns: Vec<ColumnImage>,
    /// For each stock, how many of its values are up to date.
    done: Vec<usize>,
    /// The rows of the present table that have other entities.
    moved: Vec<Range<usize>>,
    /// The rows of the present column to copy. They may overlap.
    stale: Vec<Range<usize>>,
}

/// One update in progress.
struct Update<'a> {
    image: &'a mut Image,
    scratch: &'a mut UpdateScratch,
    writes: WritesSince,
}

impl Store {
    /// As [`Store::capture`], for an image that `writes` is about. `copier` gives what to copy of a column.
    pub(super) fn update(
        &self,
        image: &mut Image,
        writes: WritesSince,
        copier: &mut dyn FnMut(ColumnRef<'_>) -> Option<fn() -> Values>,
    ) {
        let mut scratch = std::mem::take(&mut image.update_scratch);
        let mut update = Update { image, scratch: &mut scratch, writes };
        update.begin();
        for table in self.filled_tables() {
            update.table(table, copier);
        }
        for set in self.filled_sets() {
            for column in set.columns() {
                if let Some(empty) = copier(column) {
                    update.set(set, column, empty);
                }
            }
        }
        update.drop_surplus();
        image.update_scratch = scratch;
    }
}

impl Update<'_> {
    fn begin(&mut self) {
        let Self { image, scratch, .. } = self;
        std::mem::swap(&mut image.tables, &mut scratch.old_tables);
        std::mem::swap(&mut image.columns, &mut scratch.old_columns);
        image.tables.clear();
        image.columns.clear();
        scratch.done.clear();
        scratch.done.resize(image.stocks.len(), 0);
    }

    fn table(&mut self, table: TableRef<'_>, copier: &mut dyn FnMut(ColumnRef<'_>) -> Option<fn() -> Values>) {
        let first_row = self.image.tables.last().map_or(0, |last| last.rows.end);
        let first_column = self.image.columns.len();
        let filled_at = Some(table.filled_at());
        let old_tables = &self.scratch.old_tables;
        let old =
            old_tables.binary_search_by_key(&filled_at, |old| old.filled_at).ok().map(|at| old_tables[at].clone());
        self.update_entities(table, first_row, old.as_ref());

        for column in table.columns() {
            let Some(empty) = copier(column) else { continue };
            let stock = self.stock(column.ty(), empty);
            let place = ColumnImage { stock, first: self.scratch.done[stock] };
            let is_in_place =
                old.as_ref().is_some_and(|old| self.scratch.old_columns[old.columns.clone()].contains(&place));
            self.update_column(column, place, is_in_place);
            self.image.columns.push(place);
        }
        self.image.tables.push(TableImage {
            rows: first_row..first_row + table.entities().len(),
            columns: first_column..self.image.columns.len(),
            mask: table.mask(),
            enabled: table.is_enabled(),
            filled_at,
        });
    }

    /// Copies the table's entities to `first_row`, and lists the rows that have moved.
    fn update_entities(&mut self, table: TableRef<'_>, first_row: usize, old: Option<&TableImage>) {
        let entities = table.entities();
        let moved = &mut self.scratch.moved;
        moved.clear();
        match old {
            Some(old) if self.writes.has_kept_its_rows(table, old.filled_at, old.rows.len()) => {}
            // An earlier table that has grown has overwritten the old entities.
            Some(old) if old.rows.start >= first_row => {
                list_other_entities(&self.image.entities[old.rows.clone()], entities, moved);
            }
            _ => moved.push(0..entities.len()),
        }
        if old.is_some_and(|old| old.rows.start == first_row) {
            for rows in moved {
                overwrite(&mut self.image.entities, first_row + rows.start, &entities[rows.clone()]);
            }
        } else {
            overwrite(&mut self.image.entities, first_row, entities);
        }
    }

    fn set(&mut self, set: TableRef<'_>, column: ColumnRef<'_>, empty: fn() -> Values) {
        let stock = self.stock(column.ty(), empty);
        let owners: &mut Vec<Entity> = &mut self.image.stocks[stock].owners;
        self.scratch.moved.clear();
        list_other_entities(owners, set.entities(), &mut self.scratch.moved);
        for rows in &self.scratch.moved {
            overwrite(owners, rows.start, &set.entities()[rows.clone()]);
        }
        self.update_column(column, ColumnImage { stock, first: 0 }, true);
    }

    /// Copies `column` to `place`. If its old values are there, only the rows that have moved or were written.
    fn update_column(&mut self, column: ColumnRef<'_>, place: ColumnImage, is_in_place: bool) {
        let UpdateScratch { done, moved, stale, .. } = self.scratch;
        let values = column.values();
        stale.clear();
        if is_in_place {
            // These come first, because only they can reach past the old values.
            stale.extend_from_slice(moved);
            self.writes.list_written_blocks(column, stale);
        } else {
            stale.push(0..values.len());
        }
        let stock = &mut self.image.stocks[place.stock];
        for rows in stale {
            stock.values.overwrite(place.first + rows.start, values.range(rows.clone()));
            if column.is_watched() {
                for (at, marks) in (place.first + rows.start..).zip(column.marks_of(rows.clone())) {
                    overwrite(&mut stock.marks, at, &[marks]);
                }
            }
        }
        done[place.stock] = place.first + values.len();
    }

    fn stock(&mut self, ty: ComponentType, empty: fn() -> Values) -> usize {
        let index = self.image.stock_for(ty, empty);
        self.scratch.done.resize(self.image.stocks.len(), 0);
        index
    }

    fn drop_surplus(&mut self) {
        self.image.entities.truncate(self.image.tables.last().map_or(0, |last| last.rows.end));
        for (stock, &len) in self.image.stocks.iter_mut().zip(&self.scratch.done) {
            stock.owners.truncate(len);
            stock.marks.truncate(len);
            stock.values.truncate(len);
        }
    }
}

/// Writes `items` over those from `at` on, and lengthens the list if they reach past its end.
fn overwrite<T: Copy>(list: &mut Vec<T>, at: usize, items: &[T]) {
    let (replacing, new) = items.split_at(items.len().min(list.len() - at));
    list[at..at + replacing.len()].copy_from_slice(replacing);
    list.extend_from_slice(new);
}
