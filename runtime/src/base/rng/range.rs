//! The ranges that an `Rng` can draw from evenly.

use super::Rng;
use std::ops::{Range, RangeInclusive};

pub trait SealedRange {}

/// A range that [`Rng::range`] can draw from: `a..b` of integers or floats, or `a..=b` of integers. The same stream
/// gives the same numbers on every platform.
#[diagnostic::on_unimplemented(
    message = "cannot draw a number from a `{Self}`",
    note = "use `a..b` of integers or floats, or `a..=b` of integers"
)]
pub trait UniformRange<T>: SealedRange {
    #[doc(hidden)]
    fn draw(self, rng: &mut Rng) -> T;
}

/// The ranges have one implementation each, so that the type of a literal is inferred from the result's use.
pub trait Number: PartialOrd + Sized {
    fn draw(rng: &mut Rng, range: Range<Self>) -> Self;
}

pub trait Integer: Number {
    fn draw_inclusive(rng: &mut Rng, first: Self, last: Self) -> Self;
}

const EMPTY: &str = "cannot draw a number from an empty range";

impl<T> SealedRange for Range<T> {}

#[diagnostic::do_not_recommend]
impl<T: Number> UniformRange<T> for Range<T> {
    #[inline(always)]
    #[track_caller]
    fn draw(self, rng: &mut Rng) -> T {
        assert!(!self.is_empty(), "{EMPTY}");
        T::draw(rng, self)
    }
}

impl<T> SealedRange for RangeInclusive<T> {}

#[diagnostic::do_not_recommend]
impl<T: Integer> UniformRange<T> for RangeInclusive<T> {
    #[inline(always)]
    #[track_caller]
    fn draw(self, rng: &mut Rng) -> T {
        assert!(!self.is_empty(), "{EMPTY}");
        let (first, last) = self.into_inner();
        T::draw_inclusive(rng, first, last)
    }
}

macro_rules! uniform_integers {
    ($($T:ty)*) => {$(
        impl Number for $T {
            #[inline(always)]
            fn draw(rng: &mut Rng, range: Range<Self>) -> Self {
                Self::draw_inclusive(rng, range.start, range.end - 1)
            }
        }

        impl Integer for $T {
            #[inline(always)]
            fn draw_inclusive(rng: &mut Rng, first: Self, last: Self) -> Self {
                let offset = match (last.abs_diff(first) as u64).checked_add(1) {
                    Some(count) => rng.below(count),
                    None => rng.next_u64(),
                };
                first.wrapping_add(offset as Self)
            }
        }
    )*};
}

macro_rules! uniform_floats {
    ($($T:ident)*) => {$(
        impl Number for $T {
            #[inline(always)]
            #[track_caller]
            fn draw(rng: &mut Rng, Range { start, end }: Range<Self>) -> Self {
                assert!((end - start).is_finite(), "cannot draw a number from a range whose width is not finite");
                let unit = (rng.next_u64() >> (64 - $T::MANTISSA_DIGITS)) as Self / (1u64 << $T::MANTISSA_DIGITS) as Self;
                let number = start + (end - start) * unit;
                // Rounding can reach the end, which the range leaves out.
                if number < end { number } else { start }
            }
        }
    )*};
}

uniform_integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
uniform_floats!(f32 f64);
