//! Puts the simulation together: its first state, its systems, and what is hashed and saved.

use crate::birds::{Hunter, Life, Pos, Prey, Species, Steer, Vel, random_bird};
use crate::flight::{avoid_edges, chase, flee, flock, fly, wander};
use crate::grid::{Grid, fill_grid, sort_rows};
use crate::life::{Tally, age, bite, breed};
use crate::sky::Sky;
use heddle_ecs::Error;
use heddle_ecs::prelude::*;

/// The seconds that a tick stands for.
pub const TICK: f32 = 1.0 / 30.0;
/// Sorting rows is serial, so it is rare.
const TICKS_PER_SORT: u64 = 100;

/// A world with no birds and no sky, to [`populate`] or to load into.
pub fn empty(seed: u64) -> World {
    let mut world = World::with_seed(seed);
    world.set_singleton(Grid::<Prey>::default());
    world.set_singleton(Grid::<Hunter>::default());
    world
}

pub fn populate(world: &mut World, birds: u32) {
    let sky = Sky { capacity: birds };
    let mut rng = Rng::from_seed(world.seed());
    world.spawn_batch((0..Prey::capacity(sky)).map(|_| random_bird::<Prey>(sky, &mut rng)));
    world.spawn_batch((0..Hunter::capacity(sky)).map(|_| random_bird::<Hunter>(sky, &mut rng)));
    world.set_singleton(sky);
    world.set_singleton(Tally::default());
}

/// The systems, as if they ran one after another. Those that touch different data overlap: `Without<Prey>` is what
/// proves to Heddle that a hunter's row is not a prey's.
pub fn add_systems(schedule: &mut Schedule) -> Result<(), Error> {
    let look = Group::new("look").add(fill_grid::<Prey>).add(fill_grid::<Hunter>);
    let steer = Group::new("steer").add_all((
        each(flock).filter::<With<Prey>>(),
        each(flee).filter::<With<Prey>>(),
        each(chase).filter::<Without<Prey>>(),
        each(wander),
        each(avoid_edges),
        each(fly::<Prey>).filter::<With<Prey>>(),
        each(fly::<Hunter>).filter::<(With<Hunter>, Without<Prey>)>(),
    ));
    let live = Group::new("live").add_all((bite, each(age), breed::<Prey>, breed::<Hunter>));
    schedule.add_all((sort_rows.run_if(|time: Time| time.tick().is_multiple_of(TICKS_PER_SORT)), look, steer, live))?;
    Ok(())
}

/// The grids are left out, since each tick rebuilds them before it reads them.
pub fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.add::<Pos>();
    registry.add::<Vel>();
    registry.add::<Steer>();
    registry.add::<Life>();
    registry.add::<Prey>();
    registry.add::<Hunter>();
    registry.singleton::<Sky>("sky").hashed().saved();
    registry.singleton::<Tally>("tally").hashed().saved();
    registry.leave_out::<Grid<Prey>>();
    registry.leave_out::<Grid<Hunter>>();
    registry
}
