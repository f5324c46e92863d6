//! Spawns an image's entities beside those that a store has.

use super::Image;
use crate::table::Shape;
use crate::{Change, Entity, Refusal, Store};
use std::mem::ManuallyDrop;
use std::num::NonZeroU32;

impl Store {
    /// The handles that spawns would get from now on, in turn.
    pub fn next_handles(&self) -> impl Iterator<Item = Entity> {
        let fresh = (self.slots.slots.len() as u32..u32::MAX).map(|slot| Entity { slot, version: NonZeroU32::MIN });
        self.free_handles().rev().chain(fresh)
    }

    /// Spawns the entities of `image` in its iteration order, under the [next handles](Self::next_handles), and moves
    /// their components in. Once all are there, their hooks run and their notes are written.
    pub fn merge(&mut self, image: Image) -> Result<(), Refusal> {
        assert!(image.is_whole, "the image was not captured");
        if !self.has_room(image.entities.len()) {
            return Err(Refusal::Full);
        }
        let mut by_slot = vec![Entity::NULL; image.slot_count()];
        image.entities.iter().zip(self.next_handles()).for_each(|(old, new)| by_slot[old.index()] = new);

        // If memory runs out on the way, the rest of the values leak rather than drop twice.
        let mut image = ManuallyDrop::new(image);
        // SAFETY: the values are forgotten below.
        unsafe { self.move_in(&image, &by_slot) };
        image.stocks.iter_mut().for_each(|stock| stock.values.forget_all());
        let image = ManuallyDrop::into_inner(image);

        let mut arrivals = Vec::new();
        for entity in image.entities.iter().map(|old| by_slot[old.index()]) {
            let at = self.locate(entity)?;
            arrivals.extend(self.held(entity, at).map(|column| (column.ty.name(), column.id)));
            arrivals.sort_by_key(|&(name, _)| name);
            arrivals.drain(..).for_each(|(_, id)| self.arrive(entity, at, Change::Added(id)));
            self.note(entity, Change::Standing);
        }
        Ok(())
    }

    /// # Safety
    /// The image's values are not used or dropped again, and `by_slot` gives its entities the next handles.
    unsafe fn move_in(&mut self, image: &Image, by_slot: &[Entity]) {
        for source in &image.tables {
            let (columns, count) = (&image.columns[source.columns.clone()], source.rows.len());
            let ids: Vec<_> = columns.iter().map(|column| self.register(image.stocks[column.stock].ty)).collect();
            let mut shape = Shape { types: ids.clone(), mask: source.mask, enabled: source.enabled };
            shape.types.sort_unstable();
            let id = self.table_of(&shape);
            let table = &mut self.tables[id];
            assert!(table.try_reserve(count), "out of memory for {count} more rows");
            let first = table.len();
            for (column, id) in columns.iter().zip(ids) {
                let target = table.column(id).expect("the shape has the type").at(first);
                // SAFETY: the column has the stock's type and `count` spare rows, and no other row has these values.
                unsafe { image.stocks[column.stock].values.move_to(column.first..column.first + count, target) };
            }
            self.slots.allocate_rows(id, &mut table.entities, count);
            if first == 0 {
                self.tables.enlist(id);
            }
        }
        for stock in &image.stocks {
            let id = self.register(stock.ty);
            let Some(set) = self.types.packed_mut(id) else { continue };
            for (index, owner) in stock.owners.iter().map(|old| by_slot[old.index()]).enumerate() {
                set.reserve(owner.index() + 1);
                let row = set.push(owner);
                // SAFETY: the set has the stock's type, `row` was just reserved, and each value has one owner.
                unsafe { stock.values.move_to(index..index + 1, set.column().at(row)) };
            }
        }
    }
}
