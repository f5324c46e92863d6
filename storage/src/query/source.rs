//! Where one table's entities keep their values of one type, whichever storage kind it has.

use crate::table::{Column, ColumnKey, Listing, Marks, PackedIndex, PackedSet};
use crate::{Component, Entity, Stamp, Store};

/// The values of `T` for the rows of one table.
pub struct Source<'w, T> {
    /// The table's own column, or that of the packed set.
    values: *mut T,
    marks: Option<&'w Marks>,
    /// Where a loop counts the rows that it has lent. Nothing reads it until [`Self::begin_prefix`] is called.
    prefix_len: *mut usize,
    /// The table's entities if `T` is packed, and otherwise none.
    entities: &'w [Entity],
    set: Option<&'w PackedSet>,
    /// The set's, kept here so that a loop need not fetch it for each row.
    index: PackedIndex<'w>,
}

impl<T> Clone for Source<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Source<'_, T> {}

impl<'w, T: Component> Source<'w, T> {
    const PACKED: bool = T::STORAGE.is_packed();

    /// `None` if no row of `table` can have a `T`.
    ///
    /// Any row can have a packed type, even one that the store has not met: which tables a query spans decides
    /// how a reduction is cut, so it must not depend on that.
    #[inline(always)]
    pub(super) fn new(key: ColumnKey, store: &'w Store, table: Listing) -> Option<Self> {
        if !Self::PACKED {
            debug_assert!(key == store.tables.key(key.id()));
            let column = match table {
                // SAFETY: only a `Selection` passes keys to its terms, and it renews them under this borrow first.
                Listing::Enabled(table) => unsafe { key.enabled_column(table) },
                Listing::Disabled(_) => store.tables.listed(table, key.id()),
            };
            return Some(Self::of_column(column?));
        }
        let entities = &store.tables[table.id()].entities;
        Some(match store.types.packed(key.id()) {
            Some(set) => Self { entities, set: Some(set), index: set.index(), ..Self::of_column(set.column()) },
            None => Self { entities, ..Self::starting_at(std::ptr::dangling_mut()) },
        })
    }

    #[inline(always)]
    fn of_column(column: &'w Column) -> Self {
        Self {
            marks: column.marks.as_deref(),
            prefix_len: column.unwatched_prefix(),
            ..Self::starting_at(column.data().cast())
        }
    }

    /// The source of a table type whose row 0 is at `values`. It has no marks.
    #[inline(always)]
    pub(super) fn starting_at(values: *mut T) -> Self {
        Self {
            values,
            marks: None,
            prefix_len: std::ptr::null_mut(),
            entities: &[],
            set: None,
            index: PackedIndex::default(),
        }
    }

    /// `None` unless something watches `T`.
    #[inline(always)]
    pub(super) fn marks(self) -> Option<&'w Marks> {
        self.marks
    }

    /// The set of `T`, if it is packed and the store has met it.
    #[inline(always)]
    pub(super) fn packed_set(self) -> Option<&'w PackedSet> {
        if Self::PACKED { self.set } else { None }
    }

    /// This source, set to mark with `stamp` the rows that [`Self::extend_prefix`] covers. The table has `rows` rows.
    ///
    /// # Safety
    /// `T` is not packed, and nothing else uses the column while the result is in use.
    #[inline(always)]
    pub(super) unsafe fn begin_prefix(self, stamp: Stamp, rows: usize) -> Self {
        match self.marks {
            // SAFETY: nothing else uses the column, of which the marks are a part.
            Some(marks) => Self { prefix_len: unsafe { marks.changed.begin_prefix(stamp, rows) }, ..self },
            None => self,
        }
    }

    /// Marks the first `len` rows, if a prefix has been begun.
    ///
    /// # Safety
    /// The source came from [`Self::new`], `T` is not packed, and nothing else uses the column meanwhile.
    #[inline(always)]
    pub(super) unsafe fn extend_prefix(self, len: usize) {
        // SAFETY: the address is that of an atomic in the column or its marks, which nothing else uses.
        unsafe { self.prefix_len.write(len) };
    }

    /// Where among the values and their marks that of `row` is, if it has one.
    #[inline(always)]
    pub(super) fn index(self, row: usize) -> Option<usize> {
        if Self::PACKED { self.index.row(self.entities[row]) } else { Some(row) }
    }

    /// Whether `row` has a value.
    #[inline(always)]
    pub(super) fn has(self, row: usize) -> bool {
        self.index(row).is_some()
    }

    /// The [index](Self::index) of a row that has one.
    ///
    /// # Safety
    /// `row` is within the table, and has a value.
    #[inline(always)]
    pub(super) unsafe fn index_unchecked(self, row: usize) -> usize {
        debug_assert!(self.has(row));
        // SAFETY: a row that has a value has an index.
        unsafe { self.index(row).unwrap_unchecked() }
    }

    /// The address of the value of `row`.
    ///
    /// # Safety
    /// `row` is within the table, and has a value.
    #[inline(always)]
    pub(super) unsafe fn at(self, row: usize) -> *mut T {
        // SAFETY: the row has a value, whose index is within the column. Saying that its address is not null saves
        // an iterator's caller from testing the item.
        unsafe {
            let value = self.values.add(self.index_unchecked(row));
            std::hint::assert_unchecked(!value.is_null());
            value
        }
    }
}
