//! The parameter `Rng`: the stream of one run of a system, or of one row of it.

use super::row::SealedRowParam;
use super::{ReadOnlyParam, RowParam, SealedParam, SpareArena, SystemParam};
use crate::base::{Error, Rng};
use crate::system::access::DeclaredAccess;
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use heddle_storage::{Entity, QueryData};

impl SealedParam for Rng {}
impl ReadOnlyParam for Rng {}

impl SystemParam for Rng {
    type Item<'w> = Rng;
    type State = ();

    fn declare(access: &mut DeclaredAccess) {
        access.draw_numbers();
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), run: SystemRun<'w>, _: &mut SpareArena<'w>) -> Result<Rng, Error> {
        Ok(run.rng())
    }
}

impl SealedRowParam for Rng {}

impl RowParam for Rng {
    type Item<'a> = Rng;
    type Data = Entity;
    type State = ();
    type Shared<'w> = Rng;

    fn declare(access: &mut DeclaredAccess) {
        <Self as SystemParam>::declare(access);
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline(always)]
    unsafe fn share<'w>(_: &'w (), run: SystemRun<'w>, _: &mut SpareArena<'w>) -> Rng {
        run.rng()
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(entity: <Entity as QueryData>::Item<'w>, rng: &'a mut Self::Shared<'w>) -> Rng {
        rng.for_entity(entity)
    }
}
