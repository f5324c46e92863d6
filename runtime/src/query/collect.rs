//! Gathers what the ranges of a split loop produce, in row order.
//!
//! Like commands and scatters, each range hands its output to an [`Exchange`], which does the ordering.

use super::rows::{Rows, split_rows};
use crate::parallel::{Dealt, SharedLoop};
use heddle_scheduler::{Exchange, FreeListId};
use heddle_storage::{QueryData, QueryFilter, View};
use std::ops::Range;

/// The outputs of the ranges of one loop.
pub(super) struct Outputs<T>(Exchange<T>);

impl<T: Default> Outputs<T> {
    /// Calls `run_loop`, whose ranges each [`add`](Self::add) an output, and gives `take` those in row order.
    pub(super) fn gather(run_loop: impl FnOnce(&Self), mut take: impl FnMut(T)) {
        let mut outputs = Self(Exchange::new(1));
        run_loop(&outputs);
        for (_, output) in outputs.0.finish() {
            take(output);
        }
    }

    /// Has `fill` make the output of the range that starts at `position`.
    pub(super) fn add(&self, position: usize, fill: impl FnOnce(&mut T)) {
        let mut output = T::default();
        fill(&mut output);
        self.0.hand_back(position, FreeListId::current(), output);
    }
}

/// Deals the rows of `view` out to `fill`, `block` rows to an item of the loop, and gives `take` its outputs in order.
pub(super) fn gather_rows<'w, D: QueryData, F: QueryFilter, T: Default + Send>(
    sharing: SharedLoop<'_>,
    view: View<'w, D, F>,
    block: usize,
    fill: impl Fn(&mut Rows<'w, D, F>, &mut T) + Sync,
    take: impl FnMut(T),
) {
    let run_loop = |outputs: &Outputs<T>| {
        split_rows(sharing, view, block, |rows| outputs.add(rows.position(), |output| fill(rows, output)));
    };
    Outputs::gather(run_loop, take);
}

/// An empty vector, and the disjoint stretches of its spare capacity that hold values. Dropping it closes the gaps and
/// gives the values to the vector, so none is lost if the loop unwinds.
struct PartlyWritten<'a, T> {
    out: &'a mut Vec<T>,
    stretches: Exchange<Range<usize>>,
}

impl<T> Drop for PartlyWritten<'_, T> {
    fn drop(&mut self) {
        let values = self.out.as_mut_ptr();
        let mut len = 0;
        for (_, stretch) in self.stretches.finish() {
            debug_assert!(len <= stretch.start);
            if stretch.start != len {
                // SAFETY: the stretch holds values, and moves down over places that hold none.
                unsafe { values.add(stretch.start).copy_to(values.add(len), stretch.len()) };
            }
            len += stretch.len();
        }
        // SAFETY: the first `len` places now hold the values.
        unsafe { self.out.set_len(len) };
    }
}

/// The places that one range has written. They are handed in even if it unwinds.
struct Stretch<'a> {
    places: Range<usize>,
    all: &'a Exchange<Range<usize>>,
}

impl Drop for Stretch<'_> {
    fn drop(&mut self) {
        self.all.hand_back(self.places.start, FreeListId::current(), self.places.clone());
    }
}

/// Fills the empty `out` with what `pick` returns. Each range writes at the position of its own rows, so if every row
/// is picked, nothing is moved afterwards.
///
/// # Panics
/// If `out` lacks the capacity for a value from every row.
pub(super) fn collect_in_place<'w, D: QueryData, F: QueryFilter, T: Send>(
    sharing: SharedLoop<'_>,
    view: View<'w, D, F>,
    out: &mut Vec<T>,
    pick: impl Fn(D::Item<'w>) -> Option<T> + Sync,
) {
    assert!(out.is_empty());
    let mut written = PartlyWritten { out, stretches: Exchange::new(1) };
    let PartlyWritten { out, stretches } = &mut written;
    let places = Dealt::new(out.spare_capacity_mut());
    split_rows(sharing, view, 1, |rows| {
        // SAFETY: the ranges of a loop are disjoint, so no other uses these places.
        let mut own = unsafe { places.range(rows.positions()) }.iter_mut();
        let mut stretch = Stretch { places: rows.position()..rows.position(), all: stretches };
        rows.for_each(|item| {
            if let Some(value) = pick(item) {
                own.next().expect("each row has a place").write(value);
                stretch.places.end += 1;
            }
        });
    });
}
