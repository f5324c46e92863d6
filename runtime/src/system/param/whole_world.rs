//! The whole world as a parameter.

use super::{SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::{DeclaredAccess, WorldUse};
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use crate::world::World;

impl SealedParam for &mut World {}

impl SystemParam for &mut World {
    type Item<'w> = &'w mut World;
    type State = ();

    fn declare(access: &mut DeclaredAccess) {
        access.use_world(WorldUse::Whole);
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), run: SystemRun<'w>, _: &mut SpareArena<'w>) -> Result<&'w mut World, Error> {
        // SAFETY: such a system runs alone, and its check refuses any other borrow of the world.
        Ok(unsafe { run.whole_world() })
    }
}
