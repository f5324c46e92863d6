//! Gives out entity handles, and knows where each living entity's row is.
//!
//! The slot freed last is reused first, so handles follow from the operations alone.

use crate::{Entity, TableId, pages};
use std::num::NonZeroU32;

/// The most slots a world has. The one after is [`Entity::NULL`]'s.
const MAX_SLOTS: usize = u32::MAX as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub(crate) table: TableId,
    pub(crate) row: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Slot {
    /// The living entity's version, or that of the next to live here.
    pub(crate) version: NonZeroU32,
    /// In [`TableId::NOWHERE`] while the slot is free or retired.
    pub(crate) location: Location,
}

#[derive(Default)]
pub(crate) struct Slots {
    pub(crate) slots: Vec<Slot>,
    pub(crate) free: Vec<u32>,
    /// Slots whose versions are spent: neither living nor free.
    pub(crate) retired: usize,
}

impl Slots {
    pub(crate) fn living(&self) -> usize {
        self.slots.len() - self.free.len() - self.retired
    }

    /// How many more entities fit.
    #[inline]
    pub(crate) fn room(&self) -> usize {
        MAX_SLOTS - self.slots.len() + self.free.len()
    }

    #[inline]
    pub(crate) fn locate(&self, entity: Entity) -> Option<Location> {
        self.locate_or_nowhere(entity).filter(|at| at.table != TableId::NOWHERE)
    }

    /// As [`Self::locate`] with one test fewer: a handle that is not alive may also be in [`TableId::NOWHERE`].
    #[inline]
    pub(crate) fn locate_or_nowhere(&self, entity: Entity) -> Option<Location> {
        self.slots.get(entity.index()).filter(|slot| slot.version == entity.version).map(|slot| slot.location)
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
        let (first, slots) = (entities.len() as u32, &mut self.slots);
        let kept = self.free.len() - reused;
        entities.extend(self.free[kept..].iter().rev().zip(first..u32::MAX).map(|(&index, row)| {
            let slot = &mut slots[index as usize];
            slot.location = Location { table, row };
            Entity { slot: index, version: slot.version }
        }));
        self.free.truncate(kept);

        let (fresh, version) = ((count - reused) as u32, NonZeroU32::MIN);
        let (first_row, first_slot) = (entities.len() as u32, slots.len() as u32);
        pages::reserve(slots, fresh as usize);
        slots.extend((first_row..first_row + fresh).map(|row| Slot { version, location: Location { table, row } }));
        entities.extend((first_slot..first_slot + fresh).map(|slot| Entity { slot, version }));
    }

    #[inline]
    pub(crate) fn relocate(&mut self, entity: Entity, location: Location) {
        self.slots[entity.index()].location = location;
    }

    /// `entity` must be alive.
    #[inline]
    pub(crate) fn release(&mut self, entity: Entity) {
        let slot = &mut self.slots[entity.index()];
        slot.location = Location { table: TableId::NOWHERE, row: 0 };
        match slot.version.checked_add(1) {
            Some(next) => {
                slot.version = next;
                self.free.push(entity.slot);
            }
            None => self.retired += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;

    /// A slot that runs out of versions is never used again, so none of its old handles comes back to life.
    #[test]
    fn field_35_a_spent_slot_is_retired() {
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
