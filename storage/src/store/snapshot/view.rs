//! Reads a store's whole contents without knowing their types.

use super::AnySlice;
use crate::table::{Column, FillTime, Marks, RowMarks, Table};
use crate::{ComponentId, ComponentType, Entity, Mask, Store};
use std::any::TypeId;
use std::ops::Range;

/// A non-empty table, or the values of one packed type.
#[derive(Clone, Copy)]
pub struct TableRef<'s>(&'s Table);

/// One type's values in a [`TableRef`].
#[derive(Clone, Copy)]
pub struct ColumnRef<'s> {
    column: &'s Column,
    len: usize,
}

/// The slots in which no entity lives.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Vacancies {
    /// The handles that spawns will get, last first.
    pub free: Vec<Entity>,
    /// The slots whose versions are spent, ascending.
    pub retired: Vec<u32>,
}

impl<'s> TableRef<'s> {
    /// The owner of each row.
    pub fn entities(self) -> &'s [Entity] {
        &self.0.entities
    }

    /// The mask of every row.
    pub fn mask(self) -> Mask {
        self.0.mask
    }

    /// Whether the rows are enabled.
    pub fn is_enabled(self) -> bool {
        self.0.enabled
    }

    pub(super) fn filled_at(self) -> FillTime {
        self.0.filled_at()
    }

    /// The columns, in the order of their Rust names.
    pub fn columns(self) -> impl Iterator<Item = ColumnRef<'s>> {
        self.0.columns().iter().map(|column| ColumnRef { column, len: self.0.len() })
    }
}

impl<'s> ColumnRef<'s> {
    /// The type of the values.
    pub fn ty(self) -> ComponentType {
        self.column.ty
    }

    pub(super) fn id(self) -> ComponentId {
        self.column.id
    }

    /// One value a row.
    pub fn values(self) -> AnySlice<'s> {
        // SAFETY: a table's first `len` values are live. Whoever writes through `&Store` has promised that no such
        // read happens meanwhile.
        unsafe { AnySlice::from_parts(self.column.data(), self.len, self.ty().size(), self.ty().id()) }
    }

    /// The marks of each row, or none if nothing watches the type.
    pub fn marks(self) -> impl Iterator<Item = RowMarks> {
        self.marks_of(0..if self.is_watched() { self.len } else { 0 })
    }

    /// The marks of `rows`. Unless there are none, the type must be watched.
    pub(super) fn marks_of(self, rows: Range<usize>) -> impl Iterator<Item = RowMarks> {
        let marks = self.tracked_marks();
        // A mapped range has an exact length, which lets a vector take the marks in one go.
        rows.map(move |row| marks.expect("there are rows only if there are marks").row(row))
    }

    pub(super) fn is_watched(self) -> bool {
        self.tracked_marks().is_some_and(|marks| marks.is_watched)
    }

    /// The marks, also if they are kept only to track writes.
    pub(super) fn tracked_marks(self) -> Option<&'s Marks> {
        self.column.marks.as_deref()
    }
}

impl Store {
    /// The non-empty tables, in iteration order.
    pub fn filled_tables(&self) -> impl Iterator<Item = TableRef<'_>> {
        self.tables.order().iter().map(|&id| &self.tables[id]).filter(|table| table.len() > 0).map(TableRef)
    }

    /// The non-empty packed sets, each with one column, in an order that must not reach a result.
    pub fn filled_sets(&self) -> impl Iterator<Item = TableRef<'_>> {
        self.types.packed_sets().map(|set| &set.table).filter(|table| table.len() > 0).map(TableRef)
    }

    /// The non-empty tables, and then the table of each non-empty packed set.
    pub(super) fn filled_tables_and_sets(&self) -> impl Iterator<Item = &Table> {
        self.filled_tables().chain(self.filled_sets()).map(|rows| rows.0)
    }

    /// Each component of `entity`, as a slice of one value. None if it is dead.
    pub fn values_of(&self, entity: Entity) -> impl Iterator<Item = (ComponentType, AnySlice<'_>)> {
        self.slots.locate(entity).into_iter().flat_map(move |at| {
            self.held(entity, at).filter_map(move |column| {
                let row = self.place(entity, at, column.id)?.1;
                Some((column.ty, ColumnRef { column, len: row + 1 }.values().range(row..row + 1)))
            })
        })
    }

    /// Whether anything watches the values of `ty`, so that their marks are part of the state.
    pub fn watches(&self, ty: ComponentType) -> bool {
        self.interests.watches(self.types.id(ty.id()))
    }

    /// The marks of the `ty` of `entity`, if it has one and the type has marks.
    pub fn marks_of(&self, entity: Entity, ty: ComponentType) -> Option<RowMarks> {
        let (column, row) = self.find(entity, self.types.id(ty.id())).ok()?;
        Some(column.marks.as_ref()?.row(row))
    }

    /// The living ones of `entities`, each once and in iteration order, in one list for each table.
    pub fn group_by_table(&self, entities: &[Entity]) -> Vec<Vec<Entity>> {
        let place =
            |&entity: &Entity| self.slots.locate(entity).map(|at| (self.tables[at.table].filled_at(), at.row, entity));
        let mut places: Vec<_> = entities.iter().filter_map(place).collect();
        places.sort_unstable();
        places.dedup();
        places.chunk_by(|a, b| a.0 == b.0).map(|rows| rows.iter().map(|&(.., entity)| entity).collect()).collect()
    }

    /// The handles of the free slots, the next to be given out last.
    pub fn free_handles(&self) -> impl DoubleEndedIterator<Item = Entity> + ExactSizeIterator {
        self.slots.free_handles()
    }

    /// The slots whose versions are spent, ascending.
    pub fn retired_slots(&self) -> impl Iterator<Item = u32> {
        self.slots.retired_slots().into_iter()
    }

    /// Drops each singleton whose type is not `wanted`.
    pub fn retain_singletons(&mut self, wanted: impl Fn(TypeId) -> bool) {
        self.singletons.retain(wanted, |value| self.journal.guard(|| drop(value)));
    }
}
