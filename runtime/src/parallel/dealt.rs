//! Lends the elements of one slice to several threads.

use super::plan::SharedLoop;
use std::marker::PhantomData;
use std::ops::Range;

/// A mutable slice whose elements are lent to different threads.
pub(crate) struct Dealt<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: a thread gets only `&mut T` out of it, and only to elements that no other has.
unsafe impl<T: Send> Sync for Dealt<'_, T> {}

impl<'a, T> Dealt<'a, T> {
    pub(crate) fn new(items: &'a mut [T]) -> Self {
        Self { start: items.as_mut_ptr(), len: items.len(), borrow: PhantomData }
    }

    /// # Safety
    /// Nothing else uses these elements while the result lives.
    #[inline]
    pub(crate) unsafe fn range(&self, range: Range<usize>) -> &'a mut [T] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: the range is within the borrowed slice, and the caller rules out other users.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) }
    }

    /// # Safety
    /// Nothing else uses this element while the result lives.
    #[inline]
    pub(crate) unsafe fn one(&self, index: usize) -> &'a mut T {
        // SAFETY: the range is this one element, which the caller keeps from any other use.
        unsafe { &mut self.range(index..index + 1)[0] }
    }
}

/// Calls `visit` on parts of `items` that cover it, each with the index of its start.
pub(crate) fn split_slice<T: Send>(sharing: SharedLoop<'_>, items: &mut [T], visit: impl Fn(usize, &mut [T]) + Sync) {
    let items = Dealt::new(items);
    // SAFETY: `SharedLoop::run` gives out each index in one range only, and `items` is borrowed for the whole loop.
    sharing.run(|| (), |(), range| visit(range.start, unsafe { items.range(range) }));
}
