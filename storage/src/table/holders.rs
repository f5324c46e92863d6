//! Which rows of each table have a value of one packed type.
//!
//! A query visits in table order, so without this it would ask the set's index about every row. The bits are derived,
//! and the first query to need them brings them up to date: from a short list of the entities that have gained or lost
//! the type, or anew from all the owners if any row has moved. So structural changes pay almost nothing for them.

use super::{PackedSet, RowSet, TableId};
use crate::{Entity, Store};
use std::cell::UnsafeCell;
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, PoisonError};

/// No store makes this many moves.
const NEVER: u64 = u64::MAX;

/// The rows of one packed type's owners, found on demand.
pub(super) struct HolderCache {
    /// The store's count of moves at which the rows were last up to date, or [`NEVER`] if an owner has come or gone.
    current_at: AtomicU64,
    /// Held by the thread that updates the rows.
    updating: Mutex<()>,
    rows: UnsafeCell<HolderRows>,
}

// SAFETY: through `&self`, `rows` is written only under the lock and while `current_at` is out of date, and is read only
// once it is not. It goes out of date only while the store is borrowed mutably, which ends every borrow of `rows`.
unsafe impl Sync for HolderCache {}

// A panic during an update leaves the rows out of date, and so unread.
impl RefUnwindSafe for HolderCache {}

impl Default for HolderCache {
    fn default() -> Self {
        Self { current_at: AtomicU64::new(NEVER), updating: Mutex::default(), rows: UnsafeCell::default() }
    }
}

impl HolderCache {
    /// Notes that `entity` has gained or lost the type.
    #[inline(always)]
    pub(super) fn note(&mut self, entity: Entity) {
        let rows = self.rows.get_mut();
        if rows.found_at.is_some() {
            *self.current_at.get_mut() = NEVER;
            if rows.pending.len() < rows.pending.capacity() {
                rows.pending.push(entity);
            } else {
                rows.found_at = None;
            }
        }
    }

    /// Notes that any owner may have changed.
    pub(super) fn expire(&mut self) {
        *self.current_at.get_mut() = NEVER;
        self.rows.get_mut().found_at = None;
    }

    /// The rows of `table` that may have a value in `set`.
    ///
    /// # Safety
    /// The cache is that of `set`, which is borrowed from `store`.
    #[inline]
    pub(super) unsafe fn in_table(&self, set: &PackedSet, store: &Store, table: TableId) -> Holders<'_> {
        let moves = store.slots.moves();
        if self.current_at.load(Acquire) != moves {
            let _updating = self.updating.lock().unwrap_or_else(PoisonError::into_inner);
            if self.current_at.load(Acquire) != moves {
                // SAFETY: the count cannot change while the store is borrowed, so no thread has found the rows up to
                // date during this borrow, and none reads them. The lock keeps out other writers.
                unsafe { &mut *self.rows.get() }.update(set, store);
                self.current_at.store(moves, Release);
            }
        }
        // SAFETY: the rows are up to date, and so are not written again while the store is borrowed.
        let rows = unsafe { &*self.rows.get() };
        Holders(&rows.blocks[rows.blocks_of(table)])
    }
}

#[derive(Default)]
struct HolderRows {
    /// A bit for each row of each table, a block to a word.
    blocks: Vec<u64>,
    /// Where the blocks of each table start, by its id, and then where the last one's end.
    starts: Vec<usize>,
    /// The store's count of moves when the bits were found, if they are right for every entity but the pending ones.
    found_at: Option<u64>,
    /// The entities that have gained or lost the type since the last update. It is never grown to take one more.
    pending: Vec<Entity>,
}

impl HolderRows {
    #[inline(never)]
    fn update(&mut self, set: &PackedSet, store: &Store) {
        let has_moved = self.found_at.take() != Some(store.slots.moves());
        if has_moved || !self.apply_pending(set, store) {
            self.find_all(set, store);
        }
        self.pending.clear();
        // With many more changes than this, finding all the owners is as quick.
        self.pending.reserve(set.table.len() / 4 + 16);
        self.found_at = Some(store.slots.moves());
    }

    /// False if an entity's row lies beyond the bits, in a table that has grown or is new.
    fn apply_pending(&mut self, set: &PackedSet, store: &Store) -> bool {
        for &entity in &self.pending {
            // A dead entity may leave a bit too many, which does no harm.
            let Some(at) = store.slots.locate(entity) else { continue };
            let row = at.row as usize;
            let Some(block) = self.blocks_of(at.table).nth(row / RowSet::BLOCK) else { return false };
            let bit = 1 << (row % RowSet::BLOCK);
            if set.row(entity).is_some() {
                self.blocks[block] |= bit;
            } else {
                self.blocks[block] &= !bit;
            }
        }
        true
    }

    fn find_all(&mut self, set: &PackedSet, store: &Store) {
        self.starts.clear();
        let mut blocks = 0;
        for table in store.tables.all() {
            self.starts.push(blocks);
            blocks += table.len().div_ceil(RowSet::BLOCK);
        }
        self.starts.push(blocks);
        self.blocks.clear();
        self.blocks.resize(blocks, 0);

        let slots = store.slots.lookup();
        for &owner in &set.table.entities {
            let at = slots.locate_or_nowhere(owner).expect("an owner is alive");
            let row = at.row as usize;
            self.blocks[self.starts[at.table.index()] + row / RowSet::BLOCK] |= 1 << (row % RowSet::BLOCK);
        }
    }

    /// Where among the blocks those of `table` are.
    #[inline]
    fn blocks_of(&self, table: TableId) -> Range<usize> {
        match self.starts.get(table.index()..table.index() + 2) {
            Some(&[start, end]) => start..end,
            _ => 0..0,
        }
    }
}

/// The rows of one table that may have a packed type. Rows and tables that came after the bits were found do not.
#[derive(Clone, Copy)]
pub(crate) struct Holders<'a>(&'a [u64]);

impl Holders<'_> {
    /// Takes off `rows` the first block that has holders among them, with all before it, and gives those holders.
    #[inline(always)]
    pub(crate) fn take_block(self, rows: &mut Range<usize>) -> Option<RowSet> {
        let first = rows.start / RowSet::BLOCK;
        let end = rows.end.div_ceil(RowSet::BLOCK).min(self.0.len());
        for block in first..end {
            if self.0[block] != 0 && rows.start < rows.end {
                rows.start = rows.start.max(block * RowSet::BLOCK);
                return Some(RowSet::take_block(rows).keep_bits(self.0[block]));
            }
        }
        rows.start = rows.end;
        None
    }
}
