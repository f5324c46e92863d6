//! Life's cells, and an index of them by place, so that a cell can see those around it in four lookups.

use heddle_ecs::StateHash;
use heddle_ecs::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

const AROUND: [(i64, i64); 8] = [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

/// A live cell, and where it is.
#[derive(Component, Clone, StateHash, Serialize, Deserialize)]
#[heddle(name = "live", hashed, saved)]
pub struct Live {
    /// Its column.
    pub x: i64,
    /// Its row.
    pub y: i64,
}

/// Which cells are alive. It is rebuilt from the entities each generation, in the same memory.
#[derive(Default)]
pub struct Census {
    /// Blocks of 4 by 4 cells, each in the top left corner of an 8 by 8 bitmap.
    blocks: FxHashMap<(i64, i64), u64>,
}

/// The 5 by 5 cells around a live cell, in the top left corner of an 8 by 8 bitmap.
#[derive(Clone, Copy)]
pub struct Surroundings(u64);

/// The bit of the cell that is `dx` right of and `dy` below the middle of its [`Surroundings`].
#[inline]
fn bit(dx: i64, dy: i64) -> i64 {
    (dy + 2) * 8 + dx + 2
}

/// The system that rebuilds the census.
pub fn take_census(cells: Query<&Live>, mut census: ResMut<Census>) {
    census.blocks.clear();
    for &Live { x, y } in &cells {
        *census.blocks.entry((x >> 2, y >> 2)).or_default() |= 1 << ((y & 3) * 8 + (x & 3));
    }
}

impl Census {
    /// What lies around `cell`.
    #[inline]
    pub fn around(&self, cell: &Live) -> Surroundings {
        // Any five cells in a line lie in exactly two blocks.
        let left = cell.x - 2;
        let top = cell.y - 2;
        let block = |right, down| self.blocks.get(&((left >> 2) + right, (top >> 2) + down)).copied().unwrap_or(0);
        let square = block(0, 0) | block(1, 0) << 4 | block(0, 1) << 32 | block(1, 1) << 36;
        Surroundings(square >> ((top & 3) * 8 + (left & 3)))
    }
}

impl Surroundings {
    /// Whether the middle cell lives on.
    #[inline]
    pub fn survives(self) -> bool {
        matches!(self.ring(0, 0).count_ones(), 2 | 3)
    }

    /// The cells that are born next to the middle one, `parent`. A new cell has three parents, and each of them sees
    /// the birth, so only the first in reading order is told of it.
    #[inline]
    pub fn births(self, parent: &Live) -> impl Iterator<Item = Live> {
        let is_born = move |&(dx, dy): &(i64, i64)| {
            let ring = self.ring(dx, dy);
            let is_alive = self.0 >> bit(dx, dy) & 1 == 1;
            i64::from(ring.trailing_zeros()) == bit(0, 0) && !is_alive && ring.count_ones() == 3
        };
        AROUND.into_iter().filter(is_born).map(|(dx, dy)| Live { x: parent.x + dx, y: parent.y + dy })
    }

    /// The live neighbours of the cell at (`dx`, `dy`) from the middle, at most one step away.
    #[inline]
    fn ring(self, dx: i64, dy: i64) -> u64 {
        self.0 & 0b00000111_00000101_00000111 << bit(dx - 1, dy - 1)
    }
}
