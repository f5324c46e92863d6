//! The values on the edges of one relation, which systems may write through a shared world.

use super::graph::EdgeIndex;
use heddle_storage::{FirstPanic, discard};
use std::cell::UnsafeCell;

/// One place for each place of the graph. It is empty exactly where the graph has a hole.
pub(crate) struct EdgeData<R>(Vec<DataCell<R>>);

pub(crate) struct DataCell<R>(UnsafeCell<Option<R>>);

// SAFETY: a shared place is written only through `get_mut_unchecked`, whose caller rules out any other access to it.
// That may move a value between threads, which `Send` allows, and reading shares it, which `Sync` allows.
unsafe impl<R: Send + Sync> Sync for DataCell<R> {}

impl<R> DataCell<R> {
    /// The value of an edge, which must not be a hole.
    #[inline]
    pub(crate) fn get(&self) -> &R {
        // SAFETY: only `get_mut_unchecked` writes through `&self`, and its caller rules out this call meanwhile.
        unsafe { &*self.0.get() }.as_ref().expect("an edge has a value")
    }

    /// The value of an edge, which must not be a hole, to change.
    ///
    /// # Safety
    /// Nothing else may read or write this place while the result lives.
    #[inline]
    #[allow(clippy::mut_from_ref)]
    pub(crate) unsafe fn get_mut_unchecked(&self) -> &mut R {
        // SAFETY: nothing else reads or writes this place while the result lives, as the caller has promised.
        unsafe { &mut *self.0.get() }.as_mut().expect("an edge has a value")
    }
}

impl<R> EdgeData<R> {
    pub(super) fn new() -> Self {
        Self(Vec::new())
    }

    pub(crate) fn places(&self) -> &[DataCell<R>] {
        &self.0
    }

    /// The contents of the place of `edge`.
    #[inline]
    pub(super) fn at(&mut self, edge: EdgeIndex) -> &mut Option<R> {
        self.0[edge.get()].0.get_mut()
    }

    #[inline]
    pub(super) fn push(&mut self, value: R) {
        self.0.push(DataCell(UnsafeCell::new(Some(value))));
    }

    pub(super) fn close_holes(&mut self) {
        self.0.retain_mut(|place| place.0.get_mut().is_some());
    }

    /// Drops every value, in order, each under `guard`.
    pub(super) fn clear(&mut self, mut guard: impl FnMut(&mut dyn FnMut())) {
        if std::mem::needs_drop::<R>() {
            for place in &mut self.0 {
                guard(&mut || drop(place.0.get_mut().take()));
            }
        }
        self.0.clear();
    }

    pub(super) fn shrink(&mut self) {
        self.0.shrink_to_fit();
    }
}

impl<R> Drop for EdgeData<R> {
    fn drop(&mut self) {
        // A vector would abort at the second destructor that panics.
        let mut panic = FirstPanic::default();
        self.clear(|user_code| panic.guard(user_code));
        match panic.take() {
            Some(payload) if !std::thread::panicking() => std::panic::resume_unwind(payload),
            payload => discard(payload),
        }
    }
}
