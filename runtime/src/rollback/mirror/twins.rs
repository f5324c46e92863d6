//! The map between the handles of the source and those of the view.

use super::identity::Key;
use crate::world::{TrackedEntity, World};
use heddle_storage::Entity;

/// An entity of the source, and its twin.
pub(super) struct Pair {
    pub(super) entity: Entity,
    pub(super) twin: Entity,
    /// It ends when a restore takes back the entity's spawn. The handle may then name a stranger.
    pub(super) tracked: TrackedEntity,
    /// The entity's key at the last sync. It is kept because it is needed only once the entity is gone.
    pub(super) key: Option<Key>,
}

#[derive(Default)]
pub(super) struct Twins {
    /// By the slot of the source's entity.
    pairs: Vec<Option<Pair>>,
    /// By the slot of a twin, the entity that was last paired with that slot. It counts only if `pairs` agrees.
    entities: Vec<Entity>,
}

impl Twins {
    #[inline]
    pub(super) fn to_view(&self, entity: Entity) -> Option<Entity> {
        let pair = self.pairs.get(entity.slot() as usize)?.as_ref()?;
        (pair.entity == entity).then_some(pair.twin)
    }

    #[inline]
    pub(super) fn to_source(&self, twin: Entity) -> Option<Entity> {
        let entity = *self.entities.get(twin.slot() as usize)?;
        (self.to_view(entity) == Some(twin)).then_some(entity)
    }

    pub(super) fn is_twin(&self, entity_of_view: Entity) -> bool {
        self.to_source(entity_of_view).is_some()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Pair> {
        self.pairs.iter().flatten()
    }

    /// Pairs `entity`, which is alive in `source`, with `twin`. Neither is in a pair yet.
    pub(super) fn pair(&mut self, source: &World, entity: Entity, twin: Entity) {
        let tracked = source.track(entity).expect("only living entities get twins");
        *grow_to(&mut self.pairs, entity) = Some(Pair { entity, twin, tracked, key: None });
        *grow_to(&mut self.entities, twin) = entity;
    }

    pub(super) fn unpair(&mut self, twin: Entity) {
        if let Some(entity) = self.to_source(twin) {
            self.pairs[entity.slot() as usize] = None;
        }
    }

    /// Takes out the pairs that `is_over` picks, in the order of the source's slots.
    pub(super) fn take_if(&mut self, is_over: impl Fn(&Pair) -> bool) -> Vec<Pair> {
        self.pairs.iter_mut().filter_map(|place| place.take_if(|pair| is_over(pair))).collect()
    }

    /// Forgets the twins that something in the view has despawned, so that their entities get new ones.
    pub(super) fn forget_dead(&mut self, view: &World) {
        self.take_if(|pair| !view.is_alive(pair.twin));
    }

    pub(super) fn note_keys(&mut self, key_of: impl Fn(Entity) -> Option<Key>) {
        for pair in self.pairs.iter_mut().flatten() {
            pair.key = key_of(pair.entity);
        }
    }
}

/// The item at the slot of `entity`.
fn grow_to<T: Default>(by_slot: &mut Vec<T>, entity: Entity) -> &mut T {
    let slot = entity.slot() as usize;
    if slot >= by_slot.len() {
        by_slot.resize_with(slot + 1, T::default);
    }
    &mut by_slot[slot]
}
