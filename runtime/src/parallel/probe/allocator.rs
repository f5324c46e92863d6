//! Counts the bytes that each thread allocates.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    // Constant and without a destructor, so using it neither allocates nor fails while a thread ends.
    static ALLOCATED: Cell<u64> = const { Cell::new(0) };
}

/// A global allocator that lets a [`Profile`](crate::Profile) show the bytes that each system allocates.
///
/// It passes every call to another allocator, the system's unless told otherwise, and adds to a thread-local count.
/// Frees are not subtracted, and a reallocation counts by how much it grows.
///
/// ```
/// use heddle_ecs::CountingAllocator;
///
/// #[global_allocator]
/// static ALLOCATOR: CountingAllocator = CountingAllocator::new();
/// ```
#[derive(Debug, Default)]
pub struct CountingAllocator<A = System>(A);

impl CountingAllocator {
    /// Counts what the system's allocator gives out.
    pub const fn new() -> Self {
        Self(System)
    }
}

impl<A> CountingAllocator<A> {
    /// Counts what `allocator` gives out.
    pub const fn wrapping(allocator: A) -> Self {
        Self(allocator)
    }
}

#[inline]
fn count(block: *mut u8, bytes: usize) -> *mut u8 {
    if !block.is_null() {
        ALLOCATED.set(ALLOCATED.get().wrapping_add(bytes as u64));
    }
    block
}

// SAFETY: every call and its result pass unchanged to and from `A`, and counting neither allocates nor unwinds.
unsafe impl<A: GlobalAlloc> GlobalAlloc for CountingAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: `GlobalAlloc::alloc` makes our caller promise that the layout's size is not zero.
        count(unsafe { self.0.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: `GlobalAlloc::alloc_zeroed` makes our caller promise that the layout's size is not zero.
        count(unsafe { self.0.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: our caller promises that `block` is live and has `layout`, and that `size` is not zero and fits an
        // `isize` once it is aligned. Every block of this allocator came from `A`.
        count(unsafe { self.0.realloc(block, layout, size) }, size.saturating_sub(layout.size()))
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: our caller promises that `block` is live and has `layout`. Every block of this allocator came from `A`.
        unsafe { self.0.dealloc(block, layout) }
    }
}

/// Whether the program's allocator counts. Trying it needs no state that is global to the process.
pub(crate) fn is_installed() -> bool {
    let before = ByteCount::here();
    // The optimiser assumes that allocating has no other effect, so the call is hidden from it.
    std::hint::black_box::<fn()>(|| drop(std::hint::black_box(Box::new(0u8))))();
    before.bytes_since() > 0
}

/// A reading of this thread's count.
#[derive(Clone, Copy)]
pub(crate) struct ByteCount(u64);

impl ByteCount {
    pub(crate) fn here() -> Self {
        Self(ALLOCATED.get())
    }

    pub(crate) fn bytes_since(self) -> u64 {
        ALLOCATED.get().wrapping_sub(self.0)
    }

    pub(crate) fn rewind(self) {
        ALLOCATED.set(self.0);
    }
}

/// Hides what this thread allocates during its life from whatever is being measured around it.
pub(crate) struct Rewind(ByteCount);

impl Rewind {
    pub(crate) fn here() -> Self {
        Self(ByteCount::here())
    }
}

impl Drop for Rewind {
    fn drop(&mut self) {
        self.0.rewind();
    }
}
