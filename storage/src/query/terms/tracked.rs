//! The term `Mut<T>`, which marks a component only when it is written.

use crate::query::source::Source;
use crate::query::{Declaration, Marking, QueryData};
use crate::table::{ColumnKey, Listing, PackedSet, Stamps};
use crate::{Component, Store, sealed};
use std::any::TypeId;
use std::fmt;
use std::ops::{Deref, DerefMut, Range};
use std::slice;

/// Lends a component like `&mut T`, but it counts as changed only once it is dereferenced mutably.
///
/// It is a term of a query and an argument of a row system. Use it where most rows are looked at and few are written,
/// and something watches the type. From `slices_mut` it comes as `Mut<[T]>`, where one write marks the whole slice.
///
/// ```
/// # use heddle_ecs::{Mut, prelude::*};
/// #[derive(Component)]
/// struct Hp(u32);
///
/// // `Changed<Hp>` shows only those that were hurt.
/// fn heal(mut hp: Mut<Hp>) {
///     if hp.0 < 100 {
///         hp.0 += 1;
///     }
/// }
/// # Schedule::new().add(each(heal)).unwrap();
/// ```
pub struct Mut<'w, T: ?Sized> {
    value: &'w mut T,
    /// `None` if nothing watches the type.
    stamps: Option<&'w Stamps>,
    /// The places in `stamps` that stand for `value`. They are all within it.
    places: Range<usize>,
    marking: Marking,
}

impl<'w, T: ?Sized> Mut<'w, T> {
    /// Stores `value` if it differs from what is there, and tells whether it did. Only then is it a change.
    #[inline(always)]
    pub fn set_if_neq(&mut self, value: T) -> bool
    where
        T: PartialEq + Sized,
    {
        let differs = *self.value != value;
        if differs {
            **self = value;
        }
        differs
    }

    /// The plain reference. The component counts as changed.
    #[inline(always)]
    pub fn into_inner(self) -> &'w mut T {
        self.mark();
        self.value
    }

    /// This loan for a shorter time, to pass to something that takes one by value.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Mut<'_, T> {
        Mut { value: self.value, stamps: self.stamps, places: self.places.clone(), marking: self.marking }
    }

    #[inline(always)]
    fn mark(&self) {
        let Some(stamps) = self.stamps else { return };
        let Marking { stamp, sharing } = self.marking;
        if self.places.end - self.places.start == 1 {
            // SAFETY: the places are within the stamps.
            unsafe { stamps.set_unchecked(self.places.start, stamp, sharing) };
        } else {
            stamps.set_range(self.places.clone(), stamp);
        }
    }
}

impl<T: ?Sized> Deref for Mut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T: ?Sized> DerefMut for Mut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.mark();
        self.value
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

/// The place of a [`Mut`] term in one table.
pub struct TrackedSource<'w, T> {
    source: Source<'w, T>,
    stamps: Option<&'w Stamps>,
    /// The place in `stamps` of the source's first value. It is not zero once the source has been rebased.
    first_place: usize,
    marking: Marking,
}

impl<T> Clone for TrackedSource<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for TrackedSource<'_, T> {}

impl<'w, T: Component> TrackedSource<'w, T> {
    /// Wraps `value`, which is the values of the `len` rows that start at `row`.
    ///
    /// # Safety
    /// Those rows are within the table and have values, and there is only one if `T` is packed.
    #[inline(always)]
    unsafe fn wrap<V: ?Sized>(self, value: &'w mut V, row: usize, len: usize) -> Mut<'w, V> {
        // SAFETY: the row has a value.
        let start = self.first_place + unsafe { self.source.index_unchecked(row) };
        Mut { value, stamps: self.stamps, places: start..start + len, marking: self.marking }
    }
}

impl<T: Component> sealed::Data for Mut<'_, T> {}

impl<'a, T: Component> QueryData for Mut<'a, T> {
    type Item<'w> = Mut<'w, T>;
    type Slices<'w> = Mut<'w, [T]>;
    type ReadOnly = &'a T;
    type IfReadOnly<Yes, No> = No;
    type Ids = ColumnKey;
    type Cursor<'w> = TrackedSource<'w, T>;
    const PACKED: bool = T::STORAGE.is_packed();
    const NEEDS_COLUMN: bool = !Self::PACKED;
    const TILES_VECTORS: bool = <&mut T>::TILES_VECTORS;

    fn declare(declaration: &mut Declaration) {
        <&mut T>::declare(declaration);
    }

    #[inline(always)]
    fn loans(visit: &mut impl FnMut(TypeId, &'static str, bool)) {
        <&mut T>::loans(visit);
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
        let source = Source::new(key, store, table)?;
        Some(TrackedSource { source, stamps: source.marks().map(|marks| &marks.changed), first_place: 0, marking })
    }

    #[inline(always)]
    fn accepts(cursor: Self::Cursor<'_>, row: usize) -> bool {
        cursor.source.has(row)
    }

    #[inline(always)]
    fn required_set<'w>(cursor: Self::Cursor<'w>) -> Option<&'w PackedSet> {
        cursor.source.packed_set()
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: Self::Cursor<'w>, row: usize) -> Mut<'w, T> {
        // SAFETY: an accepted row has a live value, which nothing else uses for `'w`.
        unsafe { cursor.wrap(&mut *cursor.source.at(row), row, 1) }
    }

    #[inline(always)]
    unsafe fn slices<'w>(cursor: Self::Cursor<'w>, rows: Range<usize>) -> Mut<'w, [T]> {
        let len = rows.end - rows.start;
        // SAFETY: the rows have live values, which nothing else uses for `'w`. There is one, or they are adjacent.
        unsafe { cursor.wrap(slice::from_raw_parts_mut(cursor.source.at(rows.start), len), rows.start, len) }
    }

    #[inline(always)]
    fn rebase<'w>(values: Self::Slices<'w>) -> Self::Cursor<'w> {
        let Mut { value, stamps, places, marking } = values;
        TrackedSource { source: Source::starting_at(value.as_mut_ptr()), stamps, first_place: places.start, marking }
    }
}
