//! Lends each range of a split loop its own stretch of a vector's spare capacity.

use super::rows::split_rows;
use crate::parallel::{Dealt, Sharing};
use heddle_storage::{QueryData, QueryFilter, View};
use parking_lot::Mutex;
use std::ops::Range;

/// An empty vector, and the disjoint stretches of its spare capacity that hold values. Dropping it closes the gaps and
/// gives the values to the vector, so none is lost if the loop unwinds.
struct Scattered<'a, T> {
    out: &'a mut Vec<T>,
    stretches: Mutex<Vec<Range<usize>>>,
}

impl<T> Drop for Scattered<'_, T> {
    fn drop(&mut self) {
        let (stretches, values, mut len) = (self.stretches.get_mut(), self.out.as_mut_ptr(), 0);
        stretches.sort_unstable_by_key(|stretch| stretch.start);
        for stretch in stretches {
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

/// The places that one range has written. They are listed even if it unwinds.
struct Stretch<'a>(Range<usize>, &'a Mutex<Vec<Range<usize>>>);

impl Drop for Stretch<'_> {
    fn drop(&mut self) {
        self.1.lock().push(self.0.clone());
    }
}

/// Fills the empty `out` with what `pick` returns. Each range writes at the position of its own rows, so if every row
/// is picked, nothing is moved afterwards.
///
/// # Panics
/// If `out` lacks the capacity for a value from every row.
pub(crate) fn collect_in_place<'w, D: QueryData, F: QueryFilter, T: Send>(
    sharing: Sharing<'_>,
    view: View<'w, D, F>,
    out: &mut Vec<T>,
    pick: impl Fn(D::Item<'w>) -> Option<T> + Sync,
) {
    assert!(out.is_empty());
    let mut scattered = Scattered { out, stretches: Mutex::default() };
    let Scattered { out, stretches } = &mut scattered;
    let places = Dealt::new(out.spare_capacity_mut());
    split_rows(sharing, view, 1, |rows| {
        // SAFETY: the ranges are disjoint.
        let mut own = unsafe { places.range(rows.positions()) }.iter_mut();
        let mut written = Stretch(rows.position()..rows.position(), stretches);
        rows.for_each(|item| {
            if let Some(value) = pick(item) {
                own.next().expect("each row has a place").write(value);
                written.0.end += 1;
            }
        });
    });
}
