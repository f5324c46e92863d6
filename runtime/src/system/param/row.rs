//! The parameters of row systems.
//!
//! Each has a part that comes from the row, a term of the system's own query, and a part that is the same for a
//! whole range of rows. Most have only one of the two.

use super::entities::Entities;
use super::params::{SharedParam, SystemParam};
use super::query::QueryState;
use super::rng::Rng;
use super::time::Time;
use super::values::{ManagerRef, Provided, Res};
use crate::base::Error;
use crate::query::Query;
use crate::system::{DeclaredAccess, Manager, Run, Setup};
use crate::world::commands::{Arena, Commands};
use heddle_storage::{Component, Entity, Packed, QueryData, QueryFilter, ReadOnlyData};
use std::any::Any;

pub trait Sealed {}

/// What a [row system](crate::each) can take as an argument.
///
/// Of its own row: `&T`, `&mut T`, an `Option` of either, [`Entity`], and an [`Rng`] that is the row's own. Of the
/// rest, what many threads can share: [`Res`], [`Time`], [`Entities`], a [`Query`] or [`Packed`] view that only
/// reads, [`Provided`], [`ManagerRef`], and [`Commands`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something a row system can take",
    note = "a row system takes `&T`, `&mut T`, `Option<&T>`, `Entity`, `Res`, `Time`, `Rng`, `Commands`, `Entities`, `Provided`, `ManagerRef`, `Packed` and read-only queries"
)]
pub trait RowParam: Sealed {
    /// This parameter, borrowing for `'a`.
    type Item<'a>;

    /// The term that it adds to the system's query.
    #[doc(hidden)]
    type Data: QueryData + 'static;

    #[doc(hidden)]
    type State: Send + Sync + 'static;

    /// What it needs for a range of rows.
    #[doc(hidden)]
    type Shared<'w>;

    /// Declares all but `Data`.
    #[doc(hidden)]
    fn declare(needs: &mut DeclaredAccess);

    #[doc(hidden)]
    fn init(setup: &mut Setup<'_>) -> Self::State;

    /// Begins a run, and tells whether `share` will succeed.
    ///
    /// # Safety
    /// As [`SystemParam::fetch`].
    #[doc(hidden)]
    #[inline]
    unsafe fn prepare(_: &mut Self::State, _: Run<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// # Safety
    /// As [`SystemParam::fetch`], after `prepare` succeeded.
    #[doc(hidden)]
    unsafe fn share<'w>(state: &'w Self::State, run: Run<'w>, arena: &mut Option<&'w mut Arena>) -> Self::Shared<'w>;

    #[doc(hidden)]
    fn item<'a, 'w: 'a>(data: <Self::Data as QueryData>::Item<'w>, shared: &'a mut Self::Shared<'w>) -> Self::Item<'a>;
}

/// A parameter that is a term of the query and nothing else.
macro_rules! row_term {
    ([$($generics:tt)*] $Param:ty => $Item:ty, $Data:ty) => {
        impl<$($generics)*> Sealed for $Param {}

        impl<$($generics)*> RowParam for $Param {
            type Item<'a> = $Item;
            type Data = $Data;
            type State = ();
            type Shared<'w> = ();

            fn declare(_: &mut DeclaredAccess) {}

            fn init(_: &mut Setup<'_>) {}

            #[inline(always)]
            unsafe fn share<'w>((): &'w (), _: Run<'w>, _: &mut Option<&'w mut Arena>) {}

            #[inline(always)]
            fn item<'a, 'w: 'a>(data: <$Data as QueryData>::Item<'w>, (): &'a mut Self::Shared<'w>) -> Self::Item<'a> {
                data
            }
        }
    };
}

row_term!([T: Component] &T => &'a T, &'static T);
row_term!([T: Component] &mut T => &'a mut T, &'static mut T);
row_term!([T: Component] Option<&T> => Option<&'a T>, Option<&'static T>);
row_term!([T: Component] Option<&mut T> => Option<&'a mut T>, Option<&'static mut T>);
row_term!([] Entity => Entity, Entity);

/// A parameter that only reads, and is fetched once for each range.
macro_rules! row_share {
    ([$($generics:tt)*] $Param:ty, $Data:ty, |$data:pat_param, $shared:ident| $item:expr) => {
        impl<$($generics)*> Sealed for $Param {}

        impl<$($generics)*> RowParam for $Param {
            type Item<'a> = <Self as SystemParam>::Item<'a>;
            type Data = $Data;
            type State = <Self as SystemParam>::State;
            type Shared<'w> = <Self as SystemParam>::Item<'w>;

            fn declare(needs: &mut DeclaredAccess) {
                <Self as SystemParam>::declare(needs);
            }

            fn init(setup: &mut Setup<'_>) -> <Self as RowParam>::State {
                <Self as SystemParam>::init(setup)
            }

            #[inline]
            unsafe fn prepare(state: &mut <Self as RowParam>::State, run: Run<'_>) -> Result<(), Error> {
                // SAFETY: the caller's guarantee.
                unsafe { Self::fetch_shared(state, run) }.map(|_| ())
            }

            #[inline(always)]
            unsafe fn share<'w>(state: &'w <Self as RowParam>::State, run: Run<'w>, _: &mut Option<&'w mut Arena>) -> Self::Shared<'w> {
                // SAFETY: the caller's guarantee.
                unsafe { Self::fetch_shared(state, run) }.expect("it was there when the run was prepared")
            }

            #[inline(always)]
            fn item<'a, 'w: 'a>($data: <$Data as QueryData>::Item<'w>, $shared: &'a mut Self::Shared<'w>) -> <Self as RowParam>::Item<'a> {
                $item
            }
        }
    };
}

row_share!([T: Any + Send + Sync] Res<'_, T>, (), |(), value| Res(value.0));
row_share!([T: Any + Send + Sync] Option<Res<'_, T>>, (), |(), value| value.as_deref().map(Res));
row_share!([T: Any + Send + Sync] Provided<'_, T>, (), |(), value| Provided(value.0));
row_share!([M: Manager] ManagerRef<'_, M>, (), |(), manager| ManagerRef(manager.0));
row_share!([T: Component] Packed<'_, T>, (), |(), view| view.reborrow());
row_share!([] Entities<'_>, (), |(), entities| *entities);
row_share!([] Time, (), |(), time| *time);
row_share!([] Rng, Entity, |entity, rng| rng.for_entity(entity));

impl Sealed for Commands<'_> {}

impl RowParam for Commands<'_> {
    type Item<'a> = Commands<'a>;
    type Data = ();
    type State = ();
    type Shared<'w> = &'w mut Arena;

    fn declare(needs: &mut DeclaredAccess) {
        <Self as SystemParam>::declare(needs);
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline(always)]
    unsafe fn share<'w>((): &'w (), _: Run<'w>, arena: &mut Option<&'w mut Arena>) -> &'w mut Arena {
        arena.take().expect("a system asks for commands once")
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>((): <() as QueryData>::Item<'w>, arena: &'a mut Self::Shared<'w>) -> Commands<'a> {
        Commands { arena }
    }
}

impl<D: ReadOnlyData + 'static, F: QueryFilter> Sealed for Query<'_, D, F> {}

impl<D: ReadOnlyData + 'static, F: QueryFilter> RowParam for Query<'_, D, F> {
    type Item<'a> = Query<'a, D, F>;
    type Data = ();
    type State = QueryState<D, F>;
    type Shared<'w> = Query<'w, D, F>;

    fn declare(needs: &mut DeclaredAccess) {
        <Self as SystemParam>::declare(needs);
    }

    fn init(setup: &mut Setup<'_>) -> QueryState<D, F> {
        QueryState::new(setup)
    }

    #[inline]
    unsafe fn prepare(state: &mut QueryState<D, F>, run: Run<'_>) -> Result<(), Error> {
        // SAFETY: the caller's guarantee.
        state.refresh(&unsafe { run.world() }.store);
        Ok(())
    }

    #[inline(always)]
    unsafe fn share<'w>(state: &'w QueryState<D, F>, run: Run<'w>, _: &mut Option<&'w mut Arena>) -> Query<'w, D, F> {
        // SAFETY: the caller's guarantee; the query only reads, so every range may have one.
        unsafe { state.lend(run) }
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>((): <() as QueryData>::Item<'w>, query: &'a mut Self::Shared<'w>) -> Query<'a, D, F> {
        query.reborrow()
    }
}

macro_rules! tuple_row_param {
    ($($P:ident $p:ident),*) => {
        impl<$($P: RowParam),*> Sealed for ($($P,)*) {}

        #[allow(non_snake_case, unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($P: RowParam),*> RowParam for ($($P,)*) {
            type Item<'a> = ($($P::Item<'a>,)*);
            type Data = ($($P::Data,)*);
            type State = ($($P::State,)*);
            type Shared<'w> = ($($P::Shared<'w>,)*);

            fn declare(needs: &mut DeclaredAccess) {
                $($P::declare(needs);)*
            }

            fn init(setup: &mut Setup<'_>) -> Self::State {
                ($($P::init(setup),)*)
            }

            #[inline]
            unsafe fn prepare(($($p,)*): &mut Self::State, run: Run<'_>) -> Result<(), Error> {
                // SAFETY: the caller's guarantee covers each part.
                unsafe { $($P::prepare($p, run)?;)* }
                Ok(())
            }

            #[inline(always)]
            unsafe fn share<'w>(($($p,)*): &'w Self::State, run: Run<'w>, arena: &mut Option<&'w mut Arena>) -> Self::Shared<'w> {
                // SAFETY: the caller's guarantee covers each part.
                unsafe { ($($P::share($p, run, arena),)*) }
            }

            #[inline(always)]
            fn item<'a, 'w: 'a>(($($P,)*): <Self::Data as QueryData>::Item<'w>, ($($p,)*): &'a mut Self::Shared<'w>) -> Self::Item<'a> {
                ($($P::item($P, $p),)*)
            }
        }
    };
}

heddle_storage::for_tuples!(tuple_row_param);
