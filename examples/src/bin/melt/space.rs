//! The periodic cube that the atoms move in, and its cells.

use crate::neighbours::LIST_RADIUS;
use glam::{DVec2, DVec3};
use std::ops::Range;

/// An atom's neighbours are at most this many cells away. Cells of half the list radius fit its sphere with about
/// 290 candidates an atom, where whole ones would give 500.
const REACH: isize = 2;

/// A cube whose opposite faces are joined.
#[derive(Clone, Copy, Debug)]
pub struct Space {
    side: f64,
    cells_per_side: usize,
}

/// Adjacent cells, and what to add to their atoms' positions to bring them next to the atom that looks at them.
pub struct CellRun {
    pub cells: Range<usize>,
    pub shift: DVec3,
}

impl Space {
    /// # Panics
    /// If the cube is so small that an atom could have two images of another as neighbours.
    pub fn new(side: f64) -> Self {
        assert!(side > 2.0 * LIST_RADIUS, "a side of {side} is too short");
        Self { side, cells_per_side: (side / LIST_RADIUS * REACH as f64) as usize }
    }

    pub fn cell_count(self) -> usize {
        self.cells_per_side.pow(3)
    }

    /// The image of `pos` that is inside the cube.
    pub fn wrap(self, pos: DVec3) -> DVec3 {
        pos - (pos / self.side).floor() * self.side
    }

    /// The shortest image of a distance along one axis. It has no branch, so that loops over it vectorise.
    #[inline]
    pub fn shortest(self, distance: f64) -> f64 {
        let beyond = if distance.abs() > 0.5 * self.side { self.side.copysign(distance) } else { 0.0 };
        distance - beyond
    }

    fn coordinates(self, pos: DVec3) -> [usize; 3] {
        let scaled = pos * (self.cells_per_side as f64 / self.side);
        scaled.to_array().map(|scaled| (scaled as usize).min(self.cells_per_side - 1))
    }

    /// The cell of a wrapped position.
    pub fn cell(self, pos: DVec3) -> usize {
        let [x, y, z] = self.coordinates(pos);
        (z * self.cells_per_side + y) * self.cells_per_side + x
    }

    /// Calls `visit` on runs of cells that cover the list radius around a wrapped position.
    #[inline]
    pub fn for_runs_around(self, pos: DVec3, mut visit: impl FnMut(CellRun)) {
        let count = self.cells_per_side as isize;
        let [x, y, z] = self.coordinates(pos).map(|coordinate| coordinate as isize);
        let lap_of = |coordinate: isize| isize::from(coordinate >= count) - isize::from(coordinate < 0);
        let width = self.side / count as f64;
        // How far a layer of cells is from `pos`, along one axis.
        let gap = |layer: isize, at: f64| ((at - (layer as f64 + 0.5) * width).abs() - 0.5 * width).max(0.0);
        for z in z - REACH..=z + REACH {
            for y in y - REACH..=y + REACH {
                // The margin is for rounding.
                if DVec2::new(gap(y, pos.y), gap(z, pos.z)).length_squared() > LIST_RADIUS * LIST_RADIUS + 1e-9 {
                    continue;
                }
                let lap_y = lap_of(y);
                let lap_z = lap_of(z);
                let row = ((z - lap_z * count) * count + y - lap_y * count) * count;
                // A row that crosses a face is two runs.
                for lap_x in lap_of(x - REACH)..=lap_of(x + REACH) {
                    let x = x - lap_x * count;
                    let cells = (row + (x - REACH).max(0)) as usize..(row + (x + REACH + 1).min(count)) as usize;
                    visit(CellRun { cells, shift: DVec3::new(lap_x as f64, lap_y as f64, lap_z as f64) * self.side });
                }
            }
        }
    }
}
