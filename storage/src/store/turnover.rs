//! Spawns and despawns within one table, whose columns are found once and moved by their own types.

use super::Store;
use crate::slots::{Location, Slots};
use crate::{Bundle, Entity, TableId};

/// The table that `B` spawns into. Each operation has the result of the store's, or declines and changes nothing.
///
/// The table is never emptied or grown, nothing observes it, and no value in it has a destructor, so no user code runs.
pub struct Turnover<'s, B: Bundle> {
    slots: &'s mut Slots,
    types: &'s super::Types,
    table: TableId,
    entities: &'s mut Vec<Entity>,
    capacity: usize,
    /// Row 0 of each column.
    places: B::Places,
}

impl Store {
    /// `None` if `B`'s table is empty, or if anything more than its rows would have to change.
    #[inline]
    pub fn turnover<B: Bundle>(&mut self) -> Option<Turnover<'_, B>> {
        let id = self.bundle::<B>().ok().filter(|_| !B::HAS_HOOKS)?;
        let table = self.spawn_table(id);
        // SAFETY: it is the bundle's table.
        let places = unsafe { self.columns_of::<B>(table, id) }?;
        let rows = Some(&mut self.tables[table]).filter(|rows| rows.plain && rows.unobserved && rows.len() > 0)?;
        let (capacity, entities) = (rows.len() + rows.spare(), &mut rows.entities);
        Some(Turnover { slots: &mut self.slots, types: &self.types, table, entities, capacity, places })
    }
}

impl<B: Bundle> Turnover<'_, B> {
    /// As [`Store::spawn`] for what `bundle` gives, which is asked only if there is room.
    #[inline(always)]
    pub fn spawn(&mut self, bundle: impl FnOnce() -> Option<B>) -> Option<Entity> {
        let row = self.entities.len();
        let bundle = (row < self.capacity && self.slots.room() > 0).then(bundle)??;
        // SAFETY: the places are the table's columns, and `row` is spare.
        unsafe { bundle.write(self.places, row) };
        let entity = self.slots.allocate(Location { table: self.table, row: row as u32 });
        self.entities.push(entity);
        Some(entity)
    }

    /// As [`Store::despawn`], if `entity` is in this table and no packed set, and is not the table's only entity.
    #[inline(always)]
    pub fn despawn(&mut self, entity: Entity) -> bool {
        let last = self.entities.len() - 1;
        let Some(at) = self.slots.locate(entity).filter(|at| at.table == self.table && last > 0) else { return false };
        if self.types.packed_sets().any(|set| set.row(entity).is_some()) {
            return false;
        }
        let moved = self.entities[last];
        // SAFETY: the table has the columns of `B` and no others, both rows are live, and no value needs dropping.
        unsafe { B::copy(self.places, last, at.row as usize) };
        self.entities.swap_remove(at.row as usize);
        self.slots.relocate(moved, at);
        self.slots.release(entity);
        true
    }
}
