//! What the owner of a store needs to know, and to do, about the entities that a restore takes away.

use crate::{ComponentType, Entity, Store, TableId};

impl ComponentType {
    /// Whether the type has a [destroy hook](crate::Component::ON_DESTROY).
    pub fn has_destroy_hook(self) -> bool {
        self.0.on_destroy.is_some()
    }
}

impl Store {
    /// Whether `entity` is alive or has died. If neither, a later spawn may get its handle.
    pub fn has_spawned(&self, entity: Entity) -> bool {
        let Some(slot) = self.slots.slots.get(entity.index()) else { return false };
        if slot.version != entity.version {
            return slot.version > entity.version;
        }
        // A vacant slot holds the version of its next entity, unless it is retired.
        let is_vacant = slot.location.table == TableId::NOWHERE;
        let is_retired = || entity.version() == u32::MAX && !self.slots.free.contains(&entity.slot);
        !is_vacant || is_retired()
    }

    /// Runs the destroy hook of the `ty` that `entity` has, if any, and leaves the value for a restore to drop.
    pub fn run_destroy_hook(&mut self, entity: Entity, ty: ComponentType) {
        let Ok((column, row)) = self.find(entity, self.types.id(ty.id())) else { return };
        let value = column.at(row);
        // SAFETY: the column of `ty`'s id holds values of `ty`, and `find` gave a live row of it.
        unsafe { self.run_hook(ty.0.on_destroy, entity, value) };
    }
}
