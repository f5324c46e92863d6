//! Tuples of terms, and the inner loop over their columns.

#[cfg(target_arch = "x86_64")]
use crate::query::sweep::SHORTEST_WIDE_RUN;
use crate::query::sweep::inlined_call;
use crate::query::{Declaration, InstructionSet, Marking, QueryData, ReadOnlyData};
use crate::table::{Listing, PackedSet};
use crate::{Store, sealed};
use std::any::TypeId;
use std::ops::Range;

/// Defines the inner loop. Each column is an argument of its own, which tells the optimiser that no two overlap.
macro_rules! kernel {
    ($(#[$attribute:meta])* $name:ident: $($T:ident $t:ident),*) => {
        /// # Safety
        /// No term is `PACKED`, and the slices have `len` rows.
        $(#[$attribute])*
        #[allow(clippy::too_many_arguments, clippy::extra_unused_lifetimes)]
        unsafe fn $name<'w, $($T: QueryData),*>(
            $($t: $T::Slices<'w>,)*
            len: usize,
            visit: &mut impl FnMut(($($T::Item<'w>,)*)),
        ) {
            $(let $t = $T::rebase($t);)*
            let call = inlined_call();
            for row in 0..len {
                // SAFETY: the slices have `len` rows, and each row is lent once.
                call(visit, unsafe { ($($T::item($t, row),)*) });
            }
        }
    };
}

/// The type `$Yes` if each of the terms only reads, and `$No` otherwise.
macro_rules! if_all_read_only {
    ($Yes:ty, $No:ty;) => { $Yes };
    ($Yes:ty, $No:ty; $First:ident $($Rest:ident)*) => {
        $First::IfReadOnly<if_all_read_only!($Yes, $No; $($Rest)*), $No>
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
            type IfReadOnly<Yes, No> = if_all_read_only!(Yes, No; $($T)*);
            type Ids = ($($T::Ids,)*);
            type Cursor<'w> = ($($T::Cursor<'w>,)*);
            const PACKED: bool = false $(|| $T::PACKED)*;
            const NEEDS_COLUMN: bool = false $(|| $T::NEEDS_COLUMN)*;
            const TILES_VECTORS: bool = true $(&& $T::TILES_VECTORS)*;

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
            fn renew(($($t,)*): Self::Ids, store: &Store) -> Self::Ids {
                ($($T::renew($t, store),)*)
            }

            #[inline(always)]
            fn cursor<'w>(
                ($($t,)*): Self::Ids,
                store: &'w Store,
                table: Listing,
                marking: Marking,
            ) -> Option<Self::Cursor<'w>> {
                Some(($($T::cursor($t, store, table, marking)?,)*))
            }

            #[inline(always)]
            fn accepts(($($t,)*): Self::Cursor<'_>, row: usize) -> bool {
                true $(&& $T::accepts($t, row))*
            }

            #[inline(always)]
            fn required_set<'w>(($($t,)*): Self::Cursor<'w>) -> Option<&'w PackedSet> {
                None$(.or($T::required_set($t)))*
            }

            #[inline(always)]
            fn is_watched(($($t,)*): Self::Cursor<'_>) -> bool {
                false $(|| $T::is_watched($t))*
            }

            #[inline(always)]
            unsafe fn mark(($($t,)*): Self::Cursor<'_>, row: usize) {
                // SAFETY: the tuple accepts a row only if each term does.
                unsafe { $($T::mark($t, row);)* }
            }

            #[inline(always)]
            fn mark_run(($($t,)*): Self::Cursor<'_>, rows: Range<usize>) {
                $($T::mark_run($t, rows.clone());)*
            }

            #[inline(always)]
            unsafe fn begin_prefix(($($t,)*): Self::Cursor<'_>, rows: usize) -> Self::Cursor<'_> {
                // SAFETY: no term is packed, and nothing else, no other term included, uses a column that one writes.
                unsafe { ($($T::begin_prefix($t, rows),)*) }
            }

            #[inline(always)]
            unsafe fn extend_prefix(($($t,)*): Self::Cursor<'_>, len: usize) {
                // SAFETY: no term is packed or rebased, and nothing else uses a column that one writes.
                unsafe { $($T::extend_prefix($t, len);)* }
            }

            #[inline(always)]
            unsafe fn item<'w>(($($t,)*): Self::Cursor<'w>, row: usize) -> Self::Item<'w> {
                // SAFETY: each term accepts the row, and nothing else, no other term included, uses what it writes.
                unsafe { ($($T::item($t, row),)*) }
            }

            #[inline(always)]
            unsafe fn slices<'w>(($($t,)*): Self::Cursor<'w>, rows: Range<usize>) -> Self::Slices<'w> {
                // SAFETY: each term accepts the rows, and nothing else, no other term included, uses what it writes.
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
                    // `inline` gives the caller's codegen unit its own copy, which can see the code of `visit`.
                    kernel!(#[inline] #[target_feature(enable = "avx2")] avx2: $($T $t),*);
                    // SAFETY: no term is packed, the slices have `len` rows, and the CPU has `instructions`.
                    return unsafe { avx2::<$($T),*>($($t,)* len, visit) };
                }
                kernel!(#[inline] baseline: $($T $t),*);
                // SAFETY: no term is packed, and the slices have `len` rows.
                unsafe { baseline::<$($T),*>($($t,)* len, visit) }
            }
        }
    };
}

for_tuples!(tuple_data);
