//! Where one table's entities keep their values of one type, whichever storage kind it has.

use crate::table::{Listing, Marks, PackedSet};
use crate::{Component, ComponentId, Entity, Store};

pub struct Source<'w, T> {
    pub(super) data: *mut T,
    pub(super) marks: Option<&'w Marks>,
    /// Used only for a packed type.
    entities: &'w [Entity],
    set: Option<&'w PackedSet>,
}

impl<T> Clone for Source<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Source<'_, T> {}

impl<'w, T: Component> Source<'w, T> {
    pub(super) const PACKED: bool = T::STORAGE.is_packed();

    /// `None` if no row of `table` can have a `T`.
    ///
    /// Any row can have a packed type, even one that the store has not met: which tables a query spans decides
    /// how a reduction is cut, so it must not depend on that.
    #[inline(always)]
    pub(super) fn new(id: ComponentId, store: &'w Store, table: Listing) -> Option<Self> {
        let set = if Self::PACKED { store.types.packed(id) } else { None };
        let column = if Self::PACKED { set.map(PackedSet::column) } else { Some(store.tables.listed(table, id)?) };
        Some(Self {
            data: column.map_or(std::ptr::dangling_mut(), |column| column.data().cast()),
            marks: column.and_then(|column| column.marks.as_deref()),
            entities: if Self::PACKED { &store.tables[table.id()].entities } else { &[] },
            set,
        })
    }

    /// The source of a table type whose row 0 is at `data`.
    #[inline(always)]
    pub(super) fn starting_at(data: *mut T) -> Self {
        Self { data, marks: None, entities: &[], set: None }
    }

    /// Where in `data` and `marks` the value of `row` is, if it has one.
    #[inline(always)]
    pub(super) fn index(self, row: usize) -> Option<usize> {
        if Self::PACKED { self.set?.row(self.entities[row]) } else { Some(row) }
    }

    /// # Safety
    /// `row` has a value.
    #[inline(always)]
    pub(super) unsafe fn at(self, row: usize) -> *mut T {
        // SAFETY: the row has a value, whose index is within the column. Saying that its address is not null saves
        // an iterator's caller from testing the item.
        unsafe {
            let value = self.data.add(self.index(row).unwrap_unchecked());
            std::hint::assert_unchecked(!value.is_null());
            value
        }
    }
}
