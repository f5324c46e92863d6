//! One strip: points in the order of their first coordinate, with a table that finds a coordinate in constant time.
//!
//! The table cuts the strip into equal steps, one for every two points. Where many points share a step, as in a cluster or
//! beside a far outlier, a binary search takes over.

use super::point::{Coordinate, Point};
use heddle_storage::Entity;
use std::ops::Range;

/// Up to this many points, reading them all is cheaper than searching or sorting cleverly.
const FEW: usize = 16;

/// An entity and its wrapped point.
#[derive(Clone, Copy)]
pub(super) struct Placed<P> {
    pub(super) point: P,
    pub(super) entity: Entity,
}

impl<P: Point> Placed<P> {
    /// The coordinate along a strip.
    #[inline(always)]
    pub(super) fn x(&self) -> P::Scalar {
        self.point.coordinate(0)
    }
}

pub(super) struct Strip<P: Point> {
    points: Vec<Placed<P>>,
    /// Where the points of each step start, and then where the last end. There is at least one step.
    starts: Vec<u32>,
    origin: P::Scalar,
    steps_per_unit: P::Scalar,
}

impl<S: Coordinate, P: Point<Scalar = S>> Strip<P> {
    pub(super) fn new() -> Self {
        Self { points: Vec::new(), starts: vec![0, 0], origin: S::ZERO, steps_per_unit: S::ZERO }
    }

    #[inline]
    pub(super) fn points(&self) -> &[Placed<P>] {
        &self.points
    }

    /// It never falls as `x` rises, whatever is rounded.
    #[inline(always)]
    fn step_of(&self, x: S) -> usize {
        (((x - self.origin) * self.steps_per_unit).to_u32() as usize).min(self.starts.len() - 2)
    }

    /// Replaces the points with `unsorted`, which are finite.
    pub(super) fn fill(&mut self, unsorted: &[Placed<P>]) {
        self.choose_steps(unsorted);

        // A counting sort by step. Each entry of `starts` first becomes the end of its step, and then moves back.
        for placed in unsorted {
            let step = self.step_of(placed.x());
            self.starts[step] += 1;
        }
        let mut end = 0;
        let mut most = 0;
        for start in &mut self.starts {
            most = most.max(*start);
            end += *start;
            *start = end;
        }
        self.points.clear();
        self.points.extend_from_slice(unsorted);
        for placed in unsorted {
            let step = self.step_of(placed.x());
            self.starts[step] -= 1;
            self.points[self.starts[step] as usize] = *placed;
        }

        if most as usize <= FEW {
            sort_nearly_sorted(&mut self.points);
        } else {
            self.points.sort_unstable_by(|a, b| a.x().total_cmp(&b.x()));
        }
    }

    /// Spreads the steps from the lowest point to the highest, and zeroes their entries.
    fn choose_steps(&mut self, points: &[Placed<P>]) {
        let mut lowest = S::INFINITY;
        let mut highest = -S::INFINITY;
        for placed in points {
            lowest = if placed.x() < lowest { placed.x() } else { lowest };
            highest = if placed.x() > highest { placed.x() } else { highest };
        }
        let steps = points.len() / 2 + 1;
        let steps_per_unit = S::from_f64(steps as f64 / (highest - lowest).into());
        self.origin = lowest;
        self.steps_per_unit = if steps_per_unit.is_finite() { steps_per_unit } else { S::ZERO };
        self.starts.clear();
        self.starts.resize(steps + 1, 0);
    }

    #[inline(always)]
    fn step_around(&self, x: S) -> Range<usize> {
        let step = self.step_of(x);
        self.starts[step] as usize..self.starts[step + 1] as usize
    }

    /// The place of the first point at or above `x`.
    #[inline]
    pub(super) fn first_from(&self, x: S) -> usize {
        let step = self.step_around(x);
        step.start + self.points[step].partition_point(|placed| placed.x() < x)
    }

    /// A place before which every point is below `x`. It is at most a few short of the first that is not.
    #[inline(always)]
    pub(super) fn rough_start(&self, x: S) -> usize {
        let step = self.step_around(x);
        if step.len() <= FEW { step.start } else { self.first_from(x) }
    }

    /// A place from which every point is above `x`. It is at most a few past the last that is not.
    #[inline(always)]
    pub(super) fn rough_end(&self, x: S) -> usize {
        let step = self.step_around(x);
        if step.len() <= FEW {
            return step.end;
        }
        step.start + self.points[step].partition_point(|placed| placed.x() <= x)
    }
}

/// An insertion sort, which is linear when no point is far from its place.
fn sort_nearly_sorted<P: Point>(points: &mut [Placed<P>]) {
    for next in 1..points.len() {
        let mut place = next;
        while place > 0 && points[place].x() < points[place - 1].x() {
            points.swap(place, place - 1);
            place -= 1;
        }
    }
}
