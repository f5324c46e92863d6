//! Finds the rows that may differ from those of an earlier image, without looking at the others.
//!
//! While a store tracks its writes, every column has marks. A value travels with its marks, so an entity's value that
//! was not marked since an image was taken is the value in that image. A restore breaks this rule, since it puts old
//! marks back. It therefore begins a new *stretch* of tracking, and images of earlier stretches are not built on.

use super::{ColumnRef, Image, ImageTable, TableRef};
use crate::table::FillTime;
use crate::{Entity, Stamp, Store};
use std::ops::Range;
use std::sync::Arc;

/// How many handles are compared at once.
const BLOCK: usize = 64;

/// One unbroken stretch of tracking in one store. Its address tells it from every other.
#[derive(Clone, Default)]
pub(crate) struct Stretch(Arc<()>);

/// How far a store had got when an image was taken.
#[derive(Clone)]
pub(super) struct Baseline {
    stretch: Stretch,
    /// Every later write has a later stamp.
    stamp: Stamp,
    moves: u64,
}

/// Says where a store may differ from one of its images.
#[derive(Clone, Copy)]
pub struct WritesSince {
    stamp: Stamp,
    has_any_entity_moved: bool,
}

impl Store {
    /// Where this store may differ from `image`, if it has tracked its writes ever since that was taken.
    pub fn writes_since(&self, image: &Image) -> Option<WritesSince> {
        let baseline = image.baseline.as_ref().filter(|_| image.is_whole)?;
        let is_unbroken = Arc::ptr_eq(&baseline.stretch.0, &self.stretch()?.0);
        let has_any_entity_moved = baseline.moves != self.slots.moves();
        is_unbroken.then_some(WritesSince { stamp: baseline.stamp, has_any_entity_moved })
    }

    /// Lets later calls build on `image`, which was just captured. No later write may get a stamp before the store's.
    pub fn set_baseline(&self, image: &mut Image) {
        let stamp = Stamp(self.stamp.0 - 1);
        image.baseline =
            self.stretch().map(|stretch| Baseline { stretch: stretch.clone(), stamp, moves: self.slots.moves() });
    }
}

impl WritesSince {
    /// Whether `table` is known to have the entities of `then`, in the same rows, without comparing them.
    pub fn has_same_entities(self, table: TableRef<'_>, then: ImageTable<'_>) -> bool {
        self.has_kept_its_rows(table, then.filled_at(), then.entities().len())
    }

    pub(super) fn has_kept_its_rows(self, table: TableRef<'_>, filled_at: Option<FillTime>, len: usize) -> bool {
        // An entity that took the place of a despawned one shows only in the marks of its values.
        let mut marks = table.columns().filter_map(ColumnRef::tracked_marks).peekable();
        !self.has_any_entity_moved
            && filled_at == Some(table.filled_at())
            && len == table.entities().len()
            && marks.peek().is_some()
            && !marks.any(|marks| marks.added.any_after(self.stamp))
    }

    /// Appends ranges, in order, that hold every row of `column` that was written. They may hold others too.
    pub fn list_written(self, column: ColumnRef<'_>, rows: &mut Vec<Range<usize>>) {
        let all = 0..column.values().len();
        match column.tracked_marks() {
            Some(marks) if !marks.changed.any_after(self.stamp) => {}
            Some(marks) => marks.changed.narrow(all, self.stamp, &mut |part| rows.push(part)),
            None => rows.push(all),
        }
    }

    /// As [`Self::list_written`], in whole blocks of rows. They are quicker to find, and to copy, than single rows.
    /// The rows whose entities were enabled are among them, since their marks differ.
    pub(super) fn list_written_blocks(self, column: ColumnRef<'_>, rows: &mut Vec<Range<usize>>) {
        let len = column.values().len();
        let Some(marks) = column.tracked_marks() else { return rows.push(0..len) };
        for stamps in [&marks.changed, marks.appeared()] {
            if !stamps.any_after(self.stamp) {
                continue;
            }
            let mut start = stamps.skip(0..len, self.stamp);
            while start < len {
                let end = len.min(start + BLOCK);
                push_range(rows, start..end);
                start = stamps.skip(end..len, self.stamp);
            }
        }
    }
}

/// Appends ranges, in order, that hold every row in which `now` has another entity than `then`, or `then` has none.
pub fn list_other_entities(then: &[Entity], now: &[Entity], rows: &mut Vec<Range<usize>>) {
    let common = then.len().min(now.len());
    for start in (0..common).step_by(BLOCK) {
        let block = start..common.min(start + BLOCK);
        if !are_equal(&then[block.clone()], &now[block.clone()]) {
            push_range(rows, block);
        }
    }
    if common < now.len() {
        push_range(rows, common..now.len());
    }
}

/// Appends `next`, as part of the last range if it follows on that.
fn push_range(rows: &mut Vec<Range<usize>>, next: Range<usize>) {
    match rows.last_mut() {
        Some(last) if last.end == next.start => last.end = next.end,
        _ => rows.push(next),
    }
}

/// Compares the lists as bytes, which is several times as fast as handle by handle.
pub(super) fn are_equal(old: &[Entity], new: &[Entity]) -> bool {
    fn bytes(entities: &[Entity]) -> &[u8] {
        const { assert!(size_of::<Entity>() == 2 * size_of::<u32>()) };
        // SAFETY: a handle is two 32-bit integers with no padding, so all its bytes are initialised.
        unsafe { std::slice::from_raw_parts(entities.as_ptr().cast(), size_of_val(entities)) }
    }
    bytes(old) == bytes(new)
}
