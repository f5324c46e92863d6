//! Heddle's indexes: by value against a `HashMap` kept by hand, and in space against trees that are rebuilt each tick.

use crate::setup::{tick, world_of};
use harness::{Case, Harness, Threads::*, case};
use heddle_ecs::prelude::*;
use heddle_ecs::{Keyed, Located, SpatialIndex, SystemConfig, ValueIndex};
use rustc_hash::FxHashMap;
use scenario_peers::model::{pick, space};

pub const CASES: &[Case] = &[
    case("index_value", "limit", One, plain_map),
    case("index_value", "heddle-by-hand", One, map_by_hand),
    case("index_value", "heddle", One, value_index),
    case("index_space", "heddle-1t", One, |h| points(h, each(sum_within).into_system())),
    case("index_space", "heddle-2t", Own, |h| points(h, each(sum_within).into_system())),
    case("index_nearest", "heddle-1t", One, |h| points(h, each(sum_nearest).into_system())),
    case("index_nearest", "heddle-2t", Own, |h| points(h, each(sum_nearest).into_system())),
];

// `index_value`: 1% of the entities get a new key, and then keys are looked up and their holders' numbers added up.

const ENTITIES: usize = 100_000;
const KEYS: usize = 50_000;
const CHANGES: usize = ENTITIES / 100;
const LOOKUPS: usize = 10_000;

struct Owner(u32);
impl Component for Owner {}
impl Keyed for Owner {
    type Key = u32;

    fn key(&self) -> u32 {
        self.0
    }
}

fn key(i: usize) -> u32 {
    pick(i, KEYS) as u32
}

/// The number of each entity that changes in `tick`, and its new key.
fn changes(tick: usize) -> impl Iterator<Item = (usize, u32)> {
    (tick * CHANGES..(tick + 1) * CHANGES).map(|i| (pick(i, ENTITIES), key(ENTITIES + i)))
}

fn lookups(tick: usize) -> impl Iterator<Item = u32> {
    (tick * LOOKUPS..(tick + 1) * LOOKUPS).map(key)
}

/// It has a fast hasher, and keeps a key's holders in any order.
struct HandKept(FxHashMap<u32, Vec<u32>>);

impl HandKept {
    fn new() -> Self {
        let mut map = FxHashMap::<u32, Vec<u32>>::default();
        for number in 0..ENTITIES {
            map.entry(key(number)).or_default().push(number as u32);
        }
        Self(map)
    }

    fn change(&mut self, number: usize, key: &mut u32, new: u32) {
        let holders = self.0.get_mut(key).unwrap();
        holders.swap_remove(holders.iter().position(|&holder| holder == number as u32).unwrap());
        self.0.entry(new).or_default().push(number as u32);
        *key = new;
    }

    fn look_up(&self, tick: usize, total: &mut u64) {
        for key in lookups(tick) {
            for &number in self.0.get(&key).map_or(&[][..], Vec::as_slice) {
                *total += u64::from(number);
            }
        }
    }
}

fn plain_map(h: &Harness) {
    let mut keys: Vec<_> = (0..ENTITIES).map(key).collect();
    let mut map = HandKept::new();
    let mut now = 0;
    let tick = |total: &mut u64| {
        for (number, new) in changes(now) {
            map.change(number, &mut keys[number], new);
        }
        map.look_up(now, total);
        now += 1;
    };
    h.run(0, tick, |total| *total);
}

/// An entity's number is its slot.
fn owners() -> (World, Vec<Entity>) {
    let mut world = World::new();
    world.set_singleton(0u64);
    let ids = world.spawn_batch((0..ENTITIES).map(|number| Owner(key(number))));
    (world, ids)
}

fn total(world: &mut World) -> u64 {
    *world.singleton().unwrap()
}

fn map_by_hand(h: &Harness) {
    let (mut world, ids) = owners();
    world.set_singleton(HandKept::new());
    let write = move |mut owners: Query<&mut Owner>, mut map: ResMut<HandKept>, time: Time| {
        for (number, new) in changes(time.tick() as usize) {
            map.change(number, &mut owners.get_mut(ids[number]).unwrap().0, new);
        }
    };
    let read = |map: Res<HandKept>, mut total: ResMut<u64>, time: Time| map.look_up(time.tick() as usize, &mut total);
    tick(h, world, [write.into_system(), read.into_system()], total);
}

fn value_index(h: &Harness) {
    let (world, ids) = owners();
    let write = move |mut owners: Query<&mut Owner>, time: Time| {
        for (number, new) in changes(time.tick() as usize) {
            owners.get_mut(ids[number]).unwrap().0 = new;
        }
    };
    let read = |owners: ValueIndex<Owner>, mut total: ResMut<u64>, time: Time| {
        for key in lookups(time.tick() as usize) {
            for entity in owners.get(&key) {
                *total += u64::from(entity.slot());
            }
        }
    };
    tick(h, world, [write.into_system(), read.into_system()], total);
}

// `index_space` and `index_nearest`, which the peers' model defines.

struct Pos([f32; 2]);
struct Vel([f32; 2]);
struct Sum(f32);
impl Component for Pos {}
impl Component for Vel {}
impl Component for Sum {}
impl Located for Pos {
    type Point = [f32; 2];

    fn point(&self) -> [f32; 2] {
        self.0
    }
}

fn sum_within(sum: &mut Sum, pos: &Pos, points: SpatialIndex<Pos>) {
    sum.0 = points.around(pos.0).within(space::RADIUS).map(|found| found.distance_squared).sum();
}

fn sum_nearest(sum: &mut Sum, pos: &Pos, points: SpatialIndex<Pos>) {
    sum.0 = points.around(pos.0).k_nearest(space::NEAREST).iter().map(|found| found.distance_squared).sum();
}

fn points(h: &Harness, search: SystemConfig) {
    let world = world_of(space::POINTS, |i| {
        let (place, velocity) = space::start(i);
        (Pos(place), Vel(velocity), Sum(0.0))
    });
    let travel = each(|pos: &mut Pos, vel: &mut Vel| space::travel(&mut pos.0, &mut vel.0));
    let checksum = |world: &mut World| space::checksum(world.query::<&Sum>().iter().map(|sum| sum.0));
    tick(h, world, [travel.into_system(), search], checksum);
}
