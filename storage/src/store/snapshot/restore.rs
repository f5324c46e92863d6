//! Makes a store a copy of an image, in the memory that it already has.
//!
//! Between the eviction of the old values and the end, tables list rows that hold no value. Nothing can look: clones
//! and destructors have no way to the store, and their panics go to the journal.

use super::{Image, Stock, TableImage};
use crate::slots::{Location, Slot};
use crate::store::Journal;
use crate::table::{Column, PackedSet, Shape, Sharing, Table};
use crate::{ComponentType, Entity, Mask, Stamp, Store, TableId};
use std::num::NonZeroU32;
use std::ops::Range;

/// How many handles are compared at once, to see whether their slots are right already.
const BLOCK: usize = 1024;
const VACANT: Location = Location { table: TableId::NOWHERE, row: 0 };

pub(super) struct Scratch {
    shape: Shape,
    /// The tables that had rows before.
    evicted: Vec<TableId>,
    /// By table id, how many rows hold values again.
    filled: Vec<usize>,
    /// The values of kept table types, while their rows are away.
    parked: Vec<PackedSet>,
}

impl Default for Scratch {
    fn default() -> Self {
        let shape = Shape { types: Vec::new(), mask: Mask::ALL, enabled: true };
        Self { shape, evicted: Vec::new(), filled: Vec::new(), parked: Vec::new() }
    }
}

impl Store {
    /// Replaces the entities and components with clones of those in `image`. No hook runs and no note is written.
    ///
    /// Values of a type that `keeps` accepts, and that the image lacks, stay with the entities that are alive in it.
    /// The tick never goes back. False if a clone panicked: then the store has no entities.
    #[must_use]
    pub fn restore(&mut self, image: &Image, keeps: impl Fn(ComponentType) -> bool) -> bool {
        assert!(image.is_whole, "the image was not captured");
        let (mut shared, mut own) = (image.scratch.try_lock(), Scratch::default());
        let scratch = shared.as_deref_mut().unwrap_or(&mut own);
        self.park(scratch, |ty| !image.holds(ty) && keeps(ty));
        self.evict(scratch);
        self.tick = self.tick.max(image.tick);
        self.restore_vacancies(image);

        let mut packed = image.stocks.iter().filter(|stock| !stock.owners.is_empty());
        let is_whole = image.tables.iter().all(|table| self.restore_table(image, table, scratch))
            && packed.all(|stock| self.restore_set(stock));
        for &id in &scratch.evicted {
            self.tables[id].entities.truncate(scratch.filled.get(id.index()).copied().unwrap_or(0));
        }
        if !is_whole {
            self.abandon(image);
        }
        self.return_parked(scratch);
        is_whole
    }

    /// Copies the bytes of the values to keep. The copies own nothing until [`Self::evict`] forgets the originals.
    fn park(&self, scratch: &mut Scratch, keeps: impl Fn(ComponentType) -> bool) {
        scratch.parked.iter_mut().for_each(forget_rows);
        let tables = self.tables.order().iter().map(|&id| &self.tables[id]);
        for table in tables.chain(self.types.packed_sets().map(|set| &set.table)).filter(|table| table.len() > 0) {
            for column in table.columns().iter().filter(|column| keeps(column.ty)) {
                let parked = &mut scratch.parked;
                let index = parked.iter().position(|set| set.column().ty == column.ty).unwrap_or_else(|| {
                    let mut set = PackedSet::new(Column::new(column.id, column.ty));
                    set.table.columns_mut()[0].start_marking();
                    set.table.unobserved = false;
                    parked.push(set);
                    parked.len() - 1
                });
                for (row, &entity) in table.entities.iter().enumerate() {
                    parked[index].reserve(entity.index() + 1);
                    let place = parked[index].push(entity);
                    // SAFETY: the columns have one type, `row` is live, and `place` was just reserved.
                    unsafe { move_value(column, row, parked[index].column(), place) };
                }
            }
        }
    }

    /// Drops every value that is not parked. Tables keep their handles, to be compared with the image's.
    fn evict(&mut self, scratch: &mut Scratch) {
        scratch.filled.clear();
        scratch.evicted.clear();
        scratch.evicted.extend_from_slice(self.tables.order());
        self.tables.delist_all();
        let is_parked = |ty| scratch.parked.iter().any(|set| set.column().ty == ty && set.table.len() > 0);
        let sets = self.types.packed_sets().map(|set| &set.table);
        for table in scratch.evicted.iter().map(|&id| &self.tables[id]).chain(sets) {
            for column in table.columns().iter().filter(|column| !is_parked(column.ty)) {
                // SAFETY: the rows are live, and are from now on overwritten or forgotten.
                unsafe { drop_rows(&mut self.journal, column, 0..table.len()) };
            }
        }
        self.types.packed_sets_mut().for_each(forget_rows);
    }

    fn restore_vacancies(&mut self, image: &Image) {
        let slots = &mut self.slots;
        slots.slots.resize(image.slot_count(), Slot { version: NonZeroU32::MIN, location: VACANT });
        slots.free.clear();
        slots.free.extend(image.vacancies.free.iter().map(|entity| entity.slot));
        slots.retired = image.vacancies.retired.len();
        let retired = image.vacancies.retired.iter().map(|&slot| Entity { slot, version: NonZeroU32::MAX });
        for entity in image.vacancies.free.iter().copied().chain(retired) {
            slots.slots[entity.index()] = Slot { version: entity.version, location: VACANT };
        }
    }

    /// Rows that get different parked types back go to different tables, so a table is restored run by run.
    fn restore_table(&mut self, image: &Image, source: &TableImage, scratch: &mut Scratch) -> bool {
        let mut start = source.rows.start;
        while start < source.rows.end {
            let rest = &image.entities[start..source.rows.end];
            let len = in_tables(&scratch.parked).fold(rest.len(), |len, set| {
                let holds = |entity| parked_row(set, entity).is_some();
                rest[..len].iter().position(|&entity| holds(entity) != holds(rest[0])).unwrap_or(len)
            });
            if !self.restore_run(image, source, start..start + len, scratch) {
                return false;
            }
            start += len;
        }
        true
    }

    fn restore_run(&mut self, image: &Image, source: &TableImage, run: Range<usize>, scratch: &mut Scratch) -> bool {
        let (entities, columns) = (&image.entities[run.clone()], &image.columns[source.columns.clone()]);
        let Scratch { shape, filled, parked, .. } = scratch;
        let returning = in_tables(parked).filter(|set| parked_row(set, entities[0]).is_some());
        let types = columns.iter().map(|column| image.stocks[column.stock].ty);
        shape.types.clear();
        shape.types.extend(types.chain(returning.map(|set| set.column().ty)).map(|ty| self.register(ty)));
        shape.types.sort_unstable();
        (shape.mask, shape.enabled) = (source.mask, source.enabled);
        let id = self.table_of(shape);
        filled.resize(self.tables.all().len(), 0);
        let rows = filled[id.index()]..filled[id.index()] + entities.len();
        if !make_room(&mut self.journal, &mut self.tables[id], rows.end) {
            return false;
        }

        let table = &self.tables[id];
        let column_of = |ty: ComponentType| table.column(self.types.id(ty.id())).expect("the shape has the type");
        for (done, column) in columns.iter().enumerate() {
            let (stock, first) = (&image.stocks[column.stock], column.first + (run.start - source.rows.start));
            // SAFETY: the column has the stock's type and room for `rows`, which are past the filled ones.
            if !unsafe { clone_rows(&mut self.journal, stock, first, column_of(stock.ty), rows.clone(), self.tick) } {
                for earlier in &columns[..done] {
                    // SAFETY: these rows were just written, and do not count as filled.
                    unsafe { drop_rows(&mut self.journal, column_of(image.stocks[earlier.stock].ty), rows.clone()) };
                }
                return false;
            }
        }
        for set in parked.iter_mut().filter(|set| !set.column().ty.storage().is_packed()) {
            for (row, &entity) in rows.clone().zip(entities) {
                let Some(place) = parked_row(set, entity) else { break };
                // SAFETY: the columns have one type, `row` is vacant, and the parked value is forgotten at once.
                unsafe { move_value(set.column(), place, column_of(set.column().ty), row) };
                set.swap_remove(entity, place);
            }
        }
        self.seat(id, rows.start, entities);
        filled[id.index()] = rows.end;
        if rows.start == 0 {
            self.tables.enlist(id);
        }
        true
    }

    /// Gives `entities` the rows from `first` on. One that is in its row already has the right slot too.
    fn seat(&mut self, table: TableId, first: usize, entities: &[Entity]) {
        let seated = &mut self.tables[table].entities;
        for (start, block) in (first..).step_by(BLOCK).zip(entities.chunks(BLOCK)) {
            match seated.get_mut(start..start + block.len()) {
                Some(old) if old.iter().zip(block).fold(0, |bits, (a, b)| bits | (a.to_raw() ^ b.to_raw())) == 0 => {
                    continue;
                }
                Some(old) => old.copy_from_slice(block),
                None => {
                    seated.truncate(start);
                    seated.extend_from_slice(block);
                }
            }
            for (row, entity) in (start..).zip(block) {
                let location = Location { table, row: row as u32 };
                self.slots.slots[entity.index()] = Slot { version: entity.version, location };
            }
        }
    }

    fn restore_set(&mut self, stock: &Stock) -> bool {
        let (id, rows) = (self.register(stock.ty), 0..stock.owners.len());
        let set = self.types.packed_mut(id).expect("only a packed type has owners");
        let is_whole = make_room(&mut self.journal, &mut set.table, rows.end)
            // SAFETY: the set has the stock's type and room for `rows`, and was emptied.
            && unsafe { clone_rows(&mut self.journal, stock, 0, set.column(), rows, self.tick) };
        if is_whole {
            set.table.entities.extend_from_slice(&stock.owners);
            set.reindex();
        }
        is_whole
    }

    /// Gives packed values back to their owners, in their old order, and drops the values that have none.
    fn return_parked(&mut self, scratch: &mut Scratch) {
        for parked in &mut scratch.parked {
            let id = self.types.id(parked.column().ty.id());
            for (place, &entity) in parked.table.entities.iter().enumerate() {
                match self.types.packed_mut(id).filter(|_| self.slots.locate(entity).is_some()) {
                    Some(set) => {
                        // The set held this value before, so it has room.
                        let row = set.push(entity);
                        // SAFETY: the columns have one type, `row` is vacant, and `place` is forgotten below.
                        unsafe { move_value(parked.column(), place, set.column(), row) };
                    }
                    // SAFETY: the value is live, and is forgotten below.
                    None => unsafe { drop_rows(&mut self.journal, parked.column(), place..place + 1) },
                }
            }
            forget_rows(parked);
        }
    }

    /// Drops what has been restored so far, and frees the slots of all the image's entities.
    fn abandon(&mut self, image: &Image) {
        let sets = self.types.packed_sets().map(|set| &set.table);
        for table in self.tables.order().iter().map(|&id| &self.tables[id]).chain(sets) {
            // SAFETY: every listed row is filled, and is forgotten below.
            table.columns().iter().for_each(|column| unsafe { drop_rows(&mut self.journal, column, 0..table.len()) });
        }
        self.types.packed_sets_mut().for_each(forget_rows);
        self.tables.all_mut().iter_mut().for_each(|table| table.entities.clear());
        self.tables.delist_all();
        for &entity in &image.entities {
            self.slots.slots[entity.index()].version = entity.version;
            self.slots.release(entity);
        }
    }
}

/// The parked sets whose values belong in tables.
fn in_tables(parked: &[PackedSet]) -> impl Iterator<Item = &PackedSet> {
    parked.iter().filter(|set| set.table.len() > 0 && !set.column().ty.storage().is_packed())
}

fn parked_row(set: &PackedSet, entity: Entity) -> Option<usize> {
    set.row(entity).filter(|&row| set.table.entities[row] == entity)
}

/// Empties a set without dropping its values. Its capacity and the length of its index stay.
fn forget_rows(set: &mut PackedSet) {
    while let Some(&last) = set.table.entities.last() {
        set.swap_remove(last, set.table.len() - 1);
    }
}

/// Gives `table` capacity for `rows` rows in all. Failure counts as a panic.
fn make_room(journal: &mut Journal, table: &mut Table, rows: usize) -> bool {
    let has_room = table.try_reserve(rows.saturating_sub(table.len()));
    journal.guard(|| assert!(has_room, "out of memory for a table of {rows} rows"));
    has_room
}

/// Copies the bytes and the marks of one value.
///
/// # Safety
/// As [`Column::take_value`].
unsafe fn move_value(from: &Column, from_row: usize, to: &Column, row: usize) {
    // SAFETY: the caller's guarantee.
    unsafe { to.take_value(row, from, from_row) };
    to.take_marks(row, from, from_row);
}

/// # Safety
/// The values in `rows` are live, and are not used again.
unsafe fn drop_rows(journal: &mut Journal, column: &Column, rows: Range<usize>) {
    if let Some(drop) = column.ty.0.drop {
        // SAFETY: the caller's guarantee.
        rows.for_each(|row| journal.guard(|| unsafe { drop(column.at(row)) }));
    }
}

/// Fills `rows` from the stock's values from `first` on: all of them, or none if it returns false. Values that have no
/// marks count as added `now`.
///
/// # Safety
/// The column has the stock's type, and `rows` are vacant and within its capacity.
unsafe fn clone_rows(
    journal: &mut Journal,
    stock: &Stock,
    first: usize,
    column: &Column,
    rows: Range<usize>,
    now: Stamp,
) -> bool {
    let (source, mut is_done) = (first..first + rows.len(), false);
    journal.guard(|| {
        // SAFETY: the caller's guarantee.
        unsafe { stock.values.clone_to(source.clone(), column.at(rows.start)) };
        is_done = true;
    });
    match (&column.marks, stock.marks.get(source)) {
        (Some(marks), Some(saved)) => rows.zip(saved).for_each(|(row, saved)| {
            marks.added.set(row, saved.added, Sharing::AnyTick);
            marks.changed.set(row, saved.changed, Sharing::AnyTick);
        }),
        (Some(marks), None) => marks.set_new(rows, now),
        (None, _) => {}
    }
    is_done
}
