//! Filters that are part of a query's type.

use super::Declaration;
use super::dynamic::Rule;
use super::source::Source;
use crate::table::{ColumnKey, Listing, PackedSet, RowSet, Stamps};
use crate::{Component, ComponentType, Stamp, Store, sealed};
use std::marker::PhantomData;
use std::ops::Range;

/// Narrows a query: [`With`], [`Without`], [`Added`], [`Appeared`], [`Changed`], [`Or`], or a tuple of filters that
/// must all hold.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query filter",
    note = "a filter is `With<T>`, `Without<T>`, `Added<T>`, `Changed<T>`, `Or<(..)>` or a tuple of these",
    note = "to fetch several components, put them in one tuple: `Query<(&A, &B)>`"
)]
pub trait QueryFilter: sealed::Filter + 'static {
    /// The ids of the filter's types in one store.
    #[doc(hidden)]
    type Ids: Copy + Send + Sync + 'static;

    /// The filter's place in one table.
    #[doc(hidden)]
    type Cursor<'w>: Copy;

    /// Whether a packed type is named.
    #[doc(hidden)]
    const PACKED: bool;

    /// Whether rows of one table can get different answers.
    #[doc(hidden)]
    const PER_ROW: bool;

    #[doc(hidden)]
    fn declare(declaration: &mut Declaration);

    #[doc(hidden)]
    fn ids(store: &Store) -> Self::Ids;

    /// `ids`, made valid for as long as `store` is borrowed. Only such ids may be given to `cursor`.
    #[doc(hidden)]
    fn renew(ids: Self::Ids, store: &Store) -> Self::Ids;

    /// `None` if no row of `table` passes.
    #[doc(hidden)]
    fn cursor<'w>(ids: Self::Ids, store: &'w Store, table: Listing) -> Option<Self::Cursor<'w>>;

    /// Whether `row` passes, for a system that last ran at `since`.
    #[doc(hidden)]
    fn accepts(cursor: Self::Cursor<'_>, row: usize, since: Stamp) -> bool;

    /// Those of `rows` that pass.
    #[doc(hidden)]
    #[inline(always)]
    fn keep(cursor: Self::Cursor<'_>, rows: RowSet, since: Stamp) -> RowSet {
        if Self::PER_ROW { rows.keep(|row| Self::accepts(cursor, row, since)) } else { rows }
    }

    /// A row of `rows`, or its end, before which none passes.
    #[doc(hidden)]
    #[inline(always)]
    fn skip(_: Self::Cursor<'_>, rows: Range<usize>, _since: Stamp) -> usize {
        rows.start
    }

    /// The set of a packed type that every matching row has, if there is one.
    #[doc(hidden)]
    #[inline(always)]
    fn required_set<'w>(_: Self::Cursor<'w>) -> Option<&'w PackedSet> {
        None
    }

    /// The stamps that alone decide which rows pass, if there are such.
    #[doc(hidden)]
    #[inline(always)]
    fn stamps<'w>(_: Self::Cursor<'w>) -> Option<&'w Stamps> {
        None
    }
}

/// A [`QueryFilter`] that asks only which components and edges an entity has.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used here: only `With`, `Without`, `Or` and the filters on edges can",
    note = "`Added` and `Changed` compare with a system's last run; outside a system's query, use a collector",
    note = "`par_propagate` must see every parent, changed or not"
)]
pub trait PresenceFilter: QueryFilter {
    #[doc(hidden)]
    fn rule() -> Rule;
}

/// Keeps the entities that have a `T`, without reading it.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// #[derive(Component)]
/// struct Hp(u32);
/// #[derive(Component)]
/// struct Burning;
/// #[derive(Component)]
/// struct Fireproof;
///
/// fn burn(mut victims: Query<&mut Hp, (With<Burning>, Without<Fireproof>)>) {
///     for hp in &mut victims {
///         hp.0 -= 1;
///     }
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// let tree = world.spawn((Hp(5), Burning));
/// let dragon = world.spawn((Hp(5), Burning, Fireproof));
/// schedule.add(burn)?;
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!((world.get::<Hp>(tree)?.0, world.get::<Hp>(dragon)?.0), (4, 5));
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Debug)]
pub struct With<T>(PhantomData<T>);

/// Keeps the entities that have no `T`.
///
/// [`With`] has an example.
#[derive(Debug)]
pub struct Without<T>(PhantomData<T>);

/// Keeps the entities that got their `T` since the system last ran. On its first run, that is all of them.
///
/// It is used as [`Changed`] is, which has an example.
#[derive(Debug)]
pub struct Added<T>(PhantomData<T>);

/// Keeps the entities with a `T` that got it, or were enabled, since the system last ran. On its first run, that is all
/// of them.
///
/// [`Added`] never shows an entity that was disabled when the system first ran after its spawn. This shows it once it
/// is enabled. An entity that is disabled and enabled again, as in a pool, appears again.
#[derive(Debug)]
pub struct Appeared<T>(PhantomData<T>);

/// Keeps the entities whose `T` was added, replaced or borrowed mutably since the system last ran, other than
/// by that run's own queries. On its first run, that is all of them.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// #[derive(Component)]
/// struct Hp(u32);
/// struct Redrawn(usize);
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// world.set_singleton(Redrawn(0));
/// let knight = world.spawn(Hp(5));
/// world.spawn(Hp(5));
/// schedule.add(|bars: Query<&Hp, Changed<Hp>>, mut redrawn: ResMut<Redrawn>| redrawn.0 = bars.count())?;
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!(world.singleton::<Redrawn>()?.0, 2);
///
/// world.get_mut::<Hp>(knight)?.0 -= 1;
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!(world.singleton::<Redrawn>()?.0, 1);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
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
            type Ids = ColumnKey;
            const PACKED: bool = T::STORAGE.is_packed();

            #[inline]
            fn ids(store: &Store) -> ColumnKey {
                store.tables.key(store.types.id_of::<T>())
            }

            #[inline(always)]
            fn renew(key: ColumnKey, store: &Store) -> ColumnKey {
                store.tables.key(key.id())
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
    fn cursor<'w>(key: ColumnKey, store: &'w Store, table: Listing) -> Option<Source<'w, T>> {
        Source::new(key, store, table)
    }

    #[inline(always)]
    fn accepts(source: Source<'_, T>, row: usize, _: Stamp) -> bool {
        source.has(row)
    }

    #[inline(always)]
    fn required_set<'w>(source: Self::Cursor<'w>) -> Option<&'w PackedSet> {
        source.packed_set()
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
    fn cursor<'w>(key: ColumnKey, store: &'w Store, table: Listing) -> Option<Self::Cursor<'w>> {
        let source = Source::new(key, store, table);
        (Self::PACKED || source.is_none()).then_some(source)
    }

    #[inline(always)]
    fn accepts(source: Self::Cursor<'_>, row: usize, _: Stamp) -> bool {
        !Self::PACKED || !source.is_some_and(|source| source.has(row))
    }
});

/// Implements a filter that passes a row if its stamp among `$stamps` is later than the system's last run. The type is
/// declared in each `$list`.
macro_rules! change_filter {
    ($Filter:ident, |$marks:ident| $stamps:expr, [$($list:ident),*]) => {
        component_filter!($Filter {
            type Cursor<'w> = Source<'w, T>;
            const PER_ROW: bool = true;

            fn declare(declaration: &mut Declaration) {
                $(declaration.$list.push(ComponentType::of::<T>());)*
                declaration.require(ComponentType::of::<T>());
            }

            #[inline(always)]
            fn cursor<'w>(key: ColumnKey, store: &'w Store, table: Listing) -> Option<Source<'w, T>> {
                Source::new(key, store, table)
            }

            #[inline(always)]
            fn accepts(source: Source<'_, T>, row: usize, since: Stamp) -> bool {
                match (source.marks(), source.index(row)) {
                    (Some($marks), Some(index)) => $stamps.get(index) > since,
                    _ => false,
                }
            }

            #[inline(always)]
            fn keep(source: Source<'_, T>, rows: RowSet, since: Stamp) -> RowSet {
                match Self::stamps(source) {
                    Some(stamps) => stamps.keep_marked(rows, since),
                    None => rows.keep(|row| Self::accepts(source, row, since)),
                }
            }

            #[inline(always)]
            fn skip(source: Source<'_, T>, rows: Range<usize>, since: Stamp) -> usize {
                Self::stamps(source).map_or(rows.start, |stamps| stamps.skip(rows, since))
            }

            #[inline(always)]
            fn required_set<'w>(source: Self::Cursor<'w>) -> Option<&'w PackedSet> {
                source.packed_set()
            }

            #[inline(always)]
            fn stamps<'w>(source: Self::Cursor<'w>) -> Option<&'w Stamps> {
                // The marks of a packed type are in the order of its set, not of the table.
                if Self::PACKED { None } else { source.marks().map(|$marks| $stamps) }
            }
        });
    };
}

change_filter!(Added, |marks| &marks.added, [watches]);
change_filter!(Appeared, |marks| marks.appeared(), [watches, watches_enabling]);
change_filter!(Changed, |marks| &marks.changed, [watches]);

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
            fn renew(($($t,)*): Self::Ids, store: &Store) -> Self::Ids {
                ($($T::renew($t, store),)*)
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
            fn keep(($($t,)*): Self::Cursor<'_>, mut rows: RowSet, since: Stamp) -> RowSet {
                $(rows = $T::keep($t, rows, since);)*
                rows
            }

            #[inline(always)]
            fn skip(($($t,)*): Self::Cursor<'_>, mut rows: Range<usize>, since: Stamp) -> usize {
                $(rows.start = $T::skip($t, rows.clone(), since);)*
                rows.start
            }

            #[inline(always)]
            fn required_set<'w>(($($t,)*): Self::Cursor<'w>) -> Option<&'w PackedSet> {
                None$(.or($T::required_set($t)))*
            }

            #[inline(always)]
            fn stamps<'w>(($($t,)*): Self::Cursor<'w>) -> Option<&'w Stamps> {
                let deciders = 0 $(+ usize::from($T::PER_ROW))*;
                if deciders == 1 { None$(.or($T::stamps($t)))* } else { None }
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
            fn renew(ids: Self::Ids, store: &Store) -> Self::Ids {
                <($($T,)*)>::renew(ids, store)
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
            fn keep(($($t,)*): Self::Cursor<'_>, rows: RowSet, since: Stamp) -> RowSet {
                let mut refused = rows;
                $(if let Some(cursor) = $t {
                    refused = refused.without($T::keep(cursor, refused, since));
                })*
                rows.without(refused)
            }

            #[inline(always)]
            fn skip(($($t,)*): Self::Cursor<'_>, mut rows: Range<usize>, since: Stamp) -> usize {
                $(if let Some(cursor) = $t {
                    rows.end = $T::skip(cursor, rows.clone(), since);
                })*
                rows.end
            }
        }
    };
}

for_tuples!(tuple_filter);
