//! A first-in, first-out queue that is filled, then emptied, and whose values are built in place.

use crate::error::discard;
use std::mem::MaybeUninit;

/// Invariant: the values from `head` on are initialised.
pub(in crate::commands) struct Queue<T> {
    values: Vec<MaybeUninit<T>>,
    head: usize,
}

impl<T> Queue<T> {
    pub(super) fn new() -> Self {
        Self { values: Vec::new(), head: 0 }
    }

    /// Adds a place at the end.
    ///
    /// # Safety
    /// The caller writes it before the queue is used again or dropped.
    #[inline]
    pub(super) unsafe fn grow(&mut self) -> &mut MaybeUninit<T> {
        self.values.push(MaybeUninit::uninit());
        self.values.last_mut().expect("just pushed")
    }

    #[inline]
    pub(in crate::commands) fn pop(&mut self) -> Option<T> {
        let value = self.values.get(self.head)?;
        self.head += 1;
        // SAFETY: it was at `head`, and is now behind it, so it is read once.
        Some(unsafe { value.assume_init_read() })
    }

    /// Takes the next `count` values. Those that the iterator does not yield are leaked.
    #[inline]
    pub(in crate::commands) fn take(&mut self, count: usize) -> impl ExactSizeIterator<Item = T> {
        let values = &self.values[self.head..][..count];
        self.head += count;
        // SAFETY: they were from `head` on, and are now behind it, so each is read once.
        values.iter().map(|value| unsafe { value.assume_init_read() })
    }

    /// Drops what is left, whatever panics, and keeps the memory.
    pub(super) fn clear(&mut self) {
        while std::mem::needs_drop::<T>()
            && let Some(value) = self.pop()
        {
            discard(value);
        }
        self.values.clear();
        self.head = 0;
    }
}

impl<T> Drop for Queue<T> {
    fn drop(&mut self) {
        self.clear();
    }
}
