//! Copies of a store's entities and components, and the ways into and out of them.
//!
//! An [`Image`] names types by their Rust type and tables by their order, so it fits any store.

mod aside;
mod capture;
mod complete;
mod contents;
mod draft;
mod merge;
mod restore;
mod rewind;
mod tracking;
mod update;
mod values;
mod view;

pub use crate::table::RowMarks;
pub use contents::ImageTable;
pub use draft::{Draft, Flaw};
pub(crate) use tracking::Stretch;
pub use tracking::{WritesSince, list_other_entities};
pub use values::{AnySlice, Values};
pub use view::{ColumnRef, TableRef, Vacancies};

use crate::table::FillTime;
use crate::{ComponentType, Entity, Mask, Stamp};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Mutex;

/// The entities and components of a store at one moment.
///
/// Invariant, while `is_whole`: `entities` and `vacancies` name each slot below their total count once; `tables`
/// divide `entities` into non-empty runs; a table has no type twice and no packed type; each value of a stock belongs
/// to exactly one row or owner; and the owners of a stock are distinct members of `entities`.
#[derive(Default)]
pub struct Image {
    is_whole: bool,
    /// Whether it is known that no entity lacks a required component.
    meets_requirements: bool,
    stamp: Stamp,
    /// In iteration order.
    entities: Vec<Entity>,
    vacancies: Vacancies,
    tables: Vec<TableImage>,
    columns: Vec<ColumnImage>,
    stocks: Vec<Stock>,
    stock_of: FxHashMap<ComponentType, usize>,
    /// Present if the store was tracking its writes.
    baseline: Option<tracking::Baseline>,
    update_scratch: update::UpdateScratch,
    /// Kept for its capacity. The mutex lets a restore use it through a shared reference.
    scratch: Mutex<restore::Scratch>,
}

#[derive(Clone)]
struct TableImage {
    /// Of [`Image::entities`].
    rows: Range<usize>,
    /// Of [`Image::columns`].
    columns: Range<usize>,
    mask: Mask,
    enabled: bool,
    /// What tells the table from all others of the store that it was copied from, if it was.
    filled_at: Option<FillTime>,
}

/// Where a table's values of one type are.
#[derive(Clone, Copy, PartialEq)]
struct ColumnImage {
    stock: usize,
    first: usize,
}

/// Every value of one type, table after table. So the memory is reused however rows are spread over tables.
#[derive(Clone)]
struct Stock {
    ty: ComponentType,
    values: Values,
    /// Empty unless the type is packed.
    owners: Vec<Entity>,
    /// One for each value, or none.
    marks: Vec<RowMarks>,
}

impl Clone for Image {
    fn clone(&self) -> Self {
        Self {
            is_whole: self.is_whole,
            meets_requirements: self.meets_requirements,
            stamp: self.stamp,
            entities: self.entities.clone(),
            vacancies: self.vacancies.clone(),
            tables: self.tables.clone(),
            columns: self.columns.clone(),
            stocks: self.stocks.clone(),
            stock_of: self.stock_of.clone(),
            baseline: self.baseline.clone(),
            update_scratch: Default::default(),
            scratch: Mutex::default(),
        }
    }
}

impl Image {
    /// Every entity, in iteration order.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    fn slot_count(&self) -> usize {
        self.entities.len() + self.vacancies.free.len() + self.vacancies.retired.len()
    }

    fn holds(&self, ty: ComponentType) -> bool {
        self.stock_of.get(&ty).is_some_and(|&stock| !self.stocks[stock].values.is_empty())
    }

    /// The types of a table's columns.
    fn types_of(&self, table: &TableImage) -> impl Iterator<Item = ComponentType> {
        self.columns[table.columns.clone()].iter().map(|column| self.stocks[column.stock].ty)
    }

    /// Starts the stock of a type that has none yet, and returns its index.
    fn add_stock(&mut self, ty: ComponentType, values: Values) -> usize {
        assert!(values.as_slice().item_type() == ty.id(), "the values are not of type `{}`", ty.name());
        let index = self.stocks.len();
        self.stocks.push(Stock { ty, values, owners: Vec::new(), marks: Vec::new() });
        self.stock_of.insert(ty, index);
        index
    }

    /// Makes a table of `entities` and the columns that were pushed since the last table.
    fn end_table(&mut self, entities: &[Entity], mask: Mask, enabled: bool, filled_at: Option<FillTime>) {
        let rows = self.entities.len()..self.entities.len() + entities.len();
        let columns = self.tables.last().map_or(0, |table| table.columns.end)..self.columns.len();
        self.entities.extend_from_slice(entities);
        self.tables.push(TableImage { rows, columns, mask, enabled, filled_at });
    }
}
