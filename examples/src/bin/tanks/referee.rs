//! The course of a game: score, lives, waves, and who enters the arena when.

use crate::arena::{COLUMNS, Heading, Point, ROWS};
use crate::pieces::{Armour, Autopilot, Body, News, Orders, Shell, Shield, Tank, Team};
use crate::settings::Settings;
use heddle_ecs::prelude::*;
use heddle_ecs::{Provided, StateHash};

pub const POINTS_A_TANK: u64 = 100;
const HOME: Point = Point::tile(COLUMNS / 2, ROWS - 1);
/// None is in line with `HOME`.
const GATES: [Point; 4] = [Point::tile(0, 0), Point::tile(8, 0), Point::tile(16, 0), Point::tile(COLUMNS - 1, 0)];
const MOST_ENEMIES: usize = 5;
/// In steps, as are the next two.
const BREAK: u32 = 90;
const BETWEEN_ENEMIES: u32 = 100;
const SHIELD: u32 = 150;

/// The game world's singleton.
#[derive(Clone, StateHash)]
pub struct Game {
    pub score: u64,
    pub lives: u32,
    pub wave: u32,
    /// The enemies of this wave that have not entered yet.
    pub reserves: u32,
    /// Steps until the next enemy may enter.
    gate_timer: u32,
    /// Steps until the next wave, or the player's next tank.
    break_timer: u32,
}

impl Game {
    pub fn new(lives: u32) -> Self {
        Self { score: 0, lives, wave: 0, reserves: 0, gate_timer: 0, break_timer: 0 }
    }

    pub fn is_over(&self) -> bool {
        self.lives == 0
    }
}

pub fn systems() -> Group {
    // The inner group applies its commands as it ends, so tanks enter an arena that is already cleared and built.
    Group::new("referee").add_all((keep_score, Group::new("waves").add(start_wave), admit_player, admit_enemy))
}

fn keep_score(mut news: Events<News>, mut game: ResMut<Game>) {
    game.gate_timer = game.gate_timer.saturating_sub(1);
    game.break_timer = game.break_timer.saturating_sub(1);
    for news in news.read() {
        match news {
            News::Wreck(_, Team::Enemy) => game.score += POINTS_A_TANK,
            News::Wreck(_, Team::Player) => game.lives -= 1,
            News::Wave(_) | News::Hit(_) => continue,
        }
        game.break_timer = BREAK;
    }
}

fn enemies(tanks: &Query<&Tank>) -> usize {
    tanks.iter().filter(|tank| tank.team == Team::Enemy).count()
}

fn start_wave(
    pieces: Query<Entity, Or<(With<Body>, With<Shell>)>>,
    tanks: Query<&Tank>,
    mut game: ResMut<Game>,
    mut rng: Rng,
    mut commands: Commands,
) {
    if game.reserves > 0 || enemies(&tanks) > 0 || game.break_timer > 0 || game.is_over() {
        return;
    }
    game.wave += 1;
    game.reserves = 2 + game.wave;
    game.gate_timer = BREAK;
    commands.send(News::Wave(game.wave));
    for piece in &pieces {
        commands.despawn(piece);
    }

    // Steel stands only where column and row are both odd, so it never shuts a tank in.
    for (column, row) in (0..=COLUMNS / 2).flat_map(|column| (1..ROWS - 1).map(move |row| (column, row))) {
        let is_steel = column % 2 == 1 && row % 2 == 1 && rng.chance(0.3);
        let is_brick = !is_steel && rng.chance(0.16);
        let mirrored = Some(COLUMNS - 1 - column).filter(|&mirrored| mirrored != column);
        for wall in mirrored.into_iter().chain([column]).map(|column| Body::on(Point::tile(column, row))) {
            if is_steel {
                commands.spawn(wall);
            } else if is_brick {
                commands.spawn((wall, Armour(2)));
            }
        }
    }
}

fn admit_player(
    tanks: Query<&Tank>,
    bodies: Query<&Body>,
    game: Res<Game>,
    settings: Provided<Settings>,
    mut commands: Commands,
) {
    let is_due = !game.is_over() && game.break_timer == 0 && tanks.count() == enemies(&tanks);
    if is_due && bodies.iter().all(|body| body.tile != HOME) {
        let tank = Tank { team: Team::Player, heading: Heading::Up, speed: 8, reload: 0 };
        let player = commands.spawn((tank, Body::on(HOME), Armour(1), Orders::default(), Shield(SHIELD)));
        if settings.autopilot {
            commands.insert(player, Autopilot);
        }
    }
}

/// Later waves are faster, and bring tanks that take two hits.
fn admit_enemy(
    tanks: Query<&Tank>,
    bodies: Query<&Body>,
    mut game: ResMut<Game>,
    mut rng: Rng,
    mut commands: Commands,
) {
    let gate = GATES[rng.range(0..GATES.len())];
    let is_due = game.reserves > 0 && game.gate_timer == 0 && enemies(&tanks) < MOST_ENEMIES;
    if is_due && bodies.iter().all(|body| body.tile != gate) {
        game.reserves -= 1;
        game.gate_timer = BETWEEN_ENEMIES;
        let speed = 3 + game.wave.min(9) as i32 / 3;
        let armour = Armour(if rng.range(0..6) + 1 < game.wave { 2 } else { 1 });
        let tank = Tank { team: Team::Enemy, heading: Heading::Down, speed, reload: BREAK };
        commands.spawn((tank, Body::on(gate), armour, Orders::default(), Autopilot));
    }
}
