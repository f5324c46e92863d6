//! Entities' names and parent links, as plain lists.

use super::refill;
use crate::world::World;
use heddle_storage::Entity;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Relations {
    /// In name order.
    pub(super) names: Vec<(Arc<str>, Entity)>,
    /// As [`links`].
    pub(super) links: Vec<(Entity, Entity)>,
}

/// Each parent with each of its children: parents in iteration order, and children in theirs.
pub(super) fn links(world: &World) -> impl Iterator<Item = (Entity, Entity)> {
    let parents = (!world.hierarchy.links.is_empty()).then(|| world.entities()).into_iter().flatten();
    parents.flat_map(|parent| world.hierarchy.children(parent).map(move |child| (parent, child)))
}

impl Relations {
    pub(super) fn capture(&mut self, world: &World) {
        refill(&mut self.names, world.names.owners.iter().map(|(name, &entity)| (name.clone(), entity)));
        refill(&mut self.links, links(world));
    }

    /// The world must have the entities.
    pub(super) fn restore(&self, world: &mut World) {
        // Names that stay are not touched, since their tree allocates.
        let stays = |name: &str, entity| {
            self.names.binary_search_by(|(other, _)| (**other).cmp(name)).is_ok_and(|at| self.names[at].1 == entity)
        };
        world.names.owners.retain(|name, entity| stays(name, *entity));
        world.names.names.retain(|&entity, name| stays(name, entity));
        for (name, entity) in &self.names {
            if !world.names.names.contains_key(entity) {
                world.names.give(*entity, name.clone());
            }
        }
        world.hierarchy.clear();
        self.links.iter().for_each(|&(parent, child)| world.hierarchy.attach(child, parent));
    }
}
