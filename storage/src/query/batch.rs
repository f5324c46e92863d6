//! The loop over a batch of tables, which is what a row system runs.
//!
//! A world can have thousands of tables of a few rows each, and then the step from one table to the next costs as much
//! as the rows do. So all that is uncommon happens in one call out of line, and leaves nothing to keep in registers.

use super::{Cursor, QueryData, QueryFilter, View, rarely};
use crate::TableId;
use crate::table::Sharing;
use std::ops::Range;

/// What is next to be visited in one table.
enum NextRun<'w, D: QueryData> {
    /// No row of the table can match.
    NotSpanned,
    NoMore,
    /// These rows are marked, and these are their values.
    Rows(Range<usize>, D::Slices<'w>),
}

impl<'w, D: QueryData, F: QueryFilter> View<'w, D, F> {
    /// Calls `visit` on each matching row within `rows` of each of `tables`. The range is cut at a table's end. Returns
    /// false if no row of those tables can match.
    ///
    /// # Safety
    /// No table is listed twice, and for `'w` nothing else uses what those rows lend.
    #[inline(always)]
    pub unsafe fn for_each_in(
        &self,
        tables: &[TableId],
        rows: Range<usize>,
        visit: &mut impl FnMut(D::Item<'w>),
    ) -> bool {
        let mut spans_any = false;
        if Cursor::<D, F>::ASKS_EACH_ROW {
            for &table in tables {
                if let Some(cursor) = self.cursor(table) {
                    spans_any = true;
                    let end = rows.end.min(cursor.rows());
                    // SAFETY: the rows are within the table, and are this call's to lend.
                    unsafe { cursor.for_each(rows.start.min(end)..end, visit) };
                }
            }
            return spans_any;
        }

        let instructions = self.store.instructions;
        for &id in tables {
            let table = &self.store.tables[id];
            let mut rest = rows.start..rows.end.min(table.len());
            loop {
                let cursor = self.enabled_cursor(id, table, Sharing::AnyStamp);
                let next = match cursor {
                    None if self.run_time_filter.is_none() => NextRun::NotSpanned,
                    Some(cursor)
                        if self.run_time_filter.is_none() && !D::is_watched(cursor.data) && !rest.is_empty() =>
                    {
                        // SAFETY: the rows are within the table, all match, need no mark, and are this call's to lend.
                        NextRun::<D>::Rows(rest.clone(), unsafe { D::slices(cursor.data, rest.clone()) })
                    }
                    _ => {
                        rarely();
                        // SAFETY: the rows are within the table, and none of them has been lent yet.
                        unsafe { Self { ..*self }.take_next_run(id, rest.clone()) }
                    }
                };
                spans_any |= !matches!(next, NextRun::NotSpanned);
                let NextRun::Rows(run, slices) = next else { break };
                // SAFETY: `D` is not packed, the slices are those of `run`, and a store holds only instructions that
                // the CPU has.
                unsafe { D::sweep(slices, run.end - run.start, instructions, visit) };
                if run.end == rest.end {
                    break;
                }
                rest.start = run.end;
            }
        }
        spans_any
    }

    /// Marks and lends the first run of matching rows within `rows`.
    ///
    /// # Safety
    /// `D` is not packed, `rows` ends within the table, and for `'w` nothing else uses what those rows lend.
    #[inline(never)]
    unsafe fn take_next_run(self, table: TableId, mut rows: Range<usize>) -> NextRun<'w, D> {
        let Some(cursor) = self.cursor(table) else { return NextRun::NotSpanned };
        if rows.is_empty() {
            return NextRun::NoMore;
        }
        match cursor.next_run(&mut rows) {
            // SAFETY: the run is within the table, matches, is not empty, and is the caller's to lend.
            Some(run) => NextRun::Rows(run.clone(), unsafe { cursor.take_run(run) }),
            None => NextRun::NoMore,
        }
    }
}
