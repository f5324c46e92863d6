//! The parameters that borrow a singleton.

use super::borrow::borrow_type;
use super::row::{SharedParam, shared_in_rows};
use super::{ReadOnlyParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::{AccessKey, DeclaredAccess, TypeKey};
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use crate::world::{ThreadBound, missing};
use heddle_scheduler::Mode;
use heddle_storage::SingletonId;
use std::any::Any;

borrow_type! {
    /// A system parameter that reads the [singleton](crate::World::set_singleton) `T`.
    ///
    /// If it is not set, the system fails without running. Take an `Option<Res<T>>` to run anyway.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// struct Wage(u32);
    /// struct Savings(u32);
    ///
    /// fn earn(wage: Res<Wage>, mut savings: ResMut<Savings>) {
    ///     savings.0 += wage.0;
    /// }
    ///
    /// let (mut world, mut schedule) = (World::new(), Schedule::new());
    /// world.set_singleton(Wage(3));
    /// world.set_singleton(Savings(10));
    /// schedule.add(earn)?;
    /// schedule.tick(&mut world, 1.0)?;
    /// assert_eq!(world.singleton::<Savings>()?.0, 13);
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    Res(&T)
}

borrow_type! {
    /// A system parameter that writes the [singleton](crate::World::set_singleton) `T`. Otherwise as [`Res`].
    ResMut(&mut T)
}

borrow_type! {
    /// A system parameter that reads and writes a [singleton that is not `Send`](crate::World::set_non_send).
    ///
    /// The system runs on the thread that calls `tick`, while others run beside it.
    NonSend(&mut T)
}

impl<T: Any + Send + Sync> SealedParam for Res<'_, T> {}
impl<T: Any + Send + Sync> ReadOnlyParam for Res<'_, T> {}

impl<T: Any + Send + Sync> SystemParam for Res<'_, T> {
    type Item<'w> = Res<'w, T>;
    type State = SingletonId;

    fn declare(access: &mut DeclaredAccess) {
        access.claim_in_world(AccessKey::Singleton(TypeKey::of::<T>()), Mode::Read);
    }

    fn init(setup: &mut Setup<'_>) -> SingletonId {
        match setup.looked_at() {
            Some(world) => world.store.singletons.id::<T>().unwrap_or(SingletonId::ABSENT),
            None => setup.world().store.singletons.register::<T>(),
        }
    }

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut SingletonId,
        run: SystemRun<'w>,
        _: &mut SpareArena<'w>,
    ) -> Result<Res<'w, T>, Error> {
        // SAFETY: the caller promises that the state is this world's, and that nothing conflicting runs.
        unsafe { Self::fetch_shared(state, run) }
    }
}

impl<T: Any + Send + Sync> SharedParam for Res<'_, T> {
    #[inline]
    unsafe fn fetch_shared<'w>(id: &'w SingletonId, run: SystemRun<'w>) -> Result<Self::Item<'w>, Error> {
        // SAFETY: the read of this singleton is declared.
        let store = unsafe { run.world().store() };
        store.singletons.get_at(*id).map(Res).ok_or_else(missing::<T>)
    }

    #[inline(always)]
    fn for_row<'a, 'w: 'a>(shared: &'a mut Self::Item<'w>) -> Self::Item<'a> {
        Res(shared.0)
    }
}

shared_in_rows!([T: Any + Send + Sync] Res<'_, T>);

impl<T: Any + Send + Sync> SealedParam for ResMut<'_, T> {}

impl<T: Any + Send + Sync> SystemParam for ResMut<'_, T> {
    type Item<'w> = ResMut<'w, T>;
    type State = SingletonId;

    fn declare(access: &mut DeclaredAccess) {
        access.claim_in_world(AccessKey::Singleton(TypeKey::of::<T>()), Mode::Write);
    }

    fn init(setup: &mut Setup<'_>) -> SingletonId {
        setup.world().store.singletons.register::<T>()
    }

    #[inline]
    unsafe fn fetch<'w>(
        id: &'w mut SingletonId,
        run: SystemRun<'w>,
        _: &mut SpareArena<'w>,
    ) -> Result<ResMut<'w, T>, Error> {
        // SAFETY: the write of this singleton is declared, so nothing else uses the value.
        let value = unsafe { run.world().store().singletons.get_mut_unchecked(*id) };
        value.map(ResMut).ok_or_else(missing::<T>)
    }
}

impl<T: Any> SealedParam for NonSend<'_, T> {}

impl<T: Any> SystemParam for NonSend<'_, T> {
    type Item<'w> = NonSend<'w, T>;
    type State = SingletonId;

    fn declare(access: &mut DeclaredAccess) {
        access.stay_on_owning_thread();
        access.claim_in_world(AccessKey::Singleton(TypeKey::of::<T>()), Mode::Write);
    }

    fn init(setup: &mut Setup<'_>) -> SingletonId {
        setup.world().store.singletons.register::<ThreadBound<T>>()
    }

    #[inline]
    unsafe fn fetch<'w>(
        id: &'w mut SingletonId,
        run: SystemRun<'w>,
        _: &mut SpareArena<'w>,
    ) -> Result<NonSend<'w, T>, Error> {
        // SAFETY: the write of this singleton is declared, so nothing else uses the value.
        let value = unsafe { run.world().store().singletons.get_mut_unchecked(*id) };
        ThreadBound::get_mut(value).map(NonSend)
    }
}

impl<T: Any + Send + Sync> SealedParam for Option<Res<'_, T>> {}
impl<T: Any + Send + Sync> ReadOnlyParam for Option<Res<'_, T>> {}

impl<T: Any + Send + Sync> SystemParam for Option<Res<'_, T>> {
    type Item<'w> = Option<Res<'w, T>>;
    type State = SingletonId;

    fn declare(access: &mut DeclaredAccess) {
        Res::<T>::declare(access);
    }

    fn init(setup: &mut Setup<'_>) -> SingletonId {
        Res::<T>::init(setup)
    }

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut SingletonId,
        run: SystemRun<'w>,
        _: &mut SpareArena<'w>,
    ) -> Result<Option<Res<'w, T>>, Error> {
        // SAFETY: the caller promises that the state is this world's, and that nothing conflicting runs.
        unsafe { Self::fetch_shared(state, run) }
    }
}

impl<T: Any + Send + Sync> SharedParam for Option<Res<'_, T>> {
    #[inline]
    unsafe fn fetch_shared<'w>(id: &'w SingletonId, run: SystemRun<'w>) -> Result<Self::Item<'w>, Error> {
        // SAFETY: the access that is declared and the state are those of the parameter without the `Option`.
        unless_missing(unsafe { Res::fetch_shared(id, run) })
    }

    #[inline(always)]
    fn for_row<'a, 'w: 'a>(shared: &'a mut Self::Item<'w>) -> Self::Item<'a> {
        shared.as_deref().map(Res)
    }
}

shared_in_rows!([T: Any + Send + Sync] Option<Res<'_, T>>);

impl<T: Any + Send + Sync> SealedParam for Option<ResMut<'_, T>> {}

impl<T: Any + Send + Sync> SystemParam for Option<ResMut<'_, T>> {
    type Item<'w> = Option<ResMut<'w, T>>;
    type State = SingletonId;

    fn declare(access: &mut DeclaredAccess) {
        ResMut::<T>::declare(access);
    }

    fn init(setup: &mut Setup<'_>) -> SingletonId {
        ResMut::<T>::init(setup)
    }

    #[inline]
    unsafe fn fetch<'w>(
        id: &'w mut SingletonId,
        run: SystemRun<'w>,
        arena: &mut SpareArena<'w>,
    ) -> Result<Option<ResMut<'w, T>>, Error> {
        // SAFETY: the access that is declared and the state are those of the parameter without the `Option`.
        unless_missing(unsafe { ResMut::<T>::fetch(id, run, arena) })
    }
}

impl<T: Any> SealedParam for Option<NonSend<'_, T>> {}

impl<T: Any> SystemParam for Option<NonSend<'_, T>> {
    type Item<'w> = Option<NonSend<'w, T>>;
    type State = SingletonId;

    fn declare(access: &mut DeclaredAccess) {
        NonSend::<T>::declare(access);
    }

    fn init(setup: &mut Setup<'_>) -> SingletonId {
        NonSend::<T>::init(setup)
    }

    #[inline]
    unsafe fn fetch<'w>(
        id: &'w mut SingletonId,
        run: SystemRun<'w>,
        arena: &mut SpareArena<'w>,
    ) -> Result<Option<NonSend<'w, T>>, Error> {
        // SAFETY: the access that is declared and the state are those of the parameter without the `Option`.
        unless_missing(unsafe { NonSend::<T>::fetch(id, run, arena) })
    }
}

#[inline]
fn unless_missing<T>(fetched: Result<T, Error>) -> Result<Option<T>, Error> {
    match fetched {
        Err(Error::MissingSingleton { .. }) => Ok(None),
        fetched => fetched.map(Some),
    }
}
