//! The term `Entity`.

use crate::query::{Declaration, Marking, QueryData, ReadOnlyData};
use crate::table::Listing;
use crate::{Entity, Store, sealed};
use std::any::TypeId;
use std::ops::Range;

impl sealed::Data for Entity {}
impl ReadOnlyData for Entity {}

impl QueryData for Entity {
    type Item<'w> = Entity;
    type Slices<'w> = &'w [Entity];
    type ReadOnly = Self;
    type IfReadOnly<Yes, No> = Yes;
    type Ids = ();
    type Cursor<'w> = &'w [Entity];
    const PACKED: bool = false;

    fn declare(_: &mut Declaration) {}

    #[inline(always)]
    fn loans(_: &mut impl FnMut(TypeId, &'static str, bool)) {}

    #[inline]
    fn ids(_: &Store) {}

    #[inline(always)]
    fn renew((): (), _: &Store) {}

    #[inline(always)]
    fn cursor((): (), store: &Store, table: Listing, _: Marking) -> Option<&[Entity]> {
        Some(&store.tables[table.id()].entities)
    }

    #[inline(always)]
    fn accepts(_: &[Entity], _: usize) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn item<'w>(entities: Self::Cursor<'w>, row: usize) -> Self::Item<'w> {
        // SAFETY: the row is within its table.
        unsafe { *entities.get_unchecked(row) }
    }

    #[inline(always)]
    unsafe fn slices<'w>(entities: Self::Cursor<'w>, rows: Range<usize>) -> Self::Slices<'w> {
        &entities[rows]
    }

    #[inline(always)]
    fn rebase<'w>(entities: Self::Slices<'w>) -> Self::Cursor<'w> {
        entities
    }
}
