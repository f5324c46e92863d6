//! A derived query struct and a derived bundle, each against the tuple of its fields. They should cost the same.
//! `heddle-required` spawns the same entities with two of the three components required rather than given.

use harness::{Case, Harness, Threads::*, case};
use heddle_ecs::prelude::*;
use heddle_ecs::{Bundle, QueryData, SystemConfig};

pub const CASES: &[Case] = &[
    case("derived_rows", "heddle-tuple", One, |h| rows(h, each(travel).into_system())),
    case("derived_rows", "heddle-struct", One, |h| rows(h, each(travel_by_struct).into_system())),
    case("derived_for_each", "heddle-tuple", One, |h| rows(h, for_each.into_system())),
    case("derived_for_each", "heddle-struct", One, |h| rows(h, for_each_by_struct.into_system())),
    case("derived_spawn", "heddle-tuple", One, |h| spawn(h, || (Pos(0.0), Vel(1.0), Boost(2.0)))),
    case("derived_spawn", "heddle-struct", One, |h| spawn(h, || Ship(Pos(0.0), Vel(1.0), Boost(2.0)))),
    case("derived_spawn", "heddle-required", One, |h| spawn(h, || Engine)),
];

const ENTITIES: usize = 10_000;

#[derive(Component)]
struct Pos(f32);
#[derive(Component)]
struct Vel(f32);
#[derive(Component)]
struct Boost(f32);
#[derive(Component)]
#[heddle(requires(Pos(0.0), Vel(1.0)))]
struct Engine;

#[derive(Bundle)]
struct Ship(Pos, Vel, Boost);

#[derive(QueryData)]
struct Mover<'w> {
    pos: &'w mut Pos,
    vel: &'w Vel,
    boost: Option<&'w Boost>,
}

fn travel(pos: &mut Pos, vel: &Vel, boost: Option<&Boost>) {
    pos.0 += vel.0 * boost.map_or(1.0, |boost| boost.0);
}

fn travel_by_struct(mover: Mover) {
    travel(mover.pos, mover.vel, mover.boost);
}

fn for_each(mut movers: Query<(&mut Pos, &Vel, Option<&Boost>)>) {
    movers.for_each(|(pos, vel, boost)| travel(pos, vel, boost));
}

fn for_each_by_struct(mut movers: Query<Mover>) {
    movers.for_each(travel_by_struct);
}

fn rows(h: &Harness, system: SystemConfig) {
    let mut world = World::new();
    world.spawn_batch((0..ENTITIES).map(|_| (Pos(0.0), Vel(1.0), Boost(2.0))));
    let mut schedule = Schedule::with_threads(1).unwrap();
    schedule.add(system).unwrap();
    let checksum = |world: &mut World| world.query::<&Pos>().iter().map(|pos| pos.0 as u64).sum();
    h.run(world, |world| schedule.tick(world, 1.0).unwrap(), checksum);
}

fn spawn<B: Bundle>(h: &Harness, bundle: impl Fn() -> B) {
    let refill = |world: &mut World| {
        world.clear().unwrap();
        for _ in 0..ENTITIES {
            world.spawn(bundle());
        }
    };
    h.run(World::new(), refill, |world| world.query::<(&Pos, &Vel)>().count() as u64);
}
