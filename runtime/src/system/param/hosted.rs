//! The parameters that borrow what a runtime holds: provided values and managers.

use super::borrow::borrow_type;
use super::row::{SharedParam, shared_in_rows};
use super::{ReadOnlyParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::DeclaredAccess;
use crate::system::manager::Manager;
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use heddle_scheduler::Mode;
use std::any::Any;

borrow_type! {
    /// A system parameter that reads a value given to [`Runtime::provide`](crate::Runtime::provide).
    Provided(&T)
}

borrow_type! {
    /// A system parameter that reads one of the runtime's [managers](crate::Manager).
    ManagerRef(&T)
}

borrow_type! {
    /// A system parameter that writes one of the runtime's [managers](crate::Manager).
    ManagerMut(&mut T)
}

fn not_provided<T>() -> Error {
    Error::not_provided::<T>("a system")
}

impl<T: Any + Send + Sync> SealedParam for Provided<'_, T> {}
impl<T: Any + Send + Sync> ReadOnlyParam for Provided<'_, T> {}

impl<T: Any + Send + Sync> SystemParam for Provided<'_, T> {
    type Item<'w> = Provided<'w, T>;
    type State = ();

    fn declare(access: &mut DeclaredAccess) {
        access.need_provided::<T>();
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut (),
        run: SystemRun<'w>,
        _: &mut SpareArena<'w>,
    ) -> Result<Provided<'w, T>, Error> {
        // SAFETY: the caller promises that the state is this world's, and that nothing conflicting runs.
        unsafe { Self::fetch_shared(state, run) }
    }
}

impl<T: Any + Send + Sync> SharedParam for Provided<'_, T> {
    #[inline]
    unsafe fn fetch_shared<'w>(_: &'w (), run: SystemRun<'w>) -> Result<Self::Item<'w>, Error> {
        run.step().host.provided().map(Provided).ok_or_else(not_provided::<T>)
    }

    #[inline(always)]
    fn for_row<'a, 'w: 'a>(shared: &'a mut Self::Item<'w>) -> Self::Item<'a> {
        Provided(shared.0)
    }
}

shared_in_rows!([T: Any + Send + Sync] Provided<'_, T>);

impl<M: Manager> SealedParam for ManagerRef<'_, M> {}
impl<M: Manager> ReadOnlyParam for ManagerRef<'_, M> {}

impl<M: Manager> SystemParam for ManagerRef<'_, M> {
    type Item<'w> = ManagerRef<'w, M>;
    type State = ();

    fn declare(access: &mut DeclaredAccess) {
        access.claim_manager::<M>(Mode::Read);
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut (),
        run: SystemRun<'w>,
        _: &mut SpareArena<'w>,
    ) -> Result<ManagerRef<'w, M>, Error> {
        // SAFETY: the caller promises that the state is this world's, and that nothing conflicting runs.
        unsafe { Self::fetch_shared(state, run) }
    }
}

impl<M: Manager> SharedParam for ManagerRef<'_, M> {
    #[inline]
    unsafe fn fetch_shared<'w>(_: &'w (), run: SystemRun<'w>) -> Result<Self::Item<'w>, Error> {
        run.step().host.get().map(ManagerRef).ok_or_else(not_provided::<M>)
    }

    #[inline(always)]
    fn for_row<'a, 'w: 'a>(shared: &'a mut Self::Item<'w>) -> Self::Item<'a> {
        ManagerRef(shared.0)
    }
}

shared_in_rows!([M: Manager] ManagerRef<'_, M>);

impl<M: Manager> SealedParam for ManagerMut<'_, M> {}

impl<M: Manager> SystemParam for ManagerMut<'_, M> {
    type Item<'w> = ManagerMut<'w, M>;
    type State = ();

    fn declare(access: &mut DeclaredAccess) {
        access.claim_manager::<M>(Mode::Write);
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), run: SystemRun<'w>, _: &mut SpareArena<'w>) -> Result<ManagerMut<'w, M>, Error> {
        let host = run.step().host;
        // SAFETY: the write of this manager is declared, and a segment that uses a manager runs on one world at a time.
        let manager = host.id::<M>().and_then(|id| unsafe { host.get_mut_unchecked(id) });
        manager.map(ManagerMut).ok_or_else(not_provided::<M>)
    }
}
