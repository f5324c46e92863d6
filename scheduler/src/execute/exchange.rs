//! Hands buffers to the ranges of a parallel loop, and takes them back in row order.
//!
//! A range owns its buffer while it records, so a nested loop on the same thread gets another. A buffer returns
//! to the free list of the thread that filled it, whose cache may still hold it.

use crate::sync::Mutex;
use crossbeam_utils::CachePadded;

/// Names the current thread's free list. Threads that share one merely share its lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FreeListId(usize);

impl FreeListId {
    /// The seat of the calling thread.
    pub fn current() -> Self {
        #[cfg(all(feature = "parallel", not(heddle_loom)))]
        if let Some(worker) = rayon::current_thread_index() {
            return Self(worker + 1);
        }
        Self(0)
    }
}

/// Spare and filled buffers.
pub struct Exchange<T> {
    spare: Box<[CachePadded<Mutex<Vec<T>>>]>,
    filled: Mutex<Vec<(usize, FreeListId, T)>>,
}

impl<T: Default> Exchange<T> {
    /// An exchange with a free list for each of `threads` threads.
    pub fn new(threads: usize) -> Self {
        Self { spare: (0..threads.max(1)).map(|_| CachePadded::default()).collect(), filled: Mutex::default() }
    }

    /// An empty buffer.
    pub fn take(&self, seat: FreeListId) -> T {
        let spare = self.spare[seat.0 % self.spare.len()].lock().pop();
        spare.unwrap_or_default()
    }

    /// Returns the buffer of the range that starts at `first_row`.
    pub fn hand_back(&self, first_row: usize, seat: FreeListId, buffer: T) {
        self.filled.lock().push((first_row, seat, buffer));
    }

    /// Ends a loop, and yields its buffers in row order.
    pub fn finish(&mut self) -> impl ExactSizeIterator<Item = (FreeListId, T)> {
        let filled = self.filled.get_mut();
        filled.sort_unstable_by_key(|&(first_row, ..)| first_row);
        filled.drain(..).map(|(_, seat, buffer)| (seat, buffer))
    }

    /// Puts an emptied buffer back on its free list.
    pub fn recycle(&mut self, seat: FreeListId, buffer: T) {
        let lists = self.spare.len();
        self.spare[seat.0 % lists].get_mut().push(buffer);
    }
}
