//! Points of two or three coordinates, in either precision.

use std::cmp::Ordering;
use std::fmt::Debug;
use std::ops::{Add, Mul, Neg, Sub};

/// A place in a [`SpatialIndex`](crate::SpatialIndex): `[f32; 2]`, `[f32; 3]`, `[f64; 2]` or `[f64; 3]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the point of a spatial index",
    note = "use `[f32; 2]`, `[f32; 3]`, `[f64; 2]` or `[f64; 3]`; a glam vector converts with `into`"
)]
pub trait Point: SealedPoint + Copy + PartialEq + Debug + Send + Sync + 'static {
    /// `f32` or `f64`: the type of a coordinate, and of a distance.
    type Scalar: Coordinate;

    #[doc(hidden)]
    const AXES: usize;

    /// A point of two coordinates has a third, which is 0.
    #[doc(hidden)]
    fn coordinate(&self, axis: usize) -> Self::Scalar;

    #[doc(hidden)]
    fn from_coordinates(coordinate: impl FnMut(usize) -> Self::Scalar) -> Self;
}

pub trait SealedPoint {}

macro_rules! impl_point {
    ($axes:literal) => {
        impl<S: Coordinate> SealedPoint for [S; $axes] {}

        impl<S: Coordinate> Point for [S; $axes] {
            type Scalar = S;
            const AXES: usize = $axes;

            #[inline(always)]
            fn coordinate(&self, axis: usize) -> S {
                if axis < $axes { self[axis] } else { S::ZERO }
            }

            #[inline(always)]
            fn from_coordinates(coordinate: impl FnMut(usize) -> S) -> Self {
                std::array::from_fn(coordinate)
            }
        }
    };
}

impl_point!(2);
impl_point!(3);

#[inline]
pub(super) fn is_finite<P: Point>(point: P) -> bool {
    (0..P::AXES).all(|axis| point.coordinate(axis).is_finite())
}

/// The sum of the squares, from the first axis to the last.
#[inline(always)]
pub(super) fn length_squared<P: Point>(offset: P) -> P::Scalar {
    let square = |axis| offset.coordinate(axis) * offset.coordinate(axis);
    let flat = square(0) + square(1);
    if P::AXES == 2 { flat } else { flat + square(2) }
}

/// The arithmetic that `f32` and `f64` share. The methods are those of the two types.
#[doc(hidden)]
pub trait Coordinate:
    Copy
    + PartialOrd
    + Debug
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
    + Send
    + Sync
    + 'static
{
    const ZERO: Self;
    const INFINITY: Self;
    /// More than the relative error of the few operations that make a distance.
    const ROUNDING: Self;
    /// A length whose square is not rounded to 0.
    const TINY: Self;

    fn from_f64(number: f64) -> Self;
    /// Rounds towards 0, and gives 0 for a negative number or NaN.
    fn to_u32(self) -> u32;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn rem_euclid(self, divisor: Self) -> Self;
    fn is_finite(self) -> bool;
    fn total_cmp(&self, other: &Self) -> Ordering;
}

macro_rules! impl_coordinate {
    ($Float:ident, $tiny:literal) => {
        impl Coordinate for $Float {
            const ZERO: Self = 0.0;
            const INFINITY: Self = $Float::INFINITY;
            const ROUNDING: Self = 8.0 * $Float::EPSILON;
            const TINY: Self = $tiny;

            #[inline]
            fn from_f64(number: f64) -> Self {
                number as $Float
            }

            #[inline]
            fn to_u32(self) -> u32 {
                self as u32
            }

            #[inline]
            fn abs(self) -> Self {
                $Float::abs(self)
            }

            #[inline]
            fn sqrt(self) -> Self {
                $Float::sqrt(self)
            }

            #[inline]
            fn rem_euclid(self, divisor: Self) -> Self {
                $Float::rem_euclid(self, divisor)
            }

            #[inline]
            fn is_finite(self) -> bool {
                $Float::is_finite(self)
            }

            #[inline]
            fn total_cmp(&self, other: &Self) -> Ordering {
                $Float::total_cmp(self, other)
            }
        }
    };
}

impl_coordinate!(f32, 1e-18);
impl_coordinate!(f64, 1e-153);
