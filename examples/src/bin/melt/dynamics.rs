//! One step of velocity Verlet as a schedule, and the energy that it should conserve.

use crate::atoms::{Force, Pos, Vel};
use crate::forces::{pair_energy, sum_forces};
use crate::neighbours::{Neighbours, Positions, copy_positions, fill_cells, list_neighbours, sort_rows, wrap};
use crate::space::Space;
use heddle_ecs::Error;
use heddle_ecs::prelude::*;

const STEP: f64 = 0.005;
/// As in the standard benchmark, lists are rebuilt by the clock, with no check of how far atoms have moved.
const STEPS_PER_REBUILD: u64 = 20;
/// Sorting rows is serial, and in this many steps an atom strays only about one cell.
const STEPS_PER_SORT: u64 = 1000;

/// The time that a tick stands for. It is a singleton because `Time::delta` is only an `f32`.
pub struct Step(f64);

pub fn add_systems(schedule: &mut Schedule) -> Result<(), Error> {
    let every = |steps| move |time: Time| time.tick().is_multiple_of(steps);
    let rebuild = Group::new("rebuild").add_all((
        each(wrap),
        sort_rows.run_if(every(STEPS_PER_SORT)),
        fill_cells,
        each(list_neighbours),
    ));
    schedule.add_all((
        each(half_kick).named("first_kick"),
        each(drift),
        rebuild.run_if(every(STEPS_PER_REBUILD)),
        copy_positions,
        each(sum_forces),
        each(half_kick).named("second_kick"),
    ))?;
    Ok(())
}

/// Works out the first lists and forces, by a step in which no time passes.
pub fn prime(world: &mut World, schedule: &mut Schedule) -> Result<(), Error> {
    world.set_singleton(Step(0.0));
    schedule.tick(world, 0.0)?;
    world.set_singleton(Step(STEP));
    Ok(())
}

pub fn step(world: &mut World, schedule: &mut Schedule) -> Result<(), Error> {
    schedule.tick(world, STEP as f32)
}

fn half_kick(vel: &mut Vel, force: &Force, step: Res<Step>) {
    vel.0 += force.0 * (0.5 * step.0);
}

fn drift(pos: &mut Pos, vel: &Vel, step: Res<Step>) {
    pos.0 += vel.0 * step.0;
}

/// Energy per atom.
pub struct Energy {
    pub pair: f64,
    pub total: f64,
}

impl Energy {
    pub fn of(world: &World, threads: &Parallel) -> Result<Self, Error> {
        let others = world.singleton::<Positions>()?;
        let space = *world.singleton::<Space>()?;
        let mut atoms = world.query::<(&Pos, &Vel, &Neighbours)>().on(threads);
        let sums = atoms.par_reduce(
            |(pos, vel, list)| (pair_energy(pos, list, others, space), 0.5 * vel.0.length_squared()),
            |a, b| (a.0 + b.0, a.1 + b.1),
        );
        let (pair, kinetic) = sums.unwrap_or_default();
        let count = atoms.count() as f64;
        Ok(Self { pair: pair / count, total: (pair + kinetic) / count })
    }
}
