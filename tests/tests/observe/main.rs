//! Profiling, the tick report, DOT export, spans and the monitor, in a program with no counting allocator.

mod dot;
mod figures;
#[cfg(feature = "monitor")]
mod http;
#[cfg(feature = "monitor")]
mod inspected;
#[cfg(feature = "monitor")]
mod inspector;
#[cfg(feature = "monitor")]
mod monitor;
mod report;
mod spans;
mod tiles;

use heddle_ecs::prelude::*;
use heddle_ecs::{ProfileRow, SystemId};

struct Pos(u32);
struct Vel(u32);
impl Component for Pos {}
impl Component for Vel {}

fn world_of(entities: u32) -> World {
    let mut world = World::new();
    world.spawn_batch((0..entities).map(|n| (Pos(n), Vel(n % 7))));
    world.set_singleton(0u32);
    world
}

fn tick(schedule: &mut Schedule, world: &mut World, ticks: usize) {
    (0..ticks).for_each(|_| schedule.tick(world, 1.0).unwrap());
}

fn turn_profiling_on(schedule: &mut Schedule) -> Result<(), heddle_ecs::Error> {
    schedule.set_profiling(true);
    Ok(())
}

fn row(schedule: &Schedule, id: SystemId) -> ProfileRow {
    schedule.profile().get(id).unwrap().clone()
}

fn travel(pos: &mut Pos, vel: &Vel) {
    pos.0 += vel.0;
}

fn steer(pos: &Pos, vel: &mut Vel) {
    vel.0 = pos.0 % 5;
}

fn count(mut ticks: ResMut<u32>) {
    *ticks += 1;
}

fn breed(mut commands: Commands) {
    commands.spawn((Pos(0), Vel(1)));
}
