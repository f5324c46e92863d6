//! Commands that despawn one entity, or change what it has besides components.

use super::Command;
use crate::base::Error;
use crate::world::commands::Target;
use crate::world::commands::replay::Replay;
use heddle_storage::Mask;

#[derive(Clone, Copy)]
pub(in crate::world::commands) struct Despawn<H> {
    pub(in crate::world::commands) entity: H,
}

impl<H: Target> Command for Despawn<H> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        let entity = replay.resolve(self.entity)?;
        replay.world.despawn(entity)
    }
}

pub(in crate::world::commands) struct DespawnTree<H> {
    pub(in crate::world::commands) entity: H,
}

impl<H: Target> Command for DespawnTree<H> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        let entity = replay.resolve(self.entity)?;
        replay.world.despawn_tree(entity)
    }
}

pub(in crate::world::commands) struct SetMask<H> {
    pub(in crate::world::commands) entity: H,
    pub(in crate::world::commands) mask: Mask,
}

impl<H: Target> Command for SetMask<H> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        let entity = replay.resolve(self.entity)?;
        replay.world.set_mask(entity, self.mask)
    }
}

pub(in crate::world::commands) struct SetEnabled<H> {
    pub(in crate::world::commands) entity: H,
    pub(in crate::world::commands) enabled: bool,
}

impl<H: Target> Command for SetEnabled<H> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        let entity = replay.resolve(self.entity)?;
        replay.world.set_enabled(entity, self.enabled)
    }
}

pub(in crate::world::commands) struct SetParent<C, P> {
    pub(in crate::world::commands) child: C,
    pub(in crate::world::commands) parent: P,
}

impl<C: Target, P: Target> Command for SetParent<C, P> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        let child = replay.resolve(self.child)?;
        let parent = replay.resolve(self.parent)?;
        replay.world.set_parent(child, parent)
    }
}
