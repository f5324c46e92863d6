//! The world's side tables as one plain record, which snapshots, saves and merges carry, and how they are hashed and
//! compared. A side table that is part of the state appears in each function here, and nowhere else in `state/` but
//! the file format.

use super::{StateHasher, refill};
use crate::world::World;
use crate::world::tables::Revision;
use heddle_storage::Entity;
use std::sync::Arc;

/// What the side tables hold about some entities, as plain lists.
#[derive(Clone, Default)]
pub(super) struct SideRecord {
    /// In name order, if the record is of a whole world.
    pub(super) names: Vec<(Arc<str>, Entity)>,
    /// Each parent with each of its children, which come in their order.
    pub(super) links: Vec<(Entity, Entity)>,
    /// What the lists were captured from, so that a table that has not changed is neither captured nor restored again.
    names_revision: Option<Revision>,
    links_revision: Option<Revision>,
}

/// Each parent with each of its children: parents in iteration order, and children in theirs.
fn links(world: &World) -> impl Iterator<Item = (Entity, Entity)> {
    let hierarchy = &world.side.hierarchy;
    let candidates = if hierarchy.is_unused() { 0 } else { world.len() };
    let parents = world.entities().take(candidates);
    parents.flat_map(|parent| hierarchy.children(parent).map(move |child| (parent, child)))
}

impl SideRecord {
    /// Makes this the record of all of `world`, in the memory that it has.
    pub(super) fn capture(&mut self, world: &World) {
        let names_revision = Some(world.side.names.revision());
        if self.names_revision != names_revision {
            refill(&mut self.names, world.side.names.iter().map(|(name, entity)| (name.clone(), entity)));
            self.names_revision = names_revision;
        }
        let links_revision = Some(world.side.hierarchy.revision());
        if self.links_revision != links_revision {
            refill(&mut self.links, links(world));
            self.links_revision = links_revision;
        }
    }

    /// The record of `entities`, which are alive and distinct: their names, and the links among them.
    #[cfg(feature = "serde")]
    pub(super) fn of_entities(world: &World, entities: &[Entity]) -> Self {
        let chosen: rustc_hash::FxHashSet<_> = entities.iter().collect();
        let mut record = Self::default();
        for &entity in entities {
            if let Some(name) = world.side.names.of(entity) {
                record.names.push((name.clone(), entity));
            }
            for child in world.side.hierarchy.children(entity) {
                if chosen.contains(&child) {
                    record.links.push((entity, child));
                }
            }
        }
        record
    }

    /// Makes the side tables of `world` hold this record and nothing else. The world must have the entities.
    pub(super) fn restore(&self, world: &mut World) {
        world.side.names.restore(&self.names, self.names_revision);
        world.side.hierarchy.restore(&self.links, self.links_revision);
    }

    /// Adds this record to `world`, in which `spawned` gives the new entity that stands for each of the record's.
    /// Returns the entities that stay unnamed because their names are taken.
    #[cfg(feature = "serde")]
    pub(super) fn merge(&self, world: &mut World, spawned: impl Fn(Entity) -> Entity) -> Vec<(Entity, String)> {
        let mut unnamed = Vec::new();
        for (name, entity) in &self.names {
            if world.side.names.owner(name).is_some() {
                unnamed.push((spawned(*entity), name.to_string()));
            } else {
                world.side.names.give(spawned(*entity), name.clone());
            }
        }
        for &(parent, child) in &self.links {
            world.side.hierarchy.attach(spawned(child), spawned(parent));
        }
        unnamed
    }

    /// Hashes the lists that [`capture`](Self::capture) would make, without making them.
    pub(super) fn hash(world: &World, hasher: &mut StateHasher) {
        hasher.write(&world.side.names.iter().len());
        for entry in world.side.names.iter() {
            hasher.write(&entry);
        }
        hasher.write_all(links(world));
    }

    /// How two worlds differ in what they hold about `entity`, as the end of a sentence about it.
    pub(super) fn difference([a, b]: [&World; 2], entity: Entity) -> Option<String> {
        let predicate = if a.name(entity) != b.name(entity) {
            "has another name"
        } else if a.parent(entity) != b.parent(entity) {
            "has another parent"
        } else if !a.children(entity).eq(b.children(entity)) {
            "has other children, or another order"
        } else {
            return None;
        };
        Some(predicate.to_owned())
    }
}
