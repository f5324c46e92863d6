//! The settings, which the runtime injects into every system that takes a `Provided<Settings>`.

use crate::pieces::Team;

/// The seconds of one fixed step.
pub const STEP: f32 = 1.0 / 60.0;

pub struct Settings {
    pub lives: u32,
    /// Whether the player's tank drives itself.
    pub autopilot: bool,
    pub player_gun: Gun,
    pub enemy_gun: Gun,
}

pub struct Gun {
    /// Units a step. Less than half a tile, so that no shell jumps over anything.
    pub shell_speed: i32,
    pub reload_steps: u32,
}

impl Settings {
    pub fn new(lives: u32, autopilot: bool) -> Self {
        let player_gun = Gun { shell_speed: 22, reload_steps: 15 };
        let enemy_gun = Gun { shell_speed: 11, reload_steps: 100 };
        Self { lives, autopilot, player_gun, enemy_gun }
    }

    pub fn gun(&self, team: Team) -> &Gun {
        match team {
            Team::Player => &self.player_gun,
            Team::Enemy => &self.enemy_gun,
        }
    }
}
