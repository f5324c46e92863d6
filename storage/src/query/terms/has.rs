//! The term `Has<T>`, which tells whether an entity has a component without borrowing it.

use crate::query::source::Source;
use crate::query::{Declaration, Marking, QueryData, ReadOnlyData};
use crate::table::{ColumnKey, Listing};
use crate::{Component, ComponentType, Store, sealed};
use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Range};

/// Tells whether an entity has a `T`. It excludes no entity and reads no value, so it conflicts with no system.
///
/// A query yields it as a `bool`. As an argument of a row system, or a field of a derived query, it dereferences to one.
pub struct Has<T> {
    present: bool,
    component: PhantomData<fn() -> T>,
}

impl<T> From<bool> for Has<T> {
    #[inline(always)]
    fn from(present: bool) -> Self {
        Self { present, component: PhantomData }
    }
}

impl<T> Deref for Has<T> {
    type Target = bool;

    #[inline(always)]
    fn deref(&self) -> &bool {
        &self.present
    }
}

impl<T> Clone for Has<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Has<T> {}

impl<T> fmt::Debug for Has<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.present.fmt(f)
    }
}

impl<T: Component> sealed::Data for Has<T> {}
impl<T: Component> ReadOnlyData for Has<T> {}

impl<T: Component> QueryData for Has<T> {
    type Item<'w> = bool;
    /// The rows of a run all give the same answer.
    type Slices<'w> = bool;
    type ReadOnly = Self;
    type IfReadOnly<Yes, No> = Yes;
    type Ids = ColumnKey;
    type Cursor<'w> = Option<Source<'w, T>>;
    const PACKED: bool = T::STORAGE.is_packed();

    fn declare(declaration: &mut Declaration) {
        declaration.named.push(ComponentType::of::<T>());
    }

    #[inline(always)]
    fn loans(_: &mut impl FnMut(TypeId, &'static str, bool)) {}

    #[inline]
    fn ids(store: &Store) -> ColumnKey {
        store.tables.key(store.types.id_of::<T>())
    }

    #[inline(always)]
    fn renew(key: ColumnKey, store: &Store) -> ColumnKey {
        store.tables.key(key.id())
    }

    #[inline(always)]
    fn cursor<'w>(key: ColumnKey, store: &'w Store, table: Listing, _: Marking) -> Option<Self::Cursor<'w>> {
        Some(Source::new(key, store, table))
    }

    #[inline(always)]
    fn accepts(_: Self::Cursor<'_>, _: usize) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn item<'w>(source: Self::Cursor<'w>, row: usize) -> Self::Item<'w> {
        source.is_some_and(|source| source.has(row))
    }

    #[inline(always)]
    unsafe fn slices<'w>(source: Self::Cursor<'w>, rows: Range<usize>) -> Self::Slices<'w> {
        source.is_some_and(|source| source.has(rows.start))
    }

    #[inline(always)]
    fn rebase<'w>(present: Self::Slices<'w>) -> Self::Cursor<'w> {
        present.then_some(Source::starting_at(std::ptr::dangling_mut()))
    }
}
