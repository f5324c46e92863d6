//! A small model for the ensembles to run: walkers that drift and jitter.

use heddle_ecs::prelude::*;
use heddle_ecs::sim::{Ensemble, Run};
use heddle_ecs::{StateError, StateHash};
use serde::Serialize;

pub type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Walk {
    pub drift: i64,
    pub ticks: u32,
}

#[derive(Component, Clone, StateHash)]
#[heddle(name = "place", hashed)]
pub struct Place(pub i64);

pub fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.add::<Place>();
    registry
}

pub fn add_systems(schedule: &mut Schedule, drift: i64) {
    let step = move |place: &mut Place, mut rng: Rng| place.0 += drift + rng.range(-1000..=1000);
    schedule.add(each(step).named("step")).unwrap();
}

/// Adds ten walkers, ticks, and gives the state hash.
pub fn play(walk: Walk, world: &mut World, schedule: &mut Schedule) -> Result<u64, StateError> {
    world.spawn_batch((0..10).map(|_| Place(0)));
    for _ in 0..walk.ticks {
        schedule.tick(world, 1.0)?;
    }
    world.state_hash(&registry())
}

pub fn model(run: &Run<'_, Walk>) -> Outcome<u64> {
    let mut schedule = run.schedule();
    add_systems(&mut schedule, run.case().drift);
    let mut world = run.world(&mut schedule)?;
    Ok(play(*run.case(), &mut world, &mut schedule)?)
}

/// Six cases of four seeds.
pub fn sweep<'a>() -> Ensemble<'a, Walk> {
    Ensemble::new([Walk { drift: 0, ticks: 0 }])
        .vary([-1, 0, 1], |walk, drift| walk.drift = drift)
        .vary([9, 2], |walk, ticks| walk.ticks = ticks)
        .seeds(5..9)
}

/// The number and result of each run of [`sweep`], worked out with plain loops.
pub fn expected() -> Vec<(usize, u64)> {
    let mut results = Vec::new();
    for drift in [-1, 0, 1] {
        for ticks in [9, 2] {
            for seed in 5..9 {
                let mut schedule = Schedule::with_threads(1).unwrap();
                add_systems(&mut schedule, drift);
                let hash = play(Walk { drift, ticks }, &mut World::with_seed(seed), &mut schedule).unwrap();
                results.push((results.len(), hash));
            }
        }
    }
    results
}

/// A closure for an ensemble to hand its results to, which lists them with their runs' numbers.
pub fn into<Case, T>(results: &mut Vec<(usize, T)>) -> impl FnMut(&Run<'_, Case>, T) -> SystemResult {
    |run, result| {
        results.push((run.number(), result));
        Ok(())
    }
}
