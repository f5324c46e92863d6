//! The views of a packed type as parameters.

use super::row::{SharedParam, shared_in_rows};
use super::{ReadOnlyParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::{AccessKey, DeclaredAccess};
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use heddle_scheduler::Mode;
use heddle_storage::{Component, ComponentType, Packed, PackedMut};

impl<T: Component> SealedParam for Packed<'_, T> {}
impl<T: Component> ReadOnlyParam for Packed<'_, T> {}

impl<T: Component> SystemParam for Packed<'_, T> {
    type Item<'w> = Packed<'w, T>;
    type State = ();

    fn declare(access: &mut DeclaredAccess) {
        access.claim_in_world(AccessKey::Component(ComponentType::of::<T>()), Mode::Read);
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(state: &'w mut (), run: SystemRun<'w>, _: &mut SpareArena<'w>) -> Result<Packed<'w, T>, Error> {
        // SAFETY: the caller promises that the state is this world's, and that nothing conflicting runs.
        unsafe { Self::fetch_shared(state, run) }
    }
}

impl<T: Component> SharedParam for Packed<'_, T> {
    #[inline]
    unsafe fn fetch_shared<'w>(_: &'w (), run: SystemRun<'w>) -> Result<Self::Item<'w>, Error> {
        // SAFETY: a read of every `T` is declared.
        Ok(unsafe { run.world().store() }.packed())
    }

    #[inline(always)]
    fn for_row<'a, 'w: 'a>(shared: &'a mut Self::Item<'w>) -> Self::Item<'a> {
        shared.reborrow()
    }
}

shared_in_rows!([T: Component] Packed<'_, T>);

impl<T: Component> SealedParam for PackedMut<'_, T> {}

impl<T: Component> SystemParam for PackedMut<'_, T> {
    type Item<'w> = PackedMut<'w, T>;
    type State = ();

    fn declare(access: &mut DeclaredAccess) {
        access.claim_in_world(AccessKey::Component(ComponentType::of::<T>()), Mode::Write);
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), run: SystemRun<'w>, _: &mut SpareArena<'w>) -> Result<PackedMut<'w, T>, Error> {
        // SAFETY: a write of every `T` is declared, so nothing else uses them.
        Ok(unsafe { run.world().store().packed_unchecked(run.window().now) })
    }
}
