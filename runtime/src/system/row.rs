//! Row systems: functions that are called once for each matching entity.

use super::body::SystemBody;
use super::config::{Code, IntoSystem, SystemConfig};
use super::function::SystemOutput;
use crate::base::SystemResult;
use crate::system::param::RowParam;
use heddle_storage::{Filter, QueryFilter};
use std::marker::PhantomData;

pub trait SealedRowFn<M> {}

/// A function that [`each`] accepts: its arguments are all [`RowParam`]s. `M` is its signature.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a row system",
    note = "each argument must be `&T`, `&mut T`, `Mut<T>`, `Has<T>` or an `Option` of one, where `T` has `impl Component for T {{}}`; or `Entity`, `Res`, `Time`, `Rng`, `Commands`, `Entities` or a read-only `Query`",
    note = "it takes at most 12 arguments (tuples nest), returns `()` or a `Result<(), E>`, and what it captures must be `Send`, `Sync` and `'static`",
    note = "rows run on many threads, so it cannot take `ResMut`, `Local` or a mutable `Query`, nor change what it captures; for those, write a system with a `Query` and leave out `each`"
)]
pub trait RowFn<M>: SealedRowFn<M> + Send + Sync + 'static {
    #[doc(hidden)]
    type Params: RowParam;

    #[doc(hidden)]
    fn call(&self, params: <Self::Params as RowParam>::Item<'_>) -> SystemResult;
}

macro_rules! row_fn {
    ($($P:ident $p:ident),*) => {
        impl<Func: Fn($($P),*) -> Output, Output, $($P),*> SealedRowFn<fn($($P),*) -> Output> for Func {}

        // The first bound infers the parameters; the second lets them borrow for any time.
        #[diagnostic::do_not_recommend]
        impl<Func, Output: SystemOutput, $($P: RowParam),*> RowFn<fn($($P),*) -> Output> for Func
        where
            Func: Fn($($P),*) -> Output + Fn($($P::Item<'_>),*) -> Output + Send + Sync + 'static,
        {
            type Params = ($($P,)*);

            #[inline(always)]
            fn call(&self, ($($p,)*): ($($P::Item<'_>,)*)) -> SystemResult {
                // Picks the second bound.
                #[allow(clippy::too_many_arguments)]
                #[inline(always)]
                fn call<Output, $($P),*>(function: &impl Fn($($P),*) -> Output, $($p: $P),*) -> Output {
                    function($($p),*)
                }
                call(self, $($p),*).into_result()
            }
        }
    };
}

heddle_storage::for_tuples!(row_fn);

/// A row system, made by [`each`].
#[must_use = "add it to a schedule"]
pub struct Each<Func, M, F = ()> {
    function: Func,
    matching: Option<Filter>,
    types: PhantomData<fn() -> (M, F)>,
}

/// Makes a system that calls `function` once for each enabled entity that has the components it takes.
///
/// Heddle splits the rows over threads, vectorises the loop, and runs neighbouring row systems on the same rows
/// while those are in cache. If rows return errors, every row is still visited, and the first error is reported.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # struct Vel(f32);
/// # struct Parked;
/// # struct Gravity(f32);
/// # impl Component for Vel {}
/// # impl Component for Parked {}
/// fn fall(vel: &mut Vel, gravity: Res<Gravity>, time: Time) {
///     vel.0 -= gravity.0 * time.delta();
/// }
///
/// Schedule::new().add(each(fall).filter::<Without<Parked>>())?;
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub fn each<Func: RowFn<M>, M>(function: Func) -> Each<Func, M> {
    Each { function, matching: None, types: PhantomData }
}

impl<Func, M, F: QueryFilter> Each<Func, M, F> {
    /// Keeps only the entities that also pass `G`.
    pub fn filter<G: QueryFilter>(self) -> Each<Func, M, (F, G)> {
        Each { function: self.function, matching: self.matching, types: PhantomData }
    }

    /// Keeps only the entities that also match `filter`, which replaces any run-time filter given before.
    pub fn matching(self, filter: Filter) -> Self {
        Self { matching: Some(filter), ..self }
    }
}

impl<Func: RowFn<M>, M: 'static, F: QueryFilter> Each<Func, M, F> {
    /// Has a row that returns an error or panics lose only its own commands. Otherwise it drops those of every row.
    ///
    /// The first such row is still reported, and what it wrote before it failed stays. The rows are called one at a
    /// time, so the loop is not vectorised.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// # struct Prey(Entity);
    /// # struct Hp(u32);
    /// # impl Component for Prey {}
    /// # impl Component for Hp {}
    /// fn eat(prey: &Prey, health: Query<&Hp>, mut commands: Commands) -> SystemResult {
    ///     if health.get(prey.0)?.0 == 0 {
    ///         commands.despawn(prey.0);
    ///     }
    ///     Ok(())
    /// }
    ///
    /// let (mut world, mut schedule) = (World::new(), Schedule::new());
    /// let sheep = world.spawn(Hp(0));
    /// world.spawn_batch([Prey(Entity::NULL), Prey(sheep)]);
    /// schedule.add(each(eat).isolate_failures())?;
    /// assert!(schedule.tick(&mut world, 1.0).is_err());
    /// assert!(!world.is_alive(sheep));
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    pub fn isolate_failures(self) -> SystemConfig {
        let body = SystemBody::rows::<Func, M, F>(self.function, self.matching);
        Code::of::<Func>(body.with_isolated_rows()).into()
    }
}

/// Tells the implementations of [`IntoSystem`] apart.
pub struct IsRows;

#[diagnostic::do_not_recommend]
impl<Func: RowFn<M>, M: 'static, F: QueryFilter> IntoSystem<IsRows> for Each<Func, M, F> {
    fn into_system(self) -> SystemConfig {
        Code::of::<Func>(SystemBody::rows::<Func, M, F>(self.function, self.matching)).into()
    }
}

crate::base::opaque_debug!([Func, M, F] Each<Func, M, F>);
