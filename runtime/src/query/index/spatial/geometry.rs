//! Offsets and regions in an open, walled or wrapped space.
//!
//! One test decides whether a point is found: the squared length of its offset. Regions and gaps only say where to look,
//! so they err on the side of looking, by more than rounding can explain.

use super::point::{Coordinate, Point};

/// What happens at the edges of a space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Boundary {
    Open,
    Walled,
    Wrapped,
}

/// The shape of a space. Unless it is open, `min` is below `max` on every axis, by a finite amount.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Geometry<P> {
    pub(super) boundary: Boundary,
    pub(super) min: P,
    pub(super) max: P,
}

/// The coordinates from `low` to `high`, both included. If `low` is the greater, it runs over the edge of a wrapped space.
#[derive(Clone, Copy)]
pub(super) struct Interval<S> {
    pub(super) low: S,
    pub(super) high: S,
}

/// An interval on each of three axes.
pub(super) struct Region<P: Point>(pub(super) [Interval<P::Scalar>; 3]);

impl<S: Coordinate> Interval<S> {
    #[inline]
    fn everything() -> Self {
        Self { low: -S::INFINITY, high: S::INFINITY }
    }

    #[inline]
    pub(super) fn runs_over_edge(self) -> bool {
        self.low > self.high
    }

    #[inline]
    fn contains(self, coordinate: S) -> bool {
        if self.runs_over_edge() {
            self.low <= coordinate || coordinate <= self.high
        } else {
            self.low <= coordinate && coordinate <= self.high
        }
    }
}

impl<P: Point> Region<P> {
    #[inline]
    pub(super) fn contains(&self, point: P) -> bool {
        (0..P::AXES).all(|axis| self.0[axis].contains(point.coordinate(axis)))
    }
}

impl<S: Coordinate, P: Point<Scalar = S>> Geometry<P> {
    pub(super) fn open() -> Self {
        let min = P::from_coordinates(|_| -S::INFINITY);
        let max = P::from_coordinates(|_| S::INFINITY);
        Self { boundary: Boundary::Open, min, max }
    }

    #[inline(always)]
    pub(super) fn is_wrapped(&self) -> bool {
        self.boundary == Boundary::Wrapped
    }

    #[inline(always)]
    fn width(&self, axis: usize) -> S {
        self.max.coordinate(axis) - self.min.coordinate(axis)
    }

    /// In a wrapped space, the same place from `min` up to but not including `max`. Otherwise `point` itself.
    #[inline]
    pub(super) fn wrap(&self, point: P) -> P {
        if self.is_wrapped() { P::from_coordinates(|axis| self.wrap_on(axis, point.coordinate(axis))) } else { point }
    }

    #[inline]
    fn wrap_on(&self, axis: usize, coordinate: S) -> S {
        let min = self.min.coordinate(axis);
        let max = self.max.coordinate(axis);
        if min <= coordinate && coordinate < max {
            return coordinate;
        }
        let wrapped = min + (coordinate - min).rem_euclid(self.width(axis));
        // A coordinate just below `min` rounds to `max`.
        if wrapped >= max { min } else { wrapped }
    }

    /// The shortest way between two points that have been [wrapped](Self::wrap).
    #[inline(always)]
    pub(super) fn offset(&self, from: P, to: P) -> P {
        P::from_coordinates(|axis| self.offset_on(axis, from.coordinate(axis), to.coordinate(axis)))
    }

    #[inline(always)]
    fn offset_on(&self, axis: usize, from: S, to: S) -> S {
        let direct = to - from;
        if !self.is_wrapped() {
            return direct;
        }
        let width = self.width(axis);
        let around = if direct < S::ZERO { direct + width } else { direct - width };
        if around.abs() < direct.abs() { around } else { direct }
    }

    /// More than rounding can add to or take from `length` on `axis`.
    #[inline(always)]
    fn margin(&self, axis: usize, length: S) -> S {
        if !self.is_wrapped() {
            return length * S::ROUNDING;
        }
        (length + self.min.coordinate(axis).abs() + self.max.coordinate(axis).abs()) * S::ROUNDING
    }

    /// No more than the square of the offset between two wrapped coordinates, and of any that lies beyond `to`.
    #[inline(always)]
    pub(super) fn gap_squared(&self, axis: usize, from: S, to: S) -> S {
        let length = self.offset_on(axis, from, to).abs();
        let gap = length - self.margin(axis, length);
        // This also turns the NaN of an infinite length into 0.
        if gap > S::ZERO { gap * gap } else { S::ZERO }
    }

    /// A region that holds every point within `radius` of the wrapped `centre`.
    #[inline]
    pub(super) fn ball_region(&self, centre: P, radius: S) -> Region<P> {
        // Every squared distance is within a squared radius that overflows.
        let radius = if (radius * radius).is_finite() { radius } else { S::INFINITY };
        self.region(|axis| {
            let reach = radius + self.margin(axis, radius) + S::TINY;
            Interval { low: centre.coordinate(axis) - reach, high: centre.coordinate(axis) + reach }
        })
    }

    /// The region of a box. `None` if it runs backwards or has a NaN.
    pub(super) fn box_region(&self, min: P, max: P) -> Option<Region<P>> {
        let is_forwards = (0..P::AXES).all(|axis| min.coordinate(axis) <= max.coordinate(axis));
        is_forwards.then(|| self.region(|axis| Interval { low: min.coordinate(axis), high: max.coordinate(axis) }))
    }

    #[inline(always)]
    fn region(&self, interval: impl Fn(usize) -> Interval<S>) -> Region<P> {
        let mut intervals = [Interval::everything(); 3];
        for (axis, wanted) in intervals[..P::AXES].iter_mut().enumerate() {
            *wanted = if self.is_wrapped() { self.wrap_interval(axis, interval(axis)) } else { interval(axis) };
        }
        Region(intervals)
    }

    fn wrap_interval(&self, axis: usize, interval: Interval<S>) -> Interval<S> {
        let length = interval.high - interval.low;
        let width = self.width(axis);
        let low = self.wrap_on(axis, interval.low);
        let high = self.wrap_on(axis, interval.high);
        // The ends of an interval that is nearly as long as the space can be rounded past each other.
        let has_collapsed = low <= high && high - low + width * S::from_f64(0.5) < length;
        if length >= width || has_collapsed { Interval::everything() } else { Interval { low, high } }
    }
}
