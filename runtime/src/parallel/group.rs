//! Groups items by small integer keys, with a stable parallel radix sort.
//!
//! A pass orders the entries by one digit of their key, lowest digit first. Each block is ordered alone, and then each
//! block of the output fetches the runs that fall in it. No thread writes outside its block, and the work is even
//! however the keys are spread.

use super::Parallel;
use super::blocks::{block_len, fit};
use std::ops::Range;

const MAX_DIGIT_BITS: u32 = 8;

/// Where the entries of each digit start, and then where the last end.
type DigitStarts = [u32; (1 << MAX_DIGIT_BITS) + 1];

const NO_DIGITS: DigitStarts = [0; _];

/// An item's key, and its index in the input.
#[derive(Clone, Copy, Default)]
struct KeyedIndex {
    key: u32,
    index: u32,
}

/// Items in the order of their keys, as [`Parallel::group_by_key`] left them. Keep it in a singleton or a
/// [`Local`](crate::Local), so that its memory is reused.
///
/// Groups with adjacent keys are adjacent in memory, so a row of a spatial grid's cells is one slice.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// use heddle_ecs::Grouped;
///
/// let places = [2.5, 0.1, 3.9, 2.0, 1.2];
/// let mut cells = Grouped::new();
/// Parallel::new().group_by_key(&places, 4, &mut cells, |&place| place as usize);
///
/// assert_eq!(cells.group(2), [2.5, 2.0]);
/// assert_eq!(cells.run(1..4), [1.2, 2.5, 2.0, 3.9]);
/// assert_eq!(cells.indices(1..4), 1..5);
/// ```
pub struct Grouped<T> {
    items: Vec<T>,
    /// Where each group starts in `items`, and then where the last ends.
    starts: Vec<u32>,
    radix: Radix,
}

impl<T> Grouped<T> {
    /// No groups.
    pub fn new() -> Self {
        Self { items: Vec::new(), starts: vec![0], radix: Radix::default() }
    }

    /// How many groups there are, empty ones included.
    #[inline]
    pub fn key_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Every item, group after group.
    #[inline]
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// The items whose key is `key`, in the order of the input.
    ///
    /// # Panics
    /// If `key` is not below [`key_count`](Self::key_count).
    #[inline]
    #[track_caller]
    pub fn group(&self, key: usize) -> &[T] {
        self.run(key..key.saturating_add(1))
    }

    /// The items of the adjacent groups `keys`.
    ///
    /// # Panics
    /// As [`indices`](Self::indices).
    #[inline]
    #[track_caller]
    pub fn run(&self, keys: Range<usize>) -> &[T] {
        &self.items[self.indices(keys)]
    }

    /// Where the adjacent groups `keys` lie in [`items`](Self::items).
    ///
    /// # Panics
    /// If `keys` runs backwards, or ends past [`key_count`](Self::key_count).
    #[inline]
    #[track_caller]
    pub fn indices(&self, keys: Range<usize>) -> Range<usize> {
        if keys.start > keys.end || keys.end >= self.starts.len() {
            no_such_groups(keys, self.key_count());
        }
        self.starts[keys.start] as usize..self.starts[keys.end] as usize
    }
}

#[cold]
#[track_caller]
fn no_such_groups(keys: Range<usize>, key_count: usize) -> ! {
    panic!("there are no groups {keys:?}: the keys are 0..{key_count}")
}

impl<T> Default for Grouped<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> std::fmt::Debug for Grouped<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Grouped").field("keys", &self.key_count()).field("items", &self.items.len()).finish()
    }
}

impl Parallel {
    /// Replaces the contents of `groups` with clones of `items`, in one group for each key in `0..key_count`. Within
    /// a group, items keep their order. [`Grouped`] has an example.
    ///
    /// Time and memory are linear in the number of items and of keys. On one thread it allocates only to grow `groups`.
    ///
    /// # Panics
    /// If `key` panics or returns `key_count` or more, or if the items or keys number more than `u32::MAX`. The groups
    /// are then unchanged.
    #[track_caller]
    pub fn group_by_key<T: Clone + Send + Sync>(
        &self,
        items: &[T],
        key_count: usize,
        groups: &mut Grouped<T>,
        key: impl Fn(&T) -> usize + Sync,
    ) {
        let len = items.len();
        let fits = u32::try_from(len.max(key_count)).is_ok();
        assert!(fits, "cannot group {len} items by {key_count} keys: the most of either is {}", u32::MAX);

        fit(&mut groups.radix.entries, len, KeyedIndex::default);
        self.for_blocks(&mut groups.radix.entries, |first, block| {
            for (index, entry) in (first..).zip(block) {
                let key = key(&items[index]);
                assert!(
                    key < key_count,
                    "cannot group item {index}: its key is {key}, but the keys are 0..{key_count}"
                );
                *entry = KeyedIndex { key: key as u32, index: index as u32 };
            }
        });
        let entries = groups.radix.sort(self, usize::BITS - key_count.saturating_sub(1).leading_zeros());

        fit(&mut groups.items, len, || items[0].clone());
        fit(&mut groups.starts, key_count + 1, || 0);
        self.for_blocks(&mut groups.starts, |first_key, starts| find_starts(entries, first_key, starts));
        self.for_blocks(&mut groups.items, |first, block| {
            for (item, entry) in block.iter_mut().zip(&entries[first..]) {
                item.clone_from(&items[entry.index as usize]);
            }
        });
    }
}

/// Finds where each key from `first_key` on starts among the sorted `entries`.
fn find_starts(entries: &[KeyedIndex], first_key: usize, starts: &mut [u32]) {
    /// Most groups are small, and counting a few entries costs less than a search.
    const NEAR: usize = 8;
    let end = entries.partition_point(|entry| (entry.key as usize) < first_key + starts.len());
    let mut position = 0;
    for (key, start) in (first_key..).zip(starts) {
        let rest = &entries[position..end];
        let is_before = |entry: &KeyedIndex| (entry.key as usize) < key;
        position += match rest.first_chunk::<NEAR>() {
            Some(near) if !is_before(&near[NEAR - 1]) => near.iter().filter(|entry| is_before(entry)).count(),
            _ => rest.partition_point(is_before),
        };
        *start = position as u32;
    }
}

/// Entries to sort, and the memory to do it in.
#[derive(Default)]
struct Radix {
    entries: Vec<KeyedIndex>,
    /// The entries, with each block in the order of the current digit.
    blocks: Vec<KeyedIndex>,
    /// For each block, relative to its start.
    block_starts: Vec<DigitStarts>,
}

impl Radix {
    /// Sorts the entries, whose keys have `key_bits` bits.
    fn sort(&mut self, parallel: &Parallel, key_bits: u32) -> &[KeyedIndex] {
        let Self { entries, blocks, block_starts } = self;
        let len = block_len(entries.len());
        let passes = key_bits.div_ceil(MAX_DIGIT_BITS);
        fit(blocks, entries.len(), KeyedIndex::default);
        fit(block_starts, entries.len().div_ceil(len), || NO_DIGITS);
        for pass in 0..passes {
            let bits = key_bits.div_ceil(passes);
            let digit = move |entry: KeyedIndex| (entry.key >> (pass * bits)) as usize & ((1 << bits) - 1);
            let jobs = entries.chunks(len).zip(blocks.chunks_mut(len)).zip(block_starts.iter_mut());
            parallel.for_jobs(jobs, |((entries, block), starts)| *starts = order_block(entries, block, digit));

            // The only serial step. It is bounded: at most 256 blocks, with 256 digits each.
            let mut starts = NO_DIGITS;
            for block in &*block_starts {
                for (total, start) in starts.iter_mut().zip(block) {
                    *total += start;
                }
            }

            parallel.for_blocks(entries, |first, out| {
                let first_digit = starts.partition_point(|&start| start as usize <= first) - 1;
                let runs = (first_digit..1 << bits).flat_map(|digit| {
                    let blocks = blocks.chunks(len).zip(&*block_starts);
                    blocks.map(move |(block, starts)| &block[starts[digit] as usize..starts[digit + 1] as usize])
                });
                concatenate(runs, first - starts[first_digit] as usize, out);
            });
        }
        entries
    }
}

/// Copies `entries` to `out` in the order of their digits, by counting.
fn order_block(entries: &[KeyedIndex], out: &mut [KeyedIndex], digit: impl Fn(KeyedIndex) -> usize) -> DigitStarts {
    let mut starts = NO_DIGITS;
    for &entry in entries.iter() {
        starts[digit(entry) + 1] += 1;
    }
    for digit in 1..starts.len() {
        starts[digit] += starts[digit - 1];
    }
    let mut next = starts;
    for &entry in entries {
        let next = &mut next[digit(entry)];
        out[*next as usize] = entry;
        *next += 1;
    }
    starts
}

/// Fills `out` with what follows the first `skipped` entries of `runs`.
fn concatenate<'a>(runs: impl Iterator<Item = &'a [KeyedIndex]>, mut skipped: usize, mut out: &mut [KeyedIndex]) {
    for run in runs {
        let (passed, run) = run.split_at(skipped.min(run.len()));
        skipped -= passed.len();
        let (filled, rest) = out.split_at_mut(run.len().min(out.len()));
        filled.copy_from_slice(&run[..filled.len()]);
        out = rest;
        if out.is_empty() {
            break;
        }
    }
}
