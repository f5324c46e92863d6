//! Two-dimensional grids: a value in each cell, and the agents that stand in each.

mod occupants;
mod shape;
mod state;

pub use occupants::Occupants;
pub use shape::{Cell, Neighbourhood};

use crate::base::Rng;
use crate::parallel::Parallel;
use shape::Shape;
use std::ops::{Index, IndexMut};

/// One value for each [`Cell`] of a rectangle, whose edges are walls or wrap round.
///
/// Keep it in a singleton, and [register](crate::Registry::singleton) that to have it in snapshots, hashes and saves.
/// `grid[cell]` is a cell's value. That and the methods for neighbours panic if the cell is outside the grid.
///
/// ```
/// use heddle_ecs::Parallel;
/// use heddle_ecs::sim::{Cell, Grid, Neighbourhood};
///
/// let mut heat = Grid::wrapped(100, 100, 0.0);
/// heat[Cell::new(0, 0)] = 8.0;
/// heat.par_stencil(&Parallel::new(), |cell, old| old.values_around(cell, Neighbourhood::Moore(1)).sum::<f64>() / 8.0);
/// assert_eq!(heat[Cell::new(99, 99)], 1.0);
/// ```
pub struct Grid<T> {
    shape: Shape,
    /// Row after row.
    values: Vec<T>,
    /// Where a stencil writes. What it holds between two stencils means nothing.
    spare: Vec<T>,
}

impl<T: Clone> Grid<T> {
    /// A grid with `value` in every cell, whose cells at an edge have fewer neighbours.
    pub fn walled(width: u32, height: u32, value: T) -> Self {
        Self::filled(Shape { width, height, is_wrapped: false }, value)
    }

    /// A grid with `value` in every cell, whose opposite edges meet, as on a torus.
    pub fn wrapped(width: u32, height: u32, value: T) -> Self {
        Self::filled(Shape { width, height, is_wrapped: true }, value)
    }

    fn filled(shape: Shape, value: T) -> Self {
        let len = (shape.width as usize).checked_mul(shape.height as usize);
        Self { shape, values: vec![value; len.expect("a grid's cells must fit in memory")], spare: Vec::new() }
    }
}

impl<T> Grid<T> {
    /// How many columns there are.
    pub fn width(&self) -> u32 {
        self.shape.width
    }

    /// How many rows there are.
    pub fn height(&self) -> u32 {
        self.shape.height
    }

    /// Whether opposite edges meet.
    pub fn is_wrapped(&self) -> bool {
        self.shape.is_wrapped
    }

    /// The value of `cell`, if the grid has that cell.
    #[inline]
    pub fn get(&self, cell: Cell) -> Option<&T> {
        self.shape.contains(cell).then(|| &self[cell])
    }

    /// Every cell, row after row.
    pub fn cells(&self) -> impl Iterator<Item = Cell> + Clone + use<T> {
        let Shape { width, height, .. } = self.shape;
        (0..height).flat_map(move |y| (0..width).map(move |x| Cell { x, y }))
    }

    /// Every value, row after row.
    #[inline]
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// Every value, row after row, to write.
    #[inline]
    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// The cell `dx` columns and `dy` rows from `cell`; `None` if that is beyond a wall.
    #[inline]
    pub fn shifted(&self, cell: Cell, dx: i32, dy: i32) -> Option<Cell> {
        self.shape.shifted(cell, dx, dy)
    }

    /// The cells around `cell`, row after row. They do not borrow the grid, so a loop over them may write it.
    #[inline]
    #[track_caller]
    pub fn neighbours(&self, cell: Cell, neighbourhood: Neighbourhood) -> impl Iterator<Item = Cell> + Clone + use<T> {
        self.shape.neighbours(cell, neighbourhood)
    }

    /// The values of the cells around `cell`, in the order of [`neighbours`](Self::neighbours).
    #[inline]
    #[track_caller]
    pub fn values_around(&self, cell: Cell, neighbourhood: Neighbourhood) -> impl Iterator<Item = &T> + Clone {
        self.neighbours(cell, neighbourhood).map(|cell| &self[cell])
    }

    /// How many of the cells around `cell` have a value that passes `is_wanted`.
    #[inline]
    #[track_caller]
    pub fn count_around(&self, cell: Cell, neighbourhood: Neighbourhood, is_wanted: impl Fn(&T) -> bool) -> usize {
        let own_value = &self[cell];
        let Some((columns, rows)) = self.shape.rectangle(cell, neighbourhood) else {
            return self.values_around(cell, neighbourhood).filter(|value| is_wanted(value)).count();
        };
        // Each row of a rectangle is a slice, which is quicker to go through than its cells one by one.
        let count_columns = |width: usize| {
            let mut count = 0;
            for row in rows.clone() {
                for value in &self.values[row * self.shape.width as usize + columns.start..][..width] {
                    count += usize::from(is_wanted(value));
                }
            }
            count
        };
        // A loop over so few cells costs more than they do, unless its length is known.
        let count = match columns.len() {
            3 => count_columns(3),
            5 => count_columns(5),
            width => count_columns(width),
        };
        count - usize::from(is_wanted(own_value))
    }

    /// One of the cells around `cell`, each as likely as another; `None` if there is none.
    #[inline(always)]
    #[track_caller]
    pub fn random_neighbour(&self, cell: Cell, neighbourhood: Neighbourhood, rng: &mut Rng) -> Option<Cell> {
        self.shape.random_neighbour(cell, neighbourhood, rng)
    }

    /// Any cell, each as likely as another.
    ///
    /// # Panics
    /// If the width or the height is 0.
    #[inline]
    #[track_caller]
    pub fn random_cell(&self, rng: &mut Rng) -> Cell {
        assert!(!self.values.is_empty(), "cannot draw a cell from a grid of {} by {}", self.width(), self.height());
        Cell { x: rng.range(0..self.shape.width), y: rng.range(0..self.shape.height) }
    }

    /// A cell whose value passes `is_wanted`, each as likely as another; `None` if there is none.
    ///
    /// If one cell in `n` passes, it looks at about `n`. It never looks at more than three times the grid.
    #[inline]
    pub fn random_cell_where(&self, rng: &mut Rng, is_wanted: impl Fn(&T) -> bool) -> Option<Cell> {
        for _ in 0..self.values.len() {
            let index = rng.range(0..self.values.len());
            if is_wanted(&self.values[index]) {
                return Some(self.shape.cell(index));
            }
        }
        // So many misses mean that few cells pass, or none. Only counting them can tell.
        let mut wanted = self.cells().filter(|&cell| is_wanted(&self[cell]));
        let count = wanted.clone().count();
        if count == 0 { None } else { wanted.nth(rng.range(0..count)) }
    }

    /// Calls `visit` on each cell and its value, on several threads.
    #[track_caller]
    pub fn par_for_each(&mut self, threads: &Parallel, visit: impl Fn(Cell, &mut T) + Sync)
    where
        T: Send,
    {
        visit_cells(self.shape, &mut self.values, threads, visit);
    }

    /// Gives every cell the value that `rule` makes of the grid as it was before, on several threads. If `rule` panics,
    /// no cell changes.
    #[track_caller]
    pub fn par_stencil(&mut self, threads: &Parallel, rule: impl Fn(Cell, &Self) -> T + Sync)
    where
        T: Clone + Send + Sync,
    {
        let mut next = std::mem::take(&mut self.spare);
        if next.len() != self.values.len() {
            next.clone_from(&self.values);
        }
        visit_cells(self.shape, &mut next, threads, |cell, value| *value = rule(cell, self));
        self.spare = std::mem::replace(&mut self.values, next);
    }
}

#[track_caller]
fn visit_cells<T: Send>(shape: Shape, values: &mut [T], threads: &Parallel, visit: impl Fn(Cell, &mut T) + Sync) {
    let mut rows: Vec<_> = values.chunks_mut(shape.width.max(1) as usize).collect();
    threads.for_each(&mut rows, |y, row| {
        for (x, value) in row.iter_mut().enumerate() {
            visit(Cell { x: x as u32, y: y as u32 }, value);
        }
    });
}

impl<T> Grid<Option<T>> {
    /// A cell that holds `None`, as [`random_cell_where`](Self::random_cell_where) draws it.
    #[inline]
    pub fn random_empty_cell(&self, rng: &mut Rng) -> Option<Cell> {
        self.random_cell_where(rng, Option::is_none)
    }
}

impl<T> Index<Cell> for Grid<T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, cell: Cell) -> &T {
        &self.values[self.shape.index(cell)]
    }
}

impl<T> IndexMut<Cell> for Grid<T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, cell: Cell) -> &mut T {
        &mut self.values[self.shape.index(cell)]
    }
}
