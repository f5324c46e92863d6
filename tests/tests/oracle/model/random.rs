//! The first number of a row's random stream, from the published SplitMix64 and xoshiro256++.

use crate::program::Id;

/// The output of the `step`th step, from 1.
fn split_mix(seed: u64, step: u64) -> u64 {
    let mut bits = seed.wrapping_add(step.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// `moment` is the tick and the count of the system's earlier runs in it, or the step of an own clock and 0.
pub fn first_draw(seed: u64, moment: (u64, u64), system: &str, entity: Id) -> u64 {
    let name = xxhash_rust::xxh3::xxh3_64(system.as_bytes());
    let mut key = 0;
    for word in [seed, moment.0, name, moment.1, 0, entity] {
        key = split_mix(key ^ word, 1);
    }
    let (first, last) = (split_mix(key, 1), split_mix(key, 4));
    first.wrapping_add(last).rotate_left(23).wrapping_add(first)
}
