//! A list of entities with a value each, and with constant-time lookup and removal by entity.

use heddle_storage::Entity;
use rustc_hash::FxHashMap;

/// Its order follows from the operations alone: new entries go last, and the last fills the gap of one that is removed.
#[derive(Clone)]
pub(super) struct Indexed<T> {
    entities: Vec<Entity>,
    values: Vec<T>,
    index: FxHashMap<Entity, u32>,
}

impl<T> Default for Indexed<T> {
    fn default() -> Self {
        Self { entities: Vec::new(), values: Vec::new(), index: FxHashMap::default() }
    }
}

impl<T: Copy> Indexed<T> {
    pub(super) fn entities(&self) -> &[Entity] {
        &self.entities
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (Entity, T)> {
        self.entities.iter().copied().zip(self.values.iter().copied())
    }

    pub(super) fn get(&self, entity: Entity) -> Option<T> {
        self.index.get(&entity).map(|&index| self.values[index as usize])
    }

    /// Gives `entity` the `value`. If it is listed already, it keeps its place.
    pub(super) fn set(&mut self, entity: Entity, value: T) {
        let end = self.entities.len() as u32;
        let index = *self.index.entry(entity).or_insert(end);
        if index == end {
            self.entities.push(entity);
            self.values.push(value);
        } else {
            self.values[index as usize] = value;
        }
    }

    pub(super) fn remove(&mut self, entity: Entity) {
        let Some(index) = self.index.remove(&entity) else { return };
        self.entities.swap_remove(index as usize);
        self.values.swap_remove(index as usize);
        if let Some(&moved) = self.entities.get(index as usize) {
            self.index.insert(moved, index);
        }
    }

    pub(super) fn shrink(&mut self) {
        self.entities.shrink_to_fit();
        self.values.shrink_to_fit();
        self.index.shrink_to_fit();
    }

    /// Costs as much as there are entries, whatever the capacity.
    pub(super) fn clear(&mut self) {
        for entity in self.entities.drain(..) {
            self.index.remove(&entity);
        }
        self.values.clear();
    }
}
