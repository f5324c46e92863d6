//! Parameters that are made of others: a struct of parameters is a parameter.
//!
//! Users implement only safe traits that name a struct's fields and build it from them. All that unsafe code relies on
//! is forwarded to the tuple of the fields, so a struct has that tuple's access, and stays on a thread if the tuple must.

use super::row::{RowTerm, SealedRowParam};
use super::{ReadOnlyParam, RowParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::DeclaredAccess;
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use heddle_storage::{Component, FromFields, QueryData};
use std::marker::PhantomData;

/// A struct that is made of parameters. `#[derive(SystemParam)]` and `#[derive(QueryData)]` implement it.
///
/// The struct is a [`SystemParam`] if each field is one, and a [`RowParam`] if each field is that. It must also
/// implement [`FromFields`].
///
/// ```
/// use heddle_ecs::{FromFields, ParamFields, prelude::*};
///
/// struct Score(u32);
///
/// struct Scoring<'w> {
///     score: ResMut<'w, Score>,
///     time: Time,
/// }
///
/// impl<'a> ParamFields for Scoring<'a> {
///     type Fields = (ResMut<'a, Score>, Time);
///     type Item<'w> = Scoring<'w>;
/// }
///
/// impl<'w> FromFields<(ResMut<'w, Score>, Time)> for Scoring<'w> {
///     fn from_fields((score, time): (ResMut<'w, Score>, Time)) -> Self {
///         Self { score, time }
///     }
/// }
///
/// Schedule::new().add(|mut scoring: Scoring| scoring.score.0 += scoring.time.tick() as u32)?;
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub trait ParamFields {
    /// The tuple of its parameters.
    type Fields;

    /// The struct, borrowing for `'w`.
    type Item<'w>;
}

// Rust does not let one implementation cover every `ParamFields` type and another every `&T`, since a user's crate
// could make a reference both. So references are `ParamFields` too, each made of one row parameter that does the work.

pub struct RowRef<T>(PhantomData<T>);
pub struct RowMut<T>(PhantomData<T>);

impl<T: Component> ParamFields for &T {
    type Fields = RowRef<T>;
    type Item<'w> = &'w T;
}

impl<T: Component> ParamFields for &mut T {
    type Fields = RowMut<T>;
    type Item<'w> = &'w mut T;
}

/// Declares `$Builds`: the `$Param`s whose items an `Item` can be built from.
///
/// This only restates a bound on [`FromFields`] with the tuple as its subject. The compiler cannot check the direct
/// form for a derived struct, whose tuple it has yet to infer when it meets the bound.
macro_rules! builds {
    ($Builds:ident: $Param:ident) => {
        pub trait $Builds<'w, Item>: $Param {
            fn build(fields: Self::Item<'w>) -> Item;
        }

        impl<'w, P: $Param, Item: FromFields<P::Item<'w>>> $Builds<'w, Item> for P {
            #[inline(always)]
            fn build(fields: P::Item<'w>) -> Item {
                Item::from_fields(fields)
            }
        }
    };
}

builds!(BuildsInSystems: SystemParam);
builds!(BuildsInRows: RowParam);

impl<P: ParamFields> SealedParam for P {}

#[diagnostic::do_not_recommend]
impl<P: ParamFields> ReadOnlyParam for P where for<'w> P::Fields: BuildsInSystems<'w, P::Item<'w>> + ReadOnlyParam {}

#[diagnostic::do_not_recommend]
impl<P: ParamFields<Fields: SystemParam>> SystemParam for P
where
    for<'w> P::Fields: BuildsInSystems<'w, P::Item<'w>>,
{
    type Item<'w> = <P as ParamFields>::Item<'w>;
    type State = <P::Fields as SystemParam>::State;

    fn declare(access: &mut DeclaredAccess) {
        P::Fields::declare(access);
    }

    fn init(setup: &mut Setup<'_>) -> Self::State {
        P::Fields::init(setup)
    }

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut Self::State,
        run: SystemRun<'w>,
        arena: &mut SpareArena<'w>,
    ) -> Result<<Self as SystemParam>::Item<'w>, Error> {
        // SAFETY: the state and the declared access are the fields' own, and nothing runs that conflicts with them.
        unsafe { P::Fields::fetch(state, run, arena) }.map(P::Fields::build)
    }

    unsafe fn matched(state: &mut Self::State, run: SystemRun<'_>) -> Option<usize> {
        // SAFETY: the state and the declared access are the fields' own, and nothing runs that conflicts with them.
        unsafe { P::Fields::matched(state, run) }
    }
}

impl<P: ParamFields> SealedRowParam for P {}

#[diagnostic::do_not_recommend]
impl<P: ParamFields<Fields: RowTerm>> RowTerm for P where for<'w> P::Fields: BuildsInRows<'w, P::Item<'w>> {}

#[diagnostic::do_not_recommend]
impl<P: ParamFields<Fields: RowParam>> RowParam for P
where
    for<'w> P::Fields: BuildsInRows<'w, P::Item<'w>>,
{
    type Item<'a> = <P as ParamFields>::Item<'a>;
    type Data = <P::Fields as RowParam>::Data;
    type State = <P::Fields as RowParam>::State;
    type Shared<'w> = <P::Fields as RowParam>::Shared<'w>;

    fn declare(access: &mut DeclaredAccess) {
        P::Fields::declare(access);
    }

    fn init(setup: &mut Setup<'_>) -> Self::State {
        P::Fields::init(setup)
    }

    #[inline]
    unsafe fn prepare(state: &mut Self::State, run: SystemRun<'_>) -> Result<(), Error> {
        // SAFETY: the state and the declared access are the fields' own, and nothing runs that conflicts with them.
        unsafe { P::Fields::prepare(state, run) }
    }

    #[inline(always)]
    unsafe fn share<'w>(state: &'w Self::State, run: SystemRun<'w>, arena: &mut SpareArena<'w>) -> Self::Shared<'w> {
        // SAFETY: the fields were prepared for this run, and nothing runs that conflicts with them.
        unsafe { P::Fields::share(state, run, arena) }
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(
        data: <Self::Data as QueryData>::Item<'w>,
        shared: &'a mut Self::Shared<'w>,
    ) -> <Self as RowParam>::Item<'a> {
        P::Fields::build(P::Fields::item(data, shared))
    }
}
