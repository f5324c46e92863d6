//! Query terms that are made of others: a struct of terms is a term.
//!
//! Users implement only safe traits that name a struct's fields and build it from them. All that unsafe code relies on
//! is forwarded to the tuple of the fields, so a struct has that tuple's access, marks and inner loop.

use super::reference::{ReadTerm, WriteTerm};
use crate::query::{Declaration, InstructionSet, Marking, QueryData, ReadOnlyData};
use crate::table::{Listing, PackedSet};
use crate::{Component, Store, sealed};
use std::any::TypeId;
use std::ops::Range;

/// Builds a struct from the tuple of its fields' values, for [`QueryFields`] and `ParamFields`.
pub trait FromFields<Fields> {
    /// Makes the struct. It runs for each row or each run of a system, so it should only move the values.
    fn from_fields(fields: Fields) -> Self;
}

/// A struct that is made of query terms, and so is [`QueryData`] itself. `#[derive(QueryData)]` implements it.
///
/// The struct must also implement [`FromFields`] for what its `Fields` yield, and `ParamFields` to be an argument of row
/// systems.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something a query can fetch",
    note = "a query takes `&T`, `&mut T`, `Mut<T>`, `Has<T>`, `Entity`, `Option<&T>`, a tuple of at most 12 of these or a struct with `#[derive(QueryData)]`, and `T` needs `impl Component`",
    note = "filters such as `With<T>` go in the second place: `Query<&Pos, With<Player>>`"
)]
pub trait QueryFields {
    /// The tuple of its terms.
    type Fields: QueryData;

    /// The struct, borrowing for `'w`.
    type Item<'w>;

    /// `Self` if no field writes. Otherwise another such struct, with `&T` for each `&mut T` and `Mut<T>`.
    type ReadOnly;
}

/// A query whose items an `Item` can be built from.
///
/// This only restates a bound on [`FromFields`] with the tuple as its subject. The compiler cannot check the direct
/// form for a derived struct, whose tuple it has yet to infer when it meets the bound.
pub trait Builds<'w, Item>: QueryData {
    fn build(fields: Self::Item<'w>) -> Item;
}

impl<'w, D: QueryData, Item: FromFields<D::Item<'w>>> Builds<'w, Item> for D {
    #[inline(always)]
    fn build(fields: D::Item<'w>) -> Item {
        Item::from_fields(fields)
    }
}

// Rust does not let one implementation cover every `QueryFields` type and another every `&T`, since a user's crate
// could make a reference both. So references are `QueryFields` too, each made of one term that does the work.

impl<T: Component> QueryFields for &T {
    type Fields = ReadTerm<T>;
    type Item<'w> = &'w T;
    type ReadOnly = Self;
}

impl<'a, T: Component> QueryFields for &'a mut T {
    type Fields = WriteTerm<T>;
    type Item<'w> = &'w mut T;
    type ReadOnly = &'a T;
}

impl<T: Component> FromFields<Self> for &T {
    #[inline(always)]
    fn from_fields(reference: Self) -> Self {
        reference
    }
}

impl<T: Component> FromFields<Self> for &mut T {
    #[inline(always)]
    fn from_fields(reference: Self) -> Self {
        reference
    }
}

type ReadOnlyFields<Q> = <<Q as QueryFields>::Fields as QueryData>::ReadOnly;

impl<Q: QueryFields> sealed::Data for Q {}

#[diagnostic::do_not_recommend]
impl<Q: QueryFields<ReadOnly = Q, Fields: ReadOnlyData>> ReadOnlyData for Q where
    for<'w> Q::Fields: Builds<'w, Q::Item<'w>>
{
}

// The second condition holds the read-only struct to the same types, which is what makes it sound to lend.
// Every item must be forwarded, those with a default too.
#[warn(clippy::missing_trait_methods)]
impl<Q: QueryFields> QueryData for Q
where
    for<'w> Q::Fields: Builds<'w, Q::Item<'w>>,
    Q::ReadOnly: QueryFields<Fields = ReadOnlyFields<Q>, ReadOnly = Q::ReadOnly>,
    for<'w> ReadOnlyFields<Q>: Builds<'w, <Q::ReadOnly as QueryFields>::Item<'w>>,
{
    type Item<'w> = <Q as QueryFields>::Item<'w>;
    type Slices<'w> = <Q::Fields as QueryData>::Slices<'w>;
    type ReadOnly = <Q as QueryFields>::ReadOnly;
    type IfReadOnly<Yes, No> = <Q::Fields as QueryData>::IfReadOnly<Yes, No>;
    type Ids = <Q::Fields as QueryData>::Ids;
    type Cursor<'w> = <Q::Fields as QueryData>::Cursor<'w>;
    const PACKED: bool = Q::Fields::PACKED;
    const NEEDS_COLUMN: bool = Q::Fields::NEEDS_COLUMN;
    const TILES_VECTORS: bool = Q::Fields::TILES_VECTORS;

    fn declare(declaration: &mut Declaration) {
        Q::Fields::declare(declaration);
    }

    #[inline(always)]
    fn loans(visit: &mut impl FnMut(TypeId, &'static str, bool)) {
        Q::Fields::loans(visit);
    }

    #[inline(always)]
    fn ids(store: &Store) -> Self::Ids {
        Q::Fields::ids(store)
    }

    #[inline(always)]
    fn renew(ids: Self::Ids, store: &Store) -> Self::Ids {
        Q::Fields::renew(ids, store)
    }

    #[inline(always)]
    fn cursor<'w>(ids: Self::Ids, store: &'w Store, table: Listing, marking: Marking) -> Option<Self::Cursor<'w>> {
        Q::Fields::cursor(ids, store, table, marking)
    }

    #[inline(always)]
    fn accepts(cursor: Self::Cursor<'_>, row: usize) -> bool {
        Q::Fields::accepts(cursor, row)
    }

    #[inline(always)]
    fn required_set<'w>(cursor: Self::Cursor<'w>) -> Option<&'w PackedSet> {
        Q::Fields::required_set(cursor)
    }

    #[inline(always)]
    fn is_watched(cursor: Self::Cursor<'_>) -> bool {
        Q::Fields::is_watched(cursor)
    }

    #[inline(always)]
    unsafe fn mark(cursor: Self::Cursor<'_>, row: usize) {
        // SAFETY: the row is within the table, and the fields accept it since the struct does.
        unsafe { Q::Fields::mark(cursor, row) }
    }

    #[inline(always)]
    fn mark_run(cursor: Self::Cursor<'_>, rows: Range<usize>) {
        Q::Fields::mark_run(cursor, rows);
    }

    #[inline(always)]
    unsafe fn begin_prefix(cursor: Self::Cursor<'_>, rows: usize) -> Self::Cursor<'_> {
        // SAFETY: no field is packed, and nothing else uses the columns that the fields write.
        unsafe { Q::Fields::begin_prefix(cursor, rows) }
    }

    #[inline(always)]
    unsafe fn extend_prefix(cursor: Self::Cursor<'_>, len: usize) {
        // SAFETY: no field is packed or rebased, and nothing else uses the columns that the fields write.
        unsafe { Q::Fields::extend_prefix(cursor, len) }
    }

    #[inline(always)]
    unsafe fn item<'w>(cursor: Self::Cursor<'w>, row: usize) -> <Self as QueryData>::Item<'w> {
        // SAFETY: the fields accept the row, and lend just what the struct declared, which the caller has for `'w`.
        Q::Fields::build(unsafe { Q::Fields::item(cursor, row) })
    }

    #[inline(always)]
    unsafe fn slices<'w>(cursor: Self::Cursor<'w>, rows: Range<usize>) -> Self::Slices<'w> {
        // SAFETY: the fields accept the rows, and lend just what the struct declared, which the caller has for `'w`.
        unsafe { Q::Fields::slices(cursor, rows) }
    }

    #[inline(always)]
    fn rebase<'w>(slices: Self::Slices<'w>) -> Self::Cursor<'w> {
        Q::Fields::rebase(slices)
    }

    #[inline(always)]
    unsafe fn sweep<'w>(
        slices: Self::Slices<'w>,
        len: usize,
        instructions: InstructionSet,
        visit: &mut impl FnMut(<Self as QueryData>::Item<'w>),
    ) {
        // SAFETY: the slices are the fields' own and have `len` rows, no field is packed, and the CPU has `instructions`.
        unsafe { Q::Fields::sweep(slices, len, instructions, &mut |fields| visit(Q::Fields::build(fields))) }
    }
}
