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
        &self.table.columns[0]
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

    /// Removes `entity`'s `row`, forgetting its value.
    #[inline]
    pub(crate) fn swap_remove(&mut self, entity: Entity, row: usize) {
        if let Some(moved) = self.table.swap_remove(row) {
            self.index[moved.index()] = row as u32;
        }
        self.index[entity.index()] = ABSENT;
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
