//! The components of an atom, and the crystal that the atoms start in. Every mass is 1.

use crate::dynamics::Step;
use crate::neighbours::{Cells, Neighbours, Positions};
use crate::space::Space;
use glam::DVec3;
use heddle_ecs::StateHash;
use heddle_ecs::prelude::*;

const DENSITY: f64 = 0.8442;
const TEMPERATURE: f64 = 1.44;
const SEED: u64 = 87_287;
/// The atoms of a face-centred cubic cell.
const BASIS: [[f64; 3]; 4] = [[0.0, 0.0, 0.0], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]];

#[derive(Component, Clone, Copy, StateHash)]
#[heddle(name = "pos", hashed)]
pub struct Pos(pub DVec3);

#[derive(Component, Clone, Copy, StateHash)]
#[heddle(name = "vel", hashed)]
pub struct Vel(pub DVec3);

#[derive(Component, Clone, Copy, StateHash)]
#[heddle(name = "force", hashed)]
pub struct Force(pub DVec3);

/// What the state hash covers. The rest is constant, or worked out from the positions.
pub fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.add::<Pos>();
    registry.add::<Vel>();
    registry.add::<Force>();
    registry.leave_out::<Neighbours>();
    registry.leave_out::<Cells>();
    registry.leave_out::<Positions>();
    registry.leave_out::<Space>();
    registry.leave_out::<Step>();
    registry
}

/// A hot crystal of `cells` unit cells along each side.
pub fn crystal(cells: u32) -> World {
    let spacing = libm::cbrt(BASIS.len() as f64 / DENSITY);
    let corners =
        (0..cells.pow(3)).map(|n| DVec3::from([n % cells, n / cells % cells, n / cells / cells].map(f64::from)));
    let places =
        Vec::from_iter(corners.flat_map(|corner| BASIS.map(|offset| (corner + DVec3::from(offset)) * spacing)));
    let atoms = places.iter().zip(thermal_velocities(places.len()));

    let mut world = World::new();
    world.spawn_batch(atoms.map(|(&pos, vel)| (Pos(pos), Vel(vel), Force(DVec3::ZERO), Neighbours::default())));
    world.set_singleton(Space::new(spacing * f64::from(cells)));
    world.set_singleton(Cells::default());
    world.set_singleton(Positions::default());
    world
}

/// Random velocities with no net momentum, at exactly [`TEMPERATURE`].
fn thermal_velocities(count: usize) -> impl Iterator<Item = DVec3> {
    let mut rng = Rng::from_seed(SEED);
    let drawn = Vec::from_iter((0..count).map(|_| DVec3::from([(); 3].map(|()| rng.range(-1.0..1.0)))));
    let mean = drawn.iter().sum::<DVec3>() / count as f64;
    // Fixing the momentum takes three degrees of freedom.
    let temperature = drawn.iter().map(|vel| vel.distance_squared(mean)).sum::<f64>() / (3 * count - 3) as f64;
    drawn.into_iter().map(move |vel| (vel - mean) * (TEMPERATURE / temperature).sqrt())
}
