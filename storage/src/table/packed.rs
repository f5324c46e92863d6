//! The values of one packed type: a table with one column, and an index from entity slots to its rows.

use super::holders::HolderCache;
use super::{Column, Holders, Table, TableId};
use crate::{Entity, Mask, Store};

/// The index's entry for a slot whose entity has no value.
const ABSENT: u32 = u32::MAX;
/// Finding the row of one owner costs about as much as asking the index about this many rows.
const ROWS_PER_OWNER: usize = 2;
/// In a smaller table, asking about every row costs less than a list of its holders takes to set up.
const LEAST_ROWS_TO_LIST: usize = 256;

/// The values of one packed type, and their owners.
pub struct PackedSet {
    pub(crate) table: Table,
    /// By entity slot. An entity leaves every set as it is despawned, so an entry is the living entity's.
    index: Vec<u32>,
    holders: HolderCache,
}

/// The index of a packed set, borrowed for many lookups.
#[derive(Clone, Copy, Default)]
pub(crate) struct PackedIndex<'a>(&'a [u32]);

impl PackedIndex<'_> {
    /// The row of the entity that lives in `entity`'s slot.
    #[inline(always)]
    pub(crate) fn row(self, entity: Entity) -> Option<usize> {
        let row = *self.0.get(entity.index())?;
        (row != ABSENT).then_some(row as usize)
    }
}

impl PackedSet {
    pub(crate) fn new(column: Column) -> Self {
        Self { table: Table::new(vec![column], Mask::ALL, true), index: Vec::new(), holders: HolderCache::default() }
    }

    #[inline]
    pub(crate) fn column(&self) -> &Column {
        // SAFETY: the table is made with one column, and a table's columns never change in number.
        unsafe { self.table.columns.get_unchecked(0) }
    }

    /// The row of the entity that lives in `entity`'s slot.
    #[inline]
    pub(crate) fn row(&self, entity: Entity) -> Option<usize> {
        self.index().row(entity)
    }

    #[inline(always)]
    pub(crate) fn index(&self) -> PackedIndex<'_> {
        PackedIndex(&self.index)
    }

    /// The rows of `table` that may have a value, unless it would be quicker to ask about them all.
    ///
    /// # Safety
    /// This set is borrowed from `store`.
    #[inline]
    pub(crate) unsafe fn holders(&self, store: &Store, table: TableId) -> Option<Holders<'_>> {
        if store.table_len(table) < LEAST_ROWS_TO_LIST.max(self.table.len() * ROWS_PER_OWNER) {
            return None;
        }
        // SAFETY: the cache is this set's, which is borrowed from `store`.
        Some(unsafe { self.holders.in_table(self, store, table) })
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
        self.holders.note(entity);
        row
    }

    /// Stores the first value of a living `entity`, or hands it back if it has one or the set would have to grow.
    ///
    /// # Safety
    /// The set holds `T`s.
    #[inline]
    pub(crate) unsafe fn put<T>(&mut self, entity: Entity, value: T) -> Result<(), T> {
        let row = self.table.len();
        let values = self.column().data().cast::<T>();
        let place = match self.index.get_mut(entity.index()) {
            Some(place) if *place == ABSENT && self.table.spare() > 0 => place,
            _ => return Err(value),
        };
        // SAFETY: `row` is spare, in the list of entities and in the column.
        unsafe {
            self.table.entities.as_mut_ptr().add(row).write(entity);
            self.table.entities.set_len(row + 1);
            values.add(row).write(value);
        }
        *place = row as u32;
        self.holders.note(entity);
        Ok(())
    }

    /// Removes `entity`'s `row`, forgetting its value.
    #[inline]
    pub(crate) fn swap_remove(&mut self, entity: Entity, row: usize) {
        if let Some(moved) = self.table.swap_remove(row) {
            self.index[moved.index()] = row as u32;
        }
        self.index[entity.index()] = ABSENT;
        self.holders.note(entity);
    }

    /// Removes and returns the value of `entity`, which need not be alive.
    ///
    /// # Safety
    /// The set holds `T`s, and keeps no marks.
    #[inline]
    pub(crate) unsafe fn take<T>(&mut self, entity: Entity) -> Option<T> {
        let row = *self.index.get(entity.index())? as usize;
        if self.table.entities.get(row) != Some(&entity) {
            return None;
        }
        let moved = *self.table.entities.last()?;
        let values = self.column().data().cast::<T>();
        // SAFETY: `row` and the last row are live. The first is read out, and the second moves into its place.
        let value = unsafe {
            let value = values.add(row).read();
            values.add(self.table.len() - 1).copy_to(values.add(row), 1);
            value
        };
        self.table.entities.swap_remove(row);
        self.index[moved.index()] = row as u32;
        self.index[entity.index()] = ABSENT;
        self.holders.note(entity);
        Some(value)
    }

    /// Frees spare capacity.
    pub(crate) fn shrink(&mut self) {
        self.table.shrink();
        self.reindex();
        self.index.shrink_to_fit();
        self.holders = HolderCache::default();
    }

    /// Builds the index anew from the table.
    pub(crate) fn reindex(&mut self) {
        let slots = self.table.entities.iter().map(|entity| entity.index() + 1).max().unwrap_or(0);
        self.holders.expire();
        self.index.clear();
        self.index.resize(slots, ABSENT);
        for (row, entity) in self.table.entities.iter().enumerate() {
            self.index[entity.index()] = row as u32;
        }
    }
}
