//! Makes Heddle's worlds and schedules for the tuned suite and the scenarios.

use crate::workloads::*;
use harness::Harness;
use heddle_ecs::prelude::*;
use heddle_ecs::{Bundle, SystemConfig};

macro_rules! components {
    ($($t:ty),*) => {$(impl Component for $t {})*};
}

components!(Transform, Position, Rotation, Velocity, Acceleration, Force, Data, A, B, C, D, E, Expires, Tracked);
impl<T: Send + Sync + 'static> Component for SlotOf<T> {}

pub fn digest<T: Component + Digest>(world: &mut World) -> u64 {
    sum(world.query::<&T>().iter().map(T::digest))
}

pub fn world_of<T: Bundle>(len: usize, row: impl Fn(usize) -> T) -> World {
    let mut world = World::new();
    world.spawn_batch((0..len).map(row));
    world
}

pub fn schedule_of(h: &Harness, systems: impl IntoIterator<Item = SystemConfig>) -> Schedule {
    let mut schedule = Schedule::with_threads(1 + h.parallel as usize).unwrap();
    systems.into_iter().for_each(|system| _ = schedule.add(system).unwrap());
    schedule
}

/// Times the ticks of `systems` on `world`.
pub fn tick(
    h: &Harness,
    world: World,
    systems: impl IntoIterator<Item = SystemConfig>,
    checksum: impl FnOnce(&mut World) -> u64,
) {
    let mut schedule = schedule_of(h, systems);
    h.run(world, |w| schedule.tick(w, 1.0 / 60.0).unwrap(), checksum);
}
