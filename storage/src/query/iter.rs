//! The iterator over a query's items, which is what a `for` loop runs.
//!
//! It is written for the code that such a loop becomes. Within a run, a step is a comparison and an increment. Finding
//! the next run is a rare call that is given copies, so the loop keeps the iterator and the user's variables in
//! registers.
//!
//! LLVM does not vectorise a loop that moves from run to run. But it compiles a small loop twice if it tests a value
//! that the loop never changes. `is_only_run` is such a value, and where it is true what remains is a counted loop
//! over slices, which LLVM does vectorise.

use super::matching::Matches;
use super::{Cursor, MarkReaders, QueryData, QueryFilter, ReadOnlyData, View, rarely};
use crate::TableId;
use crate::table::RowSet;
use std::fmt;
use std::iter::FusedIterator;
use std::mem::MaybeUninit;
use std::ops::Range;

/// The items of a query, in iteration order. Only those that it yields count as changed.
pub struct QueryIter<'w, D: QueryData, F: QueryFilter = ()> {
    /// Its tables are not kept up to date: `batch` has those that are left.
    view: View<'w, D, F>,
    batch: Batch<'w, D>,
    /// The first batch is one run, and nothing else matches. This never changes.
    is_only_run: bool,
    /// Nothing watches what the query lends as `&mut T`. This never changes either.
    is_unwatched: bool,
}

/// The matching rows that are next to be lent, and where the search for more goes on.
struct Batch<'w, D: QueryData> {
    /// It is set whenever there are rows. An `Option` would leave a test of its tag in the loop.
    data: MaybeUninit<D::Cursor<'w>>,
    /// At most one of these two has rows.
    run: Range<usize>,
    scattered: RowSet,
    place: Place<'w>,
}

/// How far a search has got.
#[derive(Clone, Copy)]
struct Place<'w> {
    table: TableId,
    /// The first row of `table` that has not been looked at.
    row: usize,
    later_tables: &'w [TableId],
}

impl<'w, D: QueryData> Batch<'w, D> {
    #[inline(always)]
    fn empty(place: Place<'w>) -> Self {
        Self { data: MaybeUninit::uninit(), run: 0..0, scattered: RowSet::default(), place }
    }
}

impl<'w, D: QueryData, F: QueryFilter> View<'w, D, F> {
    /// The items, one at a time.
    #[inline(always)]
    pub fn iter(self) -> QueryIter<'w, D, F> {
        let (batch, is_only_run) = Self { ..self }.first_batch();
        let has_rows = batch.run.start != batch.run.end || !batch.scattered.is_empty();
        // SAFETY: a batch that has rows has its cursor.
        let is_unwatched = has_rows && !D::is_watched(unsafe { batch.data.assume_init() });
        QueryIter { view: self, batch, is_only_run, is_unwatched }
    }

    /// The batch that an iterator starts with, and whether [it is the only run](QueryIter::is_only_run).
    #[inline(never)]
    fn first_batch(self) -> (Batch<'w, D>, bool) {
        let start = Place { table: TableId::NOWHERE, row: 0, later_tables: self.tables };
        // Where there can be no prefix, finding a row marks it. That must wait until it is asked for.
        if self.run_time_filter.is_some() || self.window.mark_readers != MarkReaders::None {
            return (Batch::empty(start), false);
        }
        let mut batch = self.search(start);
        let Place { table, row, later_tables } = &mut batch.place;
        if batch.run.is_empty() {
            // If nothing matches, there is no need to search again.
            let is_over = batch.scattered.is_empty();
            return (batch, is_over);
        }
        if *row < self.store.table_len(*table) {
            return (batch, false);
        }
        while let [next, rest @ ..] = *later_tables {
            if self.cursor(*next).is_some_and(|cursor| cursor.may_match()) {
                return (batch, false);
            }
            *later_tables = rest;
        }
        (batch, true)
    }

    #[inline(never)]
    fn next_batch(self, place: Place<'w>) -> Batch<'w, D> {
        self.search(place)
    }

    /// The first matching rows from `place` on. The batch is empty only if there are none.
    #[inline(always)]
    fn search(&self, mut place: Place<'w>) -> Batch<'w, D> {
        loop {
            let len = self.store.table_len(place.table);
            if place.row < len
                && let Some(cursor) = self.cursor_sharing(place.table, Self::SHARING)
                && cursor.may_match()
            {
                let mut rest = place.row..len;
                if let Some((data, matches)) = cursor.next_for_loop(&mut rest) {
                    let mut batch = Batch::empty(Place { row: rest.start, ..place });
                    batch.data.write(data);
                    match matches {
                        Matches::Run(run) => batch.run = run,
                        Matches::Scattered(rows) => batch.scattered = rows,
                    }
                    return batch;
                }
            }
            let [table, later_tables @ ..] = place.later_tables else {
                return Batch::empty(Place { row: len, ..place });
            };
            place = Place { table: *table, row: 0, later_tables };
        }
    }
}

impl<'w, D: QueryData, F: QueryFilter> Cursor<'w, D, F> {
    /// Takes the next matches off `rows`, with the cursor that [`QueryIter::lend`] is to lend them from.
    #[inline(always)]
    fn next_for_loop(&self, rows: &mut Range<usize>) -> Option<(D::Cursor<'w>, Matches)> {
        if Self::ASKS_EACH_ROW {
            return Some((self.data, self.next_matches(rows)?));
        }
        if self.is_dense() && self.mark_readers == MarkReaders::None {
            debug_assert_eq!(rows.start, 0);
            // SAFETY: a query whose types accept every row shares no column that it writes, and an iterator has all
            // of its view's rows.
            let data = unsafe { D::begin_prefix(self.data, self.rows()) };
            return Some((data, self.next_matches(rows)?));
        }
        rarely();
        if !D::is_watched(self.data) {
            return Some((self.data, self.next_matches(rows)?));
        }
        // The rows that a run-time filter picks are no prefix, and none may be used while its length could be read. So the
        // rows come one at a time, already marked.
        let row = rows.find(|&row| self.accepts(row))?;
        // SAFETY: the row is within the table, and matches.
        unsafe { D::mark(self.data, row) };
        Some((self.data, Matches::Run(row..row + 1)))
    }
}

impl<'w, D: QueryData, F: QueryFilter> QueryIter<'w, D, F> {
    const ASKS_EACH_ROW: bool = Cursor::<D, F>::ASKS_EACH_ROW;

    /// Fills the batch's run, which is empty. False if nothing more matches.
    #[inline(always)]
    fn refill(&mut self) -> bool {
        if !Self::ASKS_EACH_ROW || self.batch.scattered.is_empty() {
            rarely();
            self.batch = View { ..self.view }.next_batch(self.batch.place);
        }
        if Self::ASKS_EACH_ROW
            && let Some(row) = self.batch.scattered.next()
        {
            self.batch.run = row..row + 1;
        }
        self.batch.run.start != self.batch.run.end
    }

    /// Marks and lends the first row of the run, and takes it off.
    ///
    /// # Safety
    /// The run is not empty.
    #[inline(always)]
    unsafe fn lend(&mut self) -> D::Item<'w> {
        if !D::TILES_VECTORS {
            stay_scalar_on_sse2();
        }
        let row = self.batch.run.start;
        self.batch.run.start += 1;
        // SAFETY: the batch had this row, so its cursor is set and the row matches. It has left the run, so it is lent
        // once. If the types accept every row, the columns that they write are the iterator's alone.
        unsafe {
            let data = self.batch.data.assume_init();
            if !self.is_unwatched {
                if Self::ASKS_EACH_ROW { D::mark(data, row) } else { D::extend_prefix(data, row + 1) }
            }
            D::item(data, row)
        }
    }

    /// The view of the tables that have not been begun.
    #[inline(always)]
    fn later_tables(&self) -> View<'w, D, F> {
        View { tables: self.batch.place.later_tables, ..self.view }
    }
}

/// Keeps the loop that calls it from being vectorised, if the build may use no more than SSE2. With that, gathering the
/// fields of a type such as three floats into vectors takes longer than the plain loop does.
#[inline(always)]
fn stay_scalar_on_sse2() {
    #[cfg(all(target_arch = "x86_64", not(target_feature = "avx"), not(miri)))]
    // SAFETY: there is no instruction.
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

impl<'w, D: QueryData, F: QueryFilter> Iterator for QueryIter<'w, D, F> {
    type Item = D::Item<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<D::Item<'w>> {
        if self.batch.run.start == self.batch.run.end {
            if !Self::ASKS_EACH_ROW {
                rarely();
            }
            if self.is_only_run || !self.refill() {
                return None;
            }
        }
        // SAFETY: the run had a row, or has been refilled.
        Some(unsafe { self.lend() })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let Batch { run, scattered, place, .. } = &self.batch;
        let mut least = run.len() + scattered.len();
        let mut most = least + (self.view.store.table_len(place.table) - place.row);
        for cursor in self.later_tables().cursors() {
            if cursor.is_dense() {
                least += cursor.rows();
            }
            most += cursor.rows();
        }
        (least, Some(most))
    }

    #[inline(always)]
    fn for_each<V: FnMut(Self::Item)>(self, mut visit: V) {
        let Batch { run, scattered, place, .. } = &self.batch;
        let mut first_row = run.clone().chain(*scattered).next().unwrap_or(place.row);
        for &table in [place.table].iter().chain(place.later_tables) {
            if let Some(cursor) = self.view.cursor(table) {
                // SAFETY: the rows are within the table, and none of them has been lent.
                unsafe { cursor.for_each(first_row..cursor.rows(), &mut visit) };
            }
            first_row = 0;
        }
    }

    #[inline(always)]
    fn fold<B, V: FnMut(B, Self::Item) -> B>(mut self, mut state: B, mut visit: V) -> B {
        loop {
            while self.batch.run.start != self.batch.run.end {
                // SAFETY: the run has a row.
                state = visit(state, unsafe { self.lend() });
            }
            if self.is_only_run || !self.refill() {
                return state;
            }
        }
    }
}

/// A copy goes on from the same item.
impl<D: ReadOnlyData, F: QueryFilter> Clone for QueryIter<'_, D, F> {
    #[inline]
    fn clone(&self) -> Self {
        let batch = Batch { run: self.batch.run.clone(), ..self.batch };
        Self { view: View { ..self.view }, batch, ..*self }
    }
}

impl<D: QueryData, F: QueryFilter> FusedIterator for QueryIter<'_, D, F> {}

impl<D: QueryData, F: QueryFilter> fmt::Debug for QueryIter<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryIter").finish_non_exhaustive()
    }
}
