//! The parameters of row systems.
//!
//! Each has a part that comes from the row, as a term of the system's own query, and a part that is the same for a
//! whole batch of rows. Most have only one of the two.

use super::composite::{RowMut, RowRef};
use super::{SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::DeclaredAccess;
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use heddle_storage::{Component, Entity, Has, Mut, QueryData};

pub trait SealedRowParam {}

/// What a [row system](crate::each) can take as an argument.
///
/// Of its own row: `&T`, `&mut T`, [`Mut`], [`Has`], [`Entity`], a derived query, an `Option` of one of these or of a
/// tuple of them, and the row's own [`Rng`](crate::Rng) and [`EdgesMut`](crate::EdgesMut). Of the rest,
/// what many threads can share: [`Res`](crate::Res), [`Time`](crate::Time), [`Entities`](crate::Entities), a
/// [`Query`](crate::Query) or [`Packed`](crate::Packed) view that only reads, [`Provided`](crate::Provided),
/// [`ValueIndex`](crate::ValueIndex), [`SpatialIndex`](crate::SpatialIndex),
/// [`Related`](crate::Related), [`ManagerRef`](crate::ManagerRef), and [`Commands`](crate::Commands).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something a row system can take",
    note = "a row system takes `&T`, `&mut T`, `Mut<T>`, `Has<T>`, `Option<&T>`, `Entity`, `Res`, `Time`, `Rng`, `Commands`, `Entities`, `Related`, `Provided`, `ManagerRef`, `Packed`, indexes and read-only queries"
)]
pub trait RowParam: SealedRowParam {
    /// This parameter, borrowing for `'a`.
    type Item<'a>;

    /// The term that it adds to the system's query.
    #[doc(hidden)]
    type Data: QueryData + 'static;

    /// What it keeps between runs, for one world.
    #[doc(hidden)]
    type State: Send + Sync + 'static;

    /// What it needs for a batch of rows.
    #[doc(hidden)]
    type Shared<'w>;

    /// Declares all that it borrows, apart from `Data`.
    #[doc(hidden)]
    fn declare(access: &mut DeclaredAccess);

    #[doc(hidden)]
    fn init(setup: &mut Setup<'_>) -> Self::State;

    /// Begins a run, and tells whether `share` will succeed.
    ///
    /// # Safety
    /// The state was made for the run's world, and nothing runs meanwhile that conflicts with the system.
    #[doc(hidden)]
    #[inline]
    unsafe fn prepare(_: &mut Self::State, _: SystemRun<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// # Safety
    /// `prepare` succeeded for this run, and for `'w` nothing runs that conflicts with the system.
    #[doc(hidden)]
    unsafe fn share<'w>(state: &'w Self::State, run: SystemRun<'w>, arena: &mut SpareArena<'w>) -> Self::Shared<'w>;

    #[doc(hidden)]
    fn item<'a, 'w: 'a>(data: <Self::Data as QueryData>::Item<'w>, shared: &'a mut Self::Shared<'w>) -> Self::Item<'a>;
}

/// A parameter that is a term of the query and nothing else, so that it can stand in an `Option`.
#[diagnostic::on_unimplemented(
    message = "a row system cannot take `{Self}` in an `Option`",
    note = "an `Option` holds `&T`, `&mut T`, `Mut<T>`, a tuple of these, a derived query, or a `Res`; `T` needs `impl Component`"
)]
pub trait RowTerm: RowParam {}

/// Makes a term of a query a row parameter. `$Item` borrows for `'a`.
macro_rules! row_term {
    ([$($generics:tt)*] $Param:ty => $Item:ty, $Data:ty) => {
        impl<$($generics)*> SealedRowParam for $Param {}
        impl<$($generics)*> RowTerm for $Param {}

        impl<$($generics)*> RowParam for $Param {
            type Item<'a> = $Item;
            type Data = $Data;
            type State = ();
            type Shared<'w> = ();

            fn declare(_: &mut DeclaredAccess) {}

            fn init(_: &mut Setup<'_>) {}

            #[inline(always)]
            unsafe fn share<'w>((): &'w (), _: SystemRun<'w>, _: &mut SpareArena<'w>) {}

            #[inline(always)]
            fn item<'a, 'w: 'a>(data: <$Data as QueryData>::Item<'w>, (): &'a mut Self::Shared<'w>) -> Self::Item<'a> {
                data.into()
            }
        }
    };
}

row_term!([T: Component] RowRef<T> => &'a T, &'static T);
row_term!([T: Component] RowMut<T> => &'a mut T, &'static mut T);
row_term!([T: Component] Mut<'_, T> => Mut<'a, T>, Mut<'static, T>);
row_term!([T: Component] Has<T> => Has<T>, Has<T>);
row_term!([] Entity => Entity, Entity);

impl<P: RowTerm> SealedRowParam for Option<P> {}
impl<P: RowTerm> RowTerm for Option<P> {}

impl<P: RowTerm> RowParam for Option<P> {
    type Item<'a> = Option<P::Item<'a>>;
    type Data = Option<P::Data>;
    type State = P::State;
    type Shared<'w> = P::Shared<'w>;

    fn declare(_: &mut DeclaredAccess) {}

    fn init(setup: &mut Setup<'_>) -> P::State {
        P::init(setup)
    }

    #[inline(always)]
    unsafe fn share<'w>(state: &'w P::State, run: SystemRun<'w>, arena: &mut SpareArena<'w>) -> P::Shared<'w> {
        // SAFETY: a term uses nothing but its row, so it has nothing to declare or to prepare.
        unsafe { P::share(state, run, arena) }
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(data: <Self::Data as QueryData>::Item<'w>, shared: &'a mut P::Shared<'w>) -> Self::Item<'a> {
        Some(P::item(data?, shared))
    }
}

/// A parameter that only reads and leaves its state alone, so that many threads can fetch it at once.
pub(super) trait SharedParam: SystemParam {
    /// # Safety
    /// `state` was made for the run's world, and for `'w` nothing runs that conflicts with the system.
    unsafe fn fetch_shared<'w>(state: &'w Self::State, run: SystemRun<'w>) -> Result<Self::Item<'w>, Error>;

    /// The copy that one row is given.
    fn for_row<'a, 'w: 'a>(shared: &'a mut Self::Item<'w>) -> Self::Item<'a>;
}

/// Makes a [`SharedParam`] a row parameter, which is fetched once for each batch.
macro_rules! shared_in_rows {
    ([$($generics:tt)*] $Param:ty) => {
        impl<$($generics)*> super::row::SealedRowParam for $Param {}

        impl<$($generics)*> super::RowParam for $Param {
            type Item<'a> = <Self as SystemParam>::Item<'a>;
            type Data = ();
            type State = <Self as SystemParam>::State;
            type Shared<'w> = <Self as SystemParam>::Item<'w>;

            fn declare(access: &mut DeclaredAccess) {
                <Self as SystemParam>::declare(access);
            }

            fn init(setup: &mut Setup<'_>) -> <Self as SystemParam>::State {
                <Self as SystemParam>::init(setup)
            }

            #[inline]
            unsafe fn prepare(state: &mut <Self as SystemParam>::State, run: SystemRun<'_>) -> Result<(), Error> {
                // SAFETY: the caller promises that the state is this world's, and that nothing conflicting runs.
                unsafe { <Self as SystemParam>::fetch(state, run, &mut None) }.map(|_| ())
            }

            #[inline(always)]
            unsafe fn share<'w>(state: &'w <Self as SystemParam>::State, run: SystemRun<'w>, _: &mut SpareArena<'w>) -> Self::Shared<'w> {
                // SAFETY: the state was prepared for this world, and the caller promises that nothing conflicting runs.
                unsafe { Self::fetch_shared(state, run) }.expect("it was there when the run was prepared")
            }

            #[inline(always)]
            fn item<'a, 'w: 'a>((): <() as heddle_storage::QueryData>::Item<'w>, shared: &'a mut Self::Shared<'w>) -> <Self as super::RowParam>::Item<'a> {
                Self::for_row(shared)
            }
        }
    };
}
pub(super) use shared_in_rows;
