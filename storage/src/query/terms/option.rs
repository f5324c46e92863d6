//! The term `Option<D>`, which excludes no entity.

use crate::query::{Declaration, Marking, QueryData, ReadOnlyData};
use crate::table::Listing;
use crate::{Store, sealed};
use std::any::TypeId;
use std::ops::Range;

impl<D: QueryData> sealed::Data for Option<D> {}
impl<D: ReadOnlyData> ReadOnlyData for Option<D> {}

/// The cursor of `D`, if `row` matches it.
#[inline(always)]
fn if_accepted<D: QueryData>(cursor: Option<D::Cursor<'_>>, row: usize) -> Option<D::Cursor<'_>> {
    match cursor {
        Some(cursor) if D::accepts(cursor, row) => Some(cursor),
        _ => None,
    }
}

/// Whether `D` lends anything mutably.
#[inline(always)]
fn writes<D: QueryData>() -> bool {
    let mut any = false;
    D::loans(&mut |_, _, mutable| any |= mutable);
    any
}

impl<D: QueryData> QueryData for Option<D> {
    type Item<'w> = Option<D::Item<'w>>;
    type Slices<'w> = Option<D::Slices<'w>>;
    type ReadOnly = Option<D::ReadOnly>;
    type IfReadOnly<Yes, No> = D::IfReadOnly<Yes, No>;
    type Ids = D::Ids;
    type Cursor<'w> = Option<D::Cursor<'w>>;
    const PACKED: bool = D::PACKED;
    const TILES_VECTORS: bool = D::TILES_VECTORS;

    fn declare(declaration: &mut Declaration) {
        declaration.optional(D::declare);
    }

    #[inline(always)]
    fn loans(visit: &mut impl FnMut(TypeId, &'static str, bool)) {
        D::loans(visit);
    }

    #[inline]
    fn ids(store: &Store) -> D::Ids {
        D::ids(store)
    }

    #[inline(always)]
    fn renew(ids: D::Ids, store: &Store) -> D::Ids {
        D::renew(ids, store)
    }

    #[inline(always)]
    fn cursor<'w>(ids: D::Ids, store: &'w Store, table: Listing, marking: Marking) -> Option<Self::Cursor<'w>> {
        Some(D::cursor(ids, store, table, marking))
    }

    #[inline(always)]
    fn accepts(_: Self::Cursor<'_>, _: usize) -> bool {
        true
    }

    #[inline(always)]
    fn is_watched(cursor: Self::Cursor<'_>) -> bool {
        // A table that lacks the types cannot tell whether they are watched in others.
        match cursor {
            Some(cursor) => D::is_watched(cursor),
            None => writes::<D>(),
        }
    }

    #[inline(always)]
    unsafe fn mark(cursor: Self::Cursor<'_>, row: usize) {
        if let Some(cursor) = if_accepted::<D>(cursor, row) {
            // SAFETY: the row is within the table, and `D` accepts it.
            unsafe { D::mark(cursor, row) };
        }
    }

    #[inline(always)]
    fn mark_run(cursor: Self::Cursor<'_>, rows: Range<usize>) {
        if let Some(cursor) = cursor {
            D::mark_run(cursor, rows);
        }
    }

    #[inline(always)]
    unsafe fn begin_prefix(cursor: Self::Cursor<'_>, rows: usize) -> Self::Cursor<'_> {
        // SAFETY: `D` is not packed either, and writes only the columns that this term does.
        Some(unsafe { D::begin_prefix(cursor?, rows) })
    }

    #[inline(always)]
    unsafe fn extend_prefix(cursor: Self::Cursor<'_>, len: usize) {
        if let Some(cursor) = cursor {
            // SAFETY: `D` is neither packed nor rebased, and writes only the columns that this term does.
            unsafe { D::extend_prefix(cursor, len) };
        }
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: Self::Cursor<'w>, row: usize) -> Self::Item<'w> {
        let cursor = if_accepted::<D>(cursor, row)?;
        // SAFETY: `D` accepts the row, and lends only what this term may.
        Some(unsafe { D::item(cursor, row) })
    }

    #[inline(always)]
    unsafe fn slices<'w>(cursor: Self::Cursor<'w>, rows: Range<usize>) -> Self::Slices<'w> {
        let cursor = if_accepted::<D>(cursor, rows.start)?;
        // SAFETY: `D` accepts the first row, which is the only one if it could refuse any. It lends only what this
        // term may.
        Some(unsafe { D::slices(cursor, rows) })
    }

    #[inline(always)]
    fn rebase<'w>(slices: Self::Slices<'w>) -> Self::Cursor<'w> {
        slices.map(D::rebase)
    }
}
