//! What a query can lend, and its simplest terms: `&T`, `&mut T` and `Entity`.

use super::source::Source;
use super::{Declaration, InstructionSet};
use crate::table::{Listing, Sharing};
use crate::{Component, ComponentId, ComponentType, Entity, Stamp, Store, sealed};
use std::any::{TypeId, type_name};
use std::ops::Range;
use std::slice;

/// What a query lends for each entity: `&T`, `&mut T`, [`Entity`], `Option` of one of these, or a tuple of up to 12.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something a query can fetch",
    note = "a query takes `&T`, `&mut T`, `Entity`, `Option<&T>` or a tuple of at most 12 of these, and `T` needs `impl Component`",
    note = "filters such as `With<T>` go in the second place: `Query<&Pos, With<Player>>`"
)]
pub trait QueryData: sealed::Data + Sized {
    /// What one entity yields.
    type Item<'w>;

    /// What a run of entities yields: `&[T]` for `&T`, and so on.
    type Slices<'w>;

    /// The same query with every `&mut T` as `&T`.
    type ReadOnly: ReadOnlyData<Ids = Self::Ids>;

    #[doc(hidden)]
    type Ids: Copy + Send + Sync + 'static;

    /// The query's place in one table.
    #[doc(hidden)]
    type Cursor<'w>: Copy;

    #[doc(hidden)]
    const PACKED: bool;

    /// Whether `cursor` fails for a table that is looked up under the wrong listing.
    #[doc(hidden)]
    const NEEDS_COLUMN: bool = false;

    #[doc(hidden)]
    fn declare(declaration: &mut Declaration);

    /// Visits each type that is lent, with its name and whether mutably. Unlike a declaration, this folds away.
    #[doc(hidden)]
    fn loans(visit: &mut impl FnMut(TypeId, &'static str, bool));

    #[doc(hidden)]
    fn ids(store: &Store) -> Self::Ids;

    /// `None` if no row of `table` matches.
    #[doc(hidden)]
    fn cursor<'w>(ids: Self::Ids, store: &'w Store, table: Listing) -> Option<Self::Cursor<'w>>;

    /// Whether `row` has the packed types that are required.
    #[doc(hidden)]
    fn accepts(cursor: Self::Cursor<'_>, row: usize) -> bool;

    /// Marks what an accepted row lends mutably.
    #[doc(hidden)]
    #[inline(always)]
    fn mark(_: Self::Cursor<'_>, _row: usize, _: Stamp, _: Sharing) {}

    /// As `mark` for each of `rows`; only if not `PACKED`.
    #[doc(hidden)]
    #[inline(always)]
    fn mark_run(_: Self::Cursor<'_>, _rows: Range<usize>, _: Stamp) {}

    /// # Safety
    /// The cursor was made with ids from its store, `row` is accepted, and the item aliases nothing for `'w`.
    #[doc(hidden)]
    unsafe fn item<'w>(cursor: Self::Cursor<'w>, row: usize) -> Self::Item<'w>;

    /// # Safety
    /// As `item` for each of `rows`, which is not empty, and is one row if `PACKED`.
    #[doc(hidden)]
    unsafe fn slices<'w>(cursor: Self::Cursor<'w>, rows: Range<usize>) -> Self::Slices<'w>;

    /// A cursor whose row 0 is the start of `slices`; only if not `PACKED`.
    #[doc(hidden)]
    fn rebase<'w>(slices: Self::Slices<'w>) -> Self::Cursor<'w>;

    /// Calls `visit` on each item of `slices`.
    ///
    /// # Safety
    /// The query is not `PACKED`, the slices have `len` rows, and the CPU has `instructions`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn sweep<'w>(
        slices: Self::Slices<'w>,
        len: usize,
        instructions: InstructionSet,
        visit: &mut impl FnMut(Self::Item<'w>),
    ) {
        // SAFETY: the caller's guarantee.
        unsafe { <(Self,)>::sweep((slices,), len, instructions, &mut |(item,)| visit(item)) }
    }
}

/// [`QueryData`] that holds no `&mut T`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query that only reads",
    note = "a component is read as `&T`, and `T` needs `impl Component`",
    note = "to write on a world, use `query_mut`; in a row system or run condition, a `Query` takes only `&T`"
)]
pub trait ReadOnlyData: QueryData<ReadOnly = Self> {}

/// The items that `&T` and `&mut T` share.
macro_rules! component_term {
    ($list:ident, $mutable:literal) => {
        type Ids = ComponentId;
        type Cursor<'w> = Source<'w, T>;
        const PACKED: bool = T::STORAGE.is_packed();
        const NEEDS_COLUMN: bool = !Self::PACKED;

        fn declare(declaration: &mut Declaration) {
            declaration.$list.push(ComponentType::of::<T>());
            declaration.require(ComponentType::of::<T>());
        }

        #[inline(always)]
        fn loans(visit: &mut impl FnMut(TypeId, &'static str, bool)) {
            visit(TypeId::of::<T>(), type_name::<T>(), $mutable);
        }

        #[inline]
        fn ids(store: &Store) -> ComponentId {
            store.types.id_of::<T>()
        }

        #[inline(always)]
        fn cursor<'w>(id: ComponentId, store: &'w Store, table: Listing) -> Option<Source<'w, T>> {
            Source::new(id, store, table)
        }

        #[inline(always)]
        fn accepts(source: Source<'_, T>, row: usize) -> bool {
            source.index(row).is_some()
        }
    };
}

impl<T: Component> sealed::Data for &T {}
impl<T: Component> ReadOnlyData for &T {}

impl<'a, T: Component> QueryData for &'a T {
    type Item<'w> = &'w T;
    type Slices<'w> = &'w [T];
    type ReadOnly = &'a T;
    component_term!(reads, false);

    #[inline(always)]
    unsafe fn item<'w>(source: Self::Cursor<'w>, row: usize) -> &'w T {
        // SAFETY: the caller's guarantee.
        unsafe { &*source.at(row) }
    }

    #[inline(always)]
    unsafe fn slices<'w>(source: Self::Cursor<'w>, rows: Range<usize>) -> &'w [T] {
        // SAFETY: the caller's guarantee; a table type's rows are adjacent.
        unsafe { slice::from_raw_parts(source.at(rows.start), rows.end - rows.start) }
    }

    #[inline(always)]
    fn rebase<'w>(values: Self::Slices<'w>) -> Source<'w, T> {
        Source::starting_at(values.as_ptr().cast_mut())
    }
}

impl<T: Component> sealed::Data for &mut T {}

impl<'a, T: Component> QueryData for &'a mut T {
    type Item<'w> = &'w mut T;
    type Slices<'w> = &'w mut [T];
    type ReadOnly = &'a T;
    component_term!(writes, true);

    #[inline(always)]
    fn mark(source: Source<'_, T>, row: usize, tick: Stamp, sharing: Sharing) {
        if let (Some(marks), Some(index)) = (source.marks, source.index(row)) {
            marks.changed.set(index, tick, sharing);
        }
    }

    #[inline(always)]
    fn mark_run(source: Source<'_, T>, rows: Range<usize>, tick: Stamp) {
        if let Some(marks) = source.marks {
            marks.changed.set_range(rows, tick);
        }
    }

    #[inline(always)]
    unsafe fn item<'w>(source: Self::Cursor<'w>, row: usize) -> &'w mut T {
        // SAFETY: the caller's guarantee.
        unsafe { &mut *source.at(row) }
    }

    #[inline(always)]
    unsafe fn slices<'w>(source: Self::Cursor<'w>, rows: Range<usize>) -> &'w mut [T] {
        // SAFETY: the caller's guarantee; a table type's rows are adjacent.
        unsafe { slice::from_raw_parts_mut(source.at(rows.start), rows.end - rows.start) }
    }

    #[inline(always)]
    fn rebase<'w>(values: Self::Slices<'w>) -> Source<'w, T> {
        Source::starting_at(values.as_mut_ptr())
    }
}

impl sealed::Data for Entity {}
impl ReadOnlyData for Entity {}

impl QueryData for Entity {
    type Item<'w> = Entity;
    type Slices<'w> = &'w [Entity];
    type ReadOnly = Self;
    type Ids = ();
    type Cursor<'w> = &'w [Entity];
    const PACKED: bool = false;

    fn declare(_: &mut Declaration) {}

    #[inline(always)]
    fn loans(_: &mut impl FnMut(TypeId, &'static str, bool)) {}

    #[inline]
    fn ids(_: &Store) {}

    #[inline(always)]
    fn cursor((): (), store: &Store, table: Listing) -> Option<&[Entity]> {
        Some(&store.tables[table.id()].entities)
    }

    #[inline(always)]
    fn accepts(_: &[Entity], _: usize) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn item<'w>(entities: Self::Cursor<'w>, row: usize) -> Self::Item<'w> {
        // SAFETY: an accepted row is within its table.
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
