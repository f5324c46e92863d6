//! Creates entities, one at a time or in bulk, with the same ids and order either way.

use super::bundles::BundleId;
use super::{Change, Refusal, Store};
use crate::component::{Flat, FlatBundle, flatten};
use crate::slots::Location;
use crate::{Bundle, Entity, Mask, TableId};

/// A size hint is believed up to this many rows, or the table's length: marks fill all that is reserved.
const TRUSTED_HINT: usize = 1 << 20;

impl Store {
    /// Creates an entity with the components of `bundle`, and those that they require.
    #[inline(always)]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity, Refusal> {
        let bundle = flatten(bundle);
        let id = self.bundle_id::<Flat<B>>()?;
        let table = self.spawn_table(id);
        // SAFETY: they are the bundle's id and table.
        unsafe { self.spawn_into(table, id, bundle) }
    }

    /// As [`Self::spawn`], but the entity has this mask and enabled flag from the start.
    #[inline]
    pub fn spawn_as<B: Bundle>(&mut self, bundle: B, mask: Mask, enabled: bool) -> Result<Entity, Refusal> {
        let bundle = flatten(bundle);
        let id = self.bundle_id::<Flat<B>>()?;
        let usual_table = self.spawn_table(id);
        let table = self.table_with_mask_and_enabled(usual_table, mask, enabled);
        // SAFETY: it is the bundle's id, and the table has the same columns as the bundle's own.
        unsafe { self.spawn_into(table, id, bundle) }
    }

    /// # Safety
    /// `id` is `B`'s, and the columns of `table` are exactly the table types that `B` holds or requires.
    #[inline(always)]
    unsafe fn spawn_into<B: FlatBundle>(&mut self, table: TableId, id: BundleId, bundle: B) -> Result<Entity, Refusal> {
        if self.slots.room() == 0 {
            return Err(Refusal::Full);
        }
        if B::PACKED || B::REQUIRING {
            self.reserve_packed(id, self.slots.count() + 1);
        }
        self.tables[table].reserve_row();
        if B::REQUIRING {
            // SAFETY: the table and the packed sets have a spare row, and those become the entity's below.
            unsafe { self.make_defaults(id, None, table) };
        }

        let at = Location { table, row: self.tables[table].len() as u32 };
        // SAFETY: `id` is `B`'s, and the table has all of its table types.
        let columns = unsafe { self.columns_of::<B>(table, id) };
        let rows = &mut self.tables[table];
        let entity = self.slots.allocate(at);
        rows.entities.push(entity);
        let unobserved = rows.unobserved;
        if at.row == 0 {
            self.tables.enlist(table);
        }
        // SAFETY: `at` is the entity's new row in the bundle's table, and its packed sets have room.
        unsafe { self.write(entity, at, id, columns, bundle) };
        if B::REQUIRING {
            // SAFETY: the defaults were made above, and `write` touches only the sets of the bundle's own types.
            unsafe { self.adopt_packed_defaults(id, entity) };
        }
        if B::PACKED || B::HOOKED || !unobserved || (B::REQUIRING && self.bundles[id].has_eventful_defaults) {
            self.after_spawn(entity, at, id);
        }
        Ok(entity)
    }

    /// Marks, notes and runs the hooks of a new entity's components.
    fn after_spawn(&mut self, entity: Entity, at: Location, bundle: BundleId) {
        for index in 0..self.bundles[bundle].entries.len() {
            self.after_write(entity, at, Change::Added(self.bundles[bundle].entries[index].id));
        }
        self.note(entity, Change::Standing);
    }

    /// As [`Self::spawn`] for each of `bundles`, handing the new entities to `spawned`.
    ///
    /// If the iterator or a default panics, the entities so far stay.
    pub fn spawn_batch<B: Bundle>(
        &mut self,
        mut bundles: impl Iterator<Item = B>,
        mut spawned: impl FnMut(&[Entity]),
    ) -> Result<(), Refusal> {
        let id = self.bundle_id::<Flat<B>>()?;
        let table = self.spawn_table(id);
        // Each round spawns one entity in the usual way, which grows the table if it is full, and then fills the rest.
        loop {
            let first_of_round = self.journal.catch(|| (bundles.size_hint().0, bundles.next().map(flatten)));
            let Some((hint, Some(next))) = first_of_round else { return Ok(()) };
            // The hint may lie, so failing to honour it is no error.
            let believed = hint.min(self.tables[table].len().max(TRUSTED_HINT));
            self.tables[table].try_reserve(believed);
            // SAFETY: they are the bundle's id and table.
            spawned(&[unsafe { self.spawn_into(table, id, next) }?]);
            if Flat::<B>::PACKED || Flat::<B>::HOOKED || Flat::<B>::REQUIRING {
                continue;
            }

            let first = self.tables[table].len();
            let room = self.tables[table].spare().min(self.slots.room());
            // SAFETY: they are the bundle's id and table, and `room` rows are spare.
            let count = unsafe { self.fill(table, id, &mut bundles, room) };
            self.slots.allocate_rows(table, &mut self.tables[table].entities, count);
            if !self.tables[table].unobserved {
                for row in first..first + count {
                    self.after_spawn(self.tables[table].entities[row], Location { table, row: row as u32 }, id);
                }
            }
            spawned(&self.tables[table].entities[first..]);
            if count < room {
                return Ok(());
            }
        }
    }

    /// Writes up to `limit` of `bundles` into the spare rows of their table, and tells how many there were.
    ///
    /// # Safety
    /// `id` is `B`'s, `table` is where it spawns, and `limit` of its rows are spare.
    #[inline]
    unsafe fn fill<B: Bundle>(
        &mut self,
        table: TableId,
        id: BundleId,
        bundles: &mut impl Iterator<Item = B>,
        limit: usize,
    ) -> usize {
        debug_assert!(limit <= self.tables[table].spare());
        // SAFETY: `id` is `B`'s, and the table that it spawns into has all of its table types.
        let Some(columns) = (unsafe { self.columns_of::<Flat<B>>(table, id) }) else { return 0 };
        let first = self.tables[table].len();
        let mut count = 0;
        self.journal.guard(|| {
            while count < limit {
                let Some(bundle) = bundles.next() else { break };
                // Flattening in a `map` over the iterator would copy each bundle through the stack.
                let bundle = flatten(bundle);
                // SAFETY: `limit` rows from `first` on are spare.
                unsafe { bundle.write(columns, first + count) };
                count += 1;
            }
        });
        count
    }
}
