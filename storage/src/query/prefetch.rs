//! Asks the cache for rows before they are needed.
//!
//! A loop that takes turns between columns leaves memory idle while it works on those that are in cache.

use crate::{ComponentType, Store, TableId};
use std::ops::Range;

const CACHE_LINE: usize = 64;
/// Less data than this is likely to be in the second-level cache already.
const LEAST_BYTES: usize = 1 << 20;
const MOST_COLUMNS: usize = 8;

/// Some columns of one table. It is only a hint: no address is ever read.
#[derive(Default)]
pub struct Prefetcher {
    /// The first row, and the size of a value.
    columns: [(usize, usize); MOST_COLUMNS],
    len: usize,
}

impl Store {
    /// A prefetcher for the columns of `types` in `table`, if they are large enough to gain from one.
    #[inline]
    pub fn prefetcher(&self, table: TableId, types: &[ComponentType]) -> Option<Prefetcher> {
        // Of a value that is larger than a line, a system may well read only one field.
        let types = types.iter().filter(|ty| (1..=CACHE_LINE).contains(&ty.size()));
        if self.table_len(table).saturating_mul(types.clone().map(|ty| ty.size()).sum()) < LEAST_BYTES {
            return None;
        }
        let mut prefetcher = Prefetcher::default();
        for column in types.filter_map(|ty| self.tables.column(table, self.types.id(ty.id()))).take(MOST_COLUMNS) {
            prefetcher.columns[prefetcher.len] = (column.data().addr(), column.ty.size());
            prefetcher.len += 1;
        }
        Some(prefetcher)
    }
}

impl Prefetcher {
    /// Asks for the lines that start within `rows`, which may lie beyond the table.
    #[inline]
    pub fn fetch(&self, rows: Range<usize>) {
        for &(start, size) in &self.columns[..self.len] {
            let lines = (rows.start * size).div_ceil(CACHE_LINE)..(rows.end * size).div_ceil(CACHE_LINE);
            for line in lines {
                prefetch(start.wrapping_add(line * CACHE_LINE));
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[inline]
fn prefetch(address: usize) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 CPU has the instruction, which accepts any address and changes no memory.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address)) }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch(_: usize) {}
