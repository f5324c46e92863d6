//! Searches from one point: within a radius, and for the nearest.

use super::contents::SpatialContents;
use super::hits::Hits;
use super::point::{Coordinate, is_finite, length_squared};
use super::strip::Placed;
use super::{Located, Point};
use heddle_storage::Entity;
use std::cmp::Ordering;
use std::collections::BinaryHeap;

type Scalar<T> = <<T as Located>::Point as Point>::Scalar;

/// An entity that a search found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neighbour<P: Point> {
    /// Who it is.
    pub entity: Entity,
    /// The shortest way to it from the centre of the search, which in a wrapped space may cross an edge.
    pub offset: P,
    /// The squared length of `offset`.
    pub distance_squared: P::Scalar,
}

impl<P: Point> Neighbour<P> {
    /// The length of `offset`.
    #[inline]
    pub fn distance(&self) -> P::Scalar {
        self.distance_squared.sqrt()
    }
}

/// A search from one point, begun by [`SpatialIndex::around`](crate::SpatialIndex::around).
///
/// An entity at the centre is found like any other, so one that searches from its own place leaves itself out with
/// [`except`](Self::except). `A` is the test that an entity must pass.
#[must_use = "end it with `within`, `nearest`, `nearest_within` or `k_nearest`"]
pub struct Around<'a, T: Located, A = Anyone> {
    contents: &'a SpatialContents<T>,
    /// Wrapped.
    centre: T::Point,
    test: A,
}

/// Which entities a search may find.
pub trait EntityTest {
    fn passes(&self, entity: Entity) -> bool;
}

/// The test of a search that has not been narrowed.
pub struct Anyone;

impl EntityTest for Anyone {
    #[inline(always)]
    fn passes(&self, _: Entity) -> bool {
        true
    }
}

impl<F: Fn(Entity) -> bool> EntityTest for F {
    #[inline(always)]
    fn passes(&self, entity: Entity) -> bool {
        self(entity)
    }
}

impl<'a, T: Located> Around<'a, T> {
    #[inline]
    pub(super) fn new(contents: &'a SpatialContents<T>, centre: T::Point) -> Self {
        Self { contents, centre: contents.geometry().wrap(centre), test: Anyone }
    }
}

impl<'a, T: Located, A: EntityTest> Around<'a, T, A> {
    /// Leaves out `entity`.
    #[inline]
    pub fn except(self, entity: Entity) -> Around<'a, T, impl Fn(Entity) -> bool> {
        self.filter(move |other| other != entity)
    }

    /// Leaves out the entities for which `keep` is false. Which entities it is asked about, and in what order, may vary.
    #[inline]
    pub fn filter(self, keep: impl Fn(Entity) -> bool) -> Around<'a, T, impl Fn(Entity) -> bool> {
        let Self { contents, centre, test } = self;
        Around { contents, centre, test: move |entity| test.passes(entity) && keep(entity) }
    }

    /// The entities at a distance of at most `radius`, each once, in the order of their handles. There are none if the
    /// radius is negative or NaN.
    #[inline]
    pub fn within(self, radius: Scalar<T>) -> impl ExactSizeIterator<Item = Neighbour<T::Point>> {
        let mut hits = Hits::default();
        if let Some(limit) = self.squared(radius) {
            let region = self.contents.geometry().ball_region(self.centre, radius);
            self.contents.find(&mut hits, &region, |placed| {
                self.neighbour(placed).distance_squared <= limit && self.test.passes(placed.entity)
            });
        }
        hits.into_iter().map(move |placed| self.neighbour(placed))
    }

    /// The nearest entity. Of several at one distance, the one with the lowest handle.
    #[inline]
    pub fn nearest(self) -> Option<Neighbour<T::Point>> {
        self.nearest_within(Coordinate::INFINITY)
    }

    /// The [nearest](Self::nearest) entity, if it is at a distance of at most `radius`. It looks no further.
    pub fn nearest_within(self, radius: Scalar<T>) -> Option<Neighbour<T::Point>> {
        let mut best: Option<Ranked<T::Point>> = None;
        self.contents.search_outwards(self.centre, self.squared(radius)?, |placed, limit| {
            let found = Ranked(self.neighbour(placed));
            let is_better = found.0.distance_squared <= *limit && best.as_ref().is_none_or(|best| found < *best);
            if is_better && self.test.passes(placed.entity) {
                *limit = found.0.distance_squared;
                best = Some(found);
            }
        });
        best.map(|best| best.0)
    }

    /// The `k` nearest entities, or all if there are fewer: by distance, and at one distance by handle.
    pub fn k_nearest(self, k: usize) -> Vec<Neighbour<T::Point>> {
        /// `k` may be far more than there are entities.
        const MOST_RESERVED: usize = 256;
        if k == 0 || !is_finite(self.centre) {
            return Vec::new();
        }
        let mut best = BinaryHeap::with_capacity(k.min(MOST_RESERVED));
        self.contents.search_outwards(self.centre, Coordinate::INFINITY, |placed, limit| {
            let found = Ranked(self.neighbour(placed));
            if found.0.distance_squared > *limit || !self.test.passes(placed.entity) {
                return;
            }
            if best.len() < k {
                best.push(found);
            } else if let Some(mut worst) = best.peek_mut()
                && found < *worst
            {
                *worst = found;
            }
            if best.len() == k
                && let Some(worst) = best.peek()
            {
                *limit = worst.0.distance_squared;
            }
        });
        let mut best = best.into_vec();
        best.sort_unstable();
        best.into_iter().map(|ranked| ranked.0).collect()
    }

    /// The square of `radius`. `None` if nothing can be within it.
    #[inline(always)]
    fn squared(&self, radius: Scalar<T>) -> Option<Scalar<T>> {
        (radius >= Coordinate::ZERO && is_finite(self.centre)).then(|| radius * radius)
    }

    #[inline(always)]
    fn neighbour(&self, placed: &Placed<T::Point>) -> Neighbour<T::Point> {
        let offset = self.contents.geometry().offset(self.centre, placed.point);
        Neighbour { entity: placed.entity, offset, distance_squared: length_squared(offset) }
    }
}

crate::base::opaque_debug!([T: Located, A] Around<'_, T, A>);

/// Orders neighbours by distance, and then by handle.
#[derive(PartialEq)]
struct Ranked<P: Point>(Neighbour<P>);

impl<P: Point> Eq for Ranked<P> {}

impl<P: Point> Ord for Ranked<P> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        // Floats that are not negative are in the order of their bits, and one wide comparison needs no branch.
        let rank = |Self(neighbour): &Self| {
            let distance_squared: f64 = neighbour.distance_squared.into();
            u128::from(distance_squared.to_bits()) << u64::BITS | u128::from(neighbour.entity.slot())
        };
        rank(self).cmp(&rank(other))
    }
}

impl<P: Point> PartialOrd for Ranked<P> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
