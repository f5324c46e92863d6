//! Blackman and Vigna's xoshiro256++, seeded through SplitMix64.
//!
//! They are written out because a row system seeds a generator for every row, and often draws only once. The first number
//! needs half of the state. A library's check of the seed would keep the optimiser from dropping the other half.

/// What SplitMix64 adds to its state in each step.
const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// The output of step number `step`, from 1, of SplitMix64 from `seed`.
#[inline(always)]
pub(super) fn split_mix(seed: u64, step: u64) -> u64 {
    let state = seed.wrapping_add(GOLDEN_GAMMA.wrapping_mul(step));
    let bits = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Generator(pub(super) [u64; 4]);

impl Generator {
    /// Four steps give four different words, so the state is never all zero.
    #[inline(always)]
    pub(super) fn from_seed(seed: u64) -> Self {
        Self([split_mix(seed, 1), split_mix(seed, 2), split_mix(seed, 3), split_mix(seed, 4)])
    }

    #[inline(always)]
    pub(super) fn next_u64(&mut self) -> u64 {
        let [a, b, c, d] = self.0;
        self.0 = [a ^ b ^ d, a ^ b ^ c, a ^ c ^ (b << 17), (b ^ d).rotate_left(45)];
        a.wrapping_add(d).rotate_left(23).wrapping_add(a)
    }
}
