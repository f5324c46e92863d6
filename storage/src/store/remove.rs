//! Removes components and despawns entities.

use super::{Change, Refusal, Store};
use crate::slots::Location;
use crate::table::Step;
use crate::{Component, ComponentId, ComponentType, Entity, TableId};

impl Store {
    /// Takes the `T` off `entity`, after its destroy hook.
    #[inline]
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Result<T, Refusal> {
        let id = self.types.recall::<T>();
        if T::STORAGE.is_packed() && T::ON_DESTROY.is_none() {
            let set = self.types.packed_mut(id).filter(|set| set.table.unobserved);
            // SAFETY: the set of `T`'s id holds `T`s, and keeps no marks.
            return set.and_then(|set| unsafe { set.take(entity) }).map_or_else(|| self.remove_rarely(entity, id), Ok);
        }
        self.remove_by_id(entity, id)
    }

    #[inline(never)]
    fn remove_rarely<T: Component>(&mut self, entity: Entity, id: ComponentId) -> Result<T, Refusal> {
        self.remove_by_id(entity, id)
    }

    /// `id` is `T`'s.
    #[inline(always)]
    fn remove_by_id<T: Component>(&mut self, entity: Entity, id: ComponentId) -> Result<T, Refusal> {
        let read = |store: &mut Self, value: *mut u8| {
            // SAFETY: `detach` passes a live value of the type with this id, and then forgets it.
            unsafe {
                store.run_hook(ComponentType::of::<T>().0.on_destroy, entity, value);
                value.cast::<T>().read()
            }
        };
        self.detach(entity, id, ComponentType::of::<T>(), read)
    }

    /// Removes and drops the component of type `ty`.
    pub fn remove_type(&mut self, entity: Entity, ty: ComponentType) -> Result<(), Refusal> {
        // SAFETY: `detach` passes a live value of type `ty`, and then forgets it.
        self.detach(entity, self.types.id(ty.id()), ty, |store, value| unsafe { store.destroy(entity, ty, value) })
    }

    /// Has `consume`, which must not unwind or move rows, dispose of a value, and then removes its place.
    #[inline(always)]
    fn detach<R>(
        &mut self,
        entity: Entity,
        id: ComponentId,
        ty: ComponentType,
        consume: impl FnOnce(&mut Self, *mut u8) -> R,
    ) -> Result<R, Refusal> {
        let from = self.locate(entity)?;
        let (result, unobserved);
        if ty.storage().is_packed() {
            let set = self.types.packed(id).ok_or(Refusal::NotFound)?;
            let row = set.row(entity).ok_or(Refusal::NotFound)?;
            let value = set.column().at(row);
            unobserved = set.table.unobserved;
            result = consume(self, value);
            self.types.packed_mut(id).expect("found above").swap_remove(entity, row);
        } else {
            let value = self.tables.column(from.table, id).ok_or(Refusal::NotFound)?.at(from.row as usize);
            unobserved = self.tables[from.table].unobserved;
            let to = self.table_after_remove(from.table, id);
            self.tables[to].reserve_row();
            result = consume(self, value);
            // SAFETY: `to` has room and adds no column, and the one value left behind was consumed.
            unsafe { self.move_row(entity, from, to, Step::Lose(id)) };
        }
        if !unobserved {
            self.note(entity, Change::Removed(id));
        }
        Ok(result)
    }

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
        table.plain && (table.unobserved || !self.interests.wants_notes)
    }

    /// Despawns every entity, in iteration order.
    pub fn clear(&mut self) {
        self.destroy_all();
        for index in 0..self.tables.order().len() {
            let table = self.tables.order()[index];
            self.tables[table].entities.drain(..).for_each(|entity| self.slots.release(entity));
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
        let mut doomed = std::mem::take(&mut self.scratch);
        doomed.clear();
        doomed.extend(self.held(entity, at).map(|column| Change::Removed(column.id)));
        if doomed.len() > self.tables[at.table].columns().len() {
            doomed.sort_by_key(|change| change.component().map(|id| self.component_type(id).name()));
        }
        let unobserved = self.tables[at.table].unobserved;
        for id in doomed.iter().filter_map(|change| change.component()) {
            let (column, row) = self.place(entity, at, id).expect("listed above");
            // SAFETY: the value is live, and is forgotten below or by the caller.
            unsafe { self.destroy(entity, column.ty, column.at(row)) };
            let packed = self.types.packed_mut(id).map(|set| set.swap_remove(entity, row));
            if !unobserved || packed.is_some() {
                self.note(entity, Change::Removed(id));
            }
        }
        if !unobserved {
            self.note(entity, Change::Standing);
        }
        self.scratch = doomed;
    }

    /// Runs the destroy hook and the destructor.
    ///
    /// # Safety
    /// `value` points to a live value of type `ty`, which is not used again.
    unsafe fn destroy(&mut self, entity: Entity, ty: ComponentType, value: *mut u8) {
        // SAFETY: the caller's guarantee; the hook leaves the value live even if it panics.
        unsafe {
            self.run_hook(ty.0.on_destroy, entity, value);
            self.drop_value(ty, value);
        }
    }

    /// # Safety
    /// `value` points to a live value of type `ty`, which is not used again.
    pub(crate) unsafe fn drop_value(&mut self, ty: ComponentType, value: *mut u8) {
        if let Some(drop) = ty.0.drop {
            // SAFETY: the caller's guarantee.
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
