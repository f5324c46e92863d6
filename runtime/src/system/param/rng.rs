//! Random numbers that do not depend on threads or on other systems.

use super::row::SealedRowParam;
use super::{ReadOnlyParam, RowParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::DeclaredAccess;
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use heddle_storage::Entity;
use heddle_storage::QueryData;
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};
use std::ops::{Range, RangeInclusive};

/// A stream of random numbers: xoshiro256++, seeded through SplitMix64. It is not for secrets.
///
/// As a system parameter, its stream follows from the [world's seed](crate::World::with_seed), the tick, the
/// system's name, and how often the system has already run in this tick. In a row system it also follows from the
/// entity. So no thread count and no other system changes it; renaming the system does.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # struct Pos(f32);
/// # impl Component for Pos {}
/// fn wander(pos: &mut Pos, mut rng: Rng) {
///     pos.0 += rng.range(-1.0..1.0);
/// }
///
/// fn wander_too(mut walkers: Query<(Entity, &mut Pos)>, rng: Rng) {
///     walkers.par_for_each(|(entity, pos)| pos.0 += rng.for_entity(entity).range(-1.0..1.0));
/// }
/// # let mut schedule = Schedule::new();
/// # schedule.add(each(wander)).unwrap();
/// # schedule.add(wander_too).unwrap();
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rng {
    key: u64,
    generator: Xoshiro256PlusPlus,
}

/// One step of SplitMix64. It is written out because a row system takes six for every row, and must inline them.
#[inline]
fn split_mix(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (*state ^ (*state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// Folds one more word into a key. It is one-to-one in each argument.
#[inline]
fn mix(key: u64, word: u64) -> u64 {
    split_mix(&mut (key ^ word))
}

impl Rng {
    /// The stream of `seed`, for use outside systems.
    #[inline]
    pub fn from_seed(seed: u64) -> Self {
        let (mut words, mut state) = (seed, [0; 32]);
        state.as_chunks_mut().0.fill_with(|| split_mix(&mut words).to_le_bytes());
        Self { key: seed, generator: Xoshiro256PlusPlus::from_seed(state) }
    }

    #[inline]
    pub(crate) fn keyed(words: [u64; 4]) -> Self {
        Self::from_seed(words.into_iter().fold(0, mix))
    }

    /// The stream of `entity` under this one, whatever has been drawn from it. It is what a row system gets.
    #[inline]
    pub fn for_entity(&self, entity: Entity) -> Self {
        self.for_key(entity.to_raw())
    }

    /// The stream of `key` under this one, for loops over things that are not entities.
    #[inline]
    pub fn for_key(&self, key: u64) -> Self {
        Self::from_seed(mix(mix(self.key, 0), key))
    }

    /// 64 random bits.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.generator.next_u64()
    }

    /// A number in `range`, such as `0.0..1.0` or `1..=6`, each as likely as another.
    ///
    /// # Panics
    /// If the range is empty, or its width is not finite.
    #[inline]
    #[track_caller]
    pub fn range<T>(&mut self, range: impl UniformRange<T>) -> T {
        range.draw(self)
    }

    /// True with the given probability.
    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        self.range(0.0..1.0) < probability
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.range(0..=last)));
    }

    /// A number below `bound`, without bias: the high half of a product, drawn again in the rare uneven cases.
    #[inline]
    fn below(&mut self, bound: u64) -> u64 {
        loop {
            let product = u128::from(self.next_u64()) * u128::from(bound);
            if product as u64 >= bound || product as u64 >= bound.wrapping_neg() % bound {
                return (product >> 64) as u64;
            }
        }
    }
}

impl SealedParam for Rng {}
impl ReadOnlyParam for Rng {}

impl SystemParam for Rng {
    type Item<'w> = Rng;
    type State = ();

    fn declare(access: &mut DeclaredAccess) {
        access.draw_numbers();
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline]
    unsafe fn fetch<'w>(_: &'w mut (), run: SystemRun<'w>, _: &mut SpareArena<'w>) -> Result<Rng, Error> {
        Ok(run.rng())
    }
}

impl SealedRowParam for Rng {}

impl RowParam for Rng {
    type Item<'a> = Rng;
    type Data = Entity;
    type State = ();
    type Shared<'w> = Rng;

    fn declare(access: &mut DeclaredAccess) {
        <Self as SystemParam>::declare(access);
    }

    fn init(_: &mut Setup<'_>) {}

    #[inline(always)]
    unsafe fn share<'w>(_: &'w (), run: SystemRun<'w>, _: &mut SpareArena<'w>) -> Rng {
        run.rng()
    }

    #[inline(always)]
    fn item<'a, 'w: 'a>(entity: <Entity as QueryData>::Item<'w>, rng: &'a mut Self::Shared<'w>) -> Rng {
        rng.for_entity(entity)
    }
}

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
    #[inline]
    #[track_caller]
    fn draw(self, rng: &mut Rng) -> T {
        assert!(!self.is_empty(), "{EMPTY}");
        T::draw(rng, self)
    }
}

impl<T> SealedRange for RangeInclusive<T> {}

#[diagnostic::do_not_recommend]
impl<T: Integer> UniformRange<T> for RangeInclusive<T> {
    #[inline]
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
            #[inline]
            fn draw(rng: &mut Rng, range: Range<Self>) -> Self {
                Self::draw_inclusive(rng, range.start, range.end - 1)
            }
        }

        impl Integer for $T {
            #[inline]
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
            #[inline]
            #[track_caller]
            fn draw(rng: &mut Rng, Range { start, end }: Range<Self>) -> Self {
                assert!((end - start).is_finite(), "cannot draw a number from a range whose width is not finite");
                let unit = (rng.next_u64() >> (64 - $T::MANTISSA_DIGITS)) as Self / (1u64 << $T::MANTISSA_DIGITS) as Self;
                // Rounding can reach the end, which the range leaves out.
                Some(start + (end - start) * unit).filter(|&number| number < end).unwrap_or(start)
            }
        }
    )*};
}

uniform_integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
uniform_floats!(f32 f64);
