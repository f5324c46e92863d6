//! The terms that `&T` and `&mut T` are made of.

use crate::query::source::Source;
use crate::query::{Declaration, Marking, QueryData, ReadOnlyData};
use crate::table::{ColumnKey, Listing, PackedSet};
use crate::{Component, ComponentType, Store, sealed};
use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::ops::Range;
use std::slice;

/// Lends a `&T`.
pub struct ReadTerm<T>(PhantomData<T>);

impl<T: Component> sealed::Data for ReadTerm<T> {}
impl<T: Component> ReadOnlyData for ReadTerm<T> {}

impl<T: Component> QueryData for ReadTerm<T> {
    type Item<'w> = &'w T;
    type Slices<'w> = &'w [T];
    type ReadOnly = Self;
    type IfReadOnly<Yes, No> = Yes;
    type Ids = ColumnKey;
    type Cursor<'w> = Source<'w, T>;
    const PACKED: bool = T::STORAGE.is_packed();
    const NEEDS_COLUMN: bool = !Self::PACKED;
    const TILES_VECTORS: bool = size_of::<T>().count_ones() <= 1;

    fn declare(declaration: &mut Declaration) {
        declaration.reads.push(ComponentType::of::<T>());
        declaration.require(ComponentType::of::<T>());
    }

    #[inline(always)]
    fn loans(visit: &mut impl FnMut(TypeId, &'static str, bool)) {
        visit(TypeId::of::<T>(), type_name::<T>(), false);
    }

    #[inline]
    fn ids(store: &Store) -> ColumnKey {
        store.tables.key(store.types.id_of::<T>())
    }

    #[inline(always)]
    fn renew(key: ColumnKey, store: &Store) -> ColumnKey {
        store.tables.key(key.id())
    }

    #[inline(always)]
    fn cursor<'w>(key: ColumnKey, store: &'w Store, table: Listing, _: Marking) -> Option<Source<'w, T>> {
        Source::new(key, store, table)
    }

    #[inline(always)]
    fn accepts(source: Source<'_, T>, row: usize) -> bool {
        source.has(row)
    }

    #[inline(always)]
    fn required_set<'w>(source: Self::Cursor<'w>) -> Option<&'w PackedSet> {
        source.packed_set()
    }

    #[inline(always)]
    unsafe fn item<'w>(source: Self::Cursor<'w>, row: usize) -> &'w T {
        // SAFETY: an accepted row has a live value, which nothing writes for `'w`.
        unsafe { &*source.at(row) }
    }

    #[inline(always)]
    unsafe fn slices<'w>(source: Self::Cursor<'w>, rows: Range<usize>) -> &'w [T] {
        // SAFETY: the rows have live values, which nothing writes for `'w`. There is one, or they are adjacent.
        unsafe { slice::from_raw_parts(source.at(rows.start), rows.end - rows.start) }
    }

    #[inline(always)]
    fn rebase<'w>(values: Self::Slices<'w>) -> Source<'w, T> {
        Source::starting_at(values.as_ptr().cast_mut())
    }
}

/// Lends a `&mut T`.
pub struct WriteTerm<T>(PhantomData<T>);

impl<T: Component> sealed::Data for WriteTerm<T> {}

impl<T: Component> QueryData for WriteTerm<T> {
    type Item<'w> = &'w mut T;
    type Slices<'w> = &'w mut [T];
    type ReadOnly = ReadTerm<T>;
    type IfReadOnly<Yes, No> = No;
    type Ids = ColumnKey;
    type Cursor<'w> = (Source<'w, T>, Marking);
    const PACKED: bool = T::STORAGE.is_packed();
    const NEEDS_COLUMN: bool = !Self::PACKED;
    const TILES_VECTORS: bool = ReadTerm::<T>::TILES_VECTORS;

    fn declare(declaration: &mut Declaration) {
        declaration.writes.push(ComponentType::of::<T>());
        declaration.require(ComponentType::of::<T>());
    }

    #[inline(always)]
    fn loans(visit: &mut impl FnMut(TypeId, &'static str, bool)) {
        visit(TypeId::of::<T>(), type_name::<T>(), true);
    }

    #[inline]
    fn ids(store: &Store) -> ColumnKey {
        store.tables.key(store.types.id_of::<T>())
    }

    #[inline(always)]
    fn renew(key: ColumnKey, store: &Store) -> ColumnKey {
        store.tables.key(key.id())
    }

    #[inline(always)]
    fn cursor<'w>(key: ColumnKey, store: &'w Store, table: Listing, marking: Marking) -> Option<Self::Cursor<'w>> {
        Some((Source::new(key, store, table)?, marking))
    }

    #[inline(always)]
    fn accepts((source, _): Self::Cursor<'_>, row: usize) -> bool {
        source.has(row)
    }

    #[inline(always)]
    fn required_set<'w>((source, _): Self::Cursor<'w>) -> Option<&'w PackedSet> {
        source.packed_set()
    }

    #[inline(always)]
    fn is_watched((source, _): Self::Cursor<'_>) -> bool {
        source.marks().is_some()
    }

    #[inline(always)]
    unsafe fn mark((source, marking): Self::Cursor<'_>, row: usize) {
        if let Some(marks) = source.marks() {
            // SAFETY: an accepted row has a value, and a watched column has a mark for each of its values.
            unsafe { marks.changed.set_unchecked(source.index_unchecked(row), marking.stamp, marking.sharing) };
        }
    }

    #[inline(always)]
    fn mark_run((source, marking): Self::Cursor<'_>, rows: Range<usize>) {
        if let Some(marks) = source.marks() {
            marks.changed.set_range(rows, marking.stamp);
        }
    }

    #[inline(always)]
    unsafe fn begin_prefix((source, marking): Self::Cursor<'_>, rows: usize) -> Self::Cursor<'_> {
        // SAFETY: `T` is not packed, and nothing else uses its column.
        (unsafe { source.begin_prefix(marking.stamp, rows) }, marking)
    }

    #[inline(always)]
    unsafe fn extend_prefix((source, _): Self::Cursor<'_>, len: usize) {
        // SAFETY: the source was not rebased, `T` is not packed, and nothing else uses its column.
        unsafe { source.extend_prefix(len) };
    }

    #[inline(always)]
    unsafe fn item<'w>((source, _): Self::Cursor<'w>, row: usize) -> &'w mut T {
        // SAFETY: an accepted row has a live value, which nothing else uses for `'w`.
        unsafe { &mut *source.at(row) }
    }

    #[inline(always)]
    unsafe fn slices<'w>((source, _): Self::Cursor<'w>, rows: Range<usize>) -> &'w mut [T] {
        // SAFETY: the rows have live values, which nothing else uses for `'w`. There is one, or they are adjacent.
        unsafe { slice::from_raw_parts_mut(source.at(rows.start), rows.end - rows.start) }
    }

    #[inline(always)]
    fn rebase<'w>(values: Self::Slices<'w>) -> Self::Cursor<'w> {
        // The values were marked as they were lent.
        (Source::starting_at(values.as_mut_ptr()), Marking::UNUSED)
    }
}
