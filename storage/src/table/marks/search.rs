//! Finds the rows that were marked after a stamp, passing over those whose summaries were not.

use super::{LEVEL_BITS, LEVELS, LINE, Line, Stamp, Stamps};
use crate::table::RowSet;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// About as many cache misses as a CPU can overlap.
const BATCH: usize = 32;

impl Line {
    /// A bit for each stamp that is after `since`. It has no branch to mispredict.
    #[inline]
    fn after(&self, since: Stamp) -> u32 {
        self.0.iter().rev().fold(0, |bits, stamp| bits * 2 + u32::from(stamp.load(Relaxed) > since.0))
    }
}

impl Stamps {
    /// The first of `rows` marked after `since`, or `rows.end`.
    pub(crate) fn seek(&self, rows: Range<usize>, since: Stamp) -> usize {
        self.seek_on(0, rows, since)
    }

    /// A row of `rows`, or their end, before which none was marked after `since`. From the start of a block it finds
    /// only the next block that has a mark, since the caller then reads that block whole.
    #[inline]
    pub(crate) fn skip(&self, rows: Range<usize>, since: Stamp) -> usize {
        // A summary on the second level above the rows covers one block.
        self.seek_on(if rows.start.is_multiple_of(RowSet::BLOCK) { 2 } else { 0 }, rows, since)
    }

    /// The first row under the first entry of the level `lowest` that is after `since`, or `rows.end`. An entry of that
    /// level starts at `rows.start`.
    fn seek_on(&self, lowest: usize, rows: Range<usize>, since: Stamp) -> usize {
        if rows.start >= rows.end {
            return rows.end;
        }
        if rows.start < self.prefixes.rows_after(since) {
            return rows.start;
        }
        // Climbs while lines are clean, and descends under the first summary that is not.
        let mut level = lowest;
        let mut index = rows.start >> (lowest * LEVEL_BITS);
        while (index as u64) << (level * LEVEL_BITS) < rows.end as u64 {
            let later = self.levels[level].0[index / LINE].after(since) >> (index % LINE);
            if later != 0 {
                index += later.trailing_zeros() as usize;
                if level == lowest {
                    return rows.end.min(index << (lowest * LEVEL_BITS));
                }
                level -= 1;
                index *= LINE;
            } else if level == LEVELS - 1 {
                index = (index / LINE + 1) * LINE;
            } else {
                level += 1;
                index = index / LINE + 1;
            }
        }
        rows.end
    }

    /// Those of `candidates` that were marked after `since`.
    #[inline]
    pub(crate) fn keep_marked(&self, candidates: RowSet, since: Stamp) -> RowSet {
        // So one line of the first summaries covers the set's block.
        const { assert!(RowSet::BLOCK == LINE * LINE) };
        if candidates.has_at_most_one() {
            return candidates.keep(|row| self.get(row) > since);
        }
        let first_line = candidates.block_start() / LINE;
        let in_prefix = self.prefixes.rows_after(since).saturating_sub(candidates.block_start());
        if in_prefix >= RowSet::BLOCK {
            return candidates;
        }
        let mut marked = (1 << in_prefix) - 1;
        for line in ones(self.levels[1].0[first_line / LINE].after(since)) {
            // A column that has shrunk keeps the summaries of lines that it no longer has.
            if let Some(stamps) = self.levels[0].0.get(first_line + line) {
                marked |= u64::from(stamps.after(since)) << (line * LINE);
            }
        }
        candidates.keep_bits(marked)
    }

    /// Calls `visit` with disjoint parts of `rows`, in order, that hold every row marked after `since`. Rows are lent
    /// from the parts, so soundness rests on their being disjoint and within `rows`.
    ///
    /// Seeking one row after another waits out each cache miss alone. This reads a batch of lines on one level before
    /// it follows any of them down.
    pub(crate) fn narrow(&self, mut rows: Range<usize>, since: Stamp, visit: &mut dyn FnMut(Range<usize>)) {
        let prefix_end = self.prefixes.rows_after(since).min(rows.end);
        if rows.start < prefix_end {
            visit(rows.start..prefix_end);
            rows.start = prefix_end;
        }
        if !rows.is_empty() {
            let mut search = Search { stamps: self, rows, since, visit };
            let top = (0..LEVELS).find(|&level| search.lines_on(level).len() <= 2).unwrap_or(LEVELS - 1);
            search.follow(top, search.lines_on(top));
        }
    }
}

/// One call of [`Stamps::narrow`].
struct Search<'a> {
    stamps: &'a Stamps,
    /// Not empty.
    rows: Range<usize>,
    since: Stamp,
    visit: &'a mut dyn FnMut(Range<usize>),
}

impl Search<'_> {
    /// The lines of `level` that cover the rows.
    fn lines_on(&self, level: usize) -> Range<usize> {
        let shift = (level + 1) * LEVEL_BITS;
        self.rows.start >> shift..((self.rows.end - 1) >> shift) + 1
    }

    /// Follows `lines` down from `level`, a batch at a time.
    #[inline]
    fn follow(&mut self, level: usize, lines: impl Iterator<Item = usize>) {
        let wanted = self.lines_on(level);
        let mut batch = [0; BATCH];
        let mut len = 0;
        for line in lines.filter(|line| wanted.contains(line)) {
            batch[len] = line;
            len = (len + 1) % BATCH;
            if len == 0 {
                self.read(level, &batch);
            }
        }
        if len > 0 {
            self.read(level, &batch[..len]);
        }
    }

    /// Reads a batch of lines, and then follows their late stamps down or reports the rows under them.
    fn read(&mut self, level: usize, batch: &[usize]) {
        let lines = &self.stamps.levels[level].0;
        let mut later = [0; BATCH];
        for (bits, &line) in later.iter_mut().zip(batch) {
            *bits = lines[line].after(self.since);
        }
        let found = batch.iter().zip(&later).filter(|&(_, &bits)| bits != 0).map(|(line, &bits)| (line * LINE, bits));
        // Where most lines of rows hold a mark, reading them would save the caller nothing.
        let is_crowded = || 2 * later.iter().map(|bits| bits.count_ones() as usize).sum::<usize>() > batch.len() * LINE;
        if level > 1 || level == 1 && !is_crowded() {
            return self.follow(level - 1, found.flat_map(|(first, bits)| ones(bits).map(move |bit| first + bit)));
        }
        let mut part = 0..0;
        for (first, bits) in found {
            let next = first + bits.trailing_zeros() as usize..first + bits.ilog2() as usize + 1;
            if next.start == part.end {
                part.end = next.end;
            } else {
                self.report(level, std::mem::replace(&mut part, next));
            }
        }
        self.report(level, part);
    }

    /// Hands on the rows under some of a level's stamps.
    #[inline]
    fn report(&mut self, level: usize, stamps: Range<usize>) {
        let shift = level * LEVEL_BITS;
        let part = self.rows.start.max(stamps.start << shift)..self.rows.end.min(stamps.end << shift);
        if !part.is_empty() {
            (self.visit)(part);
        }
    }
}

/// The places of the bits that are set, from the lowest.
#[inline]
fn ones(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if bits == 0 {
            return None;
        }
        let place = bits.trailing_zeros() as usize;
        bits &= bits - 1;
        Some(place)
    })
}

#[cfg(test)]
mod tests {
    use super::super::Sharing;
    use super::*;

    /// Runs `check` on marks, their plain copy, some rows and a tick. The sizes and bounds lie on and beside the ends
    /// of every level's lines.
    fn on_edges(check: impl Fn(&Stamps, &[u64], Range<usize>, u64)) {
        let edges: Vec<usize> =
            (0..=LEVELS).map(|level| 1 << (level * LEVEL_BITS)).flat_map(|n| [n - 1, n, n + 1]).collect();
        for (round, &rows) in edges.iter().enumerate() {
            let mut stamps = Stamps::default();
            let mut plain = vec![0; rows];
            stamps.resize(rows);
            for (tick, &row) in (1..).zip(edges.iter().skip(round % 3).step_by(2).filter(|&&row| row < rows)) {
                stamps.set(row, Stamp(tick), Sharing::SameStamp);
                plain[row] = tick;
            }
            stamps.set_range(rows / 3..rows / 2, Stamp(20));
            plain[rows / 3..rows / 2].fill(20);
            if round % 2 == 1 {
                for (tick, len) in [(21, rows / 4), (22, rows / 5), (23, rows / 6)] {
                    // SAFETY: nothing else uses the stamps.
                    unsafe { stamps.begin_prefix(Stamp(tick), rows).write(len) };
                    plain[..len].fill(tick);
                }
            }
            assert!((0..rows).all(|row| stamps.get(row).0 == plain[row]));
            let bounds = || edges.iter().map(|&edge| edge.min(rows));
            for (start, end) in bounds().flat_map(|a| bounds().map(move |b| (a.min(b), b))) {
                for since in [0, 4, 20, 21, 22] {
                    check(&stamps, &plain, start..end, since);
                }
            }
        }
    }

    #[test]
    fn seeking_finds_what_a_scan_does() {
        on_edges(|stamps, plain, rows, since| {
            let expected = rows.clone().find(|&row| plain[row] > since).unwrap_or(rows.end);
            assert_eq!(stamps.seek(rows.clone(), Stamp(since)), expected, "{rows:?} of {} since {since}", plain.len());
            assert!((rows.start..=expected).contains(&stamps.skip(rows.clone(), Stamp(since))));
        });
    }

    #[test]
    fn a_set_of_rows_keeps_those_that_a_scan_does() {
        on_edges(|stamps, plain, mut rows, since| {
            if !rows.is_empty() {
                let candidates = RowSet::take_block(&mut rows);
                let expected = candidates.filter(|&row| plain[row] > since);
                assert!(stamps.keep_marked(candidates, Stamp(since)).eq(expected), "before {rows:?} since {since}");
            }
        });
    }

    #[test]
    fn narrowing_keeps_every_marked_row_once_and_no_clean_block() {
        on_edges(|stamps, plain, rows, since| {
            let is_clean = |rows: Range<usize>| plain[rows].iter().all(|&tick| tick <= since);
            let mut done = rows.start;
            stamps.narrow(rows.clone(), Stamp(since), &mut |part| {
                assert!(done <= part.start && part.start < part.end && part.end <= rows.end, "{part:?} of {rows:?}");
                assert!(is_clean(done..part.start), "a row before {part:?} is lost");
                let block = |row: usize| row / 64 * 64..plain.len().min((row / 64 + 1) * 64);
                assert!(part.clone().step_by(64).all(|row| !is_clean(block(row))), "{part:?} is too wide");
                done = part.end;
            });
            assert!(is_clean(done..rows.end), "a row after {done} is lost");
        });
    }
}
