//! What a query can lend. Each kind of term has a file in `terms/`.

use super::{Declaration, InstructionSet};
use crate::table::{Listing, PackedSet, Sharing};
use crate::{Stamp, Store, sealed};
use std::any::TypeId;
use std::ops::Range;

/// How a query marks what it writes.
#[derive(Clone, Copy)]
pub struct Marking {
    pub(super) stamp: Stamp,
    pub(super) sharing: Sharing,
}

impl Marking {
    /// For a cursor that marks nothing.
    pub(super) const UNUSED: Self = Self { stamp: Stamp(0), sharing: Sharing::SameStamp };
}

/// What a query lends for each entity: `&T`, `&mut T`, [`Mut<T>`](crate::Mut), [`Has<T>`](crate::Has),
/// [`Entity`](crate::Entity), a tuple of up to 12 of these, a struct of them with `#[derive(QueryData)]`, or an `Option`
/// of any of them.
///
/// ```
/// # use heddle_ecs::{QueryData, prelude::*};
/// #[derive(Component)]
/// struct Pos(f32);
/// #[derive(Component)]
/// struct Vel(f32);
///
/// #[derive(QueryData)]
/// struct Mover<'w> {
///     pos: &'w mut Pos,
///     vel: &'w Vel,
/// }
///
/// let mut world = World::new();
/// let ship = world.spawn((Pos(1.0), Vel(2.0)));
/// for mover in &mut world.query_mut::<Mover>() {
///     mover.pos.0 += mover.vel.0;
/// }
/// assert_eq!(world.get::<Pos>(ship)?.0, 3.0);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something a query can fetch",
    note = "a query takes `&T`, `&mut T`, `Mut<T>`, `Has<T>`, `Entity`, `Option<&T>`, a tuple of at most 12 of these or a struct with `#[derive(QueryData)]`, and `T` needs `impl Component`",
    note = "filters such as `With<T>` go in the second place: `Query<&Pos, With<Player>>`"
)]
pub trait QueryData: sealed::Data + Sized {
    /// What one entity yields.
    type Item<'w>;

    /// What a run of entities yields: `&[T]` for `&T`, and so on.
    type Slices<'w>;

    /// The same query with every `&mut T` and `Mut<T>` as `&T`.
    type ReadOnly: ReadOnlyData<Ids = Self::Ids>;

    /// `Yes` if the query only reads, and `No` otherwise. A derived struct picks its `ReadOnly` with it.
    #[doc(hidden)]
    type IfReadOnly<Yes, No>;

    /// The ids of the query's types in one store.
    #[doc(hidden)]
    type Ids: Copy + Send + Sync + 'static;

    /// The query's place in one table.
    #[doc(hidden)]
    type Cursor<'w>: Copy;

    /// Whether a packed type is named, so that the rows of one table can differ.
    #[doc(hidden)]
    const PACKED: bool;

    /// Whether `cursor` fails for a table that is looked up under the wrong listing.
    #[doc(hidden)]
    const NEEDS_COLUMN: bool = false;

    /// Whether the size of each type that is lent is a power of two, so that its values tile a vector register.
    #[doc(hidden)]
    const TILES_VECTORS: bool = true;

    #[doc(hidden)]
    fn declare(declaration: &mut Declaration);

    /// Visits each type that is lent, with its name and whether mutably. Unlike a declaration, this folds away.
    #[doc(hidden)]
    fn loans(visit: &mut impl FnMut(TypeId, &'static str, bool));

    #[doc(hidden)]
    fn ids(store: &Store) -> Self::Ids;

    /// `ids`, made valid for as long as `store` is borrowed. Only such ids may be given to `cursor`.
    #[doc(hidden)]
    fn renew(ids: Self::Ids, store: &Store) -> Self::Ids;

    /// `None` if no row of `table` matches.
    #[doc(hidden)]
    fn cursor<'w>(ids: Self::Ids, store: &'w Store, table: Listing, marking: Marking) -> Option<Self::Cursor<'w>>;

    /// Whether `row` has the packed types that are required.
    #[doc(hidden)]
    fn accepts(cursor: Self::Cursor<'_>, row: usize) -> bool;

    /// The set of a packed type that every matching row has, if there is one.
    #[doc(hidden)]
    #[inline(always)]
    fn required_set<'w>(_: Self::Cursor<'w>) -> Option<&'w PackedSet> {
        None
    }

    /// False if nothing that is lent as `&mut T` keeps marks, in this table or any other.
    #[doc(hidden)]
    #[inline(always)]
    fn is_watched(_: Self::Cursor<'_>) -> bool {
        false
    }

    /// Marks what `row` lends as `&mut T`.
    ///
    /// # Safety
    /// `row` is within the table, and is accepted.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn mark(_: Self::Cursor<'_>, _row: usize) {}

    /// Marks what `rows` lend as `&mut T`. It is called only if the query is not `PACKED`.
    #[doc(hidden)]
    #[inline(always)]
    fn mark_run(_: Self::Cursor<'_>, _rows: Range<usize>) {}

    /// The cursor, set to mark the rows that `extend_prefix` covers. The table has `rows` rows.
    ///
    /// # Safety
    /// The query is not `PACKED`, and nothing else uses the columns that it writes while the result is in use.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn begin_prefix(cursor: Self::Cursor<'_>, _rows: usize) -> Self::Cursor<'_> {
        cursor
    }

    /// Marks what the first `len` rows lend as `&mut T`, if the cursor came from `begin_prefix`.
    ///
    /// # Safety
    /// The query is not `PACKED`, the cursor did not come from `rebase`, and nothing else uses the columns that it
    /// writes.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn extend_prefix(_: Self::Cursor<'_>, _len: usize) {}

    /// # Safety
    /// The cursor was made with ids from its store, `row` is within the table and is accepted, and for `'w` nothing
    /// else writes what the item reads or uses what it writes.
    #[doc(hidden)]
    unsafe fn item<'w>(cursor: Self::Cursor<'w>, row: usize) -> Self::Item<'w>;

    /// # Safety
    /// It would be sound to call `item` on each of `rows`. There is at least one, and only one if `PACKED`.
    #[doc(hidden)]
    unsafe fn slices<'w>(cursor: Self::Cursor<'w>, rows: Range<usize>) -> Self::Slices<'w>;

    /// A cursor whose row 0 is the start of `slices`. It is called only if the query is not `PACKED`.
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
        // SAFETY: a tuple of this one term has the same rows, and is not `PACKED` either.
        unsafe { <(Self,)>::sweep((slices,), len, instructions, &mut |(item,)| visit(item)) }
    }
}

/// [`QueryData`] that holds no `&mut T` or `Mut<T>`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a query that only reads",
    note = "a component is read as `&T`, and `T` needs `impl Component`; a tuple holds at most 12 terms, but tuples nest",
    note = "to write on a world, use `query_mut`; in a row system or run condition, a `Query` takes only `&T`"
)]
pub trait ReadOnlyData: QueryData<ReadOnly = Self> {}
