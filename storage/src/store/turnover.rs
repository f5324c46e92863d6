//! Spawns and despawns within one table, whose columns are found once and moved by their own types.

use super::{Store, Types};
use crate::component::{Flat, FlatBundle, flatten};
use crate::slots::{Location, Slots};
use crate::{Bundle, Entity, TableId};

/// The table that `B` spawns into. Each operation has the result of the store's, or declines and changes nothing.
///
/// The table is never emptied or grown, nothing observes it, and no value in it has a destructor, so no user code runs.
pub struct Turnover<'s, B: Bundle> {
    slots: &'s mut Slots,
    types: &'s Types,
    table: TableId,
    entities: &'s mut Vec<Entity>,
    capacity: usize,
    /// Row 0 of each column.
    places: <Flat<B> as FlatBundle>::Places,
}

impl Store {
    /// `None` if `B`'s table is empty, or if anything more than its rows would have to change.
    #[inline]
    pub fn turnover<B: Bundle>(&mut self) -> Option<Turnover<'_, B>> {
        if <Flat<B>>::HOOKED || <Flat<B>>::REQUIRING {
            return None;
        }
        let id = self.bundle_id::<Flat<B>>().ok()?;
        let table = self.spawn_table(id);
        // SAFETY: they are the bundle's id and table.
        let places = unsafe { self.columns_of::<Flat<B>>(table, id) }?;
        let rows = &mut self.tables[table];
        if !rows.plain || !rows.unobserved || rows.len() == 0 {
            return None;
        }
        let capacity = rows.len() + rows.spare();
        Some(Turnover {
            slots: &mut self.slots,
            types: &self.types,
            table,
            entities: &mut rows.entities,
            capacity,
            places,
        })
    }
}

impl<B: Bundle> Turnover<'_, B> {
    /// As [`Store::spawn`] for what `bundle` gives, which is asked only if there is room.
    #[inline(always)]
    pub fn spawn(&mut self, bundle: impl FnOnce() -> Option<B>) -> Option<Entity> {
        let row = self.entities.len();
        if row >= self.capacity || self.slots.room() == 0 {
            return None;
        }
        let bundle = flatten(bundle()?);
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
        let Some(at) = self.slots.locate(entity) else { return false };
        if at.table != self.table || last == 0 || self.types.packed_sets().any(|set| set.row(entity).is_some()) {
            return false;
        }
        let moved = self.entities[last];
        // SAFETY: the table has the columns of `B` and no others, both rows are live, and no value needs dropping.
        unsafe { <Flat<B>>::copy(self.places, last, at.row as usize) };
        self.entities.swap_remove(at.row as usize);
        self.slots.relocate(moved, at);
        self.slots.release(entity);
        true
    }
}
