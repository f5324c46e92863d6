//! Bites, births and deaths. Birds breed faster the fewer they are, which keeps each species near its capacity.

use crate::birds::{Hunter, Life, Pos, Prey, Species, Vel, bird, random_bird};
use crate::sky::{Sky, jitter};
use heddle_ecs::StateHash;
use heddle_ecs::prelude::*;
use heddle_ecs::{HookContext, Scatter};
use serde::{Deserialize, Serialize};

/// The life that a bite takes from the prey, and what the hunter gets of it.
const WOUND: f32 = 30.0;
const MEAL: f32 = 0.2;
/// A species that is 1% short of its capacity breeds this many percent faster.
const RECOVERY: f32 = 20.0;

/// The births and deaths since the first tick.
#[derive(Clone, Copy, Default, StateHash, Serialize, Deserialize)]
pub struct Tally {
    pub spawned: u64,
    pub despawned: u64,
}

pub fn count_birth(_: &mut Life, context: &mut HookContext<'_>) {
    if let Some(tally) = context.singleton_mut::<Tally>() {
        tally.spawned += 1;
    }
}

pub fn count_death(_: &mut Life, context: &mut HookContext<'_>) {
    if let Some(tally) = context.singleton_mut::<Tally>() {
        tally.despawned += 1;
    }
}

/// Several hunters may bite one bird, so the wounds go through a [`Scatter`].
pub fn bite(
    mut hunters: Query<(&Hunter, &mut Life), Without<Prey>>,
    mut prey: Query<&mut Life, With<Prey>>,
    mut wounds: Local<Scatter<f32>>,
) {
    hunters.par_emit(&mut wounds, |(hunter, life), wounds| {
        if let Some(prey) = hunter.caught {
            wounds.emit(prey, WOUND);
            life.0 = (life.0 + MEAL).min(2.0 * Hunter::LIFESPAN);
        }
    });
    prey.par_absorb(&mut wounds, |life, wound| life.0 -= wound);
}

pub fn age(bird: Entity, life: &mut Life, time: Time, mut commands: Commands) {
    life.0 -= time.delta();
    if life.0 <= 0.0 {
        commands.despawn(bird);
    }
}

pub fn breed<S: Species>(
    mut birds: Query<(Entity, &Pos, &Vel), With<S>>,
    sky: Res<Sky>,
    time: Time,
    mut rng: Rng,
    mut commands: Commands,
) {
    let room = 1.0 - birds.count() as f32 / S::capacity(*sky) as f32;
    let chance = f64::from((1.0 + RECOVERY * room) * time.delta() / S::LIFESPAN);
    birds.par_for_each_with(&mut commands, |(parent, pos, vel), commands| {
        let mut rng = rng.for_entity(parent);
        if rng.chance(chance) {
            let life = S::LIFESPAN * rng.range(0.5..1.5);
            commands.spawn(bird::<S>(pos.0 + jitter(&mut rng) * 0.1, vel.0, life));
        }
    });
    // A small species can die out by bad luck. Then a stray finds the empty sky.
    if birds.is_empty() {
        commands.spawn(random_bird::<S>(*sky, &mut rng));
    }
}
