//! Generation 0. Each shard makes only its own rows of it.

use crate::flags::Flags;
use heddle_ecs::StateHasher;
use heddle_ecs::prelude::*;
use heddle_examples::census::Live;
use heddle_examples::cli::Outcome;
use heddle_examples::pattern::Pattern;
use std::fmt;

pub enum Start {
    Pattern(Pattern),
    Soup { side: i64, seed: u64 },
}

impl Start {
    pub fn from_flags(flags: &Flags) -> Outcome<Self> {
        match (flags.soup, &flags.life.pattern) {
            (Some(side), _) => Ok(Self::Soup { side, seed: flags.seed }),
            (None, Some(_)) => flags.life.read().map(Self::Pattern),
            (None, None) => Err("give --pattern FILE or --soup SIDE; see --help".into()),
        }
    }

    pub fn spawn(&self, world: &mut World, owns_row: impl Fn(i64) -> bool) {
        match *self {
            Self::Pattern(ref pattern) => {
                let cells = pattern.cells().iter().filter(|cell| owns_row(cell.y));
                world.spawn_batch(cells.map(|cell| Live { x: cell.x, y: cell.y }));
            }
            Self::Soup { side, seed } => {
                for y in (0..side).filter(|&y| owns_row(y)) {
                    // A stream for each row, so that the soup is the same however it is shared out.
                    let mut rng = Rng::from_seed(seed).for_key(y as u64);
                    world.spawn_batch((0..side).filter(|_| rng.chance(0.5)).map(|x| Live { x, y }));
                }
            }
        }
    }
}

/// Tells one start from another, so that a peer or checkpoint of another is refused.
impl fmt::Display for Start {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Soup { side, seed } => write!(f, "--soup {side} --seed {seed}"),
            Self::Pattern(pattern) => {
                let mut hasher = StateHasher::new();
                for cell in pattern.cells() {
                    hasher.write(&(cell.x, cell.y));
                }
                write!(f, "pattern {:016x} of {} cells", hasher.finish(), pattern.cells().len())
            }
        }
    }
}
