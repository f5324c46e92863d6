//! Methods that exist only to give a useful compile error. No call of one compiles.
//!
//! Without them, the compiler says that a `SystemConfig` is not an iterator, and that a row function has no `run_if`.

use super::config::SystemConfig;
use heddle_storage::{Mut, QueryFields};
use std::marker::PhantomData;

#[diagnostic::on_unimplemented(
    message = "`filter` and `matching` must come directly after `each(..)`",
    label = "too late for a filter",
    note = "write `each(function).filter::<F>().run_if(..)`: after `run_if`, `after`, `label` and the like, the system's type is erased",
    note = "a system that is not made by `each` puts its filter in its query: `Query<&Pos, With<Player>>`"
)]
pub trait FilterComesFirst {}

#[doc(hidden)]
impl SystemConfig {
    pub fn filter<F: FilterComesFirst>(self) -> Self {
        self
    }

    pub fn matching(self, _: impl FilterComesFirst) -> Self {
        self
    }
}

#[diagnostic::on_unimplemented(
    message = "this function takes components directly, so it is a system only inside `each(..)`",
    label = "wrap the function in `each(..)` first",
    note = "write `each(function).run_if(..)`, and the same for `after`, `before`, `label`, `named` and `mask`"
)]
pub trait WrappedInEach {}

/// Gives each method of `IntoSystem` a namesake.
macro_rules! namesakes {
    ($($method:ident)*) => {$(
        fn $method<Argument: WrappedInEach>(self, _: Argument) -> SystemConfig {
            unreachable!("nothing implements `WrappedInEach`")
        }
    )*};
}

/// A function that takes a component of its own row. No such function is an `IntoSystem`, so the methods never clash.
#[doc(hidden)]
pub trait BareRowFunction<M>: Sized {
    namesakes!(named label before after run_if mask collecting);
}

/// A tuple of parameters of which one, at `Place`, is a component of the row.
pub trait HasRowTerm<Place> {}

pub struct FirstIsReferenceOrStruct;
pub struct FirstIsMut;
pub struct Later<Place>(PhantomData<Place>);

macro_rules! bare_row_function {
    () => {};
    ($First:ident $first:ident $(, $P:ident $p:ident)*) => {
        impl<$First: QueryFields, $($P),*> HasRowTerm<FirstIsReferenceOrStruct> for ($First, $($P,)*) {}
        impl<$First, $($P),*> HasRowTerm<FirstIsMut> for (Mut<'_, $First>, $($P,)*) {}
        impl<Place, $First, $($P),*> HasRowTerm<Later<Place>> for ($First, $($P,)*) where ($($P,)*): HasRowTerm<Place> {}

        impl<Func, Output, Place, $First, $($P),*> BareRowFunction<(fn($First, $($P),*) -> Output, Place)> for Func
        where
            Func: FnOnce($First, $($P),*) -> Output,
            ($First, $($P,)*): HasRowTerm<Place>,
        {
        }
    };
}

heddle_storage::for_tuples!(bare_row_function);
