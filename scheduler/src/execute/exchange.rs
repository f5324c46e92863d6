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
    /// The free list of the calling thread.
    pub fn current() -> Self {
        #[cfg(all(feature = "parallel", not(heddle_loom)))]
        if let Some(worker) = rayon::current_thread_index() {
            return Self(worker + 1);
        }
        Self(0)
    }
}

/// Spare and filled buffers. Each thread has its own of both, so no lock is shared while a loop runs.
pub struct Exchange<T> {
    threads: Box<[CachePadded<Mutex<ThreadBuffers<T>>>]>,
    /// Where the filled buffers of all threads are sorted. The lock is never taken: it only spares `T` being `Sync`.
    gathered: Mutex<Vec<FilledBuffer<T>>>,
}

#[derive(Default)]
struct ThreadBuffers<T> {
    spare: Vec<T>,
    filled: Vec<FilledBuffer<T>>,
}

struct FilledBuffer<T> {
    first_row: usize,
    home: FreeListId,
    buffer: T,
}

impl<T: Default> Exchange<T> {
    /// An exchange with a free list for each of `threads` threads.
    pub fn new(threads: usize) -> Self {
        Self { threads: (0..threads.max(1)).map(|_| CachePadded::default()).collect(), gathered: Mutex::default() }
    }

    fn index(&self, list: FreeListId) -> usize {
        list.0 % self.threads.len()
    }

    /// An empty buffer.
    pub fn take(&self, list: FreeListId) -> T {
        let spare = self.threads[self.index(list)].lock().spare.pop();
        spare.unwrap_or_default()
    }

    /// Returns the buffer of the range that starts at `first_row`.
    pub fn hand_back(&self, first_row: usize, home: FreeListId, buffer: T) {
        self.threads[self.index(home)].lock().filled.push(FilledBuffer { first_row, home, buffer });
    }

    /// Ends a loop, and yields its buffers in row order.
    pub fn finish(&mut self) -> impl ExactSizeIterator<Item = (FreeListId, T)> {
        let gathered = self.gathered.get_mut();
        for thread in &mut self.threads {
            gathered.append(&mut thread.get_mut().filled);
        }
        gathered.sort_unstable_by_key(|filled| filled.first_row);
        gathered.drain(..).map(|filled| (filled.home, filled.buffer))
    }

    /// Puts an emptied buffer back on its free list.
    pub fn recycle(&mut self, home: FreeListId, buffer: T) {
        self.threads[self.index(home)].get_mut().spare.push(buffer);
    }
}
