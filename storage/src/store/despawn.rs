//! Destroys entities, one at a time or all at once.

use super::{Change, Refusal, Store};
use crate::short_sort::sort_short;
use crate::slots::Location;
use crate::{ComponentType, Entity, TableId};

impl Store {
    /// Destroys `entity` and its components.
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Refusal> {
        let at = self.locate(entity)?;
        if !self.leaves_quietly(at.table) || self.types.packed_sets().any(|set| set.row(entity).is_some()) {
            self.destroy_components(entity, at);
        }
        let moved = self.tables[at.table].swap_remove(at.row as usize);
        self.close_gap(at, moved);
        self.slots.release(entity);
        Ok(())
    }

    /// Whether a row of `table` can go with no hook, destructor or note.
    #[inline]
    fn leaves_quietly(&self, table: TableId) -> bool {
        let table = &self.tables[table];
        table.plain && (table.unobserved || !self.interests.wants_notes())
    }

    /// Despawns every entity, in iteration order.
    pub fn clear(&mut self) {
        self.destroy_all();
        for index in 0..self.tables.order().len() {
            let table = self.tables.order()[index];
            for entity in self.tables[table].entities.drain(..) {
                self.slots.release(entity);
            }
        }
        self.tables.delist_all();
    }

    /// Destroys every component. The caller must then forget every row.
    pub(super) fn destroy_all(&mut self) {
        let any_packed = self.types.packed_sets().any(|set| set.table.len() > 0);
        for index in 0..self.tables.order().len() {
            let id = self.tables.order()[index];
            if any_packed || !self.leaves_quietly(id) {
                for row in 0..self.tables[id].len() {
                    self.destroy_components(self.tables[id].entities[row], Location { table: id, row: row as u32 });
                }
            }
        }
    }

    /// Destroys an entity's components in name order, and takes it out of the packed sets. The caller must then
    /// forget its row.
    fn destroy_components(&mut self, entity: Entity, at: Location) {
        let mut doomed = std::mem::take(&mut self.changes);
        doomed.clear();
        doomed.extend(self.held(entity, at).map(|column| Change::Removed(column.id)));
        // A table's columns are in name order already, so only packed types call for a sort.
        if doomed.len() > self.tables[at.table].columns().len() {
            sort_short(&mut doomed, |change| change.component().map(|id| self.component_type(id).name()));
        }
        let unobserved = self.tables[at.table].unobserved;
        for id in doomed.iter().filter_map(|change| change.component()) {
            let (column, row) = self.place(entity, at, id).expect("listed above");
            let ty = column.ty;
            let value = column.at(row);
            // SAFETY: the value is live and of the type `id`, and is forgotten below or by the caller.
            unsafe {
                self.before_removal(entity, id, value);
                self.destroy(entity, ty, value);
            }
            if let Some(set) = self.types.packed_mut(id) {
                set.swap_remove(entity, row);
                self.note(entity, Change::Removed(id));
            } else if !unobserved {
                self.note(entity, Change::Removed(id));
            }
        }
        if !unobserved {
            self.note(entity, Change::Standing);
        }
        self.changes = doomed;
    }

    /// Runs the destroy hook and the destructor.
    ///
    /// # Safety
    /// `value` points to a live value of type `ty`, which is not used again.
    pub(super) unsafe fn destroy(&mut self, entity: Entity, ty: ComponentType, value: *mut u8) {
        // SAFETY: the value is live and of type `ty`, and the hook leaves it live even if it panics.
        unsafe {
            self.run_hook(ty.on_destroy(), entity, value);
            self.drop_value(ty, value);
        }
    }

    /// Runs the destructor alone.
    ///
    /// # Safety
    /// `value` points to a live value of type `ty`, which is not used again.
    pub(super) unsafe fn drop_value(&mut self, ty: ComponentType, value: *mut u8) {
        if let Some(drop) = ty.destructor() {
            // SAFETY: the value is live and of the destructor's type, and the caller gives it up.
            self.journal.guard(|| unsafe { drop(value) });
        }
    }

    /// Follows up the removal of the row at `at`, into which the entity `moved` came.
    #[inline(always)]
    pub(super) fn close_gap(&mut self, at: Location, moved: Option<Entity>) {
        match moved {
            Some(moved) => self.slots.relocate(moved, at),
            None if at.row == 0 => self.tables.delist(at.table),
            None => {}
        }
    }
}
