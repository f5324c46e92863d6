//! Instantiates a prefab by command.

use super::Prefab;
use crate::world::commands::{CommandBuffer, Commands, DeferredEntity};
use heddle_storage::{Bundle, Entity, flatten};

/// Stands for an [`Instance`](crate::Instance) whose spawn is recorded but not yet applied. Later commands can target
/// any of its parts.
#[derive(Clone, Copy)]
pub struct DeferredInstance<'p> {
    prefab: &'p Prefab,
    root: DeferredEntity,
}

crate::base::opaque_debug!(DeferredInstance<'_>);

impl DeferredInstance<'_> {
    /// The copy of the prefab's root.
    pub fn root(&self) -> DeferredEntity {
        self.root
    }

    /// The copy of the part with this name, if the prefab has one.
    pub fn part(&self, name: &str) -> Option<DeferredEntity> {
        self.prefab.part_named(name).map(|part| self.root.later_by(part))
    }

    /// The copy of `original`, as for [`Instance::copy_of`](crate::Instance::copy_of).
    pub fn copy_of(&self, original: Entity) -> Option<DeferredEntity> {
        self.prefab.part_for(original).map(|part| self.root.later_by(part))
    }
}

impl Commands<'_> {
    /// Records [`World::instantiate`](crate::World::instantiate).
    pub fn instantiate<'p, B: Bundle>(&mut self, prefab: &'p Prefab, overrides: B) -> DeferredInstance<'p> {
        let owned = prefab.clone();
        let overrides = flatten(overrides);
        let root = self.spawn_several(prefab.part_count(), move |world, entities| {
            entities.copy_from_slice(world.instantiate_unsettled(&owned, overrides, None)?.entities());
            Ok(())
        });
        DeferredInstance { prefab, root }
    }
}

impl CommandBuffer {
    /// Records [`World::instantiate`](crate::World::instantiate).
    pub fn instantiate<'p, B: Bundle>(&mut self, prefab: &'p Prefab, overrides: B) -> DeferredInstance<'p> {
        self.commands().instantiate(prefab, overrides)
    }
}
