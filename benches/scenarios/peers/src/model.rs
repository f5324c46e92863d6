//! What the contenders of a scenario share: sizes, starting values and checksums.

/// Scatters the bits of `x`. Checksums are wrapping sums of these, so neither ids nor the order of entities matter.
pub fn mix(x: u64) -> u64 {
    let x = (x ^ x >> 31).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    x ^ x >> 29
}

/// A number below `below` that follows from `i`.
pub fn pick(i: usize, below: usize) -> usize {
    (mix(mix(i as u64)) % below as u64) as usize
}

/// 100,000 edges are made, walked from both ends, and cleaned up by despawns.
///
/// [`MEMBERS`](relate::MEMBERS) entities last for the whole run, each with its number in a component. A tick:
///
/// 1. spawns [`SQUADS`](relate::SQUADS) entities, each with its number in a component of another type;
/// 2. relates each member, in order, to the squad [`squad_of`](relate::squad_of) it;
/// 3. goes from every member to its squad, and adds the two numbers' [`edge`](relate::edge) to a total;
/// 4. goes from every squad to its members, and adds the same again;
/// 5. despawns the squads, which unlinks the members.
///
/// The checksum is the total, plus the number of members that still have a squad.
pub mod relate {
    pub const MEMBERS: usize = 100_000;
    pub const SQUADS: usize = 10_000;

    #[inline]
    pub fn squad_of(member: usize) -> usize {
        super::pick(member, SQUADS)
    }

    #[inline]
    pub fn edge(member: u32, squad: u32) -> u64 {
        u64::from(member) * u64::from(squad)
    }
}

/// 10,000 copies of a three-entity prefab.
///
/// The prefab is a tank with a place and [`HP`](instantiate::HP). Its two children are a turret, with a place and
/// [`AMMO`](instantiate::AMMO), and a radar, with a place and [`RANGE`](instantiate::RANGE). Every place starts as
/// [`PLACE`](instantiate::PLACE). A tick despawns the copies of the tick before, and makes
/// [`COPIES`](instantiate::COPIES) new ones, each with values of its own.
///
/// The checksum is the number of places, plus the hit points of the tanks, plus the ammunition of the turrets and the
/// range of the radars that have a parent.
pub mod instantiate {
    pub const COPIES: usize = 10_000;
    pub const PLACE: [f32; 3] = [1.0, 2.0, 3.0];
    pub const HP: u32 = 100;
    pub const AMMO: u32 = 20;
    pub const RANGE: u32 = 7;
}

/// 100,000 moving points each find their neighbours.
///
/// A tick moves every point, and then each adds up the squared distances to its neighbours, itself included. In
/// `index_space` those are the points within [`RADIUS`](space::RADIUS), about 11, and in `index_nearest` the
/// [`NEAREST`](space::NEAREST) nearest. Coordinates are multiples of 1/64, so the sums are exact in any order.
pub mod space {
    use super::{mix, pick};

    pub const POINTS: usize = 100_000;
    pub const RADIUS: f32 = 1.8;
    pub const NEAREST: usize = 8;
    const SIDE: usize = 316;

    /// The place and velocity of point `i`. Points that are close in space are not close in number.
    pub fn start(i: usize) -> ([f32; 2], [f32; 2]) {
        let place = [0, 1].map(|axis| pick(4 * i + axis, SIDE * 64) as f32 / 64.0);
        let velocity = [2, 3].map(|axis| (pick(4 * i + axis, 65) as f32 - 32.0) / 64.0);
        (place, velocity)
    }

    /// Moves a point, which turns back once it has left the square.
    #[inline]
    pub fn travel(place: &mut [f32; 2], velocity: &mut [f32; 2]) {
        for (place, velocity) in place.iter_mut().zip(velocity) {
            *place += *velocity;
            if !(0.0..SIDE as f32).contains(place) {
                *velocity = -*velocity;
            }
        }
    }

    pub fn checksum(sums: impl Iterator<Item = f32>) -> u64 {
        sums.map(|sum| mix(sum.to_bits().into())).fold(0, u64::wrapping_add)
    }
}

/// `rollback_8`: a ggrs sync test, which in each frame goes back 8 ticks, runs them again and then runs one more. Each
/// tick is saved and hashed. In each, the oldest bodies are replaced by new ones.
pub mod rollback {
    pub const BODIES: u32 = 10_000;
    pub const REWIND: usize = 8;
    /// How many ticks a body lives.
    pub const LIFETIME: u32 = 1000;
    /// Frames that are run first, since the session rewinds only once it has that many.
    pub const WARM_FRAMES: usize = 12;

    /// The place, velocity and age of body `n`.
    pub fn body(n: u32) -> ([f32; 3], [f32; 3], u32) {
        ([n as f32, 0.0, 0.0], [1.0, (n % 7) as f32, 0.0], n % LIFETIME)
    }

    pub fn fly(place: &mut [f32; 3], velocity: &mut [f32; 3]) {
        velocity[1] -= 0.125;
        for axis in 0..3 {
            place[axis] += velocity[axis] * 0.25;
        }
    }

    /// One body's part of the checksum.
    pub fn figure(place: [f32; 3], age: u32) -> u64 {
        u64::from(place[0].to_bits()) + u64::from(place[1].to_bits()) + u64::from(age)
    }
}

/// The rules of the agent-based models, as in `examples/src/bin/agents/models`. A tick is one whole run with a new seed,
/// set-up included. The contenders draw different numbers, so each checks that its result is near the known mean.
pub mod agents {
    use rand_xoshiro::Xoshiro256PlusPlus;
    use rand_xoshiro::rand_core::{Rng, SeedableRng};

    /// The generator that Heddle uses, with the cheapest draws.
    pub struct Dice(Xoshiro256PlusPlus);

    impl Dice {
        pub fn new(seed: u64) -> Self {
            Self(Xoshiro256PlusPlus::seed_from_u64(seed))
        }

        #[inline]
        pub fn below(&mut self, bound: usize) -> usize {
            ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
        }

        #[inline]
        pub fn chance(&mut self, chance: f64) -> bool {
            ((self.0.next_u64() >> 11) as f64) < chance * (1u64 << 53) as f64
        }

        pub fn shuffle<T>(&mut self, items: &mut [T]) {
            for last in (1..items.len()).rev() {
                items.swap(last, self.below(last + 1));
            }
        }

        /// One of the 8 cells around `(x, y)` that lies inside the walls.
        #[inline]
        pub fn step(&mut self, (x, y): (i32, i32), side: i32) -> (i32, i32) {
            const STEPS: [(i32, i32); 8] = [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];
            loop {
                let (dx, dy) = STEPS[self.below(8)];
                if (0..side).contains(&(x + dx)) && (0..side).contains(&(y + dy)) {
                    return (x + dx, y + dy);
                }
            }
        }
    }

    /// Times `run`, which takes a seed and returns a figure that must be within a fifth of `expected`.
    pub fn time(h: &harness::Harness, expected: f64, mut run: impl FnMut(u64) -> f64) {
        let tick = |seed: &mut u64| {
            *seed += 1;
            let figure = run(*seed);
            assert!((figure / expected - 1.0).abs() < 0.2, "{figure} is not near {expected}");
        };
        h.run(0, tick, |_| 0);
    }

    pub const SCHELLING_MOVES: f64 = 7006.0;
    /// The mean number of wolves, for each 10,000 cells.
    pub const WOLVES: f64 = 2327.0;
    pub const ATTACK_RATE: f64 = 0.8255;
}
