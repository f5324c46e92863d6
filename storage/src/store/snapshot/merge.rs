//! Spawns an image's entities beside those that a store has.

use super::Image;
use super::aside::Aside;
use crate::short_sort::sort_short;
use crate::table::Shape;
use crate::{Change, Entity, FirstPanic, Mask, Refusal, Store};
use std::mem::ManuallyDrop;

impl Store {
    /// The handles that spawns would get from now on, in turn.
    pub fn next_handles(&self) -> impl Iterator<Item = Entity> {
        self.slots.next_handles()
    }

    /// Spawns the entities of `image` in its iteration order, under the [next handles](Self::next_handles), and moves
    /// their components in, with any required ones that they lack. Once all are there, their hooks run and their notes
    /// are written.
    ///
    /// If the default of a required component panics, nothing has changed, and the panic continues.
    pub fn merge(&mut self, image: Image) -> Result<(), Refusal> {
        assert!(image.is_whole, "the image was not captured");
        if !self.has_room(image.entities.len()) {
            return Err(Refusal::Full);
        }
        let mut defaults = Aside::default();
        let mut panic = FirstPanic::default();
        if !defaults.meet_requirements(&image, self.stamp, &mut panic) {
            defaults.drop_rest(&mut panic);
            panic.guard(|| drop(image));
            std::panic::resume_unwind(panic.take().expect("a default panicked"));
        }

        // By the slot of an entity in the image, its handle in this store.
        let mut handles = vec![Entity::NULL; image.slot_count()];
        for (old, new) in image.entities.iter().zip(self.next_handles()) {
            handles[old.index()] = new;
        }

        // If memory runs out on the way, the rest of the values leak rather than drop twice.
        let mut image = ManuallyDrop::new(image);
        // SAFETY: the values are forgotten below. `handles` are the next ones, so they live once the tables are in, and
        // a default was made only for an entity that the image does not give that type.
        unsafe {
            self.merge_tables(&image, &mut defaults);
            self.merge_sets(&image, &handles);
            defaults.move_packed_and_drop_rest(self, |_, old| Some(handles[old.index()]), &mut panic);
        }
        for stock in &mut image.stocks {
            stock.values.forget_all();
        }
        let image = ManuallyDrop::into_inner(image);
        if let Some(payload) = panic.take() {
            self.journal.keep_panic(payload);
        }

        let mut types = Vec::new();
        for entity in image.entities.iter().map(|old| handles[old.index()]) {
            let at = self.locate(entity)?;
            types.extend(self.held(entity, at).map(|column| (column.ty.name(), column.id)));
            sort_short(&mut types, |&(name, _)| name);
            for (_, id) in types.drain(..) {
                self.after_write(entity, at, Change::Added(id));
            }
            self.note(entity, Change::Standing);
        }
        Ok(())
    }

    /// Spawns the entities with their table values.
    ///
    /// # Safety
    /// The image's table values are not used or dropped again.
    unsafe fn merge_tables(&mut self, image: &Image, defaults: &mut Aside) {
        let mut shape = Shape { types: Vec::new(), mask: Mask::ALL, enabled: true };
        for source in &image.tables {
            let mut done = 0;
            while done < source.rows.len() {
                let rest = &image.entities[source.rows.start + done..source.rows.end];
                let run = &rest[..defaults.run_len(rest)];
                let id = self.table_for_run(image, source, defaults, run[0], &mut shape);
                let table = &mut self.tables[id];
                assert!(table.try_reserve(run.len()), "out of memory for {} more rows", run.len());
                let first_row = table.len();
                for column in &image.columns[source.columns.clone()] {
                    let stock = &image.stocks[column.stock];
                    let target = table.column(self.types.id(stock.ty.id())).expect("the shape has the type");
                    let first = column.first + done;
                    // SAFETY: the column has the stock's type and enough spare rows, and no other row has these values.
                    unsafe { stock.values.move_to(first..first + run.len(), target.at(first_row)) };
                }
                // SAFETY: the rows are spare.
                unsafe { defaults.move_run(run, table, first_row) };
                self.slots.allocate_rows(id, &mut table.entities, run.len());
                if first_row == 0 {
                    self.tables.enlist(id);
                }
                done += run.len();
            }
        }
    }

    /// Moves the packed values in.
    ///
    /// # Safety
    /// The image's packed values are not used or dropped again. `handles` gives each of its entities, by slot, a living
    /// one of its own that has no packed value yet.
    unsafe fn merge_sets(&mut self, image: &Image, handles: &[Entity]) {
        for stock in &image.stocks {
            let id = self.register(stock.ty);
            let Some(set) = self.types.packed_mut(id) else { continue };
            for (index, owner) in stock.owners.iter().map(|old| handles[old.index()]).enumerate() {
                set.reserve(owner.index() + 1);
                let row = set.push(owner);
                // SAFETY: the set has the stock's type, `row` was just reserved, and each value has one owner.
                unsafe { stock.values.move_to(index..index + 1, set.column().at(row)) };
            }
        }
    }
}
