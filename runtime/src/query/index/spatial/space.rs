//! The singleton that gives a spatial index its edges.

use super::Located;
use super::geometry::{Boundary, Geometry};
use super::point::{Coordinate, Point, length_squared};
use crate::base::Error;
use std::fmt;

/// The space that the points of `T` lie in: open, walled or wrapped.
///
/// Set one as a singleton, and every [`SpatialIndex`](crate::SpatialIndex) of `T` measures in it. Without one, space is
/// open. It is state like any other singleton, so register it for snapshots, hashes and saves.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # use heddle_ecs::{Located, Space};
/// # struct Pos([f64; 2]);
/// # impl Component for Pos {}
/// # impl Located for Pos {
/// #     type Point = [f64; 2];
/// #     fn point(&self) -> [f64; 2] { self.0 }
/// # }
/// let mut world = World::new();
/// world.set_singleton(Space::<Pos>::wrapped([0.0, 0.0], [100.0, 100.0])?);
/// world.spawn(Pos([99.0, 50.0]));
///
/// let nearest = world.spatial_index::<Pos, ()>().around([1.0, 50.0]).nearest();
/// assert_eq!(nearest.map(|found| found.offset), Some([-2.0, 0.0]));
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct Space<T: Located>(Geometry<T::Point>);

impl<T: Located> Space<T> {
    /// A space with no edges.
    pub fn open() -> Self {
        Self(Geometry::open())
    }

    /// The box from `min` to `max`. Distances are those of open space, and a point that strays outside is still found.
    ///
    /// It is refused unless `min` is below `max` on every axis, and both are finite.
    pub fn walled(min: impl Into<T::Point>, max: impl Into<T::Point>) -> Result<Self, Error> {
        Self::bounded(Boundary::Walled, min.into(), max.into())
    }

    /// The box from `min` to `max`, with each side joined to the opposite one. A point outside counts as wrapped in.
    ///
    /// It is refused unless `min` is below `max` on every axis, and both are finite.
    pub fn wrapped(min: impl Into<T::Point>, max: impl Into<T::Point>) -> Result<Self, Error> {
        Self::bounded(Boundary::Wrapped, min.into(), max.into())
    }

    fn bounded(boundary: Boundary, min: T::Point, max: T::Point) -> Result<Self, Error> {
        for axis in 0..T::Point::AXES {
            let width = max.coordinate(axis) - min.coordinate(axis);
            if !width.is_finite() || width <= Coordinate::ZERO {
                return Err(Error::InvalidSpace { min: format!("{min:?}"), max: format!("{max:?}") });
            }
        }
        Ok(Self(Geometry { boundary, min, max }))
    }

    pub(super) fn from_geometry(geometry: Geometry<T::Point>) -> Self {
        Self(geometry)
    }

    pub(super) fn geometry(&self) -> Geometry<T::Point> {
        self.0
    }

    /// The lowest and highest corner. `None` if the space is open.
    pub fn bounds(&self) -> Option<(T::Point, T::Point)> {
        (self.0.boundary != Boundary::Open).then_some((self.0.min, self.0.max))
    }

    /// Whether each side is joined to the opposite one.
    pub fn is_wrapped(&self) -> bool {
        self.0.is_wrapped()
    }

    /// Brings a point that has moved back into the space: to the nearest wall, or around to the other side.
    #[inline]
    pub fn confine(&self, point: impl Into<T::Point>) -> T::Point {
        let point = self.0.wrap(point.into());
        Point::from_coordinates(|axis| match point.coordinate(axis) {
            below if below < self.0.min.coordinate(axis) => self.0.min.coordinate(axis),
            above if above > self.0.max.coordinate(axis) => self.0.max.coordinate(axis),
            inside => inside,
        })
    }

    /// The shortest way from `from` to `to`.
    #[inline]
    pub fn offset(&self, from: impl Into<T::Point>, to: impl Into<T::Point>) -> T::Point {
        self.0.offset(self.0.wrap(from.into()), self.0.wrap(to.into()))
    }

    /// The squared length of [`offset`](Self::offset). This is the very number that searches compare.
    #[inline]
    pub fn distance_squared(&self, from: impl Into<T::Point>, to: impl Into<T::Point>) -> <T::Point as Point>::Scalar {
        length_squared(self.offset(from, to))
    }
}

impl<T: Located> Clone for Space<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Located> Copy for Space<T> {}

impl<T: Located> PartialEq for Space<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// [`Space::open`].
impl<T: Located> Default for Space<T> {
    fn default() -> Self {
        Self::open()
    }
}

impl<T: Located> fmt::Debug for Space<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Space").field("boundary", &self.0.boundary).field("bounds", &self.bounds()).finish()
    }
}

#[cfg(feature = "serde")]
mod saving {
    use super::{Boundary, Located, Space};
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum SavedSpace<P> {
        Open,
        Walled { min: P, max: P },
        Wrapped { min: P, max: P },
    }

    impl<T: Located<Point: Serialize>> Serialize for Space<T> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let saved = match self.0.boundary {
                Boundary::Open => SavedSpace::Open,
                Boundary::Walled => SavedSpace::Walled { min: self.0.min, max: self.0.max },
                Boundary::Wrapped => SavedSpace::Wrapped { min: self.0.min, max: self.0.max },
            };
            saved.serialize(serializer)
        }
    }

    impl<'de, T: Located<Point: Deserialize<'de>>> Deserialize<'de> for Space<T> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            match SavedSpace::<T::Point>::deserialize(deserializer)? {
                SavedSpace::Open => Ok(Self::open()),
                SavedSpace::Walled { min, max } => Self::walled(min, max).map_err(D::Error::custom),
                SavedSpace::Wrapped { min, max } => Self::wrapped(min, max).map_err(D::Error::custom),
            }
        }
    }
}
