//! Query terms built from others: `Option` and tuples.

#[cfg(target_arch = "x86_64")]
use super::sweep::SHORTEST_WIDE_RUN;
use super::{Declaration, InstructionSet, QueryData, ReadOnlyData};
use crate::table::{Listing, Sharing};
use crate::{Stamp, Store, sealed};
use std::any::TypeId;
use std::ops::Range;

impl<D: QueryData> sealed::Data for Option<D> {}
impl<D: ReadOnlyData> ReadOnlyData for Option<D> {}

impl<D: QueryData> QueryData for Option<D> {
    type Item<'w> = Option<D::Item<'w>>;
    type Slices<'w> = Option<D::Slices<'w>>;
    type ReadOnly = Option<D::ReadOnly>;
    type Ids = D::Ids;
    type Cursor<'w> = Option<D::Cursor<'w>>;
    const PACKED: bool = D::PACKED;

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
    fn cursor<'w>(ids: D::Ids, store: &'w Store, table: Listing) -> Option<Self::Cursor<'w>> {
        Some(D::cursor(ids, store, table))
    }

    #[inline(always)]
    fn accepts(_: Self::Cursor<'_>, _: usize) -> bool {
        true
    }

    #[inline(always)]
    fn mark(cursor: Self::Cursor<'_>, row: usize, tick: Stamp, sharing: Sharing) {
        if let Some(cursor) = cursor.filter(|&cursor| D::accepts(cursor, row)) {
            D::mark(cursor, row, tick, sharing);
        }
    }

    #[inline(always)]
    fn mark_run(cursor: Self::Cursor<'_>, rows: Range<usize>, tick: Stamp) {
        if let Some(cursor) = cursor {
            D::mark_run(cursor, rows, tick);
        }
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: Self::Cursor<'w>, row: usize) -> Self::Item<'w> {
        // SAFETY: the caller's guarantee, and `D` accepts the row.
        cursor.filter(|&cursor| D::accepts(cursor, row)).map(|cursor| unsafe { D::item(cursor, row) })
    }

    #[inline(always)]
    unsafe fn slices<'w>(cursor: Self::Cursor<'w>, rows: Range<usize>) -> Self::Slices<'w> {
        // SAFETY: the caller's guarantee. `D` accepts the first row, which is the only one if it could refuse any.
        cursor.filter(|&cursor| D::accepts(cursor, rows.start)).map(|cursor| unsafe { D::slices(cursor, rows) })
    }

    #[inline(always)]
    fn rebase<'w>(slices: Self::Slices<'w>) -> Self::Cursor<'w> {
        slices.map(D::rebase)
    }
}

/// The inner loop. Each column is an argument of its own, which tells the optimiser that no two overlap.
macro_rules! kernel {
    ($(#[$attribute:meta])* $name:ident: $($T:ident $t:ident),*) => {
        $(#[$attribute])*
        #[allow(clippy::too_many_arguments, clippy::extra_unused_lifetimes)]
        unsafe fn $name<'w, $($T: QueryData),*>(
            $($t: $T::Slices<'w>,)*
            len: usize,
            visit: &mut impl FnMut(($($T::Item<'w>,)*)),
        ) {
            $(let $t = $T::rebase($t);)*
            for row in 0..len {
                // SAFETY: the slices have `len` rows, and each row is lent once.
                visit(unsafe { ($($T::item($t, row),)*) });
            }
        }
    };
}

macro_rules! tuple_data {
    ($($T:ident $t:ident),*) => {
        impl<$($T: QueryData),*> sealed::Data for ($($T,)*) {}
        impl<$($T: ReadOnlyData),*> ReadOnlyData for ($($T,)*) {}

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($T: QueryData),*> QueryData for ($($T,)*) {
            type Item<'w> = ($($T::Item<'w>,)*);
            type Slices<'w> = ($($T::Slices<'w>,)*);
            type ReadOnly = ($($T::ReadOnly,)*);
            type Ids = ($($T::Ids,)*);
            type Cursor<'w> = ($($T::Cursor<'w>,)*);
            const PACKED: bool = false $(|| $T::PACKED)*;
            const NEEDS_COLUMN: bool = false $(|| $T::NEEDS_COLUMN)*;

            fn declare(declaration: &mut Declaration) {
                $($T::declare(declaration);)*
            }

            #[inline(always)]
            fn loans(visit: &mut impl FnMut(TypeId, &'static str, bool)) {
                $($T::loans(visit);)*
            }

            #[inline]
            fn ids(store: &Store) -> Self::Ids {
                ($($T::ids(store),)*)
            }

            #[inline(always)]
            fn cursor<'w>(($($t,)*): Self::Ids, store: &'w Store, table: Listing) -> Option<Self::Cursor<'w>> {
                Some(($($T::cursor($t, store, table)?,)*))
            }

            #[inline(always)]
            fn accepts(($($t,)*): Self::Cursor<'_>, row: usize) -> bool {
                true $(&& $T::accepts($t, row))*
            }

            #[inline(always)]
            fn mark(($($t,)*): Self::Cursor<'_>, row: usize, tick: Stamp, sharing: Sharing) {
                $($T::mark($t, row, tick, sharing);)*
            }

            #[inline(always)]
            fn mark_run(($($t,)*): Self::Cursor<'_>, rows: Range<usize>, tick: Stamp) {
                $($T::mark_run($t, rows.clone(), tick);)*
            }

            #[inline(always)]
            unsafe fn item<'w>(($($t,)*): Self::Cursor<'w>, row: usize) -> Self::Item<'w> {
                // SAFETY: the caller's guarantee covers each term.
                unsafe { ($($T::item($t, row),)*) }
            }

            #[inline(always)]
            unsafe fn slices<'w>(($($t,)*): Self::Cursor<'w>, rows: Range<usize>) -> Self::Slices<'w> {
                // SAFETY: the caller's guarantee covers each term.
                unsafe { ($($T::slices($t, rows.clone()),)*) }
            }

            #[inline(always)]
            fn rebase<'w>(($($t,)*): Self::Slices<'w>) -> Self::Cursor<'w> {
                ($($T::rebase($t),)*)
            }

            #[inline(always)]
            unsafe fn sweep<'w>(
                ($($t,)*): Self::Slices<'w>,
                len: usize,
                instructions: InstructionSet,
                visit: &mut impl FnMut(Self::Item<'w>),
            ) {
                #[cfg(target_arch = "x86_64")]
                if len >= SHORTEST_WIDE_RUN && instructions == InstructionSet::Avx2 {
                    kernel!(#[target_feature(enable = "avx2")] avx2: $($T $t),*);
                    // SAFETY: the caller vouches for the slices and the CPU.
                    return unsafe { avx2::<$($T),*>($($t,)* len, visit) };
                }
                kernel!(#[inline] baseline: $($T $t),*);
                // SAFETY: the caller vouches for the slices.
                unsafe { baseline::<$($T),*>($($t,)* len, visit) }
            }
        }
    };
}

for_tuples!(tuple_data);
