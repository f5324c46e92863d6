//! The UI world: sparks and captions. They move with the frame rate, and never affect the game or its hash.

use crate::arena::{COLUMNS, Point, ROWS, TILE};
use crate::pieces::{News, Team};
use crate::referee::POINTS_A_TANK;
use heddle_ecs::prelude::*;
use heddle_ecs::{Manager, ManagerMut};

/// The singleton that marks the UI world.
pub struct Ui;

/// Carries the news out of the game world: a manager belongs to the runtime, so both worlds reach it.
#[derive(Default)]
pub struct Bulletin(Vec<News>);

impl Manager for Bulletin {}

/// Something that moves in a line for a while, in units and seconds.
#[derive(Component)]
pub struct Drift {
    place: [f32; 2],
    velocity: [f32; 2],
    pub seconds_left: f32,
}

#[derive(Component)]
pub struct Spark;

#[derive(Component)]
pub struct Caption(pub String);

impl Drift {
    fn new(from: Point, velocity: [f32; 2], seconds_left: f32) -> Self {
        Self { place: [from.x as f32, from.y as f32], velocity, seconds_left }
    }

    pub fn at(&self) -> Point {
        Point { x: self.place[0] as i32, y: self.place[1] as i32 }
    }
}

/// Runs on the game world.
pub fn post_bulletin(mut news: Events<News>, mut bulletin: ManagerMut<Bulletin>) {
    bulletin.0.extend(news.read());
}

pub fn systems() -> Group {
    Group::new("ui").add(show_bulletin).add(each(drift))
}

fn show_bulletin(mut bulletin: ManagerMut<Bulletin>, mut rng: Rng, mut commands: Commands) {
    for news in bulletin.0.drain(..) {
        match news {
            News::Wave(wave) => {
                let middle = Point::tile(COLUMNS / 2, ROWS / 2);
                commands.spawn((Caption(format!("  WAVE {wave}  ")), Drift::new(middle, [0.0; 2], 1.5)));
            }
            News::Hit(at) => commands.spawn_batch((0..4).map(|_| spark(at, 0.2, &mut rng))),
            News::Wreck(at, team) => {
                commands.spawn_batch((0..30).map(|_| spark(at, 0.7, &mut rng)));
                if team == Team::Enemy {
                    commands.spawn((Caption(format!("+{POINTS_A_TANK}")), Drift::new(at, [0.0, -TILE as f32], 1.0)));
                }
            }
        }
    }
}

fn spark(at: Point, most_seconds: f32, rng: &mut Rng) -> (Spark, Drift) {
    let velocity = [(); 2].map(|()| rng.range(-3.0..3.0) * TILE as f32);
    (Spark, Drift::new(at, velocity, rng.range(0.3..1.0) * most_seconds))
}

fn drift(entity: Entity, drift: &mut Drift, time: Time, mut commands: Commands) {
    drift.place = [0, 1].map(|axis| drift.place[axis] + drift.velocity[axis] * time.delta());
    drift.seconds_left -= time.delta();
    if drift.seconds_left <= 0.0 {
        commands.despawn(entity);
    }
}
