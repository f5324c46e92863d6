//! Gives out entity handles, and knows where each living entity's row is.
//!
//! The slot freed last is reused first, so handles follow from the operations alone.

use crate::{Entity, TableId, pages};
use rustc_hash::FxHashSet;
use std::num::NonZeroU32;

/// The most slots a world has. The one after is [`Entity::NULL`]'s.
const MAX_SLOTS: usize = u32::MAX as usize;

/// The place of an entity's row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub(crate) table: TableId,
    pub(crate) row: u32,
}

impl Location {
    /// Where the entity of a free or retired slot is.
    pub(crate) const NOWHERE: Self = Self { table: TableId::NOWHERE, row: 0 };
}

#[derive(Clone, Copy)]
struct Slot {
    /// The living entity's version, or that of the next to live here.
    version: NonZeroU32,
    /// In [`TableId::NOWHERE`] while the slot is free or retired.
    location: Location,
}

/// The slots, borrowed for many lookups.
#[derive(Clone, Copy, Default)]
pub(crate) struct SlotLookup<'a>(&'a [Slot]);

impl SlotLookup<'_> {
    /// As [`Slots::locate`] with one test fewer: a handle that is not alive may also be in [`TableId::NOWHERE`].
    #[inline(always)]
    pub(crate) fn locate_or_nowhere(self, entity: Entity) -> Option<Location> {
        self.0.get(entity.index()).filter(|slot| slot.version == entity.version).map(|slot| slot.location)
    }
}

#[derive(Default)]
pub(crate) struct Slots {
    slots: Vec<Slot>,
    /// The slots to reuse, the next one last.
    free: Vec<u32>,
    /// How many slots have spent their versions, and are neither living nor free.
    retired: usize,
    moves: u64,
}

impl Slots {
    /// How many slots there are: living, free and retired.
    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn living(&self) -> usize {
        self.slots.len() - self.free.len() - self.retired
    }

    /// Rises whenever a living entity gets another row. It may save work, but must never reach a result.
    #[inline]
    pub(crate) fn moves(&self) -> u64 {
        self.moves
    }

    /// How many more entities fit.
    #[inline]
    pub(crate) fn room(&self) -> usize {
        MAX_SLOTS - self.slots.len() + self.free.len()
    }

    #[inline]
    pub(crate) fn locate(&self, entity: Entity) -> Option<Location> {
        self.lookup().locate_or_nowhere(entity).filter(|at| at.table != TableId::NOWHERE)
    }

    #[inline(always)]
    pub(crate) fn lookup(&self) -> SlotLookup<'_> {
        SlotLookup(&self.slots)
    }

    /// There must be [`room`](Self::room).
    #[inline]
    pub(crate) fn allocate(&mut self, location: Location) -> Entity {
        if let Some(index) = self.free.pop() {
            let slot = &mut self.slots[index as usize];
            slot.location = location;
            return Entity { slot: index, version: slot.version };
        }
        pages::reserve(&mut self.slots, 1);
        self.slots.push(Slot { version: NonZeroU32::MIN, location });
        Entity { slot: self.slots.len() as u32 - 1, version: NonZeroU32::MIN }
    }

    /// As `count` calls of [`allocate`](Self::allocate) for the rows that follow `entities`.
    pub(crate) fn allocate_rows(&mut self, table: TableId, entities: &mut Vec<Entity>, count: usize) {
        let reused = count.min(self.free.len());
        let first = entities.len() as u32;
        let slots = &mut self.slots;
        let kept = self.free.len() - reused;
        entities.extend(self.free[kept..].iter().rev().zip(first..u32::MAX).map(|(&index, row)| {
            let slot = &mut slots[index as usize];
            slot.location = Location { table, row };
            Entity { slot: index, version: slot.version }
        }));
        self.free.truncate(kept);

        let fresh = (count - reused) as u32;
        let version = NonZeroU32::MIN;
        let first_row = entities.len() as u32;
        let first_slot = slots.len() as u32;
        pages::reserve(slots, fresh as usize);
        slots.extend((first_row..first_row + fresh).map(|row| Slot { version, location: Location { table, row } }));
        entities.extend((first_slot..first_slot + fresh).map(|slot| Entity { slot, version }));
    }

    #[inline]
    pub(crate) fn relocate(&mut self, entity: Entity, location: Location) {
        self.slots[entity.index()].location = location;
        self.moves += 1;
    }

    /// `entity` must be alive.
    #[inline]
    pub(crate) fn release(&mut self, entity: Entity) {
        let slot = &mut self.slots[entity.index()];
        debug_assert_eq!(slot.version, entity.version);
        slot.location = Location::NOWHERE;
        match slot.version.checked_add(1) {
            Some(next) => {
                slot.version = next;
                self.free.push(entity.slot);
            }
            None => self.retired += 1,
        }
    }

    /// Whether `entity` is alive or has died.
    pub(crate) fn has_given_out(&self, entity: Entity) -> bool {
        let Some(slot) = self.slots.get(entity.index()) else { return false };
        if slot.version != entity.version {
            return slot.version > entity.version;
        }
        // A vacant slot holds the version of its next entity, unless it is retired.
        let is_vacant = slot.location.table == TableId::NOWHERE;
        !is_vacant || (entity.version == NonZeroU32::MAX && !self.free.contains(&entity.slot))
    }

    /// The handles of the free slots, the next to be given out last.
    pub(crate) fn free_handles(&self) -> impl DoubleEndedIterator<Item = Entity> + ExactSizeIterator {
        self.free.iter().map(|&slot| Entity { slot, version: self.slots[slot as usize].version })
    }

    /// The handles that [`allocate`](Self::allocate) would give from now on, in turn.
    pub(crate) fn next_handles(&self) -> impl Iterator<Item = Entity> {
        let fresh = (self.slots.len() as u32..u32::MAX).map(|slot| Entity { slot, version: NonZeroU32::MIN });
        self.free_handles().rev().chain(fresh)
    }

    /// The slots whose versions are spent, ascending.
    pub(crate) fn retired_slots(&self) -> Vec<u32> {
        let mut retired = Vec::new();
        if self.retired == 0 {
            return retired;
        }
        // A free slot with one version left looks just like a retired one.
        let last_use: FxHashSet<u32> =
            self.free_handles().filter(|entity| entity.version == NonZeroU32::MAX).map(Entity::slot).collect();
        for (index, slot) in (0..).zip(&self.slots) {
            if slot.version == NonZeroU32::MAX && slot.location == Location::NOWHERE && !last_use.contains(&index) {
                retired.push(index);
            }
        }
        retired
    }

    /// Has `count` slots, of which these are free and retired. The caller must [`assign`](Self::assign) each of the
    /// others that is not right already.
    pub(crate) fn restore_vacancies(&mut self, count: usize, free: &[Entity], retired: &[u32]) {
        self.slots.resize(count, Slot { version: NonZeroU32::MIN, location: Location::NOWHERE });
        self.free.clear();
        self.free.extend(free.iter().map(|entity| entity.slot));
        for &entity in free {
            self.assign(entity, Location::NOWHERE);
        }
        self.retired = retired.len();
        for &slot in retired {
            self.assign(Entity { slot, version: NonZeroU32::MAX }, Location::NOWHERE);
        }
    }

    /// Overwrites the slot of `entity` with its version and `location`.
    #[inline]
    pub(crate) fn assign(&mut self, entity: Entity, location: Location) {
        self.slots[entity.index()] = Slot { version: entity.version, location };
        self.moves += 1;
    }

    pub(crate) fn shrink(&mut self) {
        self.slots.shrink_to_fit();
        self.free.shrink_to_fit();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;

    /// A slot that runs out of versions is never used again, so none of its old handles comes back to life.
    #[test]
    fn a_spent_slot_is_retired() {
        let mut store = Store::default();
        let mut old = vec![store.spawn(()).unwrap()];
        store.despawn(old[0]).unwrap();
        store.slots.slots[0].version = NonZeroU32::new(u32::MAX - 2).unwrap();

        for _ in 0..6 {
            let entity = store.spawn(()).unwrap();
            assert!(old.iter().all(|&handle| !store.is_alive(handle)));
            assert_eq!(store.len(), 1);
            store.despawn(entity).unwrap();
            old.push(entity);
        }

        assert_eq!(old.iter().map(|entity| entity.slot()).collect::<Vec<_>>(), [0, 0, 0, 0, 1, 1, 1]);
        assert!(old.iter().all(|&handle| !store.is_alive(handle)));
    }
}
