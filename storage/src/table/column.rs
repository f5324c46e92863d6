//! Raw memory for the values of one type. Its table knows how many rows are live, and drops them.

use super::Marks;
use crate::{ComponentId, ComponentType, pages};
use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicUsize;

/// Columns start on a cache line, so vector loads do not straddle two.
const MIN_ALIGN: usize = 64;

pub(crate) struct Column {
    /// Aligned for the type, and allocated for `capacity` values unless that is no bytes.
    data: NonNull<u8>,
    size: usize,
    /// Present while something watches the type, with an entry for each row of capacity.
    pub(crate) marks: Option<Box<Marks>>,
    /// Where a loop counts the rows that it has lent if there are no marks to count them in. Nothing reads it.
    unwatched_prefix: AtomicUsize,
    capacity: usize,
    pub(crate) id: ComponentId,
    pub(crate) ty: ComponentType,
}

// SAFETY: the column owns its values, and every component is `Send`.
unsafe impl Send for Column {}
// SAFETY: every component is `Sync`, and writing through `&Column` takes an unsafe call that rules out races.
unsafe impl Sync for Column {}

impl Column {
    pub(crate) fn new(id: ComponentId, ty: ComponentType) -> Self {
        Self {
            data: dangling(ty),
            size: ty.size(),
            marks: None,
            unwatched_prefix: AtomicUsize::new(0),
            capacity: 0,
            id,
            ty,
        }
    }

    /// The first row.
    #[inline]
    pub(crate) fn data(&self) -> *mut u8 {
        self.data.as_ptr()
    }

    /// A place for the length of a prefix that marks nothing. Storing to it is cheaper than asking whether to.
    #[inline(always)]
    pub(crate) fn unwatched_prefix(&self) -> *mut usize {
        self.unwatched_prefix.as_ptr()
    }

    /// The address of `row`, which is valid to use only below the capacity.
    #[inline]
    pub(crate) fn at(&self, row: usize) -> *mut u8 {
        self.data().wrapping_add(row * self.size)
    }

    fn layout(&self, capacity: usize) -> Option<Layout> {
        Layout::from_size_align(self.size.checked_mul(capacity)?, self.ty.align().max(MIN_ALIGN)).ok()
    }

    /// Changes the capacity, keeping the rows that fit. False, with nothing changed, if there is no memory.
    pub(crate) fn try_resize(&mut self, capacity: usize) -> bool {
        if capacity == self.capacity {
            return true;
        }
        let old = self.layout(self.capacity).expect("the column has this layout");
        let Some(new) = self.layout(capacity) else { return false };
        // SAFETY: `new` has a size.
        let data = if new.size() == 0 { Some(dangling(self.ty)) } else { NonNull::new(unsafe { alloc::alloc(new) }) };
        let Some(data) = data else { return false };
        pages::prefer_huge(data.as_ptr(), new.size());
        if old.size() > 0 {
            // SAFETY: `self.data` was allocated with `old`, and both blocks hold the bytes that are copied.
            unsafe {
                ptr::copy_nonoverlapping(self.data(), data.as_ptr(), old.size().min(new.size()));
                alloc::dealloc(self.data(), old);
            }
        }
        self.data = data;
        self.capacity = capacity;
        if let Some(marks) = &mut self.marks {
            marks.resize(capacity);
        }
        true
    }

    /// An empty column of the same type, capacity and watched state.
    pub(crate) fn blank_copy(&self) -> Self {
        let mut copy = Self::new(self.id, self.ty);
        copy.marks = self.marks.as_ref().map(|marks| Box::new(marks.blank_copy()));
        assert!(copy.try_resize(self.capacity), "out of memory for a column of `{}`", self.ty.name());
        copy
    }

    pub(crate) fn start_marking(&mut self) -> &mut Marks {
        let marks = self.marks.insert(Box::default());
        marks.resize(self.capacity);
        marks
    }

    /// Has the marks, if there are any, start or stop recording when the entities of the `rows` rows are enabled.
    pub(crate) fn record_enabling(&mut self, wanted: bool, rows: usize) {
        if let Some(marks) = &mut self.marks {
            marks.record_enabling(wanted, rows, self.capacity);
        }
    }

    /// Moves a value from `from_row` of `from` to `row`.
    ///
    /// # Safety
    /// Both columns hold the same type, the two places differ and are within capacity, and nothing else uses them.
    #[inline(always)]
    pub(crate) unsafe fn take_value(&self, row: usize, from: &Self, from_row: usize) {
        debug_assert!(self.size == from.size && row < self.capacity && from_row < from.capacity);
        // SAFETY: both places are within their columns and have this size. They differ, and nothing else uses them.
        unsafe { copy_value(from.data().add(from_row * self.size), self.data().add(row * self.size), self.size) };
    }

    /// Moves the value of `row` to `out`, if that is given, and fills its place from the row `last`.
    ///
    /// # Safety
    /// `row` and `last` are within capacity. `out` is a place within another column of the same type. Nothing else uses
    /// any of the three.
    #[inline(always)]
    pub(crate) unsafe fn vacate(&self, row: usize, last: usize, out: Option<(&Self, usize)>) {
        debug_assert!(row <= last && last < self.capacity);
        let size = self.size;
        let gap = self.at(row);
        let filler = self.at(last);
        if let Some((into, end)) = out {
            // SAFETY: the two places are in different columns of one type, and nothing else uses them.
            unsafe { copy_value(gap, into.data().add(end * size), size) };
        }
        if row != last {
            // SAFETY: the two places are different rows of this column, and nothing else uses them.
            unsafe { copy_value(filler, gap, size) };
        }
    }

    /// Moves the value and marks of the row `order[n]` of `from` to row `n`.
    ///
    /// # Safety
    /// `from` is another column of the same type. It has the rows of `order`, this one has room for as many, and nothing
    /// else uses either.
    pub(crate) unsafe fn gather(&self, from: &Self, order: &[u32]) {
        let size = self.size;
        let source = from.data();
        let target = self.data();
        for (row, &from_row) in order.iter().enumerate() {
            // SAFETY: both places are within their columns, which differ and which nothing else uses.
            unsafe { copy_value(source.add(from_row as usize * size), target.add(row * size), size) };
        }
        if self.marks.is_some() {
            for (row, &from_row) in order.iter().enumerate() {
                self.take_marks(row, from, from_row as usize);
            }
        }
    }

    /// Copies the marks of a moved value, if both columns keep them.
    pub(crate) fn take_marks(&self, row: usize, from: &Self, from_row: usize) {
        if let (Some(marks), Some(from)) = (&self.marks, &from.marks) {
            marks.set_row(row, from.row(from_row));
        }
    }
}

impl Drop for Column {
    fn drop(&mut self) {
        self.try_resize(0);
    }
}

fn dangling(ty: ComponentType) -> NonNull<u8> {
    NonNull::new(ptr::without_provenance_mut(ty.align())).expect("an alignment is not zero")
}

/// Copies a small value as two overlapping moves, which is several times faster than a call to `memcpy`.
///
/// # Safety
/// `from` can be read and `to` written for `size` bytes, and the two do not overlap.
#[inline(always)]
unsafe fn copy_value(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: both places have `size` bytes and do not overlap, and no width exceeds `size`.
    unsafe {
        if (4..=8).contains(&size) {
            copy_ends::<4>(from, to, size);
        } else if (8..=16).contains(&size) {
            copy_ends::<8>(from, to, size);
        } else if (16..=32).contains(&size) {
            copy_ends::<16>(from, to, size);
        } else if size != 0 {
            ptr::copy_nonoverlapping(from, to, size);
        }
    }
}

/// Copies the first and the last `WIDTH` of `size` bytes.
///
/// # Safety
/// `from` can be read and `to` written for `size` bytes, the two do not overlap, and `WIDTH <= size`.
#[inline(always)]
unsafe fn copy_ends<const WIDTH: usize>(from: *const u8, to: *mut u8, size: usize) {
    type Bytes<const WIDTH: usize> = MaybeUninit<[u8; WIDTH]>;
    // SAFETY: both moves stay within the `size` bytes that the caller vouches for.
    unsafe {
        let head = from.cast::<Bytes<WIDTH>>().read();
        let tail = from.add(size - WIDTH).cast::<Bytes<WIDTH>>().read();
        to.cast::<Bytes<WIDTH>>().write(head);
        to.add(size - WIDTH).cast::<Bytes<WIDTH>>().write(tail);
    }
}
