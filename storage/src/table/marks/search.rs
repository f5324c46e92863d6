//! Finds the rows that were marked after a tick, passing over those whose summaries were not.

use super::{LEVEL_BITS, LEVELS, LINE, Line, Stamp, Stamps};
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
        // Climbs while lines are clean, and descends into the first block that is not.
        let (mut index, mut level) = (rows.start, 0);
        while (index as u64) << (level * LEVEL_BITS) < rows.end as u64 {
            let later = self.0[level].0[index / LINE].after(since) >> (index % LINE);
            match (later != 0).then(|| index + later.trailing_zeros() as usize) {
                Some(found) if level == 0 => return rows.end.min(found),
                Some(found) => (index, level) = (found * LINE, level - 1),
                None if level == LEVELS - 1 => index = (index / LINE + 1) * LINE,
                None => (index, level) = (index / LINE + 1, level + 1),
            }
        }
        rows.end
    }

    /// Calls `visit` with disjoint parts of `rows`, in order, that hold every row marked after `since`. Rows are lent
    /// from the parts, so soundness rests on their being disjoint and within `rows`.
    ///
    /// Seeking one row after another waits out each cache miss alone. This reads a batch of lines on one level before
    /// it follows any of them down.
    pub(crate) fn narrow(&self, rows: Range<usize>, since: Stamp, visit: &mut dyn FnMut(Range<usize>)) {
        if !rows.is_empty() {
            let mut search = Search { stamps: self, rows, since, visit };
            let top = (0..LEVELS).find(|&level| search.lines_on(level).len() <= 2).unwrap_or(LEVELS - 1);
            search.follow(top, search.lines_on(top));
        }
    }
}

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
        let (wanted, mut batch, mut len) = (self.lines_on(level), [0; BATCH], 0);
        lines.filter(|line| wanted.contains(line)).for_each(|line| {
            batch[len] = line;
            len = (len + 1) % BATCH;
            if len == 0 {
                self.read(level, &batch);
            }
        });
        if len > 0 {
            self.read(level, &batch[..len]);
        }
    }

    fn read(&mut self, level: usize, batch: &[usize]) {
        let (lines, mut later) = (&self.stamps.0[level].0, [0; BATCH]);
        later.iter_mut().zip(batch).for_each(|(bits, &line)| *bits = lines[line].after(self.since));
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
fn ones(bits: u32) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(bits), |&rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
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
            let (mut stamps, mut plain) = (Stamps::default(), vec![0; rows]);
            stamps.resize(rows);
            for (tick, &row) in (1..).zip(edges.iter().skip(round % 3).step_by(2).filter(|&&row| row < rows)) {
                stamps.set(row, Stamp(tick), Sharing::SameTick);
                plain[row] = tick;
            }
            stamps.set_range(rows / 3..rows / 2, Stamp(20));
            plain[rows / 3..rows / 2].fill(20);
            let bounds = || edges.iter().map(|&edge| edge.min(rows));
            for (start, end) in bounds().flat_map(|a| bounds().map(move |b| (a.min(b), b))) {
                [0, 4, 20].into_iter().for_each(|since| check(&stamps, &plain, start..end, since));
            }
        }
    }

    #[test]
    fn seeking_finds_what_a_scan_does() {
        on_edges(|stamps, plain, rows, since| {
            let expected = rows.clone().find(|&row| plain[row] > since).unwrap_or(rows.end);
            assert_eq!(stamps.seek(rows.clone(), Stamp(since)), expected, "{rows:?} of {} since {since}", plain.len());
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
