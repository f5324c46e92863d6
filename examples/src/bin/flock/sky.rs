//! The rectangle that the birds fly in, and how many of them it feeds.

use glam::Vec2;
use heddle_ecs::Rng;
use heddle_ecs::StateHash;
use serde::{Deserialize, Serialize};

/// Birds to a unit square, if they were evenly spread. The unit of length is how far prey can see each other.
const DENSITY: f32 = 1.3;
const ASPECT: f32 = 16.0 / 9.0;
/// Even a handful of birds need room to turn.
const MIN_HEIGHT: f32 = 18.0;

/// The world's size. It grows with the population, so that birds behave alike in any number.
#[derive(Clone, Copy, Debug, StateHash, Serialize, Deserialize)]
pub struct Sky {
    /// How many birds it feeds.
    pub capacity: u32,
}

impl Sky {
    pub fn size(self) -> Vec2 {
        let height = (self.capacity as f32 / DENSITY / ASPECT).sqrt().max(MIN_HEIGHT);
        Vec2::new(height * ASPECT, height)
    }

    pub fn random_place(self, rng: &mut Rng) -> Vec2 {
        Vec2::new(rng.range(0.0..1.0), rng.range(0.0..1.0)) * self.size()
    }
}

/// A vector whose parts are each between -1 and 1.
pub fn jitter(rng: &mut Rng) -> Vec2 {
    Vec2::new(rng.range(-1.0..1.0), rng.range(-1.0..1.0))
}
