//! The parameters through which a system changes a world's structure, now or from another thread.

use super::row::SealedRowParam;
use super::{RowParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::{CHANGES_THE_WORLD, DeclaredAccess, WorldUse};
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use crate::world::commands::{Arena, Commands, Inbox};
use heddle_storage::QueryData;

impl SealedParam for Commands<'_> {}

impl SystemParam for Commands<'_> {
    type Item<'w> = Commands<'w>;
    type State = ();

    fn declare(access: &mut DeclaredAccess) {
        access.record_commands();
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), _: SystemRun<'w>, arena: &mut SpareArena<'w>) -> Result<Commands<'w>, Error> {
        Ok(Commands { arena: arena.take().expect("a system asks for commands once") })
    }
}

impl SealedRowParam for Commands<'_> {}

impl RowParam for Commands<'_> {
    type Item<'a> = Commands<'a>;
    type Data = ();
    type State = ();
    type Shared<'w> = &'w mut Arena;

    fn declare(access: &mut DeclaredAccess) {
        <Self as SystemParam>::declare(access);
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline(always)]
    unsafe fn share<'w>(_: &'w (), _: SystemRun<'w>, arena: &mut SpareArena<'w>) -> &'w mut Arena {
        arena.take().expect("a system asks for commands once")
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>((): <() as QueryData>::Item<'w>, arena: &'a mut Self::Shared<'w>) -> Commands<'a> {
        Commands { arena }
    }
}

impl SealedParam for Inbox {}

impl SystemParam for Inbox {
    type Item<'w> = Inbox;
    type State = Inbox;

    fn declare(access: &mut DeclaredAccess) {
        access.use_world(WorldUse::Outside);
        access.need_schedule(CHANGES_THE_WORLD);
    }

    fn init(setup: &mut Setup<'_>) -> Inbox {
        setup.world().inbox()
    }

    #[inline]
    unsafe fn fetch<'w>(inbox: &'w mut Inbox, _: SystemRun<'w>, _: &mut SpareArena<'w>) -> Result<Inbox, Error> {
        Ok(inbox.clone())
    }
}
