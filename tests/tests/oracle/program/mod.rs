//! A generated program, as plain data, and the arithmetic that its systems do. It uses nothing of Heddle.

mod fact;
mod order;
mod script;
mod tree;

pub use fact::*;
pub use order::*;
pub use script::*;
pub use tree::*;

/// An entity: its version in the high half, its slot in the low.
pub type Id = u64;

/// A component type, by number. Types 0 to 2 hold a value in tables, and 3 holds one packed. The rest have names.
pub type Kind = usize;

pub const VALUE_KINDS: usize = 4;
pub const TAG: Kind = 4;
/// A packed tag with hooks.
pub const HOOKED: Kind = 5;
/// A tag that requires the [`REQUIRED`] kinds.
pub const DEMANDING: Kind = 6;
/// Ties its entity to one of the game states.
pub const SCOPE: Kind = 7;
/// Holds an entity. Only the prefab has it.
pub const REFERENCE: Kind = 8;
pub const KINDS: usize = 9;

pub const PACKED_KINDS: [Kind; 2] = [3, HOOKED];
pub const REQUIRED: [Kind; 2] = [2, 3];
pub const DEFAULT_BITS: u64 = 7;
pub const BUNDLES: [&[Kind]; 6] = [&[0, 1], &[0, 1, 2, 3], &[0, 1, 2, TAG], &[2, 3, HOOKED], &[], &[1, 2, DEMANDING]];

/// A relation, by number. Each edge holds a float.
pub type Tie = usize;

pub const PLAIN: Tie = 0;
/// A source dies with any of its targets.
pub const CASCADING: Tie = 1;
/// Symmetric, with one target.
pub const PAIRING: Tie = 2;
/// Acyclic, with one target.
pub const CHAINING: Tie = 3;
pub const TIES: usize = 4;

/// How many game states there are. Each world starts in state 0.
pub const PHASES: u64 = 3;
pub const FIXED_STEP: f32 = 0.25;
/// The side of the square in which the spatial index's points lie.
pub const SIDE: f32 = 16.0;

#[derive(Clone, Debug)]
pub struct Program {
    pub worlds: usize,
    /// Whether a `Runtime` ticks the worlds together. Otherwise one schedule ticks them in turn.
    pub is_hosted: bool,
    /// Batches to spawn first in each world: a bundle and a count.
    pub population: Vec<(usize, u64)>,
    pub root: Vec<Node>,
    pub ticks: Vec<Tick>,
    /// Handlers turn some bulk replays into single ones.
    pub has_handlers: bool,
    pub is_wrapped: bool,
    pub trial: Trial,
}

#[derive(Clone, Debug)]
pub struct Tick {
    pub delta: f32,
    /// The mask of each run.
    pub runs: Vec<u64>,
    /// They take effect after this tick.
    pub edits: Vec<Edit>,
    /// Whether they are made before the tick ends, so that they have to wait.
    pub edits_early: bool,
}

/// How Heddle is made to run a program. None of it may change the result, so the model never reads it.
#[derive(Clone, Debug)]
pub struct Trial {
    pub interruption: Interruption,
    /// The interruption comes before this tick, counted round the program's ticks.
    pub tick: usize,
    /// The place among the thread counts of the one run that is not interrupted.
    pub undisturbed: usize,
    /// Every other run is profiled. This says whether the first is.
    pub profiles_first: bool,
    /// Whether threads are held up at random.
    pub stalls: bool,
    /// Whether snapshots and deltas look only at what was written.
    pub tracks_writes: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Interruption {
    /// Takes a snapshot, runs `detour` other ticks, and restores it.
    Rewind { detour: usize, shrinks: bool },
    /// Saves, and goes on in new worlds with a new schedule.
    Load { is_json: bool },
    /// From then on, a world that is fed with deltas, a mirror and a look-only pass must each agree with the world.
    Followers,
}

impl Program {
    /// The value of the `row`th founder of a batch, which differs from world to world.
    pub fn founding_value(world: usize, row: u64) -> u64 {
        row + 37 * world as u64
    }

    pub fn seed(world: usize) -> u64 {
        mix(1, world as u64)
    }
}

/// Every input, and their order, shows in the result.
pub fn mix(first: u64, second: u64) -> u64 {
    let product = (first.rotate_left(23) ^ second).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    product ^ (product >> 29)
}

/// Mixes a whole list.
pub fn digest(words: impl IntoIterator<Item = u64>) -> u64 {
    words.into_iter().fold(0, mix)
}

pub fn pick<E: Copy>(items: &[E], hash: u64) -> E {
    items[(hash % items.len() as u64) as usize]
}

/// A float with a full mantissa, so that a sum in another order has other bits.
pub fn float(bits: u64) -> f32 {
    (bits % 100_003) as f32 / 7.0 - 7000.0
}

/// Where a value of kind 2 is. The points lie on a coarse grid, so that distances often tie, and a few are nowhere.
pub fn point(bits: u64) -> [f32; 2] {
    if bits % 97 == 96 {
        return [f32::NAN, 0.0];
    }
    [bits % 32, bits / 32 % 32].map(|step| step as f32 * SIDE / 32.0)
}

/// The key of a value of kind 2.
pub fn key(bits: u64) -> u64 {
    bits % 50
}
