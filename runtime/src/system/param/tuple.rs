//! A tuple of parameters is a parameter.

use super::row::{RowTerm, SealedRowParam};
use super::{ReadOnlyParam, RowParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::DeclaredAccess;
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use heddle_storage::QueryData;

macro_rules! tuple_param {
    ($($P:ident $p:ident),*) => {
        impl<$($P: SystemParam),*> SealedParam for ($($P,)*) {}
        impl<$($P: ReadOnlyParam),*> ReadOnlyParam for ($($P,)*) {}

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($P: SystemParam),*> SystemParam for ($($P,)*) {
            type Item<'w> = ($($P::Item<'w>,)*);
            type State = ($($P::State,)*);

            fn declare(access: &mut DeclaredAccess) {
                $($P::declare(access);)*
            }

            fn init(setup: &mut Setup<'_>) -> Self::State {
                ($($P::init(setup),)*)
            }

            #[inline]
            unsafe fn fetch<'w>(($($p,)*): &'w mut Self::State, run: SystemRun<'w>, arena: &mut SpareArena<'w>) -> Result<Self::Item<'w>, Error> {
                // SAFETY: each part has its own state, and the system's declared access holds that of each part.
                Ok(unsafe { ($($P::fetch($p, run, arena)?,)*) })
            }

            unsafe fn matched(($($p,)*): &mut Self::State, run: SystemRun<'_>) -> Option<usize> {
                // SAFETY: each part has its own state, and the system's declared access holds that of each part.
                unsafe { [None, $($P::matched($p, run)),*] }.into_iter().flatten().reduce(|a: usize, b| a + b)
            }
        }
    };
}

heddle_storage::for_tuples!(tuple_param);

macro_rules! tuple_row_param {
    ($($P:ident $p:ident),*) => {
        impl<$($P: RowParam),*> SealedRowParam for ($($P,)*) {}
        impl<$($P: RowTerm),*> RowTerm for ($($P,)*) {}

        #[allow(non_snake_case, unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($P: RowParam),*> RowParam for ($($P,)*) {
            type Item<'a> = ($($P::Item<'a>,)*);
            type Data = ($($P::Data,)*);
            type State = ($($P::State,)*);
            type Shared<'w> = ($($P::Shared<'w>,)*);

            fn declare(access: &mut DeclaredAccess) {
                $($P::declare(access);)*
            }

            fn init(setup: &mut Setup<'_>) -> Self::State {
                ($($P::init(setup),)*)
            }

            #[inline]
            unsafe fn prepare(($($p,)*): &mut Self::State, run: SystemRun<'_>) -> Result<(), Error> {
                // SAFETY: each part has its own state, and the system's declared access holds that of each part.
                unsafe { $($P::prepare($p, run)?;)* }
                Ok(())
            }

            #[inline(always)]
            unsafe fn share<'w>(($($p,)*): &'w Self::State, run: SystemRun<'w>, arena: &mut SpareArena<'w>) -> Self::Shared<'w> {
                // SAFETY: each part has its own state, and the system's declared access holds that of each part.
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
