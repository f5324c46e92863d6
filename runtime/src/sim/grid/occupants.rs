//! Who stands in each cell, where a cell can hold many.

use super::{Cell, Grid, Shape};
use crate::base::Rng;
use heddle_storage::Entity;

/// Where a chain of links ends.
const END: u32 = u32::MAX;

/// One occupant, in the chain of its cell.
struct Link<T> {
    occupant: T,
    next: u32,
}

/// The agents in each cell of a grid, as they stood when it was last [filled](Self::refill).
///
/// It is working memory, not state: keep it in a [`Local`](crate::Local), and fill it in each run that uses it. Its
/// methods panic if a cell is outside the grid.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// use heddle_ecs::sim::{Cell, Grid, Occupants};
///
/// let mut world = World::new();
/// let (meadow, corner) = (Grid::walled(10, 10, ()), Cell::new(0, 0));
/// world.spawn_batch([corner, corner, Cell::new(3, 4)]);
///
/// let mut flock = Occupants::new();
/// flock.refill(&meadow, world.query::<(&Cell, Entity)>().iter().map(|(&cell, sheep)| (cell, sheep)));
/// assert!(flock.take_random(corner, &mut Rng::from_seed(7)).is_some());
/// assert_eq!(flock.count(corner), 1);
/// ```
pub struct Occupants<T = Entity> {
    shape: Shape,
    /// The first link of each cell's chain.
    firsts: Vec<u32>,
    links: Vec<Link<T>>,
}

impl<T: Copy> Occupants<T> {
    /// One with no cells yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the size of `grid`, and puts each of `occupants` in its cell, in place of all that it held.
    #[track_caller]
    pub fn refill<V>(&mut self, grid: &Grid<V>, occupants: impl IntoIterator<Item = (Cell, T)>) {
        self.shape = grid.shape;
        self.firsts.clear();
        self.firsts.resize(grid.shape.len(), END);
        self.links.clear();
        for (cell, occupant) in occupants {
            assert!(self.links.len() < END as usize, "a grid holds at most {END} occupants");
            let next = std::mem::replace(&mut self.firsts[grid.shape.index(cell)], self.links.len() as u32);
            self.links.push(Link { occupant, next });
        }
    }

    /// The occupants of `cell`, the last that was put there first.
    #[inline]
    #[track_caller]
    pub fn at(&self, cell: Cell) -> impl Iterator<Item = T> + Clone {
        let link = |place: u32| self.links.get(place as usize);
        let chain = std::iter::successors(link(self.firsts[self.shape.index(cell)]), move |last| link(last.next));
        chain.map(|link| link.occupant)
    }

    /// Whether `cell` has an occupant.
    #[inline]
    #[track_caller]
    pub fn is_occupied(&self, cell: Cell) -> bool {
        self.firsts[self.shape.index(cell)] != END
    }

    /// How many occupants `cell` has. It takes time linear in that number.
    #[inline]
    #[track_caller]
    pub fn count(&self, cell: Cell) -> usize {
        self.at(cell).count()
    }

    /// Removes one occupant of `cell`, each as likely as another; `None` if it is empty.
    #[inline(always)]
    #[track_caller]
    pub fn take_random(&mut self, cell: Cell, rng: &mut Rng) -> Option<T> {
        let index = self.shape.index(cell);
        let first = self.firsts[index];
        let &Link { occupant, next } = self.links.get(first as usize)?;
        if next == END {
            self.firsts[index] = END;
            return Some(occupant);
        }
        Some(self.take_nth(index, rng.range(0..self.count(cell))))
    }

    fn take_nth(&mut self, index: usize, nth: usize) -> T {
        let mut before = END;
        let mut chosen = self.firsts[index];
        for _ in 0..nth {
            before = chosen;
            chosen = self.links[chosen as usize].next;
        }
        let Link { occupant, next } = self.links[chosen as usize];
        if before == END {
            self.firsts[index] = next;
        } else {
            self.links[before as usize].next = next;
        }
        occupant
    }
}

impl<T> Default for Occupants<T> {
    fn default() -> Self {
        Self { shape: Shape::default(), firsts: Vec::new(), links: Vec::new() }
    }
}

crate::base::opaque_debug!([T] Occupants<T>);
