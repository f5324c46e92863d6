//! The geometry of a grid: which cells it has, and which of them are near each other.

use crate::base::Rng;
use crate::state::{StateHash, StateHasher};
use heddle_storage::Component;
use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};
use std::ops::Range;

/// A place on a [`Grid`](super::Grid). It can be a component, a field of one, or the target of a [claim](crate::Claims).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cell {
    /// The column, from 0.
    pub x: u32,
    /// The row, from 0.
    pub y: u32,
}

impl Cell {
    /// The cell in column `x` of row `y`.
    #[inline]
    pub const fn new(x: u32, y: u32) -> Self {
        Self { x, y }
    }
}

impl Component for Cell {}

impl Hash for Cell {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(u64::from(self.y) << 32 | u64::from(self.x));
    }
}

impl StateHash for Cell {
    #[inline]
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.write(&(self.x, self.y));
    }
}

/// The cells within a radius of a cell. It never holds that cell itself, nor any cell twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Neighbourhood {
    /// A square: a diagonal step counts as one. Radius 1 has 8 cells, and radius 2 has 24.
    Moore(u32),
    /// A diamond: a diagonal step counts as two. Radius 1 has 4 cells, and radius 2 has 12.
    VonNeumann(u32),
}

impl Neighbourhood {
    /// How far it reaches sideways, `rows_away` above or below its centre.
    #[inline]
    fn reach(self, rows_away: u32) -> u32 {
        match self {
            Self::Moore(radius) => radius,
            Self::VonNeumann(radius) => radius - rows_away,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Shape {
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) is_wrapped: bool,
}

impl Shape {
    #[inline]
    pub(super) fn len(self) -> usize {
        self.width as usize * self.height as usize
    }

    #[inline]
    pub(super) fn contains(self, cell: Cell) -> bool {
        cell.x < self.width && cell.y < self.height
    }

    #[inline]
    #[track_caller]
    fn check(self, cell: Cell) {
        #[cold]
        #[track_caller]
        fn outside(Cell { x, y }: Cell, width: u32, height: u32) -> ! {
            panic!("the cell ({x}, {y}) is outside a grid of {width} by {height}")
        }

        if !self.contains(cell) {
            outside(cell, self.width, self.height);
        }
    }

    /// Where `cell` comes when the cells are listed row after row. It panics if there is no such cell.
    #[inline]
    #[track_caller]
    pub(super) fn index(self, cell: Cell) -> usize {
        self.check(cell);
        cell.y as usize * self.width as usize + cell.x as usize
    }

    /// The cell at `index`, which is below [`len`](Self::len).
    #[inline]
    pub(super) fn cell(self, index: usize) -> Cell {
        Cell { x: (index % self.width as usize) as u32, y: (index / self.width as usize) as u32 }
    }

    pub(super) fn shifted(self, cell: Cell, dx: i32, dy: i32) -> Option<Cell> {
        let moved = |from: u32, by: i32, size: u32| {
            let to = i64::from(from) + i64::from(by);
            let to = if self.is_wrapped { to.checked_rem_euclid(size.into())? } else { to };
            u32::try_from(to).ok().filter(|&to| to < size)
        };
        Some(Cell { x: moved(cell.x, dx, self.width)?, y: moved(cell.y, dy, self.height)? })
    }

    /// The offsets from `centre`, along an axis of `size` cells, that lead to different cells within `radius`.
    #[inline]
    fn offsets(self, centre: u32, radius: u32, size: u32) -> Range<i64> {
        let (before, after) = if self.is_wrapped { ((size - 1) / 2, size / 2) } else { (centre, size - 1 - centre) };
        -i64::from(radius.min(before))..i64::from(radius.min(after)) + 1
    }

    /// The neighbours of `centre`, row after row.
    #[inline]
    #[track_caller]
    pub(super) fn neighbours(self, centre: Cell, neighbourhood: Neighbourhood) -> impl Iterator<Item = Cell> + Clone {
        self.check(centre);
        self.offsets(centre.y, neighbourhood.reach(0), self.height).flat_map(move |dy| {
            let y = step(centre.y, dy, self.height);
            let columns = self.offsets(centre.x, neighbourhood.reach(dy.unsigned_abs() as u32), self.width);
            columns.filter(move |&dx| dx != 0 || dy != 0).map(move |dx| Cell { x: step(centre.x, dx, self.width), y })
        })
    }

    /// The columns and rows of the neighbourhood with its centre, if they form one rectangle. `centre` is in the grid.
    #[inline]
    pub(super) fn rectangle(self, centre: Cell, neighbourhood: Neighbourhood) -> Option<(Range<usize>, Range<usize>)> {
        let Neighbourhood::Moore(radius) = neighbourhood else { return None };
        if self.is_wrapped {
            self.whole_square(centre, neighbourhood)?;
        }
        let within = |at: u32, size: u32| {
            at.saturating_sub(radius) as usize..at.saturating_add(radius).min(size - 1) as usize + 1
        };
        Some((within(centre.x, self.width), within(centre.y, self.height)))
    }

    /// The radius of the neighbourhood, if it is a square that no edge of the grid cuts. `centre` is in the grid.
    #[inline]
    fn whole_square(self, centre: Cell, neighbourhood: Neighbourhood) -> Option<u32> {
        let Neighbourhood::Moore(radius @ 1..0x8000) = neighbourhood else { return None };
        let room = centre.x.min(centre.y).min(self.width - 1 - centre.x).min(self.height - 1 - centre.y);
        (radius <= room).then_some(radius)
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn random_neighbour(self, centre: Cell, neighbourhood: Neighbourhood, rng: &mut Rng) -> Option<Cell> {
        self.check(centre);
        // In a whole square, one division finds the nth cell.
        if let Some(radius) = self.whole_square(centre, neighbourhood) {
            let side = 2 * radius + 1;
            let drawn = rng.range(0..side * side - 1);
            let nth = drawn + u32::from(drawn >= side * side / 2);
            return Some(Cell { x: centre.x - radius + nth % side, y: centre.y - radius + nth / side });
        }
        let count = self.count_neighbours(centre, neighbourhood);
        if count == 0 { None } else { self.nth_neighbour(centre, neighbourhood, rng.range(0..count)) }
    }

    #[cold]
    fn count_neighbours(self, centre: Cell, neighbourhood: Neighbourhood) -> usize {
        self.neighbours(centre, neighbourhood).count()
    }

    #[cold]
    fn nth_neighbour(self, centre: Cell, neighbourhood: Neighbourhood, nth: usize) -> Option<Cell> {
        self.neighbours(centre, neighbourhood).nth(nth)
    }
}

/// Goes `offset` cells from `start`, round an axis of `size` cells at most once.
#[inline]
fn step(start: u32, offset: i64, size: u32) -> u32 {
    let (end, size) = (i64::from(start) + offset, i64::from(size));
    if end < 0 {
        (end + size) as u32
    } else if end >= size {
        (end - size) as u32
    } else {
        end as u32
    }
}
