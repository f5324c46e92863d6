//! A small program with an inspector, which ticks on a thread of its own.

use heddle_ecs::prelude::*;
use heddle_ecs::{Inspector, Keyed, Monitor, Relation, StateHash, ValueIndex};
use heddle_tests::eager_schedule;
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub const MARKUP: &str = "<img src=x onerror=alert(1)>";

#[derive(Component, Clone, StateHash, Serialize, Deserialize)]
#[heddle(name = "pos", hashed, saved)]
pub struct Pos {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Clone, StateHash, Serialize, Deserialize)]
#[heddle(name = "team", hashed, saved)]
pub struct Team(pub u8);

impl Keyed for Team {
    type Key = u8;

    fn key(&self) -> u8 {
        self.0
    }
}

#[derive(Component, Clone, StateHash, Serialize, Deserialize)]
#[heddle(name = "odd", hashed, saved)]
pub struct Odd {
    pub ratio: f64,
    pub serial: u64,
    pub motto: String,
    pub rival: Option<Entity>,
}

/// It is left out, and can be neither saved nor printed.
#[derive(Component)]
#[heddle(packed)]
pub struct Sprite(#[allow(dead_code)] u32);

#[derive(Clone, StateHash, Serialize, Deserialize)]
pub struct Owes(pub u32);
impl Relation for Owes {}

/// What the last system saw in its latest run.
#[derive(Clone, Default, StateHash, Serialize, Deserialize)]
pub struct Tally {
    pub team_nine: usize,
    pub team_changes: usize,
}

fn walk(pos: &mut Pos, team: &Team) {
    pos.x += f32::from(team.0);
}

/// It borrows every position in each tick, and changes only `y`.
fn bob(pos: &mut Pos, mut rng: Rng) {
    pos.y += rng.range(0.1..0.2);
}

fn tally(teams: ValueIndex<Team>, changed: Query<(), Changed<Team>>, time: Time, mut tally: ResMut<Tally>) {
    tally.team_nine = teams.count(&9);
    tally.team_changes += if time.tick() > 0 { changed.iter().count() } else { 0 };
}

pub fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.add::<Pos>();
    registry.add::<Team>();
    registry.add::<Odd>();
    registry.relation::<Owes>("owes").hashed().saved();
    registry.singleton::<Tally>("tally").hashed().saved();
    registry.leave_out::<Sprite>();
    registry
}

/// The entity 0v1 is the hero, 1v1 its child and its rival, and the other `extras` have only a place and a team.
pub fn build(extras: u32) -> (World, Schedule) {
    let mut world = World::new();
    let hero = world.spawn_named("hero", (Pos { x: 0.0, y: 0.0 }, Team(1), Sprite(7))).unwrap();
    let squire = world.spawn_named(MARKUP, (Pos { x: 0.0, y: 50.0 }, Team(0))).unwrap();
    let odd = Odd { ratio: f64::NAN, serial: u64::MAX, motto: MARKUP.into(), rival: Some(squire) };
    world.insert(hero, odd).unwrap();
    world.set_parent(squire, hero).unwrap();
    world.relate(hero, squire, Owes(3)).unwrap();
    world.spawn_batch(
        (0..extras).map(|n| (Pos { x: (n * 37 % 101) as f32, y: (n * 11 % 47) as f32 }, Team((n % 3) as u8))),
    );
    world.set_singleton(Tally::default());
    let mut schedule = eager_schedule(2);
    schedule.add_all((each(walk), each(bob), tally)).unwrap();
    (world, schedule)
}

pub struct Program {
    pub monitor: Monitor,
    stop: Arc<AtomicBool>,
    thread: JoinHandle<(World, Schedule)>,
}

impl Program {
    pub fn start(extras: u32, inspector: Inspector) -> Self {
        let (mut world, mut schedule) = build(extras);
        schedule.tick(&mut world, 1.0).unwrap();
        let monitor = schedule.serve_inspector(0, inspector).unwrap();
        let stop = Arc::new(AtomicBool::new(false));
        let is_stopped = stop.clone();
        let thread = thread::spawn(move || {
            while !is_stopped.load(Relaxed) {
                schedule.tick(&mut world, 1.0).unwrap();
                thread::sleep(Duration::from_millis(2));
            }
            (world, schedule)
        });
        Self { monitor, stop, thread }
    }

    /// Closes the monitor, which ends any pause, and gives the simulation back.
    pub fn finish(self) -> (World, Schedule) {
        self.stop.store(true, Relaxed);
        drop(self.monitor);
        self.thread.join().unwrap()
    }
}
