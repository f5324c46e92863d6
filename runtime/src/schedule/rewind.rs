//! What snapshots need of a schedule's insides.

use super::{Schedule, Slot, SystemId, Tree};
use crate::{Error, World};

impl Tree {
    /// Calls `visit` with `id` and all below it, in tree order and with their depths. It allocates nothing.
    pub(crate) fn visit<E>(
        &self,
        id: SystemId,
        depth: usize,
        visit: &mut impl FnMut(SystemId, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        visit(id, depth)?;
        self[id].members().iter().try_for_each(|&member| self.visit(member, depth + 1, visit))
    }

    /// The enabled systems below `group`, in serial order.
    pub(crate) fn serial_systems(&self, group: SystemId) -> Result<Vec<SystemId>, Error> {
        let mut systems = Vec::new();
        for id in self.serial_order(group)?.into_iter().filter(|&id| self[id].enabled) {
            match self[id].system() {
                Some(_) => systems.push(id),
                None => systems.extend(self.serial_systems(id)?),
            }
        }
        Ok(systems)
    }
}

impl Schedule {
    /// The slot of `world`, if the schedule has met it.
    pub(crate) fn slot_of(&self, world: &World) -> Option<Slot> {
        let is_world = |known: &super::Attachment| known.world.as_ref().is_some_and(|(id, _)| *id == world.id());
        self.attachments.iter().position(is_world).map(Slot)
    }

    /// Ends the life of the deferred handles that systems were given on the world of `slot`.
    pub(crate) fn expire_deferred(&mut self, slot: Slot) {
        self.attachments[slot.0].spawned.clear();
    }
}
