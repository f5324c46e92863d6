//! Makes a store a copy of an image, in the memory that it already has.
//!
//! Each value is cloned over the one that was in its row, which is dropped at that moment. So memory that one value
//! frees serves the next, as when a vector is cloned into another. Until the end, tables list rows that are not theirs.
//! Nothing can look: clones and destructors have no way to the store, and their panics are held back.

use super::aside::{Aside, drop_rows, forget_rows};
use super::tracking::are_equal;
use super::{Image, Stock, TableImage};
use crate::slots::Location;
use crate::table::{Column, Shape, Table};
use crate::{ComponentId, ComponentType, Entity, FirstPanic, Mask, Stamp, Store, TableId};
use std::ops::Range;

/// How many handles are compared at once, to see whether their slots are right already.
const BLOCK: usize = 64;

/// What a restore works in. The image keeps it, so that restoring again allocates nothing.
pub(super) struct Scratch {
    shape: Shape,
    /// The tables that had rows before.
    old_tables: Vec<TableId>,
    /// By table id.
    progress: Vec<Progress>,
    /// The types whose values were moved aside, so that their columns hold no old values.
    kept: Vec<ComponentId>,
    aside: Aside,
}

impl Default for Scratch {
    fn default() -> Self {
        Self {
            shape: Shape { types: Vec::new(), mask: Mask::ALL, enabled: true },
            old_tables: Vec::new(),
            progress: Vec::new(),
            kept: Vec::new(),
            aside: Aside::default(),
        }
    }
}

/// How far one table is restored. The rows from `restored` up to `old`, if there are any, still hold old values.
#[derive(Clone, Copy, Default)]
struct Progress {
    old: usize,
    restored: usize,
}

/// One restore in progress.
struct Restore<'a> {
    store: &'a mut Store,
    image: &'a Image,
    scratch: &'a mut Scratch,
    panic: FirstPanic,
}

impl Store {
    /// Replaces the entities and components with clones of those in `image`. No hook runs and no note is written.
    ///
    /// Values of a type that `keeps` accepts, and that the image lacks, stay with the entities that are alive in it,
    /// unless they require what such an entity no longer has. A required value that is still missing gets its default.
    /// The stamp never goes back. False if a clone or a default panicked: then the store has no entities.
    #[must_use]
    pub fn restore(&mut self, image: &Image, keeps: impl Fn(ComponentType) -> bool) -> bool {
        assert!(image.is_whole, "the image was not captured");
        self.break_stretch();
        // Another thread may be restoring another store from this image.
        let mut shared = image.scratch.try_lock();
        let mut own = Scratch::default();
        let scratch = shared.as_deref_mut().unwrap_or(&mut own);

        let mut restore = Restore { store: self, image, scratch, panic: FirstPanic::default() };
        restore.set_aside(&|ty| !image.holds(ty) && keeps(ty));
        let is_whole = restore.run();
        if let Some(payload) = restore.panic.take() {
            self.journal.keep_panic(payload);
        }
        is_whole
    }
}

impl Restore<'_> {
    /// Copies the bytes of the values to keep. The copies own nothing until [`Self::begin`] gives up the originals, so
    /// this may still unwind.
    fn set_aside(&mut self, keeps: &dyn Fn(ComponentType) -> bool) {
        let Scratch { aside, kept, .. } = self.scratch;
        aside.forget_all();
        kept.clear();
        for table in self.store.filled_tables_and_sets() {
            for column in table.columns().iter().filter(|column| keeps(column.ty)) {
                // SAFETY: it is the table's column. `begin` gives up the originals; if that is not reached, the next
                // restore forgets the copies.
                unsafe { aside.copy_column(table, column) };
                if !kept.contains(&column.id) {
                    kept.push(column.id);
                }
            }
        }
    }

    /// Everything after [`Self::set_aside`]. It does not unwind.
    fn run(&mut self) -> bool {
        let image = self.image;
        self.begin();
        let is_whole = self.scratch.aside.meet_requirements(image, self.store.stamp, &mut self.panic)
            && image.tables.iter().all(|table| self.restore_table(table))
            && image.stocks.iter().filter(|stock| !stock.owners.is_empty()).all(|stock| self.restore_set(stock));
        self.drop_surplus_rows();
        if !is_whole {
            self.abandon();
        }
        let living = |store: &Store, entity| store.is_alive(entity).then_some(entity);
        // SAFETY: a value is aside only for an entity that the image does not give that type.
        unsafe { self.scratch.aside.move_packed_and_drop_rest(self.store, living, &mut self.panic) };
        is_whole
    }

    /// Takes the tables out of the order, empties the packed sets that the image will not fill, and frees the vacant
    /// slots. Tables keep their handles, to be compared with the image's.
    fn begin(&mut self) {
        let Self { store, image, scratch, panic } = self;
        scratch.old_tables.clear();
        scratch.old_tables.extend_from_slice(store.tables.order());
        scratch.progress.clear();
        scratch.progress.resize(store.tables.all().len(), Progress::default());
        for &id in &scratch.old_tables {
            scratch.progress[id.index()].old = store.tables[id].len();
        }
        store.tables.delist_all();

        for set in store.types.packed_sets_mut().filter(|set| !image.holds(set.column().ty)) {
            if !scratch.kept.contains(&set.column().id) {
                // SAFETY: the rows are live, and are forgotten below.
                unsafe { drop_rows(set.column(), 0..set.table.len(), panic) };
            }
            forget_rows(set);
        }
        store.stamp = store.stamp.max(image.stamp);
        store.slots.restore_vacancies(image.slot_count(), &image.vacancies.free, &image.vacancies.retired);
    }

    fn restore_table(&mut self, source: &TableImage) -> bool {
        let mut start = source.rows.start;
        while start < source.rows.end {
            let end = start + self.scratch.aside.run_len(&self.image.entities[start..source.rows.end]);
            if !self.restore_run(source, start..end) {
                return false;
            }
            start = end;
        }
        true
    }

    /// Appends `run`, a range of the image's entities, to what is restored of its table.
    fn restore_run(&mut self, source: &TableImage, run: Range<usize>) -> bool {
        let Self { store, image, scratch, panic } = self;
        let entities = &image.entities[run.clone()];
        let id = store.table_for_run(image, source, &scratch.aside, entities[0], &mut scratch.shape);
        scratch.progress.resize(store.tables.all().len(), Progress::default());
        let Progress { old, restored } = scratch.progress[id.index()];
        let rows = restored..restored + entities.len();
        if !make_room(&mut store.tables[id], rows.end, panic) {
            return false;
        }
        // The rows before this one hold old values, and the others are vacant.
        let first_vacant = old.clamp(rows.start, rows.end);

        let table = &store.tables[id];
        let column_of = |ty: ComponentType| table.column(store.types.id(ty.id())).expect("the shape has the type");
        let columns = &image.columns[source.columns.clone()];
        for (done, column) in columns.iter().enumerate() {
            let stock = &image.stocks[column.stock];
            let first = column.first + (run.start - source.rows.start);
            let target = column_of(stock.ty);
            // SAFETY: the column has the stock's type and room for `rows`. A type that the image holds is not kept,
            // so the old values are live.
            if !unsafe { clone_rows(stock, first, target, rows.clone(), first_vacant, panic) } {
                for earlier in &columns[..done] {
                    // SAFETY: these rows were just written, and count as neither old nor restored.
                    unsafe { drop_rows(column_of(image.stocks[earlier.stock].ty), first_vacant..rows.end, panic) };
                }
                return false;
            }
            restore_marks(stock, first, target, rows.clone(), store.stamp);
        }
        for column in scratch.aside.table_types(entities[0]).map(column_of) {
            if !scratch.kept.contains(&column.id) {
                // SAFETY: the old values of a type that is not kept are live, and are overwritten below.
                unsafe { drop_rows(column, rows.start..first_vacant, panic) };
            }
        }
        // SAFETY: there is room for the rows, and their old values were either set aside or just dropped.
        unsafe { scratch.aside.move_run(entities, table, rows.start) };

        store.assign_rows(id, rows.start, entities);
        scratch.progress[id.index()].restored = rows.end;
        if rows.start == 0 {
            store.tables.enlist(id);
        }
        true
    }

    fn restore_set(&mut self, stock: &Stock) -> bool {
        let id = self.store.register(stock.ty);
        let set = self.store.types.packed_mut(id).expect("only a packed type has owners");
        let old = set.table.len();
        let len = stock.owners.len();
        let is_whole = make_room(&mut set.table, len, &mut self.panic)
            // SAFETY: the set has the stock's type and room for `len` rows, and its first `old` values are live.
            && unsafe { clone_rows(stock, 0, set.column(), 0..len, old.min(len), &mut self.panic) };
        if !is_whole {
            // The set still has `old` live values, for `abandon` to drop.
            return false;
        }
        restore_marks(stock, 0, set.column(), 0..len, self.store.stamp);
        // SAFETY: any rows from `len` up to `old` hold old values, which are forgotten below.
        unsafe { drop_rows(set.column(), len..old, &mut self.panic) };
        set.table.entities.clear();
        set.table.entities.extend_from_slice(&stock.owners);
        set.reindex();
        true
    }

    /// Drops the old rows that nothing was cloned over.
    fn drop_surplus_rows(&mut self) {
        for &id in &self.scratch.old_tables {
            let Progress { old, restored } = self.scratch.progress[id.index()];
            let table = &mut self.store.tables[id];
            for column in table.columns().iter().filter(|column| !self.scratch.kept.contains(&column.id)) {
                // SAFETY: any rows from `restored` up to `old` hold live values, which are forgotten below.
                unsafe { drop_rows(column, restored..old, &mut self.panic) };
            }
            table.entities.truncate(restored);
        }
    }

    /// Drops what has been restored so far, and frees the slots of all the image's entities.
    fn abandon(&mut self) {
        let store = &mut *self.store;
        for table in store.filled_tables_and_sets() {
            for column in table.columns() {
                // SAFETY: every listed row holds a live value, and is forgotten below.
                unsafe { drop_rows(column, 0..table.len(), &mut self.panic) };
            }
        }
        for set in store.types.packed_sets_mut() {
            forget_rows(set);
        }
        for table in store.tables.all_mut() {
            table.entities.clear();
        }
        store.tables.delist_all();
        for &entity in &self.image.entities {
            // A slot is released from the version that it has, so it first gets the image's.
            store.slots.assign(entity, Location::NOWHERE);
            store.slots.release(entity);
        }
    }
}

impl Store {
    /// Gives `entities` the rows from `first` on. One that is in its row already has the right slot too.
    fn assign_rows(&mut self, table: TableId, first: usize, entities: &[Entity]) {
        let owners = &mut self.tables[table].entities;
        for (start, block) in (first..).step_by(BLOCK).zip(entities.chunks(BLOCK)) {
            match owners.get_mut(start..start + block.len()) {
                Some(old) if are_equal(old, block) => continue,
                Some(old) => old.copy_from_slice(block),
                None => {
                    owners.truncate(start);
                    owners.extend_from_slice(block);
                }
            }
            for (row, &entity) in (start..).zip(block) {
                self.slots.assign(entity, Location { table, row: row as u32 });
            }
        }
    }
}

/// Gives `table` capacity for `rows` rows in all. Failure counts as a panic.
fn make_room(table: &mut Table, rows: usize, panic: &mut FirstPanic) -> bool {
    let has_room = table.try_reserve(rows.saturating_sub(table.len()));
    panic.guard(|| assert!(has_room, "out of memory for a table of {rows} rows"));
    has_room
}

/// Makes `rows` clones of the stock's values from `first` on. False if a clone panicked: then the same rows hold values
/// as before, some of them new ones.
///
/// # Safety
/// The column has the stock's type, and `rows` are within its capacity. They hold live values up to `first_vacant`,
/// which lies between their start and their end, and none from there on.
unsafe fn clone_rows(
    stock: &Stock,
    first: usize,
    column: &Column,
    rows: Range<usize>,
    first_vacant: usize,
    panic: &mut FirstPanic,
) -> bool {
    debug_assert!(stock.ty == column.ty && (rows.start..=rows.end).contains(&first_vacant));
    // SAFETY: the rows are a column's memory for this type, of which the first so many hold live values.
    unsafe { stock.values.clone_to(first..first + rows.len(), column.at(rows.start), first_vacant - rows.start, panic) }
}

/// Gives `rows` the marks of the stock's values from `first` on. Values that have no marks count as added `now`.
fn restore_marks(stock: &Stock, first: usize, column: &Column, rows: Range<usize>, now: Stamp) {
    let Some(marks) = &column.marks else { return };
    let Some(saved) = stock.marks.get(first..first + rows.len()) else {
        return marks.set_new(rows, now);
    };
    for (row, saved) in rows.zip(saved) {
        marks.set_row(row, *saved);
    }
}
