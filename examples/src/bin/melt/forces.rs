//! The Lennard-Jones potential, cut off and not shifted, in reduced units.
//!
//! Each atom sums over all of its neighbours, so a pair is worked out twice. In return no two rows write one value.

use crate::atoms::{Force, Pos};
use crate::neighbours::{Neighbours, Positions};
use crate::space::Space;
use glam::DVec3;
use heddle_ecs::prelude::*;

pub const CUTOFF: f64 = 2.5;

/// Rust never reorders a float sum, so a sum that is to vectorise is kept as this many.
pub const LANES: usize = 4;
/// Enough pairs for nearly every list.
const BATCH: usize = 24 * LANES;

/// `1 / r²` for a pair within the cutoff; 0 for one beyond it, and for an atom paired with itself.
#[inline]
fn inverse_square(distance_squared: f64) -> f64 {
    let inverse = 1.0 / distance_squared;
    if (distance_squared > 0.0) & (distance_squared < CUTOFF * CUTOFF) { inverse } else { 0.0 }
}

/// Each stage is a short loop of its own over a batch of pairs. The compiler vectorises those, and the CPU overlaps
/// their iterations, where one long loop would wait on each division.
pub fn sum_forces(force: &mut Force, pos: &Pos, list: &Neighbours, others: Res<Positions>, space: Res<Space>) {
    force.0 = DVec3::ZERO;
    let pos = pos.0;
    let others = &others.0[..];
    let space = *space;
    let mut scratch = [[0.0; BATCH]; 4];
    for batch in list.indices.chunks(BATCH) {
        let [x, y, z, strength] = scratch.each_mut().map(|numbers| &mut numbers[..batch.len()]);
        for (pair, &other) in batch.iter().enumerate() {
            [x[pair], y[pair], z[pair]] = (pos - others[other as usize]).to_array();
        }
        if list.crosses_face {
            for axis in [&mut *x, &mut *y, &mut *z] {
                for distance in axis {
                    *distance = space.shortest(*distance);
                }
            }
        }
        for pair in 0..batch.len() {
            strength[pair] = inverse_square(x[pair] * x[pair] + y[pair] * y[pair] + z[pair] * z[pair]);
        }
        for strength in &mut *strength {
            let r6 = *strength * *strength * *strength;
            *strength *= r6 * (r6 - 0.5);
        }
        force.0 += 48.0 * DVec3::new(dot(x, strength), dot(y, strength), dot(z, strength));
    }
}

/// The dot product of two slices whose length is a multiple of [`LANES`].
#[inline]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let mut sums = [0.0; LANES];
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum()
}

/// An atom's half of the energy of its pairs.
pub fn pair_energy(pos: &Pos, list: &Neighbours, others: &Positions, space: Space) -> f64 {
    let energies = list.indices.iter().map(|&index| {
        let apart = (pos.0 - others.0[index as usize]).map(|distance| space.shortest(distance));
        let r2 = inverse_square(apart.length_squared());
        let r6 = r2 * r2 * r2;
        4.0 * r6 * (r6 - 1.0)
    });
    0.5 * energies.sum::<f64>()
}
