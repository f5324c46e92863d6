//! Values that join an image's entities as those enter a store, though the image does not hold them.
//!
//! They are the left-out values that a restore keeps, and the defaults of required components that the image lacks.
//! Entities of one table of the image may get different ones, and then go to different tables of the store. So a table
//! enters in *runs*: stretches of rows that get the same table types.

use super::{Image, TableImage};
use crate::table::{Column, PackedSet, Shape, Table};
use crate::{ComponentId, ComponentType, Entity, FirstPanic, Requirement, Stamp, Store, TableId};
use std::ops::Range;

/// One set for each type, whatever its storage kind, with the values' change marks.
///
/// Dropping it leaks the values that are left, so call [`Self::drop_rest`] first.
#[derive(Default)]
pub(super) struct Aside {
    sets: Vec<PackedSet>,
}

impl Aside {
    /// The types of which there are values.
    pub(super) fn types(&self) -> impl Iterator<Item = ComponentType> {
        self.sets.iter().filter(|set| set.table.len() > 0).map(|set| set.column().ty)
    }

    /// Whether `entity` has a value of type `ty` here.
    pub(super) fn holds(&self, entity: Entity, ty: ComponentType) -> bool {
        self.sets.iter().any(|set| set.column().ty == ty && row_of(set, entity).is_some())
    }

    fn set_of(&mut self, ty: ComponentType) -> &mut PackedSet {
        let index = self.sets.iter().position(|set| set.column().ty == ty).unwrap_or(self.sets.len());
        if index == self.sets.len() {
            // The set serves any store, so its column has no id.
            let mut set = PackedSet::new(Column::new(ComponentId::UNKNOWN, ty));
            set.table.columns_mut()[0].start_marking();
            set.table.columns_mut()[0].record_enabling(true, 0);
            set.table.unobserved = false;
            self.sets.push(set);
        }
        &mut self.sets[index]
    }

    /// Copies the bytes and marks of the values in `column` of `table`. If memory runs out, it panics.
    ///
    /// # Safety
    /// The column is the table's. The caller forgets either the originals or, by [`Self::forget_all`], the copies.
    pub(super) unsafe fn copy_column(&mut self, table: &Table, column: &Column) {
        let set = self.set_of(column.ty);
        for (row, &entity) in table.entities.iter().enumerate() {
            set.reserve(entity.index() + 1);
            let place = set.push(entity);
            // SAFETY: the columns have one type, `row` is live, and `place` was just reserved.
            unsafe { move_value(column, row, set.column(), place) };
        }
    }

    /// Makes the default of `requirement` for `entity`, which has no such value yet. False if that panicked.
    pub(super) fn add_default(
        &mut self,
        entity: Entity,
        requirement: Requirement,
        now: Stamp,
        panic: &mut FirstPanic,
    ) -> bool {
        let set = self.set_of(requirement.component_type());
        // A set has one value a slot. One that is there was kept for an entity that the image does not have.
        if let Some(row) = set.row(entity) {
            drop_row(set, row, panic);
        }
        let row = set.table.len();
        let made = panic.catch(|| {
            set.reserve(entity.index() + 1);
            // SAFETY: the set has the required type, and the row was just reserved.
            unsafe { requirement.write(set.column().at(row)) };
        });
        if made.is_none() {
            return false;
        }
        set.push(entity);
        if let Some(marks) = &set.column().marks {
            marks.set_new(row..row + 1, now);
        }
        true
    }

    /// Drops the value of type `ty` of `entity`, if there is one.
    pub(super) fn drop_value(&mut self, entity: Entity, ty: ComponentType, panic: &mut FirstPanic) {
        let set = self.set_of(ty);
        if let Some(row) = row_of(set, entity) {
            drop_row(set, row, panic);
        }
    }

    /// The sets whose values belong in tables.
    fn table_sets(&self) -> impl Iterator<Item = &PackedSet> {
        self.sets.iter().filter(|set| set.table.len() > 0 && !set.column().ty.storage().is_packed())
    }

    /// The table types that `entity` gets.
    pub(super) fn table_types(&self, entity: Entity) -> impl Iterator<Item = ComponentType> {
        self.table_sets().filter(move |set| row_of(set, entity).is_some()).map(|set| set.column().ty)
    }

    /// How many of the first of `entities` get the same table types. It looks at no entity past the next, so that all
    /// the runs of a table are found in linear time.
    pub(super) fn run_len(&self, entities: &[Entity]) -> usize {
        if self.table_sets().next().is_none() {
            return entities.len();
        }
        let differs = |&entity: &Entity| {
            self.table_sets().any(|set| row_of(set, entity).is_some() != row_of(set, entities[0]).is_some())
        };
        entities.iter().position(differs).unwrap_or(entities.len())
    }

    /// Moves the table values of a run of `entities` into the rows of `table` from `first_row` on.
    ///
    /// # Safety
    /// Those rows are within the table's capacity, and vacant in the column of each of the run's [`Self::table_types`].
    pub(super) unsafe fn move_run(&mut self, entities: &[Entity], table: &Table, first_row: usize) {
        for set in &mut self.sets {
            // A packed type has no column, and neither has a type that the run does not get, unless the image gives it.
            let Some(column) = table.columns().iter().find(|column| column.ty == set.column().ty) else { continue };
            for (row, &entity) in (first_row..).zip(entities) {
                let Some(place) = row_of(set, entity) else { break };
                // SAFETY: the columns have one type, `row` is vacant, and the value's old place is forgotten at once.
                unsafe { move_value(set.column(), place, column, row) };
                set.swap_remove(entity, place);
            }
        }
    }

    /// Moves each packed value, in its order, to the entity that `owner` makes of its handle, and drops the rest.
    ///
    /// # Safety
    /// `owner` gives only living entities of `store` that lack the type, and none twice.
    pub(super) unsafe fn move_packed_and_drop_rest(
        &mut self,
        store: &mut Store,
        owner: impl Fn(&Store, Entity) -> Option<Entity>,
        panic: &mut FirstPanic,
    ) {
        for set in self.sets.iter_mut().filter(|set| set.table.len() > 0) {
            let id = store.register(set.column().ty);
            for (place, &handle) in set.table.entities.iter().enumerate() {
                if let Some(entity) = owner(store, handle)
                    && let Some(target) = store.types.packed_mut(id)
                    && panic.catch(|| target.reserve(entity.index() + 1)).is_some()
                {
                    let row = target.push(entity);
                    // SAFETY: the columns have one type, `row` was just reserved, and `place` is forgotten below.
                    unsafe { move_value(set.column(), place, target.column(), row) };
                } else {
                    // SAFETY: the value is live, and is forgotten below.
                    unsafe { drop_rows(set.column(), place..place + 1, panic) };
                }
            }
            forget_rows(set);
        }
    }

    /// Drops every value.
    pub(super) fn drop_rest(&mut self, panic: &mut FirstPanic) {
        for set in &mut self.sets {
            // SAFETY: the values are live, and are forgotten at once.
            unsafe { drop_rows(set.column(), 0..set.table.len(), panic) };
            forget_rows(set);
        }
    }

    /// Empties the sets without dropping their values.
    pub(super) fn forget_all(&mut self) {
        for set in &mut self.sets {
            forget_rows(set);
        }
    }
}

impl Store {
    /// The table for the run of `source` that starts with `first`. `shape` is only memory to work in.
    pub(super) fn table_for_run(
        &mut self,
        image: &Image,
        source: &TableImage,
        aside: &Aside,
        first: Entity,
        shape: &mut Shape,
    ) -> TableId {
        shape.types.clear();
        for ty in image.types_of(source).chain(aside.table_types(first)) {
            shape.types.push(self.register(ty));
        }
        shape.types.sort_unstable();
        shape.mask = source.mask;
        shape.enabled = source.enabled;
        self.table_of(shape)
    }
}

/// The row of `entity` itself, rather than of another that has lived in its slot.
fn row_of(set: &PackedSet, entity: Entity) -> Option<usize> {
    set.row(entity).filter(|&row| set.table.entities[row] == entity)
}

/// Drops and removes one row of a set.
fn drop_row(set: &mut PackedSet, row: usize, panic: &mut FirstPanic) {
    let owner = set.table.entities[row];
    // SAFETY: the row has an owner, so its value is live. It is forgotten at once.
    unsafe { drop_rows(set.column(), row..row + 1, panic) };
    set.swap_remove(owner, row);
}

/// Empties a set without dropping its values. Its capacity and the length of its index stay.
pub(super) fn forget_rows(set: &mut PackedSet) {
    while let Some(&last) = set.table.entities.last() {
        set.swap_remove(last, set.table.len() - 1);
    }
}

/// Copies the bytes and the marks of one value.
///
/// # Safety
/// The two columns differ and hold the same type, and each row is within its column's capacity.
unsafe fn move_value(from: &Column, from_row: usize, to: &Column, row: usize) {
    debug_assert!(from.ty == to.ty);
    // SAFETY: the places are distinct, within capacity, and of one type.
    unsafe { to.take_value(row, from, from_row) };
    to.take_marks(row, from, from_row);
}

/// Drops each value on its own, so that one panic leaks none of the others.
///
/// # Safety
/// The values in `rows` are live, and are not used again.
pub(super) unsafe fn drop_rows(column: &Column, rows: Range<usize>, panic: &mut FirstPanic) {
    let Some(drop) = column.ty.destructor() else { return };
    for row in rows {
        // SAFETY: the value is live and of the column's type, and the caller gives it up.
        panic.guard(|| unsafe { drop(column.at(row)) });
    }
}
