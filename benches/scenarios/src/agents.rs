//! The models of the `agents` program, from its own files. `ensemble` is 1,000 runs of the small wolves and sheep.

#[allow(dead_code)]
#[path = "../../../examples/src/bin/agents/models/mod.rs"]
mod models;

use harness::{Case, Harness, Threads::*, case};
use heddle_ecs::prelude::*;
use heddle_ecs::sim::{Ensemble, Run};
use models::{Activation, Model, Schelling, Sir, Wolves};
use scenario_peers::model::agents::*;

pub const CASES: &[Case] = &[
    case("schelling", "heddle", One, |h| time(h, SCHELLING_MOVES, schelling)),
    case("wolves", "heddle", One, |h| time(h, WOLVES, |seed| wolves(seed, 1, Activation::InTurn, 1))),
    case("wolves_huge", "heddle", Own, |h| time(h, 100.0 * WOLVES, |seed| wolves(seed, 2, Activation::AtOnce, 2))),
    case("sir_huge", "heddle", Own, |h| time(h, ATTACK_RATE, sir)),
    case("ensemble", "heddle-1t", One, |h| ensemble(h, 1)),
    case("ensemble", "heddle-2t", Own, |h| ensemble(h, 2)),
];

/// Runs the model, and calls `after_step` with its world.
fn run(
    rules: impl Model,
    seed: u64,
    activation: Activation,
    threads: usize,
    mut after_step: impl FnMut(&World),
) -> World {
    let mut world = World::with_seed(seed);
    let mut schedule = Schedule::with_threads(threads).unwrap();
    rules.build(&mut world, &mut schedule, activation).unwrap();
    for _ in 0..rules.steps() {
        schedule.tick(&mut world, 1.0).unwrap();
        after_step(&world);
    }
    world
}

fn schelling(seed: u64) -> f64 {
    let mut moves = 0;
    run(Schelling::SIZES[1], seed, Activation::InTurn, 1, |world| moves += Schelling::census(world)[0].1);
    moves as f64
}

fn wolves(seed: u64, size: usize, activation: Activation, threads: usize) -> f64 {
    let mut total = 0;
    run(Wolves::SIZES[size], seed, activation, threads, |world| total += Wolves::census(world)[1].1);
    total as f64 / 100.0
}

fn sir(seed: u64) -> f64 {
    let rules = Sir::SIZES[2];
    let world = run(rules, seed, Activation::AtOnce, 2, |_| {});
    rules.summary(&[Sir::census(&world)])[0].1
}

fn ensemble(h: &Harness, threads: usize) {
    let tick = |total: &mut f64| {
        let sweep = Ensemble::new([()]).seeds(0..1000).threads(threads);
        let add = |_: &Run<()>, mean: f64| {
            *total += mean;
            Ok(())
        };
        sweep.run(|run| Ok(wolves(run.seed(), 0, Activation::InTurn, 1)), add).unwrap();
    };
    h.run(0.0, tick, |total| total.to_bits());
}
