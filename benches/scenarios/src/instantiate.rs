//! Copies of a three-entity prefab, against spawning and linking the same entities by hand.

use harness::{Case, Harness, Threads::*, case};
use heddle_ecs::prelude::*;
use heddle_ecs::{Prefab, PrefabBuilder};
use scenario_peers::model::instantiate::*;

pub const CASES: &[Case] = &[
    case("instantiate", "heddle", One, directly),
    case("instantiate", "heddle-commands", One, by_command),
    case("instantiate", "heddle-by-hand", One, by_hand),
];

#[derive(Component, Clone, Copy)]
struct Place([f32; 3]);
#[derive(Component, Clone, Copy)]
struct Hp(u32);
#[derive(Component, Clone, Copy)]
struct Ammo(u32);
#[derive(Component, Clone, Copy)]
struct Range(u32);

fn tank() -> Prefab {
    let mut registry = Registry::new();
    registry.add::<Place>();
    registry.add::<Hp>();
    registry.add::<Ammo>();
    registry.add::<Range>();
    let mut tank = PrefabBuilder::new(&registry, (Place(PLACE), Hp(HP))).unwrap();
    tank.add_child(tank.root(), "turret", (Place(PLACE), Ammo(AMMO))).unwrap();
    tank.add_child(tank.root(), "radar", (Place(PLACE), Range(RANGE))).unwrap();
    tank.build().unwrap()
}

/// `make_copies` spawns the tanks of one tick, and lists them.
fn measure(h: &Harness, mut make_copies: impl FnMut(&mut World, &mut Vec<Entity>)) {
    let tick = |(world, tanks): &mut (World, Vec<Entity>)| {
        for old in tanks.drain(..) {
            world.despawn_tree(old).unwrap();
        }
        make_copies(world, tanks);
    };
    h.run((World::new(), Vec::new()), tick, |(world, _)| {
        let mut total = 0;
        for entity in world.entities() {
            total += u32::from(world.get::<Place>(entity).is_ok_and(|place| place.0 == PLACE));
            total += world.get::<Hp>(entity).map_or(0, |hp| hp.0);
            if world.parent(entity).is_some() {
                total += world.get::<Ammo>(entity).map_or(0, |ammo| ammo.0);
                total += world.get::<Range>(entity).map_or(0, |range| range.0);
            }
        }
        total.into()
    });
}

fn directly(h: &Harness) {
    let prefab = tank();
    measure(h, |world, tanks| {
        for _ in 0..COPIES {
            tanks.push(world.instantiate(&prefab, ()).unwrap().root());
        }
    });
}

fn by_command(h: &Harness) {
    let prefab = tank();
    let mut buffer = CommandBuffer::new();
    measure(h, |world, tanks| {
        for _ in 0..COPIES {
            buffer.instantiate(&prefab, ());
        }
        buffer.flush(world).unwrap();
        tanks.extend(world.query::<(Entity, &Hp)>().iter().map(|(tank, _)| tank));
    });
}

fn by_hand(h: &Harness) {
    measure(h, |world, tanks| {
        for _ in 0..COPIES {
            let tank = world.spawn((Place(PLACE), Hp(HP)));
            let turret = world.spawn((Place(PLACE), Ammo(AMMO)));
            let radar = world.spawn((Place(PLACE), Range(RANGE)));
            world.set_parent(turret, tank).unwrap();
            world.set_parent(radar, tank).unwrap();
            tanks.push(tank);
        }
    });
}
