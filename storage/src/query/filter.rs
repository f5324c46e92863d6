//! Filters that are part of a query's type.

use super::Declaration;
use super::dynamic::Rule;
use super::source::Source;
use crate::table::{Listing, Stamps};
use crate::{Component, ComponentId, ComponentType, Stamp, Store, sealed};
use std::marker::PhantomData;
use std::ops::Range;

/// Narrows a query: [`With`], [`Without`], [`Added`], [`Changed`], [`Or`], or a tuple of filters that must all hold.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    note = "a filter is `With<T>`, `Without<T>`, `Added<T>`, `Changed<T>`, `Or<(..)>` or a tuple of these",
    note = "to fetch several components, put them in one tuple: `Query<(&A, &B)>`"
)]
pub trait QueryFilter: sealed::Filter + 'static {
    #[doc(hidden)]
    type Ids: Copy + Send + Sync + 'static;

    #[doc(hidden)]
    type Cursor<'w>: Copy;

    #[doc(hidden)]
    const PACKED: bool;

    /// Whether rows of one table can get different answers.
    #[doc(hidden)]
    const PER_ROW: bool;

    #[doc(hidden)]
    fn declare(declaration: &mut Declaration);

    #[doc(hidden)]
    fn ids(store: &Store) -> Self::Ids;

    /// `None` if no row of `table` passes.
    #[doc(hidden)]
    fn cursor<'w>(ids: Self::Ids, store: &'w Store, table: Listing) -> Option<Self::Cursor<'w>>;

    #[doc(hidden)]
    fn accepts(cursor: Self::Cursor<'_>, row: usize, since: Stamp) -> bool;

    /// A row of `rows`, or its end, before which none passes.
    #[doc(hidden)]
    #[inline(always)]
    fn skip(_: Self::Cursor<'_>, rows: Range<usize>, _since: Stamp) -> usize {
        rows.start
    }

    /// The stamps that alone decide which rows pass, if there are such.
    #[doc(hidden)]
    #[inline(always)]
    fn stamps<'w>(_: Self::Cursor<'w>) -> Option<&'w Stamps> {
        None
    }
}

/// A [`QueryFilter`] that asks only which components an entity has.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used here: only `With`, `Without` and `Or` can",
    note = "`Added` and `Changed` compare with a system's last run; outside a system's query, use a collector",
    note = "`par_propagate` must see every parent, changed or not"
)]
pub trait PresenceFilter: QueryFilter {
    #[doc(hidden)]
    fn rule() -> Rule;
}

/// Keeps the entities that have a `T`, without reading it.
#[derive(Debug)]
pub struct With<T>(PhantomData<T>);

/// Keeps the entities that have no `T`.
#[derive(Debug)]
pub struct Without<T>(PhantomData<T>);

/// Keeps the entities that got their `T` since the system last ran. On its first run, that is all of them.
#[derive(Debug)]
pub struct Added<T>(PhantomData<T>);

/// Keeps the entities whose `T` was added, replaced or borrowed mutably since the system last ran, other than
/// by that run's own queries. On its first run, that is all of them.
#[derive(Debug)]
pub struct Changed<T>(PhantomData<T>);

/// Keeps the entities that pass at least one filter of a tuple.
#[derive(Debug)]
pub struct Or<F>(PhantomData<F>);

/// Implements a filter on one component type, given the items in which they differ.
macro_rules! component_filter {
    ($Filter:ident { $($items:tt)* }) => {
        impl<T: Component> sealed::Filter for $Filter<T> {}

        impl<T: Component> QueryFilter for $Filter<T> {
            type Ids = ComponentId;
            const PACKED: bool = T::STORAGE.is_packed();

            #[inline]
            fn ids(store: &Store) -> ComponentId {
                store.types.id_of::<T>()
            }

            $($items)*
        }
    };
}

component_filter!(With {
    type Cursor<'w> = Source<'w, T>;
    const PER_ROW: bool = Self::PACKED;

    fn declare(declaration: &mut Declaration) {
        declaration.require(ComponentType::of::<T>());
    }

    #[inline(always)]
    fn cursor<'w>(id: ComponentId, store: &'w Store, table: Listing) -> Option<Source<'w, T>> {
        Source::new(id, store, table)
    }

    #[inline(always)]
    fn accepts(source: Source<'_, T>, row: usize, _: Stamp) -> bool {
        source.index(row).is_some()
    }
});

component_filter!(Without {
    type Cursor<'w> = Option<Source<'w, T>>;
    const PER_ROW: bool = Self::PACKED;

    fn declare(declaration: &mut Declaration) {
        declaration.without.push(ComponentType::of::<T>());
        declaration.named.push(ComponentType::of::<T>());
    }

    #[inline(always)]
    fn cursor<'w>(id: ComponentId, store: &'w Store, table: Listing) -> Option<Self::Cursor<'w>> {
        let source = Source::new(id, store, table);
        (Self::PACKED || source.is_none()).then_some(source)
    }

    #[inline(always)]
    fn accepts(source: Self::Cursor<'_>, row: usize, _: Stamp) -> bool {
        !Self::PACKED || source.and_then(|source| source.index(row)).is_none()
    }
});

macro_rules! change_filter {
    ($Filter:ident, $stamps:ident) => {
        component_filter!($Filter {
            type Cursor<'w> = Source<'w, T>;
            const PER_ROW: bool = true;

            fn declare(declaration: &mut Declaration) {
                declaration.watches.push(ComponentType::of::<T>());
                declaration.require(ComponentType::of::<T>());
            }

            #[inline(always)]
            fn cursor<'w>(id: ComponentId, store: &'w Store, table: Listing) -> Option<Source<'w, T>> {
                Source::new(id, store, table)
            }

            #[inline(always)]
            fn accepts(source: Source<'_, T>, row: usize, since: Stamp) -> bool {
                source.marks.zip(source.index(row)).is_some_and(|(marks, index)| marks.$stamps.get(index) > since)
            }

            #[inline(always)]
            fn skip(source: Source<'_, T>, rows: Range<usize>, since: Stamp) -> usize {
                Self::stamps(source).map_or(rows.start, |stamps| stamps.seek(rows, since))
            }

            #[inline(always)]
            fn stamps<'w>(source: Self::Cursor<'w>) -> Option<&'w Stamps> {
                source.marks.filter(|_| !Self::PACKED).map(|marks| &marks.$stamps)
            }
        });
    };
}

change_filter!(Added, added);
change_filter!(Changed, changed);

impl<T: Component> PresenceFilter for With<T> {
    fn rule() -> Rule {
        Rule::Has(ComponentType::of::<T>())
    }
}

impl<T: Component> PresenceFilter for Without<T> {
    fn rule() -> Rule {
        Rule::Lacks(ComponentType::of::<T>())
    }
}

macro_rules! tuple_filter {
    ($($T:ident $t:ident),*) => {
        impl<$($T: QueryFilter),*> sealed::Filter for ($($T,)*) {}
        impl<$($T: QueryFilter),*> sealed::Filter for Or<($($T,)*)> {}

        impl<$($T: PresenceFilter),*> PresenceFilter for ($($T,)*) {
            fn rule() -> Rule {
                Rule::All(vec![$($T::rule()),*])
            }
        }

        impl<$($T: PresenceFilter),*> PresenceFilter for Or<($($T,)*)> {
            fn rule() -> Rule {
                Rule::Any(vec![$($T::rule()),*])
            }
        }

        #[allow(unused_variables, unused_mut, clippy::unused_unit)]
        impl<$($T: QueryFilter),*> QueryFilter for ($($T,)*) {
            type Ids = ($($T::Ids,)*);
            type Cursor<'w> = ($($T::Cursor<'w>,)*);
            const PACKED: bool = false $(|| $T::PACKED)*;
            const PER_ROW: bool = false $(|| $T::PER_ROW)*;

            fn declare(declaration: &mut Declaration) {
                $($T::declare(declaration);)*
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
            fn accepts(($($t,)*): Self::Cursor<'_>, row: usize, since: Stamp) -> bool {
                true $(&& $T::accepts($t, row, since))*
            }

            #[inline(always)]
            fn skip(($($t,)*): Self::Cursor<'_>, mut rows: Range<usize>, since: Stamp) -> usize {
                $(rows.start = $T::skip($t, rows.clone(), since);)*
                rows.start
            }

            #[inline(always)]
            fn stamps<'w>(($($t,)*): Self::Cursor<'w>) -> Option<&'w Stamps> {
                let deciders = 0 $(+ usize::from($T::PER_ROW))*;
                None$(.or($T::stamps($t)))*.filter(|_| deciders == 1)
            }
        }

        #[allow(unused_variables, unused_mut, clippy::unused_unit)]
        impl<$($T: QueryFilter),*> QueryFilter for Or<($($T,)*)> {
            type Ids = ($($T::Ids,)*);
            type Cursor<'w> = ($(Option<$T::Cursor<'w>>,)*);
            const PACKED: bool = <($($T,)*)>::PACKED;
            const PER_ROW: bool = <($($T,)*)>::PER_ROW;

            fn declare(declaration: &mut Declaration) {
                declaration.optional(<($($T,)*)>::declare);
            }

            #[inline]
            fn ids(store: &Store) -> Self::Ids {
                <($($T,)*)>::ids(store)
            }

            #[inline(always)]
            fn cursor<'w>(($($t,)*): Self::Ids, store: &'w Store, table: Listing) -> Option<Self::Cursor<'w>> {
                $(let $t = $T::cursor($t, store, table);)*
                (false $(|| $t.is_some())*).then_some(($($t,)*))
            }

            #[inline(always)]
            fn accepts(($($t,)*): Self::Cursor<'_>, row: usize, since: Stamp) -> bool {
                false $(|| $t.is_some_and(|cursor| $T::accepts(cursor, row, since)))*
            }

            #[inline(always)]
            fn skip(($($t,)*): Self::Cursor<'_>, mut rows: Range<usize>, since: Stamp) -> usize {
                $(rows.end = $t.map_or(rows.end, |cursor| $T::skip(cursor, rows.clone(), since));)*
                rows.end
            }
        }
    };
}

for_tuples!(tuple_filter);
