//! What the players press. Their inputs are all that the peers send each other.

use heddle_ecs::{Rng, StateHash};

/// A player changes input about once in this many ticks.
const MEAN_HOLD: f64 = 12.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, StateHash)]
pub enum Player {
    A,
    B,
}

/// One player's controls in one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, StateHash)]
pub struct Input {
    /// Which way the player's units march: -1, 0 or 1 on each axis.
    pub stick: [i8; 2],
    pub fire: bool,
}

/// Both players' controls in the current tick.
#[derive(Clone, Copy, Debug, Default, StateHash)]
pub struct Inputs {
    pub a: Input,
    pub b: Input,
}

impl Inputs {
    pub fn of(self, player: Player) -> Input {
        match player {
            Player::A => self.a,
            Player::B => self.b,
        }
    }
}

/// The inputs of each tick of a match between two restless players.
pub fn script(seed: u64) -> impl Iterator<Item = Inputs> {
    let mut rng = Rng::from_seed(seed);
    let mut held = Inputs::default();
    std::iter::repeat_with(move || {
        for input in [&mut held.a, &mut held.b] {
            if rng.chance(MEAN_HOLD.recip()) {
                *input = Input { stick: [rng.range(-1..2), rng.range(-1..2)], fire: rng.chance(0.5) };
            }
        }
        held
    })
}
