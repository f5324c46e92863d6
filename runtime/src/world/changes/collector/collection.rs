//! One collector's members and lists, and the rules by which entities move between them.
//!
//! Structural changes are seen as they happen, on the owning thread. Writes in place are found at the flush, from
//! the change marks, so no list depends on the order in which threads wrote.

use super::indexed::Indexed;
use super::options::{ChangedOn, CollectorOptions, Timing};
use heddle_storage::{ComponentId, Entity, Filter, Stamp, Store};
use std::fmt;

/// An entity's last transition since the previous flush.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Transition {
    /// It is a member, and has matched throughout.
    Stayed,
    /// It began to match. Writes that are marked after `at` are revisions.
    Entered { at: Stamp, was_member: bool },
    /// It is a member, or was one, and has stopped matching.
    Left,
}

/// What the next flush will say of one entity.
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
    members: Indexed<()>,
    pending: Indexed<Pending>,
    entered: Vec<Entity>,
    left: Vec<Entity>,
    changed: Vec<Entity>,
    /// The next flush reports the writes that are marked after this.
    flushed_at: Stamp,
}

/// A [`Collection`] as plain lists, as snapshots and saves hold it.
#[derive(Clone, Default)]
pub(crate) struct CollectionLists {
    pub(crate) members: Vec<Entity>,
    pub(crate) pending: Vec<(Entity, Pending)>,
    pub(crate) entered: Vec<Entity>,
    pub(crate) left: Vec<Entity>,
    pub(crate) changed: Vec<Entity>,
    pub(crate) flushed_at: Stamp,
}

impl Collection {
    /// The members. After a flush, exactly the entities that match. With lazy removal, some may since have died.
    pub fn members(&self) -> &[Entity] {
        self.members.entities()
    }

    /// Whether `entity` is a member.
    pub fn contains(&self, entity: Entity) -> bool {
        self.members.get(entity).is_some()
    }

    /// The entities that began to match between the last two flushes. The first flush lists all that already matched.
    pub fn entered(&self) -> &[Entity] {
        &self.entered
    }

    /// The members that stopped matching between the last two flushes. They may be dead.
    pub fn left(&self) -> &[Entity] {
        &self.left
    }

    /// The entities that changed as [`ChangedOn`] says, in the order of their handles.
    pub fn changed(&self) -> &[Entity] {
        &self.changed
    }

    pub(super) fn starting_at(now: Stamp) -> Self {
        Self { flushed_at: now, ..Self::default() }
    }

    pub(super) fn shrink(&mut self) {
        self.members.shrink();
        self.pending.shrink();
        self.entered.shrink_to_fit();
        self.left.shrink_to_fit();
        self.changed.shrink_to_fit();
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
        self.pending.set(entity, Pending { transition, changed: options.changed_on.contains(cause) });
        if matches && options.enter_timing == Timing::Immediate {
            self.members.set(entity, ());
        } else if !matches && options.leave_timing == Timing::Immediate {
            self.members.remove(entity);
        }
    }

    /// Publishes what happened up to `now`. In `watched`, `None` stands for every type.
    pub(crate) fn flush(&mut self, store: &Store, watched: &[Option<ComponentId>], now: Stamp) {
        self.entered.clear();
        self.left.clear();
        self.changed.clear();
        for (entity, pending) in self.pending.iter() {
            match pending.transition {
                Transition::Stayed => {}
                Transition::Entered { .. } => {
                    self.members.set(entity, ());
                    self.entered.push(entity);
                }
                Transition::Left => {
                    self.members.remove(entity);
                    self.left.push(entity);
                }
            }
            if pending.changed {
                self.changed.push(entity);
            }
        }
        for &id in watched {
            store.for_each_changed(id, self.flushed_at, |entity, mark| match self.pending.get(entity) {
                Some(Pending { transition: Transition::Entered { at, .. }, .. }) if mark <= at => {}
                _ => self.changed.push(entity),
            });
        }
        // These lookups are kept apart from the search, so that their cache misses overlap.
        let left = |entity| self.pending.get(entity).is_some_and(|p| p.transition == Transition::Left && p.changed);
        self.changed.retain(|&entity| self.members.get(entity).is_some() || left(entity));
        self.changed.sort_unstable();
        self.changed.dedup();
        self.pending.clear();
        self.flushed_at = now;
    }

    /// Makes `lists` a copy of this collection, in the memory that they have.
    pub(crate) fn capture(&self, lists: &mut CollectionLists) {
        self.members().clone_into(&mut lists.members);
        lists.pending.clear();
        lists.pending.extend(self.pending.iter());
        lists.entered.clone_from(&self.entered);
        lists.left.clone_from(&self.left);
        lists.changed.clone_from(&self.changed);
        lists.flushed_at = self.flushed_at;
    }

    /// Becomes a copy of `lists`, in the memory that it has.
    pub(crate) fn restore(&mut self, lists: &CollectionLists) {
        if self.members() != lists.members {
            self.members.clear();
            for &entity in &lists.members {
                self.members.set(entity, ());
            }
        }
        self.pending.clear();
        for &(entity, pending) in &lists.pending {
            self.pending.set(entity, pending);
        }
        self.entered.clone_from(&lists.entered);
        self.left.clone_from(&lists.left);
        self.changed.clone_from(&lists.changed);
        self.flushed_at = lists.flushed_at;
    }

    /// Whether a flush would leave exactly those entities of `store` as members that match `filter`.
    pub(crate) fn agrees_with(&self, store: &Store, filter: &Filter) -> bool {
        let has_left = |entity| self.pending.get(entity).is_some_and(|pending| pending.transition == Transition::Left);
        let staying = self.members().iter().copied().filter(|&entity| !has_left(entity));
        let joining = self.pending.iter().filter_map(|(entity, pending)| match pending.transition {
            Transition::Entered { .. } if !self.contains(entity) => Some(entity),
            _ => None,
        });
        let mut count = 0;
        for entity in staying.chain(joining) {
            if !store.matches(entity, filter) {
                return false;
            }
            count += 1;
        }
        count == store.view::<Entity>().matching(Some(filter)).count()
    }
}

impl fmt::Debug for Collection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lists = f.debug_struct("Collection");
        lists.field("members", &self.members()).field("entered", &self.entered);
        lists.field("left", &self.left).field("changed", &self.changed).finish()
    }
}
