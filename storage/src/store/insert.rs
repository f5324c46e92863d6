//! Adds and replaces components, and moves rows between tables.

use super::types::BundleId;
use super::{Change, Refusal, Store};
use crate::component::ErasedHook;
use crate::slots::Location;
use crate::table::{Sharing, Step};
use crate::{Bundle, Component, Entity, HookContext, Mask, TableId};
use std::mem::needs_drop;

impl Store {
    /// Gives `entity` the components of `bundle`, replacing those it has.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Refusal> {
        bundle.insert_into(self, entity)
    }

    #[inline]
    pub(crate) fn insert_bundle<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Refusal> {
        let from = self.locate(entity)?;
        let id = self.bundle::<B>()?;
        let to = self.table_after_insert(from.table, id);
        // Whatever can fail comes before the old values are destroyed.
        if to != from.table {
            self.tables[to].reserve_row();
        }
        if B::HAS_PACKED {
            self.reserve_packed(id, entity.index() + 1);
        }
        let eventful = B::HAS_PACKED || B::HAS_HOOKS || needs_drop::<B>() || !self.tables[to].unobserved;
        if eventful {
            self.make_way(entity, from, id);
        }
        let at = if to == from.table { from } else { Location { table: to, row: self.tables[to].len() as u32 } };
        // SAFETY: `to` has room and all of the entity's types. The columns that it adds are the bundle's, which are
        // written at once. Moving a row moves no column.
        unsafe {
            let columns = self.columns_of::<B>(to, id);
            if to != from.table {
                self.move_row(entity, from, to, Step::Gain);
            }
            self.write(entity, at, id, columns, bundle);
        }
        if eventful {
            for index in 0..self.scratch.len() {
                self.arrive(entity, at, self.scratch[index]);
            }
        }
        Ok(())
    }

    /// The common case of a packed type with no hooks: a new value that nothing observes.
    #[inline]
    pub(crate) fn insert_packed<T: Component>(&mut self, entity: Entity, value: T) -> Result<(), Refusal> {
        self.locate(entity)?;
        let id = self.types.recall::<T>();
        let Some(set) = self.types.packed_mut(id).filter(|set| set.table.unobserved) else {
            return self.insert_rarely(entity, value);
        };
        // SAFETY: the set of `T`'s id holds `T`s.
        unsafe { set.put(entity, value) }.or_else(|value| self.insert_rarely(entity, value))
    }

    #[inline(never)]
    fn insert_rarely<T: Component>(&mut self, entity: Entity, value: T) -> Result<(), Refusal> {
        self.insert_bundle(entity, value)
    }

    pub(super) fn reserve_packed(&mut self, bundle: BundleId, slots: usize) {
        for index in 0..self.types.bundle(bundle).written.len() {
            if let Some(set) = self.types.packed_mut(self.types.bundle(bundle).written[index]) {
                set.reserve(slots);
            }
        }
    }

    /// Destroys the values that `bundle` replaces, and lists in `scratch` what it will change.
    fn make_way(&mut self, entity: Entity, at: Location, bundle: BundleId) {
        self.scratch.clear();
        for index in 0..self.types.bundle(bundle).by_name.len() {
            let id = self.types.bundle(bundle).by_name[index];
            let Some((column, row)) = self.place(entity, at, id) else {
                self.scratch.push(Change::Added(id));
                continue;
            };
            let (ty, value) = (column.ty, column.at(row));
            // Tagging twice changes nothing, but one of the two tags is still dropped.
            let is_tag = ty.size() == 0;
            self.scratch.extend((!is_tag).then_some(Change::Replaced(id)));
            // SAFETY: the value is live, and the caller overwrites it before anything can unwind or look.
            unsafe {
                self.run_hook(ty.0.on_destroy.filter(|_| !is_tag), entity, value);
                self.drop_value(ty, value);
            }
        }
    }

    /// Row 0 of the column of each of `B`'s types, unless one is packed.
    ///
    /// An operation asks before it stores anything, so that these loads overlap its others and wait for no store.
    ///
    /// # Safety
    /// `id` is `B`'s, and the table has all of `B`'s table types.
    #[inline(always)]
    pub(super) unsafe fn columns_of<B: Bundle>(&self, table: TableId, id: BundleId) -> Option<B::Places> {
        let mut types = self.types.bundle(id).written.iter();
        // SAFETY: `places` asks once for each type that `written` lists, and the caller vouches for the table.
        let mut column =
            |_| unsafe { self.tables.column(table, *types.next().unwrap_unchecked()).unwrap_unchecked().data() };
        (!B::HAS_PACKED).then(|| B::places(&mut column))
    }

    /// Stores `bundle` as `entity`'s, forgetting any values that are there.
    ///
    /// # Safety
    /// `id` is `B`'s, `at` is the entity's row in a table with all of `B`'s table types, `columns` are that table's
    /// [current ones](Self::columns_of), and each of `B`'s packed sets has room for the entity.
    #[inline(always)]
    pub(super) unsafe fn write<B: Bundle>(
        &mut self,
        entity: Entity,
        at: Location,
        id: BundleId,
        columns: Option<B::Places>,
        bundle: B,
    ) {
        if let Some(columns) = columns {
            // SAFETY: the row is within the capacity of each column.
            return unsafe { bundle.write(columns, at.row as usize) };
        }
        let mut index = 0;
        let places = B::places(&mut |storage| {
            // SAFETY: `places` asks once for each type that `written` lists, and the caller vouches for the table.
            unsafe {
                let id = *self.types.bundle(id).written.get_unchecked(index);
                index += 1;
                if storage.is_packed() {
                    let set = self.types.packed_mut(id).unwrap_unchecked();
                    let row = set.row(entity).unwrap_or_else(|| set.push(entity));
                    set.column().at(row)
                } else {
                    self.tables.column(at.table, id).unwrap_unchecked().at(at.row as usize)
                }
            }
        });
        // SAFETY: each place is a row within the capacity of its type's column.
        unsafe { bundle.write(places, 0) };
    }

    /// Marks, notes and runs the create hook of a value that was just stored.
    pub(super) fn arrive(&mut self, entity: Entity, at: Location, change: Change) {
        let (Change::Added(id) | Change::Replaced(id)) = change else { return };
        let (column, row) = self.place(entity, at, id).expect("the value was just stored");
        if let Some(marks) = &column.marks {
            marks.changed.set(row, self.tick, Sharing::SameTick);
            if change == Change::Added(id) {
                marks.added.set(row, self.tick, Sharing::SameTick);
            }
        }
        // SAFETY: the hook is that of the column's type, and the value is live.
        unsafe { self.run_hook(column.ty.0.on_create, entity, column.at(row)) };
        self.note(entity, change);
    }

    /// # Safety
    /// `value` points to a live value of the hook's type.
    #[inline]
    pub(super) unsafe fn run_hook(&mut self, hook: Option<ErasedHook>, entity: Entity, value: *mut u8) {
        if let Some(hook) = hook {
            let mut context = HookContext { entity, singletons: &mut self.singletons };
            // SAFETY: the caller's guarantee; the context reaches no column, so nothing else accesses the value.
            self.journal.guard(|| unsafe { hook(value, &mut context) });
        }
    }

    /// Moves `entity` to the end of another table, with the values that both have a column for.
    ///
    /// # Safety
    /// `from` is the entity's location, and `to` is another table, which has room for a row and differs by `step`.
    /// Before anything unwinds or looks, the caller writes the columns that only `to` has. A lost value is forgotten.
    #[inline(always)]
    pub(super) unsafe fn move_row(&mut self, entity: Entity, from: Location, to: TableId, step: Step) {
        let [source, target] = self.tables.pair(from.table, to);
        let at = Location { table: to, row: target.len() as u32 };
        // SAFETY: the caller's guarantee.
        let moved = unsafe { source.move_row(entity, from.row as usize, target, step) };
        self.close_gap(from, moved);
        self.slots.relocate(entity, at);
        if at.row == 0 {
            self.tables.enlist(to);
        }
    }

    /// Gives `entity` another mask.
    pub fn set_mask(&mut self, entity: Entity, mask: Mask) -> Result<(), Refusal> {
        self.restand(entity, mask, self.is_enabled(entity)?)
    }

    /// Enables or disables `entity`.
    pub fn set_enabled(&mut self, entity: Entity, enabled: bool) -> Result<(), Refusal> {
        self.restand(entity, self.mask(entity)?, enabled)
    }

    fn restand(&mut self, entity: Entity, mask: Mask, enabled: bool) -> Result<(), Refusal> {
        let from = self.locate(entity)?;
        let to = self.table_after_restand(from.table, mask, enabled);
        if to != from.table {
            self.tables[to].reserve_row();
            // SAFETY: `to` has room, and the same columns as the entity's table.
            unsafe { self.move_row(entity, from, to, Step::Gain) };
            self.note(entity, Change::Standing);
        }
        Ok(())
    }
}
