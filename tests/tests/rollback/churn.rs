//! A world that changes in every way that there is, by chance.

use heddle_ecs::prelude::*;
use heddle_ecs::{Mut, Relation, StateHash};
use heddle_tests::eager_schedule;
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};

#[derive(Component, Clone, Debug, PartialEq, StateHash, Serialize, Deserialize)]
#[heddle(name = "pos", hashed, saved)]
pub struct Pos {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Clone, Debug, PartialEq, StateHash, Serialize, Deserialize)]
#[heddle(name = "hp", hashed, saved)]
pub struct Hp(pub u64);

#[derive(Component, Clone, StateHash, Serialize, Deserialize)]
#[heddle(name = "tag", hashed, saved)]
pub struct Tag;

#[derive(Component, Clone, Default, StateHash, Serialize, Deserialize)]
#[heddle(name = "bag", hashed, saved, packed)]
pub struct Bag {
    pub order: Vec<u8>,
    pub seen: HashSet<u32>,
    pub counts: HashMap<String, u32>,
}

#[derive(Clone, StateHash, Serialize, Deserialize)]
pub struct Likes(pub u8);
impl Relation for Likes {}

#[derive(Clone, StateHash, Serialize, Deserialize)]
pub struct Alarm(pub u32);

pub fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.add::<Pos>();
    registry.add::<Hp>();
    registry.add::<Tag>();
    registry.add::<Bag>();
    registry.relation::<Likes>("likes").hashed().saved();
    registry.singleton::<u32>("score").hashed().saved();
    registry.event::<Alarm>("alarm").hashed().saved();
    registry
}

pub struct Churn {
    pub world: World,
    pub schedule: Schedule,
    pub rng: Rng,
}

fn drift(pos: &mut Pos, _: &Tag) {
    pos.x += 1.0;
}

fn heal(mut hp: Mut<Hp>, mut rng: Rng) {
    if rng.chance(0.005) {
        hp.0 += 1;
    }
}

/// It watches a type, so that some marks are part of the state.
fn count_healed(healed: Query<(), Changed<Hp>>, score: Option<ResMut<u32>>) {
    if let Some(mut score) = score {
        *score += healed.iter().count() as u32;
    }
}

impl Churn {
    pub fn new(seed: u64, threads: usize) -> Self {
        let mut world = World::with_seed(seed);
        world.spawn_batch((0..300).map(|n| (Pos { x: n as f32, y: 0.0 }, Hp(n))));
        world.spawn_batch((0..150).map(|n| Pos { x: 0.0, y: n as f32 }));
        let mut schedule = eager_schedule(threads);
        schedule.add_all((each(drift), each(heal), count_healed)).unwrap();
        Self { world, schedule, rng: Rng::from_seed(seed) }
    }

    /// Makes a few changes, and mostly ticks.
    pub fn step(&mut self) {
        for _ in 0..self.rng.range(0..4) {
            self.change();
        }
        if self.rng.chance(0.8) {
            self.schedule.tick(&mut self.world, 0.5).unwrap();
        }
    }

    fn change(&mut self) {
        let Self { world, rng, .. } = self;
        let all: Vec<_> = world.entities().collect();
        // The last rows are special, since taking one away moves no other.
        let entity = if rng.chance(0.2) { all[all.len() - 1] } else { all[rng.range(0..all.len())] };
        let other = all[rng.range(0..all.len().min(12))];
        let number = rng.range(0..200u32);
        // Some of these are refused, such as a link that would make a cycle.
        match rng.range(0..24) {
            0 => _ = world.spawn((Pos { x: f32::NAN, y: number as f32 }, Hp(u64::MAX / 2))),
            1 => _ = world.spawn_batch((0..number).map(|n| Pos { x: n as f32, y: -1.0 })),
            2 => _ = world.spawn(()),
            3 => _ = world.despawn(entity),
            4 => {
                _ = world.despawn(entity);
                world.spawn(Pos { x: 1.0, y: number as f32 });
            }
            5 => _ = world.insert(entity, Tag),
            6 => _ = world.remove::<Tag>(entity),
            7 => _ = world.insert(entity, Hp(number.into())),
            8 => _ = world.remove::<Hp>(entity),
            9 => _ = world.get_mut::<Pos>(entity).map(|pos| pos.y += 1.0),
            10 => _ = world.insert(other, Bag::default()),
            11 => _ = world.remove::<Bag>(other),
            12 => {
                if let Ok(bag) = world.get_mut::<Bag>(other) {
                    bag.order.insert(0, number as u8);
                    bag.seen.extend(number..number + 5);
                    bag.counts.extend((0..4).map(|n| (format!("k{n}"), number)));
                }
            }
            13 => _ = world.set_enabled(entity, rng.chance(0.5)),
            14 => _ = world.set_mask(entity, Mask::new((number % 2 + 1).into())),
            15 => _ = world.set_name(entity, &format!("n{}", number % 8)),
            16 => _ = world.set_parent(entity, other),
            17 | 18 => _ = world.relate(all[number as usize % 5], other, Likes(number as u8 % 2)),
            19 => _ = world.unrelate::<Likes>(all[number as usize % 5], other),
            20 if rng.chance(0.7) => _ = world.set_singleton(number),
            20 => _ = world.remove_singleton::<u32>(),
            21 => _ = world.send_after((number % 5).into(), Alarm(number)),
            22 => world.sort_rows_by_key(|hp: &Hp| hp.0 % 7),
            _ => world.shrink(),
        }
    }
}
