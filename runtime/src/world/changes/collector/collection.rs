//! One collector's members and lists, and the rules by which entities move between them.
//!
//! Structural changes are seen as they happen, on the owning thread. Writes in place are found at the flush, from
//! the change marks, so no list depends on the order in which threads wrote.

use super::options::{ChangedOn, CollectorOptions, Timing};
use heddle_storage::{ComponentId, Entity, Stamp, Store};
use rustc_hash::FxHashMap;
use std::fmt;

/// A list with constant-time lookup and removal by entity.
#[derive(Clone)]
pub(crate) struct Indexed<T> {
    pub(crate) entities: Vec<Entity>,
    pub(crate) values: Vec<T>,
    index: FxHashMap<Entity, u32>,
}

impl<T> Default for Indexed<T> {
    fn default() -> Self {
        Self { entities: Vec::new(), values: Vec::new(), index: FxHashMap::default() }
    }
}

impl<T> Indexed<T> {
    pub(crate) fn get(&self, entity: Entity) -> Option<&T> {
        self.index.get(&entity).map(|&index| &self.values[index as usize])
    }

    /// The value of `entity`, which is `fresh` if it was not listed.
    pub(crate) fn entry(&mut self, entity: Entity, fresh: T) -> &mut T {
        let index = *self.index.entry(entity).or_insert_with(|| {
            self.entities.push(entity);
            self.values.push(fresh);
            self.entities.len() as u32 - 1
        });
        &mut self.values[index as usize]
    }

    fn remove(&mut self, entity: Entity) {
        let Some(index) = self.index.remove(&entity) else { return };
        self.entities.swap_remove(index as usize);
        self.values.swap_remove(index as usize);
        if let Some(&moved) = self.entities.get(index as usize) {
            self.index.insert(moved, index);
        }
    }

    fn shrink(&mut self) {
        self.entities.shrink_to_fit();
        self.values.shrink_to_fit();
        self.index.shrink_to_fit();
    }

    /// Costs as much as there are entries, whatever the capacity.
    pub(crate) fn clear(&mut self) {
        self.entities.drain(..).for_each(|entity| _ = self.index.remove(&entity));
        self.values.clear();
    }
}

/// An entity's last transition since the previous flush.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Transition {
    /// A member that has matched throughout.
    Stayed,
    /// Writes marked after `at` are revisions.
    Entered {
        at: Stamp,
        was_member: bool,
    },
    Left,
}

#[derive(Clone, Copy)]
pub(crate) struct Pending {
    pub(crate) transition: Transition,
    pub(crate) changed: bool,
}

/// What a collector holds: its members, and three lists that cover the time between its last two flushes.
///
/// No list holds an entity twice, and an entity that was never a member is in none.
#[derive(Clone, Default)]
pub struct Collection {
    pub(crate) members: Indexed<()>,
    pub(crate) pending: Indexed<Pending>,
    pub(crate) entered: Vec<Entity>,
    pub(crate) left: Vec<Entity>,
    pub(crate) changed: Vec<Entity>,
    /// Writes marked after this are news.
    pub(crate) flushed_at: Stamp,
}

impl Collection {
    /// The members. After a flush, exactly the entities that match. With lazy removal, some may since have died.
    pub fn members(&self) -> &[Entity] {
        &self.members.entities
    }

    /// Whether `entity` is a member.
    pub fn contains(&self, entity: Entity) -> bool {
        self.members.get(entity).is_some()
    }

    /// The entities whose last transition was to start matching.
    pub fn entered(&self) -> &[Entity] {
        &self.entered
    }

    /// The members whose last transition was to stop matching. They may be dead.
    pub fn left(&self) -> &[Entity] {
        &self.left
    }

    /// The entities that changed as [`ChangedOn`] says, in the order of their handles.
    pub fn changed(&self) -> &[Entity] {
        &self.changed
    }

    pub(super) fn shrink(&mut self) {
        self.members.shrink();
        self.pending.shrink();
        [&mut self.entered, &mut self.left, &mut self.changed].into_iter().for_each(Vec::shrink_to_fit);
    }

    /// Takes in one operation on `entity`, made at `now`, after which it `matches` or not.
    pub(super) fn observe(
        &mut self,
        options: &CollectorOptions,
        entity: Entity,
        matches: bool,
        revised: bool,
        now: Stamp,
    ) {
        let is_member = self.contains(entity);
        let last = self.pending.get(entity).map(|pending| pending.transition);
        let matched = last.map_or(is_member, |transition| transition != Transition::Left);
        let was_member =
            is_member || matches!(last, Some(Transition::Left | Transition::Entered { was_member: true, .. }));
        let (transition, cause) = match (matched, matches) {
            (false, true) => (Transition::Entered { at: now, was_member }, ChangedOn::MATCHING),
            (true, false) if was_member => (Transition::Left, ChangedOn::LEAVING),
            (true, false) => return self.pending.remove(entity),
            (true, true) if revised => (last.unwrap_or(Transition::Stayed), ChangedOn::REVISION),
            _ => return,
        };
        let pending = Pending { transition, changed: options.changed_on.contains(cause) };
        *self.pending.entry(entity, pending) = pending;
        match matches {
            true if options.add == Timing::Immediate => *self.members.entry(entity, ()),
            false if options.remove == Timing::Immediate => self.members.remove(entity),
            _ => {}
        }
    }

    /// Publishes what happened up to `now`. In `watched`, `None` stands for every type.
    pub(crate) fn flush(&mut self, store: &Store, watched: &[Option<ComponentId>], now: Stamp) {
        self.entered.clear();
        self.left.clear();
        self.changed.clear();
        for (&entity, pending) in self.pending.entities.iter().zip(&self.pending.values) {
            match pending.transition {
                Transition::Stayed => {}
                Transition::Entered { .. } => {
                    self.members.entry(entity, ());
                    self.entered.push(entity);
                }
                Transition::Left => {
                    self.members.remove(entity);
                    self.left.push(entity);
                }
            }
            self.changed.extend(pending.changed.then_some(entity));
        }
        for &id in watched {
            store.for_each_changed(id, self.flushed_at, |entity, mark| match self.pending.get(entity) {
                Some(Pending { transition: Transition::Entered { at, .. }, .. }) if mark <= *at => {}
                _ => self.changed.push(entity),
            });
        }
        // Apart from the search, so that these lookups' cache misses overlap.
        let left = |entity| self.pending.get(entity).is_some_and(|p| p.transition == Transition::Left && p.changed);
        self.changed.retain(|&entity| self.members.get(entity).is_some() || left(entity));
        self.changed.sort_unstable();
        self.changed.dedup();
        self.pending.clear();
        self.flushed_at = now;
    }
}

impl fmt::Debug for Collection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lists = f.debug_struct("Collection");
        lists.field("members", &self.members()).field("entered", &self.entered);
        lists.field("left", &self.left).field("changed", &self.changed).finish()
    }
}
