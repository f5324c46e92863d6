//! Adds and replaces components, and moves rows between tables.

use super::bundles::BundleId;
use super::{Change, Refusal, Store};
use crate::component::{ErasedHook, FlatBundle, flatten};
use crate::slots::Location;
use crate::table::{Sharing, Step};
use crate::{Bundle, Component, Entity, HookContext, Mask, TableId};
use std::mem::needs_drop;

impl Store {
    /// Gives `entity` the components of `bundle`, replacing those it has, and any required ones that it lacks.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Refusal> {
        flatten(bundle).insert_into(self, entity)
    }

    #[inline]
    pub(crate) fn insert_flat<B: FlatBundle>(&mut self, entity: Entity, bundle: B) -> Result<(), Refusal> {
        let from = self.locate(entity)?;
        let id = self.bundle_id::<B>()?;
        let to = self.table_after_insert(from.table, id);
        // Whatever can fail comes before the old values are destroyed.
        if to != from.table {
            self.tables[to].reserve_row();
        }
        if B::PACKED || B::REQUIRING {
            self.reserve_packed(id, entity.index() + 1);
        }
        if B::REQUIRING {
            // SAFETY: `to` and the packed sets have a spare row, and those become the entity's below.
            unsafe { self.make_defaults(id, Some(entity), to) };
        }

        // An uneventful insert has nothing to drop, mark or note, and no hook to run.
        let eventful = B::PACKED || B::HOOKED || B::REQUIRING || needs_drop::<B>() || !self.tables[to].unobserved;
        if eventful {
            // SAFETY: the bundle is written below, and nothing in between can unwind or look.
            unsafe { self.drop_replaced(entity, from, id) };
        }
        let at = if to == from.table { from } else { Location { table: to, row: self.tables[to].len() as u32 } };
        // SAFETY: `to` has room and all of the entity's types. The columns that it adds hold the defaults already,
        // or are the bundle's, which are written at once. Moving a row moves no column.
        unsafe {
            let columns = self.columns_of::<B>(to, id);
            if to != from.table {
                self.move_row(entity, from, to, Step::Gain);
            }
            self.write(entity, at, id, columns, bundle);
        }
        if B::REQUIRING {
            // SAFETY: the defaults were made above, and `write` touches only the sets of the bundle's own types.
            unsafe { self.adopt_packed_defaults(id, entity) };
        }
        if eventful {
            for index in 0..self.changes.len() {
                self.after_write(entity, at, self.changes[index]);
            }
        }
        Ok(())
    }

    /// The common case of a packed type with no hooks or requirements: a new value that nothing observes.
    #[inline]
    pub(crate) fn insert_packed<T: Component>(&mut self, entity: Entity, value: T) -> Result<(), Refusal> {
        self.locate(entity)?;
        let id = self.types.cached_id_of::<T>();
        let Some(set) = self.types.packed_mut(id).filter(|set| set.table.unobserved) else {
            return self.insert_rarely(entity, value);
        };
        // SAFETY: the set of `T`'s id holds `T`s.
        match unsafe { set.put(entity, value) } {
            Ok(()) => Ok(()),
            Err(value) => self.insert_rarely(entity, value),
        }
    }

    /// The general path, kept out of line so that the common case stays small.
    #[inline(never)]
    fn insert_rarely<T: Component>(&mut self, entity: Entity, value: T) -> Result<(), Refusal> {
        self.insert_flat(entity, value)
    }

    /// Makes room in each packed set of `bundle` for an entity whose slot is below `slots`.
    pub(super) fn reserve_packed(&mut self, bundle: BundleId, slots: usize) {
        for entry in &self.bundles[bundle].entries {
            if let Some(set) = self.types.packed_mut(entry.id) {
                set.reserve(slots);
            }
        }
    }

    /// Destroys the values that `bundle` replaces, and lists in `self.changes` what it will change.
    ///
    /// # Safety
    /// The caller writes the bundle's values before anything can unwind or look.
    unsafe fn drop_replaced(&mut self, entity: Entity, at: Location, bundle: BundleId) {
        self.changes.clear();
        for index in 0..self.bundles[bundle].entries.len() {
            let entry = self.bundles[bundle].entries[index];
            let Some((column, row)) = self.place(entity, at, entry.id) else {
                self.changes.push(Change::Added(entry.id));
                continue;
            };
            if entry.default.is_some() {
                // The type is only required, and the entity's own value wins over the default.
                continue;
            }
            let ty = column.ty;
            let value = column.at(row);
            if ty.size() == 0 {
                // Tagging twice changes nothing, but one of the two tags is still dropped.
                // SAFETY: the value is live, and the caller overwrites it.
                unsafe { self.drop_value(ty, value) };
            } else {
                self.changes.push(Change::Replaced(entry.id));
                // SAFETY: the value is live, and the caller overwrites it.
                unsafe { self.destroy(entity, ty, value) };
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
    pub(super) unsafe fn columns_of<B: FlatBundle>(&self, table: TableId, id: BundleId) -> Option<B::Places> {
        if B::PACKED {
            return None;
        }
        let mut types = self.bundles[id].written.iter();
        Some(B::places(&mut |_| {
            // SAFETY: `places` asks once for each type that `written` lists, and the table has a column of each.
            unsafe { self.tables.column(table, *types.next().unwrap_unchecked()).unwrap_unchecked().data() }
        }))
    }

    /// Stores `bundle` as `entity`'s, forgetting any values that are there.
    ///
    /// # Safety
    /// `id` is `B`'s, `at` is the entity's row in a table with all of `B`'s table types, `columns` are that table's
    /// [current ones](Self::columns_of), and each of `B`'s packed sets has room for the entity.
    #[inline(always)]
    pub(super) unsafe fn write<B: FlatBundle>(
        &mut self,
        entity: Entity,
        at: Location,
        id: BundleId,
        columns: Option<B::Places>,
        bundle: B,
    ) {
        debug_assert_eq!(self.slots.locate(entity), Some(at));
        if let Some(columns) = columns {
            // SAFETY: the row is within the capacity of each column.
            return unsafe { bundle.write(columns, at.row as usize) };
        }
        let mut types = self.bundles[id].written.iter();
        let places = B::places(&mut |storage| {
            // SAFETY: `places` asks once for each type that `written` lists. A packed one has a set, and any other a
            // column in the entity's table.
            unsafe {
                let id = *types.next().unwrap_unchecked();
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
    pub(super) fn after_write(&mut self, entity: Entity, at: Location, change: Change) {
        let (Change::Added(id) | Change::Replaced(id)) = change else { return };
        let (column, row) = self.place(entity, at, id).expect("the value was just stored");
        if let Some(marks) = &column.marks {
            marks.changed.set(row, self.stamp, Sharing::SameStamp);
            if change == Change::Added(id) {
                marks.set_added(row, self.stamp);
            }
        }
        // SAFETY: the hook is that of the column's type, and the value is live.
        unsafe { self.run_hook(column.ty.on_create(), entity, column.at(row)) };
        self.note(entity, change);
    }

    /// # Safety
    /// `value` points to a live value of the hook's type.
    #[inline]
    pub(super) unsafe fn run_hook(&mut self, hook: Option<ErasedHook>, entity: Entity, value: *mut u8) {
        if let Some(hook) = hook {
            let mut context = HookContext::new(entity, &mut self.singletons);
            // SAFETY: the value is live and of the hook's type. The context reaches no column, so nothing else
            // accesses the value.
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
        debug_assert_eq!(self.slots.locate(entity), Some(from));
        debug_assert!(self.tables[to].spare() > 0);
        let [source, target] = self.tables.pair(from.table, to);
        let at = Location { table: to, row: target.len() as u32 };
        // SAFETY: the row is the entity's, and the target has room and differs from the source by `step`.
        let moved = unsafe { source.move_row(entity, from.row as usize, target, step) };
        self.close_gap(from, moved);
        self.slots.relocate(entity, at);
        if at.row == 0 {
            self.tables.enlist(to);
        }
    }

    /// Gives `entity` another mask.
    pub fn set_mask(&mut self, entity: Entity, mask: Mask) -> Result<(), Refusal> {
        self.set_mask_and_enabled(entity, mask, self.is_enabled(entity)?)
    }

    /// Enables or disables `entity`.
    pub fn set_enabled(&mut self, entity: Entity, enabled: bool) -> Result<(), Refusal> {
        self.set_mask_and_enabled(entity, self.mask(entity)?, enabled)
    }

    fn set_mask_and_enabled(&mut self, entity: Entity, mask: Mask, enabled: bool) -> Result<(), Refusal> {
        let from = self.locate(entity)?;
        let to = self.table_with_mask_and_enabled(from.table, mask, enabled);
        if to != from.table {
            self.tables[to].reserve_row();
            // SAFETY: `to` has room, and the same columns as the entity's table.
            unsafe { self.move_row(entity, from, to, Step::Gain) };
            if enabled && !self.tables[from.table].enabled && self.interests.wants_enabling() {
                self.mark_enabled(entity);
            }
            self.note(entity, Change::Standing);
        }
        Ok(())
    }

    /// Notes in the marks of each component of `entity` that it has just been enabled.
    fn mark_enabled(&self, entity: Entity) {
        let at = self.locate(entity).expect("it has just been moved");
        for column in self.held(entity, at) {
            if let Some(marks) = &column.marks {
                let (_, row) = self.place(entity, at, column.id).expect("the entity holds it");
                marks.set_enabled(row, self.stamp);
            }
        }
    }
}
