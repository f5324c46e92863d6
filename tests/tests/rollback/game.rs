//! A small game for two players, in which inputs decide what is spawned and which events are sent.

use heddle_ecs::StateHash;
use heddle_ecs::prelude::*;
use heddle_ecs::rollback::Timeline;
use heddle_tests::eager_schedule;
use serde::{Deserialize, Serialize};

/// How hard each player throws; 0 is no throw.
pub type Throws = Vec<u8>;

#[derive(Component, Clone, StateHash, Serialize, Deserialize)]
#[heddle(name = "ball", hashed, saved)]
pub struct Ball {
    pub height: i32,
    pub speed: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Landed(pub i32);

fn throw(throws: Res<Throws>, mut rng: Rng, mut commands: Commands) {
    for &strength in throws.iter().filter(|&&strength| strength > 0) {
        commands.spawn(Ball { height: rng.range(0..3), speed: strength.into() });
    }
}

/// The game, with a `ceiling` that the recorded one does not have.
pub fn game_with(threads: usize, ceiling: i32) -> (World, Schedule, Registry) {
    let mut registry = Registry::new();
    registry.add::<Ball>();
    let mut schedule = eager_schedule(threads);
    let fly = move |entity: Entity, ball: &mut Ball, mut commands: Commands| {
        ball.height = ceiling.min(ball.height + ball.speed);
        ball.speed -= 1;
        if ball.height < 0 {
            commands.despawn(entity);
            commands.send(Landed(ball.speed));
        }
    };
    schedule.add_all((throw, each(fly).named("fly"))).unwrap();
    (World::with_seed(3), schedule, registry)
}

pub fn game(threads: usize) -> (World, Schedule, Registry) {
    game_with(threads, i32::MAX)
}

pub fn timeline(threads: usize) -> Timeline<Throws> {
    let (world, schedule, registry) = game(threads);
    Timeline::new(world, schedule, registry, 0.1).unwrap()
}

/// What the players really do.
pub fn throws(tick: u64) -> Throws {
    vec![(tick % 3) as u8, (tick * tick % 7 % 4) as u8]
}

/// A plain run with the true inputs: the hash at each tick count, and each event with its tick.
pub fn plain_run(ticks: u64) -> (Vec<u64>, Vec<(u64, Landed)>) {
    let (mut world, mut schedule, mut registry) = game(1);
    registry.leave_out::<Throws>().leave_out::<Vec<(u64, Landed)>>();
    world.set_singleton(Vec::<(u64, Landed)>::new());
    let _noting = world.subscribe(|world, landed: &Landed| {
        let tick = world.tick_count();
        world.singleton_mut::<Vec<(u64, Landed)>>().unwrap().push((tick, *landed));
    });
    let mut hashes = vec![world.state_hash(&registry).unwrap()];
    for tick in 0..ticks {
        world.set_singleton(throws(tick));
        schedule.tick(&mut world, 0.1).unwrap();
        hashes.push(world.state_hash(&registry).unwrap());
    }
    (hashes, world.remove_singleton().unwrap())
}

/// Plays with wrong guesses, each of which is corrected twice: wrongly at first, and rightly after five ticks.
pub fn play_with_guesses(timeline: &mut Timeline<Throws>, ticks: u64) {
    let start = timeline.next_tick();
    for now in start..ticks + 5 {
        if now < ticks {
            timeline.advance(vec![throws(now)[0], 1]).unwrap();
        }
        if (start + 2..ticks + 2).contains(&now) {
            timeline.correct(now - 2, vec![1, 1]).unwrap();
        }
        if now >= start + 5 {
            timeline.correct(now - 5, throws(now - 5)).unwrap();
            timeline.confirm(now - 4).unwrap();
        }
    }
}
