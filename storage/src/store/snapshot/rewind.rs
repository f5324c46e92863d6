//! What the owner of a store needs to know, and to do, about the entities that a restore takes away.

use super::Image;
use crate::{ComponentType, Entity, Store};

impl ComponentType {
    /// Whether the type has a [destroy hook](crate::Component::ON_DESTROY).
    #[doc(hidden)]
    pub fn has_destroy_hook(self) -> bool {
        self.on_destroy().is_some()
    }
}

impl Store {
    /// Whether `entity` is alive or has died. If neither, a later spawn may get its handle.
    pub fn has_spawned(&self, entity: Entity) -> bool {
        self.slots.has_given_out(entity)
    }

    /// Drops every entity and component as a restore does, with no hook. The store keeps any destructor's panic.
    pub fn clear_without_hooks(&mut self) {
        let empty = Image { is_whole: true, ..Image::default() };
        let is_whole = self.restore(&empty, |_| false);
        debug_assert!(is_whole, "an empty image has nothing to clone");
    }

    /// Runs the destroy hook of the `ty` that `entity` has, if any, and leaves the value for a restore to drop.
    pub fn run_destroy_hook(&mut self, entity: Entity, ty: ComponentType) {
        let Ok((column, row)) = self.find(entity, self.types.id(ty.id())) else { return };
        let value = column.at(row);
        // SAFETY: the column of `ty`'s id holds values of `ty`, and `find` gave a live row of it.
        unsafe { self.run_hook(ty.on_destroy(), entity, value) };
    }
}
