//! What the entities in saved values become when those values enter another world.

use crate::Entity;
use std::collections::{HashMap, HashSet};

/// What a merge makes of a reference to an entity that is not in the save.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OutsideReferences {
    /// It becomes [`Entity::NULL`]. A set or map that is keyed by several such entities keeps only one of them.
    #[default]
    Null,
    /// It stays as it is. That suits a merge into the world that was saved, where it still names the same entity. A
    /// handle that the merge itself gives out is treated as by [`Distinct`](Self::Distinct).
    Keep,
    /// It becomes a handle that is never alive, and that differs for each outside entity.
    Distinct,
}

/// Translates the handles of a save into those of a world.
#[derive(Default)]
pub struct Remapping {
    spawned: HashMap<Entity, Entity>,
    outside: OutsideReferences,
    /// The values of `spawned`, if outside references are kept.
    given_out: HashSet<Entity>,
    stand_ins: HashMap<Entity, Entity>,
    has_lost_reference: bool,
    /// If this is set, text names an entity instead of giving its handle.
    names: Option<HashMap<String, Entity>>,
}

impl Remapping {
    /// `spawned` gives the new entity for each saved one.
    pub fn new(spawned: HashMap<Entity, Entity>, outside: OutsideReferences) -> Self {
        let mut given_out = HashSet::new();
        if outside == OutsideReferences::Keep {
            given_out.extend(spawned.values());
        }
        Self { spawned, outside, given_out, ..Self::default() }
    }

    /// For values that a person typed, in which an entity is one of `names`.
    pub fn by_name(names: HashMap<String, Entity>) -> Self {
        Self { names: Some(names), ..Self::default() }
    }

    pub(crate) fn names(&self) -> Option<&HashMap<String, Entity>> {
        self.names.as_ref()
    }

    /// Whether a reference has lost its entity since the last call.
    pub fn take_lost_reference(&mut self) -> bool {
        std::mem::take(&mut self.has_lost_reference)
    }

    /// The map that [`Self::new`] took.
    pub fn into_spawned(self) -> HashMap<Entity, Entity> {
        self.spawned
    }

    pub(crate) fn translate(&mut self, saved: Entity) -> Entity {
        if let Some(&spawned) = self.spawned.get(&saved) {
            return spawned;
        }
        if saved == Entity::NULL || self.names.is_some() {
            return saved;
        }
        // A stand-in from an earlier merge is numbered anew, or it could equal one from this merge.
        let is_stand_in = saved.slot == Entity::NULL.slot;
        if self.outside == OutsideReferences::Keep && !is_stand_in && !self.given_out.contains(&saved) {
            return saved;
        }
        // Whoever asks for distinct handles has chosen to lose the entities.
        self.has_lost_reference |= match self.outside {
            OutsideReferences::Null => true,
            OutsideReferences::Keep => !is_stand_in,
            OutsideReferences::Distinct => false,
        };
        if self.outside == OutsideReferences::Null {
            return Entity::NULL;
        }
        // No entity ever has the null handle's slot, so its other versions are free to stand for outsiders.
        let version = std::num::NonZeroU32::MIN.saturating_add(self.stand_ins.len() as u32);
        *self.stand_ins.entry(saved).or_insert(Entity { slot: Entity::NULL.slot, version })
    }
}
