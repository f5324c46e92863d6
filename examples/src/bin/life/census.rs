//! An index of the live cells by place, so that a cell can see those around it in four lookups.

use crate::Live;
use rustc_hash::FxHashMap;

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
fn bit(dx: i64, dy: i64) -> i64 {
    (dy + 2) * 8 + dx + 2
}

impl Census {
    pub fn clear(&mut self) {
        self.blocks.clear();
    }

    pub fn add(&mut self, &Live { x, y }: &Live) {
        *self.blocks.entry((x >> 2, y >> 2)).or_default() |= 1 << ((y & 3) * 8 + (x & 3));
    }

    pub fn around(&self, cell: &Live) -> Surroundings {
        // Any five cells in a line lie in exactly two blocks.
        let (left, top) = (cell.x - 2, cell.y - 2);
        let block = |right, down| self.blocks.get(&((left >> 2) + right, (top >> 2) + down)).copied().unwrap_or(0);
        let square = block(0, 0) | block(1, 0) << 4 | block(0, 1) << 32 | block(1, 1) << 36;
        Surroundings(square >> ((top & 3) * 8 + (left & 3)))
    }
}

/// Each method asks about the cell at (`dx`, `dy`) from the middle, at most one step away.
impl Surroundings {
    pub fn is_alive(self, dx: i64, dy: i64) -> bool {
        self.0 >> bit(dx, dy) & 1 == 1
    }

    pub fn neighbours(self, dx: i64, dy: i64) -> u32 {
        self.ring(dx, dy).count_ones()
    }

    /// Whether the middle cell is the first, in reading order, of that cell's live neighbours.
    pub fn is_first_neighbour_of(self, dx: i64, dy: i64) -> bool {
        i64::from(self.ring(dx, dy).trailing_zeros()) == bit(0, 0)
    }

    fn ring(self, dx: i64, dy: i64) -> u64 {
        self.0 & 0b00000111_00000101_00000111 << bit(dx - 1, dy - 1)
    }
}
