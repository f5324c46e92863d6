//! Parent and child links.
//!
//! Siblings form a doubly linked list, so linking and unlinking cost the same however many there are. Nothing here
//! recurses, and a link moves no row.

use super::SideTable;
use super::revision::{CurrentRevision, Revision};
use crate::base::Error;
use crate::world::World;
use heddle_storage::Entity;
use parking_lot::Mutex;
use std::iter::successors;

/// One entity's parent, its siblings on either side, and its first and last child.
#[derive(Clone, Copy, Default, PartialEq)]
struct Links {
    parent: Option<Entity>,
    previous: Option<Entity>,
    next: Option<Entity>,
    first: Option<Entity>,
    last: Option<Entity>,
}

#[derive(Default)]
pub(crate) struct Hierarchy {
    /// By entity slot, as far as the last slot that was ever linked.
    links: Vec<Links>,
    revision: CurrentRevision,
    /// Empty lists that a propagation has used, kept for their capacity.
    pub(crate) spare: Mutex<Vec<[Vec<Entity>; 2]>>,
}

/// Every entity given to these methods is alive, or was until just now.
impl Hierarchy {
    #[inline]
    fn get(&self, entity: Entity) -> Links {
        self.links.get(entity.slot() as usize).copied().unwrap_or_default()
    }

    /// It stays the same for as long as no link changes.
    pub(crate) fn revision(&self) -> Revision {
        self.revision.get()
    }

    /// Whether it is plain, without a search, that there is no link.
    pub(crate) fn is_unused(&self) -> bool {
        self.links.is_empty()
    }

    fn edit(&mut self, entity: Entity) -> &mut Links {
        let slot = entity.slot() as usize;
        if slot >= self.links.len() {
            self.links.resize(slot + 1, Links::default());
        }
        &mut self.links[slot]
    }

    #[inline]
    pub(crate) fn parent(&self, entity: Entity) -> Option<Entity> {
        self.get(entity).parent
    }

    #[inline]
    pub(crate) fn has_children(&self, entity: Entity) -> bool {
        self.get(entity).first.is_some()
    }

    #[inline]
    pub(crate) fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        successors(self.get(entity).first, |&child| self.get(child).next)
    }

    /// Makes `child`, which has no parent, the last child of `parent`, which is not below it.
    pub(crate) fn attach(&mut self, child: Entity, parent: Entity) {
        let previous = self.edit(parent).last.replace(child);
        match previous {
            Some(previous) => self.edit(previous).next = Some(child),
            None => self.edit(parent).first = Some(child),
        }
        let links = self.edit(child);
        links.parent = Some(parent);
        links.previous = previous;
        self.revision.expire();
    }

    fn detach(&mut self, child: Entity) {
        let Links { parent: Some(parent), previous, next, first, last } = self.get(child) else { return };
        match previous {
            Some(previous) => self.edit(previous).next = next,
            None => self.edit(parent).first = next,
        }
        match next {
            Some(next) => self.edit(next).previous = previous,
            None => self.edit(parent).last = previous,
        }
        *self.edit(child) = Links { first, last, ..Links::default() };
        self.revision.expire();
    }

    /// Takes `entity` from its parent, and its children from it.
    #[inline(never)]
    fn unlink(&mut self, entity: Entity) {
        self.detach(entity);
        while let Some(child) = self.get(entity).first {
            self.detach(child);
        }
    }

    /// Makes the table hold `links`, each a parent and a child, which were listed at `revision`.
    pub(crate) fn restore(&mut self, links: &[(Entity, Entity)], revision: Option<Revision>) {
        if revision == Some(self.revision()) {
            return;
        }
        self.links.clear();
        for &(parent, child) in links {
            self.attach(child, parent);
        }
        self.revision.return_to(revision);
    }

    /// What follows `entity` in a depth-first walk below `root`.
    fn after(&self, mut entity: Entity, root: Entity) -> Option<Entity> {
        if let Some(child) = self.get(entity).first {
            return Some(child);
        }
        while entity != root {
            let links = self.get(entity);
            if links.next.is_some() {
                return links.next;
            }
            entity = links.parent?;
        }
        None
    }
}

impl SideTable for Hierarchy {
    #[inline]
    fn despawned(&mut self, entity: Entity) {
        if (entity.slot() as usize) < self.links.len() {
            self.unlink(entity);
        }
    }

    fn clear(&mut self) {
        self.links.clear();
        self.revision.expire();
    }

    fn shrink(&mut self) {
        let last = self.links.iter().rposition(|links| *links != Links::default());
        self.links.truncate(last.map_or(0, |last| last + 1));
        self.links.shrink_to_fit();
        *self.spare.get_mut() = Vec::new();
    }
}

impl World {
    /// Makes `child` the last child of `parent`, taking it from any other parent. A cycle is refused.
    pub fn set_parent(&mut self, child: Entity, parent: Entity) -> Result<(), Error> {
        self.check_alive(child)?;
        self.check_alive(parent)?;
        // Only an entity with children can be an ancestor, so a deep chain grows at a constant cost from either end.
        if child == parent
            || self.side.hierarchy.has_children(child) && self.ancestors(parent).any(|above| above == child)
        {
            return Err(Error::HierarchyCycle { child, parent });
        }
        self.side.hierarchy.detach(child);
        self.side.hierarchy.attach(child, parent);
        Ok(())
    }

    /// Takes `child` from its parent, if it has one.
    pub fn remove_parent(&mut self, child: Entity) -> Result<(), Error> {
        self.check_alive(child)?;
        self.side.hierarchy.detach(child);
        Ok(())
    }

    /// The parent of `entity`, if it is alive and has one.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.side.hierarchy.parent(entity).filter(|_| self.is_alive(entity))
    }

    /// The children of `entity`, in the order they were attached.
    pub fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.side.hierarchy.children(if self.is_alive(entity) { entity } else { Entity::NULL })
    }

    /// The parent of `entity`, then its parent, and so on.
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        successors(self.parent(entity), |&entity| self.side.hierarchy.parent(entity))
    }

    /// Everything below `entity`, depth first: each entity comes before its children.
    pub fn descendants(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        successors(self.children(entity).next(), move |&below| self.side.hierarchy.after(below, entity))
    }

    /// Despawns `entity` and everything below it, each entity after its children.
    pub fn despawn_tree(&mut self, entity: Entity) -> Result<(), Error> {
        self.check_alive(entity)?;
        let mut doomed: Vec<_> = std::iter::once(entity).chain(self.descendants(entity)).collect();
        doomed.reverse();
        self.despawn_all(doomed)
    }
}
