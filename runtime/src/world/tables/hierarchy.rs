//! Parent and child links.
//!
//! Siblings form a doubly linked list, so linking and unlinking cost the same however many there are. Nothing here
//! recurses, and a link moves no row.

use super::revision::{CurrentRevision, Revision};
use super::visit_order::VisitOrders;
use super::{Effects, SideTable};
use crate::base::Error;
use crate::world::World;
use heddle_storage::{Entity, Store};
use std::iter::successors;

/// The event that a world sends when an entity gets a parent, gets another, or loses its parent.
///
/// Read it like any other, with [`Events`](crate::Events) or [`World::subscribe`]. A despawn sends one for the entity
/// if it had a parent, and one for each child that it leaves behind.
///
/// ```
/// # use heddle_ecs::{ParentEvent, prelude::*};
/// let mut world = World::new();
/// let [tank, turret] = [(); 2].map(|()| world.spawn(()));
/// let _watching = world.subscribe(|world, event: &ParentEvent| _ = world.set_singleton(event.new));
/// world.set_parent(turret, tank)?;
/// assert_eq!(*world.singleton::<Option<Entity>>()?, Some(tank));
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ParentEvent {
    /// The entity whose parent changed. It may be dead.
    pub child: Entity,
    /// The parent that it had, which may be dead.
    pub old: Option<Entity>,
    /// The parent that it got. If that is the old one again, the child has moved to the end of its siblings.
    pub new: Option<Entity>,
}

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
    /// The orders that propagations have worked out, for the next ones to reuse.
    pub(crate) orders: VisitOrders,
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

    /// The links of an entity that has some, or that the table was just grown for.
    #[inline]
    fn edit(&mut self, entity: Entity) -> &mut Links {
        &mut self.links[entity.slot() as usize]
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
    #[inline(always)]
    fn attach(&mut self, child: Entity, parent: Entity) {
        let last_slot = child.slot().max(parent.slot()) as usize;
        if last_slot >= self.links.len() {
            self.links.resize(last_slot + 1, Links::default());
        }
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

    /// Takes `child` from its parent, and returns that.
    #[inline(always)]
    fn detach(&mut self, child: Entity) -> Option<Entity> {
        let links = self.links.get_mut(child.slot() as usize)?;
        let parent = links.parent.take()?;
        let previous = links.previous.take();
        let next = links.next.take();
        match previous {
            Some(previous) => self.edit(previous).next = next,
            None => self.edit(parent).first = next,
        }
        match next {
            Some(next) => self.edit(next).previous = previous,
            None => self.edit(parent).last = previous,
        }
        self.revision.expire();
        Some(parent)
    }

    /// Makes `parent` the parent of `child`, or leaves it with none, and reports that. `parent` is not below `child`.
    #[inline(always)]
    pub(crate) fn relink(&mut self, child: Entity, parent: Option<Entity>, effects: &mut Effects<'_>) {
        let old = self.detach(child);
        if let Some(parent) = parent {
            self.attach(child, parent);
        }
        if old.is_some() || parent.is_some() {
            effects.raise(ParentEvent { child, old, new: parent });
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
    fn holds(&self, entity: Entity) -> bool {
        self.links.get(entity.slot() as usize).is_some_and(|links| links.parent.is_some() || links.first.is_some())
    }

    fn despawned(&mut self, entity: Entity, effects: &mut Effects<'_>) {
        self.relink(entity, None, effects);
        while let Some(child) = self.get(entity).first {
            self.relink(child, None, effects);
        }
    }

    fn clear(&mut self, _: &mut Store) {
        self.links.clear();
        self.revision.expire();
    }

    fn shrink(&mut self) {
        let last = self.links.iter().rposition(|links| *links != Links::default());
        self.links.truncate(last.map_or(0, |last| last + 1));
        self.links.shrink_to_fit();
        self.orders = VisitOrders::default();
    }
}

impl World {
    /// Makes `child` the last child of `parent`, taking it from any other parent. A cycle is refused.
    pub fn set_parent(&mut self, child: Entity, parent: Entity) -> Result<(), Error> {
        self.check_alive(child)?;
        self.check_alive(parent)?;
        // Only an entity with children can be an ancestor, so a deep chain grows at a constant cost from either end.
        let may_be_above = self.side.hierarchy.has_children(child);
        if child == parent || (may_be_above && self.ancestors(parent).any(|above| above == child)) {
            return Err(Error::HierarchyCycle { child, parent });
        }
        let (side, mut effects) = self.side_with_effects();
        side.hierarchy.relink(child, Some(parent), &mut effects);
        self.settle()
    }

    /// Takes `child` from its parent, if it has one.
    pub fn remove_parent(&mut self, child: Entity) -> Result<(), Error> {
        self.check_alive(child)?;
        let (side, mut effects) = self.side_with_effects();
        side.hierarchy.relink(child, None, &mut effects);
        self.settle()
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
}
