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
pub(super) struct Directory(Vec<[Vec<Option<NonNull<Column>>>; 2]>);

// SAFETY: an entry is used only as a `&Column`, and columns are `Send` and `Sync`.
unsafe impl Send for Directory {}
// SAFETY: as above.
unsafe impl Sync for Directory {}

impl Directory {
    /// Lists the columns of `table`, which keep their addresses for as long as it lives.
    pub(super) fn list(&mut self, id: TableId, table: &Table) {
        for (index, column) in table.columns.iter().enumerate() {
            self.0.resize_with(self.0.len().max(column.id.index() + 1), Default::default);
            let by_table = &mut self.0[column.id.index()][Listing::of(id, table).side()];
            by_table.resize(by_table.len().max(id.index() + 1), None);
            // From the vector's own pointer, which later borrows of its elements leave valid.
            by_table[id.index()] = NonNull::new(table.columns.as_ptr().wrapping_add(index).cast_mut());
        }
    }

    /// # Safety
    /// Every table that was listed lives, and is not borrowed mutably, for as long as the result.
    #[inline(always)]
    pub(super) unsafe fn find(&self, table: Listing, id: ComponentId) -> Option<&Column> {
        let by_table = self.0.get(id.index()).map_or(&[][..], |sides| &sides[table.side()]);
        // SAFETY: the caller's guarantee.
        by_table.get(table.id().index())?.map(|column| unsafe { column.as_ref() })
    }
}
