//! The values of one packed type: a table with one column, and an index from entity slots to its rows.

use super::{Column, Table};
use crate::{Entity, Mask};

const ABSENT: u32 = u32::MAX;

pub(crate) struct PackedSet {
    pub(crate) table: Table,
    /// By entity slot. An entity leaves every set as it is despawned, so an entry is the living entity's.
    pub(crate) index: Vec<u32>,
}

impl PackedSet {
    pub(crate) fn new(column: Column) -> Self {
        Self { table: Table::new(vec![column], Mask::ALL, true), index: Vec::new() }
    }

    #[inline]
    pub(crate) fn column(&self) -> &Column {
        // SAFETY: the table is made with one column, and a table's columns never change in number.
        unsafe { self.table.columns.get_unchecked(0) }
    }

    /// The row of the entity that lives in `entity`'s slot.
    #[inline]
    pub(crate) fn row(&self, entity: Entity) -> Option<usize> {
        self.index.get(entity.index()).filter(|&&row| row != ABSENT).map(|&row| row as usize)
    }

    /// Makes room for a value of an entity in a slot below `slots`, so that [`Self::push`] cannot fail.
    #[inline]
    pub(crate) fn reserve(&mut self, slots: usize) {
        self.table.reserve_row();
        if self.index.len() < slots {
            self.index.resize(slots, ABSENT);
        }
    }

    /// Adds a row for `entity`, whose value the caller must write. Room must be reserved.
    #[inline]
    pub(crate) fn push(&mut self, entity: Entity) -> usize {
        let row = self.table.len();
        self.index[entity.index()] = row as u32;
        self.table.entities.push(entity);
        row
    }

    /// Stores the first value of a living `entity`, or hands it back if it has one or the set would have to grow.
    ///
    /// # Safety
    /// The set holds `T`s.
    #[inline]
    pub(crate) unsafe fn put<T>(&mut self, entity: Entity, value: T) -> Result<(), T> {
        let (row, values) = (self.table.len(), self.column().data().cast::<T>());
        let is_free = |place: &&mut u32| **place == ABSENT && self.table.spare() > 0;
        let Some(place) = self.index.get_mut(entity.index()).filter(is_free) else { return Err(value) };
        // SAFETY: `row` is spare, in the list of entities and in the column.
        unsafe {
            self.table.entities.as_mut_ptr().add(row).write(entity);
            self.table.entities.set_len(row + 1);
            values.add(row).write(value);
        }
        *place = row as u32;
        Ok(())
    }

    /// Removes `entity`'s `row`, forgetting its value.
    #[inline]
    pub(crate) fn swap_remove(&mut self, entity: Entity, row: usize) {
        if let Some(moved) = self.table.swap_remove(row) {
            self.index[moved.index()] = row as u32;
        }
        self.index[entity.index()] = ABSENT;
    }

    /// Removes and returns the value of `entity`, which need not be alive.
    ///
    /// # Safety
    /// The set holds `T`s, and keeps no marks.
    #[inline]
    pub(crate) unsafe fn take<T>(&mut self, entity: Entity) -> Option<T> {
        let row = *self.index.get(entity.index())? as usize;
        self.table.entities.get(row).filter(|&&owner| owner == entity)?;
        let (moved, values) = (*self.table.entities.last()?, self.column().data().cast::<T>());
        // SAFETY: `row` and the last row are live. The first is read out, and the second moves into its place.
        let value = unsafe {
            let value = values.add(row).read();
            values.add(self.table.len() - 1).copy_to(values.add(row), 1);
            value
        };
        self.table.entities.swap_remove(row);
        self.index[moved.index()] = row as u32;
        self.index[entity.index()] = ABSENT;
        Some(value)
    }

    /// Builds the index anew from the table.
    pub(crate) fn reindex(&mut self) {
        let slots = self.table.entities.iter().map(|entity| entity.index() + 1).max().unwrap_or(0);
        self.index.clear();
        self.index.resize(slots, ABSENT);
        for (row, entity) in self.table.entities.iter().enumerate() {
            self.index[entity.index()] = row as u32;
        }
    }
}
