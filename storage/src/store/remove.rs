//! Takes components off an entity: one, or several in one move between tables.

use super::bundles::BundleId;
use super::{Change, Refusal, Store};
use crate::component::{Flat, FlatBundle, unflatten};
use crate::slots::Location;
use crate::table::Step;
use crate::{Bundle, Component, ComponentId, ComponentType, Entity, TableId};

impl Store {
    /// Takes the `T` off `entity`, after its destroy hook.
    #[inline]
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Result<T, Refusal> {
        let id = self.types.cached_id_of::<T>();
        if !T::STORAGE.is_packed() || T::ON_DESTROY.is_some() {
            return self.remove_by_id(entity, id);
        }
        // The common case of a packed type: nothing observes it, and nothing requires it.
        if !self.may_be_required(id)
            && let Some(set) = self.types.packed_mut(id)
            && set.table.unobserved
            // SAFETY: the set of `T`'s id holds `T`s, and an unobserved set keeps no marks.
            && let Some(value) = unsafe { set.take(entity) }
        {
            return Ok(value);
        }
        self.remove_rarely(entity, id)
    }

    /// The general path, kept out of line so that the common case stays small.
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
                store.run_hook(ComponentType::of::<T>().on_destroy(), entity, value);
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

    #[inline(always)]
    fn may_be_required(&self, id: ComponentId) -> bool {
        self.types.any_required() && !self.types.required_by(id).is_empty()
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
        if self.may_be_required(id) {
            self.check_not_required(entity, from, &[id])?;
        }
        let unobserved;
        let result;
        if ty.storage().is_packed() {
            let set = self.types.packed(id).ok_or(Refusal::NotFound)?;
            let row = set.row(entity).ok_or(Refusal::NotFound)?;
            let value = set.column().at(row);
            unobserved = set.table.unobserved;
            if !unobserved {
                // SAFETY: the value is live, and was found under `id`.
                unsafe { self.before_removal(entity, id, value) };
            }
            result = consume(self, value);
            self.types.packed_mut(id).expect("found above").swap_remove(entity, row);
        } else {
            let value = self.tables.column(from.table, id).ok_or(Refusal::NotFound)?.at(from.row as usize);
            unobserved = self.tables[from.table].unobserved;
            let to = self.table_after_remove(from.table, id);
            self.tables[to].reserve_row();
            if !unobserved {
                // SAFETY: the value is live, and was found under `id`.
                unsafe { self.before_removal(entity, id, value) };
            }
            result = consume(self, value);
            // SAFETY: `to` has room and adds no column, and the one value left behind was consumed.
            unsafe { self.move_row(entity, from, to, Step::Lose(id)) };
        }
        if !unobserved {
            self.note(entity, Change::Removed(id));
        }
        Ok(result)
    }

    /// Removes and drops those of `B`'s types that `entity` has, and tells how many that was.
    #[inline]
    pub fn remove_bundle<B: Bundle>(&mut self, entity: Entity) -> Result<usize, Refusal> {
        let from = self.locate(entity)?;
        let bundle = self.bundle_id::<Flat<B>>()?;
        let to = self.plan_bundle_removal(entity, from, bundle)?;
        // SAFETY: the removal was just planned.
        Ok(unsafe { self.destroy_planned(entity, from, to) })
    }

    /// Takes all of `B`'s types off `entity`, after their destroy hooks. If it lacks one, nothing changes.
    ///
    /// If `B::from_parts` panics, the components are gone and their notes are still to be collected.
    pub fn take_bundle<B: Bundle>(&mut self, entity: Entity) -> Result<B, Refusal> {
        let from = self.locate(entity)?;
        let bundle = self.bundle_id::<Flat<B>>()?;
        if let Some(&id) = self.bundles[bundle].written.iter().find(|&&id| self.place(entity, from, id).is_none()) {
            return Err(Refusal::Lacks(self.component_type(id)));
        }
        let to = self.plan_bundle_removal(entity, from, bundle)?;
        self.before_planned_removal(entity, from);
        if <Flat<B>>::HOOKED {
            for index in 0..self.changes.len() {
                let (ty, value) = self.planned_value(entity, from, index);
                // SAFETY: the value is live, and the hook is its type's.
                unsafe { self.run_hook(ty.on_destroy(), entity, value) };
            }
        }
        let mut types = self.bundles[bundle].written.iter();
        let places = <Flat<B>>::places(&mut |_| {
            let id = *types.next().expect("a bundle asks once for each of its types");
            let (column, row) = self.place(entity, from, id).expect("checked above");
            column.at(row)
        });
        // SAFETY: each place holds the entity's live value of its type, and the planned removal forgets exactly those.
        let values = unsafe {
            let values = <Flat<B>>::read(places);
            self.forget_planned(entity, from, to);
            values
        };
        Ok(unflatten(values))
    }

    /// Does all that can fail in removing `bundle`. It lists the types that go in `self.changes`, in name order, and
    /// returns the table that the entity ends in, which has room for it.
    fn plan_bundle_removal(&mut self, entity: Entity, from: Location, bundle: BundleId) -> Result<TableId, Refusal> {
        if self.types.any_required() {
            self.check_not_required(entity, from, &self.bundles[bundle].written)?;
        }
        let to = self.table_after_remove_bundle(from.table, bundle);
        if to != from.table {
            self.tables[to].reserve_row();
        }
        self.changes.clear();
        for entry in &self.bundles[bundle].entries {
            if entry.default.is_none() && self.place(entity, from, entry.id).is_some() {
                self.changes.push(Change::Removed(entry.id));
            }
        }
        Ok(to)
    }

    /// The type and address of the value that entry `index` of `self.changes` is about.
    fn planned_value(&self, entity: Entity, at: Location, index: usize) -> (ComponentType, *mut u8) {
        let id = self.changes[index].component().expect("only removals are planned");
        let (column, row) = self.place(entity, at, id).expect("only types that the entity has are planned");
        (column.ty, column.at(row))
    }

    /// Copies those of the values that `self.changes` lists of which a copy is wanted.
    #[inline]
    fn before_planned_removal(&mut self, entity: Entity, at: Location) {
        if !self.copies_removed_values() {
            return;
        }
        for index in 0..self.changes.len() {
            let (ty, value) = self.planned_value(entity, at, index);
            // SAFETY: the entity has this value, which is of the type `ty`.
            unsafe { self.before_removal(entity, self.types.id(ty.id()), value) };
        }
    }

    /// Destroys and removes the values that `self.changes` lists, and tells how many there were.
    ///
    /// # Safety
    /// `self.changes` lists distinct types that the entity at `from` has. `to` is its table without them, and has a
    /// spare row unless it is that same table.
    unsafe fn destroy_planned(&mut self, entity: Entity, from: Location, to: TableId) -> usize {
        self.before_planned_removal(entity, from);
        for index in 0..self.changes.len() {
            let (ty, value) = self.planned_value(entity, from, index);
            // SAFETY: the value is live, is listed once, and is forgotten below.
            unsafe { self.destroy(entity, ty, value) };
        }
        // SAFETY: the listed values are gone, and `to` is the table without them, with room.
        unsafe { self.forget_planned(entity, from, to) };
        self.changes.len()
    }

    /// Removes the places of the values that `self.changes` lists, and notes each.
    ///
    /// # Safety
    /// Those values were dropped or moved out. `to` is the table of the entity at `from` without them, and has a spare
    /// row unless it is that same table.
    unsafe fn forget_planned(&mut self, entity: Entity, from: Location, to: TableId) {
        for index in 0..self.changes.len() {
            let change = self.changes[index];
            if let Some(set) = change.component().and_then(|id| self.types.packed_mut(id))
                && let Some(row) = set.row(entity)
            {
                set.swap_remove(entity, row);
            }
            self.note(entity, change);
        }
        if to != from.table {
            // SAFETY: `to` has room and some of the entity's columns, and the values of the others are gone.
            unsafe { self.move_row(entity, from, to, Step::LoseSeveral) };
        }
    }
}
