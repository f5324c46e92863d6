//! The components of a bird, and the two species.

use crate::life::{count_birth, count_death};
use crate::sky::{Sky, jitter};
use glam::Vec2;
use heddle_ecs::prelude::*;
use heddle_ecs::{Bundle, StateHash};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// One bird in this many is a hunter.
const BIRDS_PER_HUNTER: u32 = 600;

#[derive(Component, Clone, Copy, StateHash, Serialize, Deserialize)]
#[heddle(name = "pos", hashed, saved)]
pub struct Pos(pub Vec2);

#[derive(Component, Clone, Copy, StateHash, Serialize, Deserialize)]
#[heddle(name = "vel", hashed, saved)]
pub struct Vel(pub Vec2);

/// The sum of this tick's urges, as an acceleration.
#[derive(Component, Clone, Copy, StateHash, Serialize, Deserialize)]
#[heddle(name = "steer", hashed, saved)]
pub struct Steer(pub Vec2);

/// The seconds that a bird has left to live. A bite moves some from the prey to the hunter.
#[derive(Component, Clone, Copy, StateHash, Serialize, Deserialize)]
#[heddle(name = "life", hashed, saved, on_create = count_birth, on_destroy = count_death)]
pub struct Life(pub f32);

#[derive(Component, Clone, Copy, Default, StateHash, Serialize, Deserialize)]
#[heddle(name = "prey", hashed, saved)]
pub struct Prey;

#[derive(Component, Clone, Copy, Default, StateHash, Serialize, Deserialize)]
#[heddle(name = "hunter", hashed, saved)]
pub struct Hunter {
    /// The prey that is within reach of its beak.
    pub caught: Option<Entity>,
}

/// What the systems that serve both species need to know of one.
pub trait Species: Component + Default {
    /// Its least and greatest speed.
    const SPEED: Range<f32>;
    /// How near it must be to be seen.
    const VISIBLE_WITHIN: f32;
    /// The mean [`Life`] of a chick.
    const LIFESPAN: f32;

    /// How many of it the sky feeds.
    fn capacity(sky: Sky) -> u32;
}

impl Species for Prey {
    const SPEED: Range<f32> = 5.0..8.0;
    const VISIBLE_WITHIN: f32 = 1.0;
    const LIFESPAN: f32 = 40.0;

    fn capacity(sky: Sky) -> u32 {
        sky.capacity - Hunter::capacity(sky)
    }
}

impl Species for Hunter {
    const SPEED: Range<f32> = 6.0..10.0;
    const VISIBLE_WITHIN: f32 = 5.0;
    const LIFESPAN: f32 = 15.0;

    fn capacity(sky: Sky) -> u32 {
        sky.capacity.div_ceil(BIRDS_PER_HUNTER)
    }
}

pub fn bird<S: Species>(pos: Vec2, vel: Vec2, life: f32) -> impl Bundle + use<S> {
    (S::default(), Pos(pos), Vel(vel), Steer(Vec2::ZERO), Life(life))
}

/// A bird of any age, anywhere.
pub fn random_bird<S: Species>(sky: Sky, rng: &mut Rng) -> impl Bundle + use<S> {
    bird::<S>(sky.random_place(rng), jitter(rng) * S::SPEED.start, rng.range(0.0..2.0 * S::LIFESPAN))
}
