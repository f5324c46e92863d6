//! What sorting and grouping share. Both work on blocks of one length, so no pattern of keys unbalances them.

use super::Parallel;
use super::plan::LoopPlan;
use heddle_scheduler::LoopSite;

/// Enough for each of 64 threads to take several.
const MAX_BLOCKS: usize = 256;
const MIN_BLOCK_LEN: usize = 1024;

/// The length of the blocks into which `len` items are cut.
pub(super) fn block_len(len: usize) -> usize {
    len.div_ceil(MAX_BLOCKS).max(MIN_BLOCK_LEN)
}

/// Makes `buffer` `len` long, with any contents. It is to be overwritten, so what it already holds can stay.
pub(super) fn fit<T: Clone>(buffer: &mut Vec<T>, len: usize, filler: impl FnOnce() -> T) {
    if buffer.len() < len { buffer.resize(len, filler()) } else { buffer.truncate(len) }
}

impl Parallel {
    /// Calls `visit` on each of a few `jobs`. It allocates only when it shares them.
    #[track_caller]
    pub(super) fn for_jobs<J: Send, V: Fn(J) + Sync>(&self, jobs: impl ExactSizeIterator<Item = J>, visit: V) {
        match LoopPlan::new(Some(self), LoopSite::of::<V>(), jobs.len()) {
            LoopPlan::Inline(_timing) => {
                for job in jobs {
                    visit(job);
                }
            }
            LoopPlan::Shared(sharing) => {
                // Each job is in an `Option`, so that the thread which gets it can move it out.
                let mut jobs = Vec::from_iter(jobs.map(Some));
                super::split_slice(sharing, &mut jobs, |_, jobs| {
                    for job in jobs.iter_mut().filter_map(Option::take) {
                        visit(job);
                    }
                });
            }
        }
    }

    /// Calls `visit` on each block of `items`, with the index of its start.
    #[track_caller]
    pub(super) fn for_blocks<T: Send>(&self, items: &mut [T], visit: impl Fn(usize, &mut [T]) + Sync) {
        let len = block_len(items.len());
        self.for_jobs(items.chunks_mut(len).enumerate(), |(number, block)| visit(number * len, block));
    }
}
