//! Snapshots and saves of a million entities, against the same work on bare `Vec`s.
//!
//! The limit holds the same bytes as the world: both components, and for each entity its id and its slot.

use harness::{Case, Harness, Threads::*, case};
use heddle_ecs::prelude::*;
use heddle_ecs::{Format, Snapshot};
use serde::{Deserialize, Serialize};
use std::hint::black_box;

pub const CASES: &[Case] = &[
    case("snapshot", "limit", One, copy),
    case("snapshot", "heddle", One, snapshot),
    case("restore", "limit", One, copy),
    case("restore", "heddle", One, restore),
    case("save", "limit", One, encode),
    case("save", "heddle", One, save),
    case("load", "limit", One, decode),
    case("load", "heddle", One, load),
];

const ENTITIES: u32 = 1_000_000;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Place([f32; 3]);
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Speed([f32; 3]);
impl Component for Place {}
impl Component for Speed {}

fn body(i: u32) -> (Place, Speed) {
    (Place([i as f32, 0.0, 0.0]), Speed([1.0; 3]))
}

/// Components and ids.
type Columns = (Vec<Place>, Vec<Speed>, Vec<u64>);

fn columns() -> Columns {
    (0..ENTITIES).map(|i| (body(i).0, body(i).1, 1 << 32 | u64::from(i))).collect()
}

fn world() -> (World, Registry) {
    let (mut world, mut registry) = (World::new(), Registry::new());
    world.spawn_batch((0..ENTITIES).map(body));
    registry.component::<Place>("place").saved();
    registry.component::<Speed>("speed").saved();
    (world, registry)
}

fn copy(h: &Harness) {
    let (from, slots) = (columns(), vec![[1u32; 3]; ENTITIES as usize]);
    let tick = |(to, to_slots): &mut (Columns, Vec<[u32; 3]>)| {
        to.0.clone_from(&from.0);
        to.1.clone_from(&from.1);
        to.2.clone_from(&from.2);
        to_slots.clone_from(&slots);
    };
    h.run(Default::default(), tick, |_| 0);
}

fn snapshot(h: &Harness) {
    let (world, registry) = world();
    h.run(Snapshot::new(), |snapshot| world.snapshot_into(&registry, snapshot).unwrap(), |_| 0);
}

fn restore(h: &Harness) {
    let (world, registry) = world();
    let snapshot = world.snapshot(&registry).unwrap();
    h.run(world, |world| world.restore(&registry, &snapshot).unwrap(), |_| 0);
}

fn encode(h: &Harness) {
    h.run(columns(), |columns| _ = black_box(rmp_serde::to_vec(columns).unwrap()), |_| 0);
}

fn save(h: &Harness) {
    let (world, registry) = world();
    h.run(world, |world| _ = black_box(world.save(&registry, Format::Binary).unwrap()), |_| 0);
}

fn decode(h: &Harness) {
    let bytes = rmp_serde::to_vec(&columns()).unwrap();
    h.run(columns(), |columns| *columns = rmp_serde::from_slice(&bytes).unwrap(), |_| 0);
}

fn load(h: &Harness) {
    let (world, registry) = world();
    let saved = world.save(&registry, Format::Binary).unwrap();
    h.run(world, |world| world.load(&registry, &saved).unwrap(), |_| 0);
}
