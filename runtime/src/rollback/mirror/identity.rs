//! Decides which entity of the source each twin stands for.
//!
//! An entity that has lived since the last sync keeps its twin. But a rewind takes back the latest spawns, and the ticks
//! that are run again give out the same handles: mostly to the same things, whose twins must not flicker, and sometimes to
//! others, which must not inherit a stranger's sprite. Nothing in the world says which, so they are told apart by looks.

use super::Mirror;
use super::twins::Pair;
use crate::world::World;
use heddle_storage::{Component, Entity};
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

/// The digest of what one of the user's key functions gave for an entity.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key(u64);

/// The user's key functions. The first whose component an entity has gives its key.
#[derive(Default)]
pub(super) struct Keys(Vec<Box<dyn Fn(&World, Entity) -> Option<Key> + Send + Sync>>);

impl Keys {
    pub(super) fn add<T: Component, K: Hash>(&mut self, key: impl Fn(&T) -> K + Send + Sync + 'static) {
        // Equal keys from different functions name different things.
        let function = self.0.len();
        self.0.push(Box::new(move |world, entity| {
            let value = world.store.get::<T>(entity).ok()?;
            Some(Key(BuildHasherDefault::<DefaultHasher>::default().hash_one((function, key(value)))))
        }));
    }

    #[inline]
    pub(super) fn of(&self, world: &World, entity: Entity) -> Option<Key> {
        self.0.iter().find_map(|key| key(world, entity))
    }
}

impl Mirror {
    /// Ends the pairs whose entities are gone, hands their twins to the entities that take their place, and dooms the rest.
    pub(super) fn pair_up(&mut self, source: &World, view: &World) {
        self.twins.forget_dead(view);
        let is_over =
            |pair: &Pair| pair.tracked.get(source).is_none() || !source.store.matches(pair.entity, &self.filter);
        let ended = self.twins.take_if(is_over);
        if ended.is_empty() {
            return;
        }
        // The twins are doomed first and spared afterwards, so that none is forgotten if a key function panics.
        self.doomed.extend(ended.iter().map(|pair| pair.twin));
        let heirs = self.find_heirs(ended, source, view);
        for (entity, twin) in heirs {
            self.twins.pair(source, entity, twin);
        }
        self.doomed.retain(|&twin| !self.twins.is_twin(twin));
    }

    /// The entities that take over the twins of `ended` pairs, each with that twin.
    fn find_heirs(&self, ended: Vec<Pair>, source: &World, view: &World) -> Vec<(Entity, Entity)> {
        let mut heirs = FxHashMap::default();
        let mut twins_by_key = FxHashMap::default();
        for pair in ended {
            if self.is_back_with_its_handle(&pair, source, view) {
                heirs.insert(pair.entity, pair.twin);
            } else if let Some(key) = pair.key {
                twins_by_key.insert(key, pair.twin);
            }
        }
        if !twins_by_key.is_empty() {
            for entity in source.query::<Entity>().matching(&self.filter) {
                if self.twins.to_view(entity).is_none()
                    && !heirs.contains_key(&entity)
                    && let Some(twin) = self.keys.of(source, entity).and_then(|key| twins_by_key.remove(&key))
                {
                    heirs.insert(entity, twin);
                }
            }
        }
        heirs.into_iter().collect()
    }

    fn is_back_with_its_handle(&self, pair: &Pair, source: &World, view: &World) -> bool {
        if !source.store.matches(pair.entity, &self.filter) || self.keys.of(source, pair.entity) != pair.key {
            return false;
        }
        let mut types = self.components.iter().map(|mirrored| mirrored.component_type());
        pair.key.is_some() || types.all(|ty| source.store.has(pair.entity, ty) == view.store.has(pair.twin, ty))
    }
}
