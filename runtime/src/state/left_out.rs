//! The components that a restore drops although they are no part of the state.
//!
//! A restore runs no hook, since the state that it puts back is whole. But what a left-out component's destroy hook
//! would have freed lies outside that state. So the hook is run if the user asked for it, and otherwise reported.

use super::registry::Purpose;
use super::{MismatchKind, Registry, StateReport, component_types};
use crate::base::short;
use crate::world::World;
use heddle_storage::{ComponentType, Entity};

/// The values with destroy hooks that a restore will drop and not put back. It is kept for its memory.
#[derive(Default)]
pub(super) struct DroppedValues {
    /// Each type, with whether its values stay on the entities that survive, as those of a left-out type do.
    types: Vec<(ComponentType, bool)>,
    /// By slot, the entity that lives there after the restore.
    survivors: Vec<Entity>,
    /// The values whose hooks are to run, in iteration order and then in the order of their types' names.
    to_destroy: Vec<(Entity, ComponentType)>,
}

impl DroppedValues {
    /// Finds them, and reports each type whose hook will not run. `survivors` is `None` if no entity survives.
    pub(super) fn find(
        &mut self,
        world: &World,
        survivors: Option<&[Entity]>,
        registry: &Registry,
        purpose: Purpose,
        report: &mut StateReport,
    ) {
        self.to_destroy.clear();
        self.find_types(world, registry, purpose);
        if self.types.is_empty() {
            return;
        }
        self.survivors.clear();
        for &entity in survivors.unwrap_or_default() {
            if entity.slot() as usize >= self.survivors.len() {
                self.survivors.resize(entity.slot() as usize + 1, Entity::NULL);
            }
            self.survivors[entity.slot() as usize] = entity;
        }
        for entity in world.entities() {
            let survives = self.survivors.get(entity.slot() as usize) == Some(&entity);
            for &(ty, stays) in &self.types {
                if !(stays && survives) && world.store.has(entity, ty) {
                    self.to_destroy.push((entity, ty));
                }
            }
        }
        for &(ty, _) in self.types.iter().filter(|&&(ty, _)| !registry.destroys_on_restore(ty)) {
            let before = self.to_destroy.len();
            self.to_destroy.retain(|&(_, other)| other != ty);
            let count = before - self.to_destroy.len();
            if count > 0 {
                let problem =
                    format_args!("is not in the state, and loses values ({count}) without their destroy hook");
                let remedy = "have the hook run with `Registry::destroy_on_restore`";
                report.add(MismatchKind::Component, &short(ty.name()), problem, remedy);
            }
        }
    }

    fn find_types(&mut self, world: &World, registry: &Registry, purpose: Purpose) {
        self.types.clear();
        for ty in component_types(world) {
            if !ty.has_destroy_hook() || self.types.iter().any(|&(known, _)| known == ty) {
                continue;
            }
            match registry.find_component(ty, purpose) {
                Ok(Some(_)) => {}
                Ok(None) => self.types.push((ty, true)),
                Err(_) => self.types.push((ty, false)),
            }
        }
        self.types.sort_unstable_by_key(|(ty, _)| ty.name());
    }

    /// Runs the hooks that were asked for. The store keeps the first panic.
    pub(super) fn run_hooks(&mut self, world: &mut World) {
        for (entity, ty) in self.to_destroy.drain(..) {
            world.store.run_destroy_hook(entity, ty);
        }
    }
}
