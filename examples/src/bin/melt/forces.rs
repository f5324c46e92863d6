//! The Lennard-Jones potential, cut off and not shifted, in reduced units.
//!
//! Each atom sums over all of its neighbours, so a pair is worked out twice. In return no two rows write one value.

use crate::atoms::{Force, Pos};
use crate::neighbours::{Neighbours, Positions};
use crate::space::Space;
use arrayvec::ArrayVec;
use glam::DVec3;
use heddle_ecs::prelude::*;
use std::array::from_fn;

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

pub fn sum_forces(force: &mut Force, pos: &Pos, list: &Neighbours, others: Res<Positions>, space: Res<Space>) {
    let space = *space;
    force.0 = DVec3::ZERO;
    for batch in list.indices.chunks(BATCH) {
        // Most atoms are far from every face, and get a loop that does not ask about faces.
        force.0 += if list.crosses_face {
            sum_batch(pos.0, batch, &others.0, |distance| space.shortest(distance))
        } else {
            sum_batch(pos.0, batch, &others.0, |distance| distance)
        };
    }
}

/// One number for each of [`LANES`] pairs. The compiler makes one instruction of a step that is done for them all.
type Lanes = [f64; LANES];

/// The force of the atoms in `batch` on one at `pos`.
///
/// Each stage is a short loop of its own. The CPU overlaps their iterations, where one long loop would wait on each division.
#[inline(always)]
fn sum_batch(pos: DVec3, batch: &[u32], others: &[DVec3], shortest: impl Fn(f64) -> f64) -> DVec3 {
    let mut offsets = ArrayVec::<[Lanes; 3], { BATCH / LANES }>::new();
    for indices in batch.as_chunks::<LANES>().0 {
        let others: [DVec3; LANES] = from_fn(|lane| others[indices[lane] as usize]);
        offsets.push(from_fn(|axis| from_fn(|lane| shortest(pos[axis] - others[lane][axis]))));
    }
    let mut inverses = ArrayVec::<Lanes, { BATCH / LANES }>::new();
    for [x, y, z] in &offsets {
        inverses.push(from_fn(|lane| inverse_square(x[lane] * x[lane] + y[lane] * y[lane] + z[lane] * z[lane])));
    }
    for inverse in inverses.as_flattened_mut() {
        let r6 = *inverse * *inverse * *inverse;
        *inverse *= r6 * (r6 - 0.5);
    }
    let force_along = |axis: usize| {
        let mut sums = [0.0; LANES];
        for (offset, strength) in offsets.iter().zip(&inverses) {
            sums = from_fn(|lane| sums[lane] + offset[axis][lane] * strength[lane]);
        }
        sums.iter().sum()
    };
    48.0 * DVec3::new(force_along(0), force_along(1), force_along(2))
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
