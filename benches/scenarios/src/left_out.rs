//! A restore that keeps two left-out table components, of which every other entity has only one. So each row goes to
//! another table than the row before it. Ten times the entities should cost about ten times as much.

use harness::{Case, Harness, Threads::*, case};
use heddle_ecs::prelude::*;

pub const CASES: &[Case] = &[
    case("restore_left_out", "heddle-10k", One, |h| restore(h, 10_000)),
    case("restore_left_out", "heddle-100k", One, |h| restore(h, 100_000)),
];

#[derive(Component, Clone)]
struct Hp(#[allow(dead_code)] u32);
#[derive(Component)]
struct Sprite(#[allow(dead_code)] u32);
#[derive(Component)]
struct Highlight;

fn restore(h: &Harness, entities: u32) {
    let mut registry = Registry::new();
    registry.add::<Hp>();
    registry.leave_out::<Sprite>().leave_out::<Highlight>();
    let mut world = World::new();
    let all = world.spawn_batch((0..entities).map(|i| (Hp(i), Sprite(i))));
    let snapshot = world.snapshot(&registry).unwrap();
    for &entity in all.iter().step_by(2) {
        world.insert(entity, Highlight).unwrap();
    }
    h.run(world, |world| world.restore(&registry, &snapshot).unwrap(), |_| 0);
}
