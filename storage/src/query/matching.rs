//! Decides which rows of one table match a query.
//!
//! Most queries match every row of a table or none. Those that name a packed type or a change filter ask each row,
//! which they do a block at a time. A run-time filter may ask each row too, but since any query can be given one, its
//! code stays out of line, where it costs the others nothing.

use super::{Cursor, QueryData, QueryFilter, rarely};
use crate::table::{Holders, RowSet};
use std::ops::Range;

/// Some matching rows, at least one. It iterates over them in order.
pub(super) enum Matches {
    Run(Range<usize>),
    Scattered(RowSet),
}

impl Iterator for Matches {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        match self {
            Self::Run(rows) => rows.next(),
            Self::Scattered(rows) => rows.next(),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match self {
            Self::Run(rows) => rows.size_hint(),
            Self::Scattered(rows) => rows.size_hint(),
        }
    }
}

impl ExactSizeIterator for Matches {}

/// The rows given to these methods are within the table.
impl<'w, D: QueryData, F: QueryFilter> Cursor<'w, D, F> {
    /// Whether the query's types can give the rows of one table different answers.
    pub(super) const ASKS_EACH_ROW: bool = D::PACKED || F::PER_ROW;

    /// Whether every row matches.
    #[inline(always)]
    pub(super) fn is_dense(&self) -> bool {
        !Self::ASKS_EACH_ROW && self.row_filter.is_none()
    }

    /// Whether `row` matches.
    #[inline(always)]
    pub(super) fn accepts(&self, row: usize) -> bool {
        D::accepts(self.data, row)
            && (!F::PER_ROW || F::accepts(self.filter, row, self.since))
            && self.row_filter.is_none_or(|filter| self.store.matches(self.table.entities[row], filter))
    }

    /// False if a change filter is known to refuse the whole table.
    #[inline(always)]
    pub(super) fn may_match(&self) -> bool {
        F::stamps(self.filter).is_none_or(|stamps| stamps.any_after(self.since))
    }

    /// Takes the first run of matching rows off `rows`, with all that comes before it. The run is as long as it can
    /// be, except that it is one row if `D` is packed.
    #[inline(always)]
    pub(super) fn next_run(&self, rows: &mut Range<usize>) -> Option<Range<usize>> {
        let run = if self.is_dense() {
            rows.clone()
        } else {
            if !Self::ASKS_EACH_ROW {
                rarely();
            }
            self.search_run(rows.clone())
        };
        rows.start = run.end;
        (run.start < run.end).then_some(run)
    }

    /// The first run within `rows`, or the empty range at their end. It takes the cursor by value so that the caller's
    /// need not be in memory.
    #[inline(never)]
    fn search_run(self, mut rows: Range<usize>) -> Range<usize> {
        while let Some(first) = rows.next() {
            if self.accepts(first) {
                let more = if D::PACKED { 0 } else { rows.take_while(|&row| self.accepts(row)).count() };
                return first..first + 1 + more;
            }
            rows.start = F::skip(self.filter, rows.clone(), self.since);
        }
        rows.end..rows.end
    }

    /// The only rows that can match, if the query requires a packed type that few of the table's rows have.
    #[inline(always)]
    pub(super) fn holders(&self) -> Option<Holders<'w>> {
        let set = D::required_set(self.data).or(F::required_set(self.filter))?;
        // SAFETY: a cursor's sets are those of its store.
        unsafe { set.holders(self.store, self.table_id) }
    }

    /// Takes the first matching rows off `rows`, with all that comes before them.
    #[inline(always)]
    pub(super) fn next_matches(&self, rows: &mut Range<usize>) -> Option<Matches> {
        self.next_matches_among(self.holders(), rows)
    }

    /// Does the work of [`Self::next_matches`] for a loop that has fetched the [holders](Self::holders) once.
    #[inline(always)]
    pub(super) fn next_matches_among(&self, holders: Option<Holders<'_>>, rows: &mut Range<usize>) -> Option<Matches> {
        if !Self::ASKS_EACH_ROW {
            return self.next_run(rows).map(Matches::Run);
        }
        if let Some(holders) = holders {
            loop {
                let found = self.keep(holders.take_block(rows)?);
                if !found.is_empty() {
                    return Some(Matches::Scattered(found));
                }
            }
        }
        while rows.start < rows.end {
            let start = rows.start;
            let block = RowSet::take_block(rows);
            let found = self.keep(block);
            if found.is_empty() {
                rows.start = F::skip(self.filter, rows.clone(), self.since);
            } else if found == block && !block.has_at_most_one() {
                rows.start = self.end_of_full_blocks(rows.clone());
                return Some(Matches::Run(start..rows.start));
            } else {
                return Some(Matches::Scattered(found));
            }
        }
        None
    }

    /// The start of the first block of `rows` in which some row does not match, or a later row before which all do.
    #[inline(never)]
    fn end_of_full_blocks(self, mut rows: Range<usize>) -> usize {
        if let Some(stamps) = F::stamps(self.filter)
            && !D::PACKED
            && self.row_filter.is_none()
        {
            rows.start = stamps.marked_prefix(self.since).clamp(rows.start, rows.end);
        }
        while rows.start < rows.end {
            let start = rows.start;
            let block = RowSet::take_block(&mut rows);
            if self.keep(block) != block {
                return start;
            }
        }
        rows.end
    }

    /// Those of `rows` that match.
    #[inline(always)]
    fn keep(&self, mut rows: RowSet) -> RowSet {
        // A change filter is the cheapest to ask, since its summaries answer for many rows at once.
        rows = F::keep(self.filter, rows, self.since);
        if D::PACKED {
            rows = rows.keep(|row| D::accepts(self.data, row));
        }
        if let Some(filter) = self.row_filter {
            rarely();
            rows = filter.keep(self.store, self.table, rows);
        }
        rows
    }

    /// Whether any row of the table matches.
    pub(super) fn has_match(self) -> bool {
        if self.holders().is_some() {
            return self.all_matches().next().is_some();
        }
        let mut rows = if self.may_match() { 0..self.rows() } else { 0..0 };
        while let Some(row) = rows.next() {
            if self.accepts(row) {
                return true;
            }
            rows.start = F::skip(self.filter, rows.clone(), self.since);
        }
        false
    }

    /// All the matching rows of the table, in order.
    pub(super) fn all_matches(self) -> impl Iterator<Item = Matches> {
        let mut rows = if self.may_match() { 0..self.rows() } else { 0..0 };
        std::iter::from_fn(move || self.next_matches(&mut rows))
    }
}
