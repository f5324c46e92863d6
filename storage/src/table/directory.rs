//! Finds the column of a type in a table.
//!
//! It is indexed by type first, so that a loop of lookups finds the type's list once, and each lookup is one load.

use super::{Column, Table, TableId};
use crate::ComponentId;
use std::ptr::NonNull;

/// Where in the directory a table is. Disabled tables are listed apart, so that looking a table up as enabled tests
/// that too.
#[derive(Clone, Copy)]
pub enum Listing {
    Enabled(TableId),
    Disabled(TableId),
}

impl Listing {
    #[inline(always)]
    pub(crate) fn of(id: TableId, table: &Table) -> Self {
        if table.enabled { Self::Enabled(id) } else { Self::Disabled(id) }
    }

    #[inline(always)]
    pub(crate) fn id(self) -> TableId {
        let (Self::Enabled(id) | Self::Disabled(id)) = self;
        id
    }

    #[inline(always)]
    fn side(self) -> usize {
        usize::from(matches!(self, Self::Disabled(_)))
    }
}

/// By component id, then enabled or not, then by table id.
#[derive(Default)]
pub(super) struct Directory(Vec<[Vec<ListedColumn>; 2]>);

type ListedColumn = Option<NonNull<Column>>;

// SAFETY: an entry is used only as a `&Column`, and columns are `Send` and `Sync`.
unsafe impl Send for Directory {}
// SAFETY: an entry is used only as a `&Column`, and columns are `Sync`.
unsafe impl Sync for Directory {}

impl Directory {
    /// Lists the columns of `table`, which keep their addresses for as long as it lives.
    pub(super) fn list(&mut self, id: TableId, table: &Table) {
        for (index, column) in table.columns.iter().enumerate() {
            if self.0.len() <= column.id.index() {
                self.0.resize_with(column.id.index() + 1, Default::default);
            }
            let by_table = &mut self.0[column.id.index()][Listing::of(id, table).side()];
            if by_table.len() <= id.index() {
                by_table.resize(id.index() + 1, None);
            }
            // From the vector's own pointer, which later borrows of its elements leave valid.
            by_table[id.index()] = NonNull::new(table.columns.as_ptr().wrapping_add(index).cast_mut());
        }
    }

    #[inline(always)]
    fn by_table(&self, id: ComponentId, side: usize) -> &[ListedColumn] {
        self.0.get(id.index()).map_or(&[], |sides| &sides[side])
    }

    /// The key of the type `id`, as of now.
    #[inline(always)]
    pub(super) fn key(&self, id: ComponentId) -> ColumnKey {
        let enabled = self.by_table(id, 0);
        // Table ids are `u32`s below the greatest, so the length fits.
        ColumnKey { id, enabled: enabled.as_ptr(), len: enabled.len() as u32 }
    }

    /// # Safety
    /// Every table that was listed lives, and is not borrowed mutably, for as long as the result.
    #[inline(always)]
    pub(super) unsafe fn find(&self, table: Listing, id: ComponentId) -> Option<&Column> {
        let column = (*self.by_table(id, table.side()).get(table.id().index())?)?;
        // SAFETY: the entry points into a listed table, which lives and is not borrowed mutably.
        Some(unsafe { column.as_ref() })
    }
}

/// A type's id, with its part of the directory already found.
///
/// The optimiser cannot tell that a loop's writes leave the directory alone, and would find that part again for every
/// lookup. The key has no lifetime so that a query stays covariant in its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ColumnKey {
    id: ComponentId,
    /// By table id. It dangles once the store has been borrowed mutably.
    enabled: *const ListedColumn,
    len: u32,
}

// SAFETY: the pointer stands for a `&[ListedColumn]`, whose entries are used only as `&Column`, and columns are `Sync`.
unsafe impl Send for ColumnKey {}
// SAFETY: a shared key gives nothing that a copy of it does not.
unsafe impl Sync for ColumnKey {}

impl ColumnKey {
    #[inline(always)]
    pub(crate) fn id(self) -> ComponentId {
        self.id
    }

    /// The type's column in `table`, if that is enabled.
    ///
    /// # Safety
    /// The key was made during a shared borrow of its store that lasts for `'w`.
    #[inline(always)]
    pub(crate) unsafe fn enabled_column<'w>(self, table: TableId) -> Option<&'w Column> {
        if table.0 >= self.len {
            return None;
        }
        // SAFETY: the list has this entry. While the store is borrowed, neither its directory nor its tables change.
        unsafe { Some(self.enabled.add(table.index()).read()?.as_ref()) }
    }
}
