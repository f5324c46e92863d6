//! How birds steer and move. Each urge is a row system that adds to [`Steer`], and [`fly`] acts on the sum.

use crate::birds::{Hunter, Pos, Prey, Species, Steer, Vel};
use crate::grid::Grid;
use crate::sky::{Sky, jitter};
use glam::Vec2;
use heddle_ecs::prelude::*;

const ALIGNMENT: f32 = 14.0;
const COHESION: f32 = 60.0;
const SEPARATION: f32 = 80.0;
const FEAR: f32 = 14.0;
const PURSUIT: f32 = 12.0;
const WHIM: f32 = 8.0;
/// Birds turn back when they are this near to an edge of the sky.
const MARGIN: f32 = 6.0;
const HOMING: f32 = 4.0;
const BEAK_LENGTH: f32 = 0.4;

/// How much a bird of species `S` counts at `offset`: 1 when it is here, falling smoothly to 0 where it is not seen.
#[inline]
fn nearness<S: Species>(offset: Vec2) -> f32 {
    let nearness = 1.0 - offset.length_squared() * (S::VISIBLE_WITHIN * S::VISIBLE_WITHIN).recip();
    if nearness > 0.0 { nearness } else { 0.0 }
}

/// Prey match their neighbours' velocity, make for their centre, and keep clear of the closest.
pub fn flock(steer: &mut Steer, pos: &Pos, vel: &Vel, prey: Res<Grid<Prey>>) {
    let (mut weight, mut heading, mut centre, mut crowd) = (0.0, Vec2::ZERO, Vec2::ZERO, Vec2::ZERO);
    for other in prey.around(pos.0).flatten() {
        let offset = other.pos - pos.0;
        let near = nearness::<Prey>(offset);
        weight += near;
        heading += other.vel * near;
        centre += offset * near;
        crowd += offset * (near * near * near);
    }
    // The bird sees itself, so the weight is at least 1.
    steer.0 += (heading / weight - vel.0) * ALIGNMENT + centre / weight * COHESION - crowd * SEPARATION;
}

/// Prey turn away from the hunters that they see.
pub fn flee(steer: &mut Steer, pos: &Pos, hunters: Res<Grid<Hunter>>) {
    for hunter in hunters.around(pos.0).flatten() {
        let away = pos.0 - hunter.pos;
        steer.0 += away * (nearness::<Hunter>(away) * FEAR);
    }
}

/// A hunter makes for the nearest prey.
pub fn chase(steer: &mut Steer, hunter: &mut Hunter, pos: &Pos, prey: Res<Grid<Prey>>) {
    let distances = prey.around(pos.0).flatten().map(|prey| (prey.pos.distance_squared(pos.0), prey));
    hunter.caught = None;
    if let Some((distance_squared, prey)) = distances.min_by(|a, b| a.0.total_cmp(&b.0)) {
        steer.0 += (prey.pos - pos.0).normalize_or_zero() * PURSUIT;
        hunter.caught = (distance_squared < BEAK_LENGTH * BEAK_LENGTH).then_some(prey.bird);
    }
}

pub fn wander(steer: &mut Steer, mut rng: Rng) {
    steer.0 += jitter(&mut rng) * WHIM;
}

pub fn avoid_edges(steer: &mut Steer, pos: &Pos, sky: Res<Sky>) {
    let safe = pos.0.clamp(Vec2::splat(MARGIN), sky.size() - MARGIN);
    steer.0 += (safe - pos.0) * HOMING;
}

pub fn fly<S: Species>(pos: &mut Pos, vel: &mut Vel, steer: &mut Steer, time: Time) {
    let wanted = vel.0 + std::mem::take(&mut steer.0) * time.delta();
    let speed = wanted.length().max(f32::EPSILON);
    vel.0 = wanted * (speed.clamp(S::SPEED.start, S::SPEED.end) / speed);
    pos.0 += vel.0 * time.delta();
}
