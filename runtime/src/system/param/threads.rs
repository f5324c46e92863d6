//! The schedule's threads as a parameter.

use super::{ReadOnlyParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::parallel::Parallel;
use crate::system::access::DeclaredAccess;
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;

impl SealedParam for Parallel {}
impl ReadOnlyParam for Parallel {}

impl SystemParam for Parallel {
    type Item<'w> = Parallel;
    type State = ();

    fn declare(_: &mut DeclaredAccess) {}

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), run: SystemRun<'w>, _: &mut SpareArena<'w>) -> Result<Parallel, Error> {
        Ok(run.step().parallel.clone())
    }
}
