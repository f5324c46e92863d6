//! Creates entities, one at a time or in bulk, with the same ids and order either way.

use super::types::BundleId;
use super::{Change, Refusal, Store};
use crate::slots::Location;
use crate::{Bundle, Entity, TableId};

/// A size hint is believed up to this many rows, or the table's length: marks fill all that is reserved.
const TRUSTED_HINT: usize = 1 << 20;

impl Store {
    /// Creates an entity with the components of `bundle`.
    #[inline(always)]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity, Refusal> {
        let id = self.bundle::<B>()?;
        let table_id = self.spawn_table(id);
        if self.slots.room() == 0 {
            return Err(Refusal::Full);
        }
        if B::HAS_PACKED {
            self.reserve_packed(id, self.slots.slots.len() + 1);
        }
        self.tables[table_id].reserve_row();
        let at = Location { table: table_id, row: self.tables[table_id].len() as u32 };
        // SAFETY: it is the bundle's table.
        let columns = unsafe { self.columns_of::<B>(table_id, id) };
        let table = &mut self.tables[table_id];
        let entity = self.slots.allocate(at);
        table.entities.push(entity);
        let unobserved = table.unobserved;
        if at.row == 0 {
            self.tables.enlist(table_id);
        }
        // SAFETY: `at` is the entity's new row in the bundle's table, and its packed sets have room.
        unsafe { self.write(entity, at, id, columns, bundle) };
        if B::HAS_PACKED || B::HAS_HOOKS || !unobserved {
            self.welcome(entity, at, id);
        }
        Ok(entity)
    }

    /// Marks, notes and runs the hooks of a new entity's components.
    fn welcome(&mut self, entity: Entity, at: Location, bundle: BundleId) {
        for index in 0..self.types.bundle(bundle).by_name.len() {
            self.arrive(entity, at, Change::Added(self.types.bundle(bundle).by_name[index]));
        }
        self.note(entity, Change::Standing);
    }

    /// As [`Self::spawn`] for each of `bundles`, handing the new entities to `spawned`.
    ///
    /// If the iterator panics, the entities so far stay.
    pub fn spawn_batch<B: Bundle>(
        &mut self,
        mut bundles: impl Iterator<Item = B>,
        mut spawned: impl FnMut(&[Entity]),
    ) -> Result<(), Refusal> {
        let id = self.bundle::<B>()?;
        let table_id = self.spawn_table(id);
        loop {
            let (mut next, mut hint) = (None, 0);
            self.journal.guard(|| (hint, next) = (bundles.size_hint().0, bundles.next()));
            let Some(next) = next else { return Ok(()) };
            // The hint may lie, so failing to honour it is no error.
            let table = &mut self.tables[table_id];
            table.try_reserve(hint.min(table.len().max(TRUSTED_HINT)));
            spawned(&[self.spawn(next)?]);
            if B::HAS_PACKED || B::HAS_HOOKS {
                continue;
            }

            let first = self.tables[table_id].len();
            let room = self.tables[table_id].spare().min(self.slots.room());
            // SAFETY: they are the bundle's id and table.
            let count = unsafe { self.fill(table_id, id, &mut bundles, room) };
            self.slots.allocate_rows(table_id, &mut self.tables[table_id].entities, count);
            if !self.tables[table_id].unobserved {
                for row in first..first + count {
                    let at = Location { table: table_id, row: row as u32 };
                    self.welcome(self.tables[table_id].entities[row], at, id);
                }
            }
            spawned(&self.tables[table_id].entities[first..]);
            if count < room {
                return Ok(());
            }
        }
    }

    /// Writes up to `limit` of `bundles` into the spare rows of their table, and tells how many there were.
    ///
    /// # Safety
    /// `id` is `B`'s, and `table` is where it spawns.
    #[inline]
    unsafe fn fill<B: Bundle>(
        &mut self,
        table: TableId,
        id: BundleId,
        bundles: &mut impl Iterator<Item = B>,
        limit: usize,
    ) -> usize {
        // SAFETY: the caller's guarantee.
        let Some(columns) = (unsafe { self.columns_of::<B>(table, id) }) else { return 0 };
        let (first, limit) = (self.tables[table].len(), limit.min(self.tables[table].spare()));
        let mut count = 0;
        self.journal.guard(|| {
            while count < limit {
                let Some(bundle) = bundles.next() else { break };
                // SAFETY: `limit` rows from `first` on are spare.
                unsafe { bundle.write(columns, first + count) };
                count += 1;
            }
        });
        count
    }
}
