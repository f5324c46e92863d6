//! Copies a prefab into a world.

use super::{EdgeTarget, Prefab};
use crate::base::{Error, panic_message};
use crate::state::copying::EdgeMaker;
use crate::world::World;
use heddle_storage::{Bundle, CopyFailure, Entity};
use smallvec::SmallVec;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The entities of one copy of a [`Prefab`].
///
/// To find a part later, from its root alone, give the root a component that holds the part's handle.
///
/// [`Prefab`] has an example.
#[derive(Clone)]
pub struct Instance<'p> {
    prefab: &'p Prefab,
    entities: SmallVec<[Entity; 8]>,
}

impl Instance<'_> {
    /// The copy of the prefab's root.
    #[inline]
    pub fn root(&self) -> Entity {
        self.entities[0]
    }

    /// The copy of the part with this name, if the prefab has one.
    pub fn part(&self, name: &str) -> Option<Entity> {
        self.prefab.part_named(name).map(|part| self.entities[part])
    }

    /// The copy of `original`, which is an entity that was [captured](Prefab::capture) or a handle that the prefab's
    /// builder gave.
    pub fn copy_of(&self, original: Entity) -> Option<Entity> {
        self.prefab.part_for(original).map(|part| self.entities[part])
    }

    /// All the copies, in the order they were spawned. A parent comes before its children.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }
}

impl fmt::Debug for Instance<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Instance").field(&self.entities()).finish()
    }
}

impl World {
    /// Spawns a copy of each part of `prefab`, with their links and edges. The root gets the components of `overrides`
    /// in place of the prefab's own, or besides them; pass `()` for none.
    ///
    /// Create hooks run and events are raised once all the entities are there. An edge to an outside entity that has
    /// died is not made, unless the copy would have [died with it](crate::OnTargetGone::Despawn), which is an error.
    /// So is a `Clone` that panics. After any error but [`Error::EventChain`], nothing was spawned.
    pub fn instantiate<'p, B: Bundle>(&mut self, prefab: &'p Prefab, overrides: B) -> Result<Instance<'p>, Error> {
        let instance = self.instantiate_unsettled(prefab, overrides, None)?;
        self.settle()?;
        Ok(instance)
    }

    /// Instantiates below `parent`, which is alive, and leaves it to the caller to [`settle`](Self::settle).
    #[inline]
    pub(super) fn instantiate_unsettled<'p, B: Bundle>(
        &mut self,
        prefab: &'p Prefab,
        overrides: B,
        parent: Option<Entity>,
    ) -> Result<Instance<'p>, Error> {
        self.check_open()?;
        if !self.store.has_room(prefab.part_count()) {
            return Err(Error::WorldFull);
        }
        let entities: SmallVec<_> = self.store.next_handles().take(prefab.part_count()).collect();
        let edges = self.prepare_edges(prefab, &entities)?;
        self.store.spawn_copy(&prefab.0.template, overrides, &entities).map_err(|failure| match failure {
            CopyFailure::Refused(refusal) => Error::refused(refusal, Entity::NULL, ""),
            CopyFailure::Panicked(ty, panic) => Error::CopyPanicked { ty: ty.name(), message: panic_message(panic) },
        })?;

        let (side, mut effects) = self.side_with_effects();
        if parent.is_some() {
            side.hierarchy.relink(entities[0], parent, &mut effects);
        }
        for (&child, &parent) in entities[1..].iter().zip(&prefab.0.structure.parents) {
            side.hierarchy.relink(child, Some(entities[parent]), &mut effects);
        }
        for (source, target, make) in edges {
            make(self, source, target).expect("a prefab's edges form no cycle, and no other edge leads to its copy");
        }
        Ok(Instance { prefab, entities })
    }

    /// Clones the data of the edges before anything is spawned, since that may panic.
    fn prepare_edges(&self, prefab: &Prefab, entities: &[Entity]) -> Result<Vec<(Entity, Entity, EdgeMaker)>, Error> {
        let mut prepared = Vec::new();
        for edge in &prefab.0.structure.edges {
            let target = match edge.target {
                EdgeTarget::Part(part) => entities[part],
                EdgeTarget::Outside(entity) if self.is_alive(entity) => entity,
                EdgeTarget::Outside(entity) if edge.relation.cascades => return Err(Error::NotAlive { entity }),
                EdgeTarget::Outside(_) => continue,
            };
            let make = catch_unwind(AssertUnwindSafe(|| (edge.relation.prepare)(&edge.data, entities)))
                .map_err(|panic| Error::CopyPanicked { ty: edge.relation.name, message: panic_message(panic) })?;
            prepared.push((entities[edge.source], target, make));
        }
        Ok(prepared)
    }
}
