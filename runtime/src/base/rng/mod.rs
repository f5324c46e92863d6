//! Random numbers that do not depend on threads or on other systems.

mod distributions;
mod generator;
#[cfg(feature = "rand")]
mod rand;
mod range;
mod words;

pub use range::UniformRange;

use generator::{Generator, split_mix};
use heddle_storage::Entity;

/// A stream of random numbers: xoshiro256++, seeded through SplitMix64. It is not for secrets.
///
/// As a system parameter, its stream follows from the [world's seed](crate::World::with_seed), the tick, the
/// system's name, and how often the system has already run in this tick. In a row system it also follows from the
/// entity. So no thread count and no other system changes it; renaming the system does. Where other spawns must
/// not change it either, draw from [`for_id`](Self::for_id). In a group with its [own clock](crate::Group::own_clock),
/// the number of the step takes the place of the tick and of the count of runs.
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
#[derive(Clone, Debug)]
pub struct Rng {
    /// The seed that this stream began from. The streams under it follow from this.
    key: u64,
    /// What `key` was before any entity was folded into it.
    id_key: u64,
    generator: Generator,
}

/// Two are equal if they are at the same place in the same stream, however they came there.
impl PartialEq for Rng {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key && self.generator == other.generator
    }
}

impl Eq for Rng {}

/// Folds one more word into a key. It is one-to-one in each argument.
#[inline]
fn mix(key: u64, word: u64) -> u64 {
    split_mix(key ^ word, 1)
}

/// The seed of the stream that `word` names under the stream of `key`.
#[inline]
fn key_under(key: u64, word: u64) -> u64 {
    mix(mix(key, 0), word)
}

impl Rng {
    /// The stream of `seed`, for use outside systems.
    #[inline]
    pub fn from_seed(seed: u64) -> Self {
        Self { key: seed, id_key: seed, generator: Generator::from_seed(seed) }
    }

    #[inline]
    pub(crate) fn keyed(words: [u64; 4]) -> Self {
        Self::from_seed(words.into_iter().fold(0, mix))
    }

    /// The stream of `entity` under this one, whatever has been drawn from it. It is what a row system gets.
    #[inline]
    pub fn for_entity(&self, entity: Entity) -> Self {
        Self { id_key: self.id_key, ..self.for_key(entity.to_raw()) }
    }

    /// The stream of `key` under this one, for loops over things that are not entities.
    #[inline]
    pub fn for_key(&self, key: u64) -> Self {
        Self::from_seed(key_under(self.key, key))
    }

    /// The stream of a stable `id` of your own. It is what [`for_key`](Self::for_key) gives, except that it sets aside
    /// the entity that this stream is for.
    ///
    /// An entity's id depends on every earlier spawn, and so does a row system's stream. This one does not, so two
    /// runs that differ in one agent give all the others the same numbers.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// # struct Person { id: u64, is_ill: bool }
    /// # impl Component for Person {}
    /// fn recover(person: &mut Person, rng: Rng) {
    ///     let mut rng = rng.for_id(person.id);
    ///     if rng.chance(0.1) {
    ///         person.is_ill = false;
    ///     }
    /// }
    /// # Schedule::new().add(each(recover)).unwrap();
    /// ```
    #[inline]
    #[must_use = "this stream is unchanged; draw from the one that is returned"]
    pub fn for_id(&self, id: u64) -> Self {
        Self::from_seed(key_under(self.id_key, id))
    }

    /// 64 random bits.
    #[inline(always)]
    pub fn next_u64(&mut self) -> u64 {
        self.generator.next_u64()
    }

    /// A number in `range`, such as `0.0..1.0` or `1..=6`, each as likely as another.
    ///
    /// # Panics
    /// If the range is empty, or its width is not finite.
    #[inline(always)]
    #[track_caller]
    pub fn range<T>(&mut self, range: impl UniformRange<T>) -> T {
        range.draw(self)
    }

    /// True with the given probability.
    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        // This is `self.range(0.0..1.0) < probability`, with both sides scaled by 2^53, which is exact.
        ((self.next_u64() >> 11) as f64) < probability * (1u64 << 53) as f64
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.range(0..=last));
        }
    }

    /// A number below `bound`, without bias: the high half of a product, drawn again in the rare uneven cases.
    #[inline(always)]
    fn below(&mut self, bound: u64) -> u64 {
        let product = u128::from(self.next_u64()) * u128::from(bound);
        if product as u64 >= bound {
            return (product >> 64) as u64;
        }
        // The generator goes by value, so that the usual path can keep it in registers.
        let number;
        (self.generator, number) = draw_until_even(self.generator.clone(), product, bound);
        number
    }
}

#[cold]
fn draw_until_even(mut generator: Generator, mut product: u128, bound: u64) -> (Generator, u64) {
    while (product as u64) < bound.wrapping_neg() % bound {
        product = u128::from(generator.next_u64()) * u128::from(bound);
    }
    (generator, (product >> 64) as u64)
}
