//! The world's side tables as one plain record, which snapshots, saves and merges carry, and how they are hashed and
//! compared. A side table that is part of the state appears in each function here, and nowhere else in `state/` but
//! the file format.

use super::edges::{self, AnyEdgeList};
use super::registry::{Kind, Purpose};
use super::{Difference, Registry, StateError, StateHasher, refill};
use crate::world::World;
use crate::world::tables::Revision;
use heddle_storage::Entity;
use std::any::TypeId;
use std::sync::Arc;

/// What the side tables hold about some entities, as plain lists.
#[derive(Clone, Default)]
pub(super) struct SideRecord {
    /// In name order, if the record is of a whole world.
    pub(super) names: Vec<(Arc<str>, Entity)>,
    /// Each parent with each of its children, which come in their order.
    pub(super) links: Vec<(Entity, Entity)>,
    /// One list for each relation, in no particular order. An empty one is kept only for its memory.
    pub(super) edges: Vec<Box<dyn AnyEdgeList>>,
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
    pub(super) fn capture(&mut self, world: &World, registry: &Registry, purpose: Purpose) -> Result<(), StateError> {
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
        for list in &mut self.edges {
            let ty = list.relation();
            if !registry.relations(world, purpose).flatten().any(|(wanted, ..)| wanted == ty) {
                list.clear();
            }
        }
        for relation in registry.relations(world, purpose) {
            let (ty, entry, _) = relation?;
            let index = self.edges.iter().position(|list| list.relation() == ty).unwrap_or_else(|| {
                self.edges.push(entry.edge_list());
                self.edges.len() - 1
            });
            self.edges[index].capture(world);
        }
        Ok(())
    }

    /// The record of `entities`, which are alive and distinct: their names, and the links and edges among them.
    #[cfg(feature = "serde")]
    pub(super) fn of_entities(
        world: &World,
        entities: &[Entity],
        registry: &Registry,
        purpose: Purpose,
    ) -> Result<Self, StateError> {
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
        for (ty, table) in world.side.relations.iter() {
            let leaving =
                entities.iter().flat_map(|&entity| table.graph().adjacent(entity, heddle_storage::Direction::Outgoing));
            let mut among: Vec<_> = leaving.filter(|(_, other)| chosen.contains(other)).map(|(edge, _)| edge).collect();
            // This is the order of making. A symmetric edge was found from both its ends.
            among.sort_unstable();
            among.dedup();
            if !among.is_empty()
                && let Some(entry) = registry.find((Kind::Relation, ty), table.name(), purpose)?
            {
                let mut list = entry.edge_list();
                for edge in among {
                    list.push(table, edge);
                }
                record.edges.push(list);
            }
        }
        Ok(record)
    }

    /// Makes the side tables of `world` hold this record and nothing else, but for the relations that `leaves_alone`
    /// accepts. The world must have the entities. Its store keeps any panic.
    pub(super) fn restore(&self, world: &mut World, leaves_alone: impl Fn((Kind, TypeId)) -> bool) {
        world.side.names.restore(&self.names, self.names_revision);
        world.side.hierarchy.restore(&self.links, self.links_revision);
        let filled = self.edges.iter().filter(|list| !list.pairs().is_empty());
        for (ty, table) in world.side.relations.iter_mut() {
            if leaves_alone((Kind::Relation, ty)) {
                table.forget_the_dead(&mut world.store);
            } else if !filled.clone().any(|list| list.relation() == ty) {
                table.clear(&mut world.store);
            }
        }
        for list in filled {
            list.restore(world);
        }
    }

    /// Adds this record to `world`, in which `spawned` gives the new entity that stands for each of the record's.
    /// Returns the entities that stay unnamed because their names are taken. The caller must then settle the world.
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
        let (side, mut effects) = world.side_with_effects();
        for &(parent, child) in &self.links {
            side.hierarchy.relink(spawned(child), Some(spawned(parent)), &mut effects);
        }
        for list in &self.edges {
            list.merge(world, &spawned);
        }
        unnamed
    }

    /// Hashes the lists that [`capture`](Self::capture) would make, without making them.
    pub(super) fn hash(world: &World, registry: &Registry, hasher: &mut StateHasher) -> Result<(), StateError> {
        hasher.write(&world.side.names.iter().len());
        for entry in world.side.names.iter() {
            hasher.write(&entry);
        }
        hasher.write_all(links(world));
        edges::hash(world, registry, hasher)
    }

    /// How two worlds differ in what they hold about `entity`.
    pub(super) fn differences_in(worlds: [&World; 2], registry: &Registry, entity: Entity) -> Vec<Difference> {
        let [a, b] = worlds;
        let mut found = Vec::new();
        let mut add = |predicate, values| found.push(Difference::of_entity(entity, predicate).with_values(values));
        if a.name(entity) != b.name(entity) {
            add("has another name", worlds.map(|world| world.name(entity).map(str::to_owned)));
        }
        if a.parent(entity) != b.parent(entity) {
            add("has another parent", worlds.map(|world| world.parent(entity).map(|parent| parent.to_string())));
        }
        if !a.children(entity).eq(b.children(entity)) {
            let children = worlds.map(|world| Some(format!("{:?}", Vec::from_iter(world.children(entity)))));
            add("has other children, or another order", children);
        }
        for name in edges::unequal_from(worlds, registry, entity) {
            let values = worlds.map(|world| edges::show_from(world, registry, name, entity));
            found.push(
                Difference::of_entity(entity, &format!("has other `{name}` edges")).in_type(name).with_values(values),
            );
        }
        found
    }

    /// The relations whose edges differ only in their order.
    pub(super) fn differences_in_order(worlds: [&World; 2], registry: &Registry) -> Vec<Difference> {
        let names = edges::in_another_order(worlds, registry).into_iter();
        names
            .map(|name| Difference::general(&format!("the `{name}` edges were made in another order")).in_type(name))
            .collect()
    }
}
