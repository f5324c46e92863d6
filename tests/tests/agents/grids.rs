//! Grids, against distances that are worked out for every pair of cells.

use heddle_ecs::prelude::*;
use heddle_ecs::sim::{Cell, Grid, Neighbourhood, Occupants};
use heddle_ecs::{Dispatch, Format};
use heddle_tests::THREADS;
use std::collections::{BTreeMap, BTreeSet};

fn numbered(width: u32, height: u32, is_wrapped: bool) -> Grid<u32> {
    let mut grid = if is_wrapped { Grid::wrapped(width, height, 0) } else { Grid::walled(width, height, 0) };
    for (value, number) in grid.values_mut().iter_mut().zip(0..) {
        *value = number;
    }
    grid
}

fn plain_neighbours(grid: &Grid<u32>, centre: Cell, neighbourhood: Neighbourhood) -> BTreeSet<Cell> {
    let apart = |a: u32, b: u32, size: u32| {
        if grid.is_wrapped() { a.abs_diff(b).min(size - a.abs_diff(b)) } else { a.abs_diff(b) }
    };
    let is_near = |cell: &Cell| {
        let [dx, dy] = [apart(cell.x, centre.x, grid.width()), apart(cell.y, centre.y, grid.height())];
        match neighbourhood {
            Neighbourhood::Moore(radius) => dx.max(dy) <= radius,
            Neighbourhood::VonNeumann(radius) => dx + dy <= radius,
            _ => unreachable!(),
        }
    };
    grid.cells().filter(|cell| *cell != centre && is_near(cell)).collect()
}

#[test]
fn neighbours_are_the_cells_within_the_radius_each_once() {
    let mut rng = Rng::from_seed(0);
    for (width, height, is_wrapped) in [(1, 1, true), (2, 3, true), (1, 4, false), (6, 5, false), (6, 5, true)] {
        let grid = numbered(width, height, is_wrapped);
        for neighbourhood in
            [0, 1, 2, 7, u32::MAX].into_iter().flat_map(|r| [Neighbourhood::Moore(r), Neighbourhood::VonNeumann(r)])
        {
            for centre in grid.cells() {
                let expected = plain_neighbours(&grid, centre, neighbourhood);
                let mut found = Vec::from_iter(grid.neighbours(centre, neighbourhood));
                found.sort();
                assert_eq!(found, Vec::from_iter(expected.clone()), "{neighbourhood:?} of {centre:?}");

                let even = expected.iter().filter(|&&cell| grid[cell].is_multiple_of(2)).count();
                assert_eq!(grid.count_around(centre, neighbourhood, |value| value.is_multiple_of(2)), even);
                let drawn =
                    (0..20 * expected.len() + 1).filter_map(|_| grid.random_neighbour(centre, neighbourhood, &mut rng));
                assert_eq!(BTreeSet::from_iter(drawn), expected);
            }
        }
    }
}

#[test]
fn the_last_empty_cells_are_found_evenly_and_a_full_grid_has_none() {
    let mut grid = Grid::walled(30, 30, Some(()));
    let mut rng = Rng::from_seed(2);
    assert_eq!(grid.random_empty_cell(&mut rng), None);
    grid[Cell::new(0, 0)] = None;
    grid[Cell::new(29, 17)] = None;
    let first = (0..2000).filter(|_| grid.random_empty_cell(&mut rng).unwrap() == Cell::new(0, 0)).count();
    assert!((900..1100).contains(&first), "{first}");
}

#[test]
fn a_stencil_moves_a_glider_round_a_torus_at_any_thread_count() {
    let mut start = Grid::wrapped(8, 8, false);
    for (x, y) in [(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)] {
        start[Cell::new(x, y)] = true;
    }
    for threads in THREADS {
        let mut threads = Parallel::with_threads(threads).unwrap();
        threads.set_dispatch(Dispatch::Always);
        let mut life = start.clone();
        // A glider goes one cell along the diagonal in four steps.
        for step in 1..=32 {
            life.par_stencil(&threads, |cell, old| {
                let alive = old.count_around(cell, Neighbourhood::Moore(1), |&is_alive| is_alive);
                alive == 3 || (alive == 2 && old[cell])
            });
            assert_eq!(life == start, step == 32);
        }
    }
}

#[test]
fn each_occupant_of_a_cell_is_taken_once_and_any_may_be_first() {
    let grid = Grid::walled(3, 3, ());
    let cell = Cell::new(2, 1);
    let mut occupants = Occupants::new();
    let mut rng = Rng::from_seed(3);
    let mut firsts = BTreeMap::new();
    for _ in 0..900 {
        occupants.refill(&grid, [(cell, 'a'), (Cell::new(0, 0), 'x'), (cell, 'b'), (cell, 'c')]);
        let mut taken = Vec::from_iter(std::iter::from_fn(|| occupants.take_random(cell, &mut rng)));
        *firsts.entry(taken[0]).or_insert(0) += 1;
        taken.sort();
        assert_eq!((taken, occupants.count(Cell::new(0, 0))), (vec!['a', 'b', 'c'], 1));
    }
    assert!(firsts.values().all(|count| (240..360).contains(count)), "{firsts:?}");
}

#[test]
fn a_grid_is_saved_and_one_with_too_few_values_is_refused() {
    let mut registry = Registry::new();
    registry.singleton::<Grid<u32>>("grid").hashed().saved();
    let mut world = World::new();
    world.set_singleton(numbered(3, 2, true));
    let save = world.save(&registry, Format::Json).unwrap();
    let mut loaded = World::new();
    loaded.load(&registry, &save).unwrap();
    assert_eq!(*loaded.singleton::<Grid<u32>>().unwrap(), numbered(3, 2, true));

    let wider = str::from_utf8(&save).unwrap().replace("\"width\":3", "\"width\":4");
    assert!(loaded.load(&registry, wider.as_bytes()).unwrap_err().to_string().contains("needs 8 values, not 6"));
}

#[test]
#[should_panic(expected = "the cell (3, 0) is outside a grid of 3 by 2")]
fn a_cell_past_the_end_of_a_row_is_not_taken_for_one_of_the_next() {
    _ = numbered(3, 2, false)[Cell::new(3, 0)];
}

#[test]
fn a_step_off_the_grid_meets_a_wall_or_comes_round() {
    let corner = Cell { x: 0, y: 2 };
    assert_eq!(numbered(4, 3, false).shifted(corner, 2, -1), Some(Cell { x: 2, y: 1 }));
    assert_eq!(numbered(4, 3, false).shifted(corner, -1, 0), None);
    assert_eq!(numbered(4, 3, true).shifted(corner, -1, 4), Some(Cell { x: 3, y: 0 }));
}

#[test]
fn the_values_around_a_cell_come_row_after_row() {
    let grid = numbered(3, 3, false);
    assert!(grid.values_around(Cell { x: 1, y: 1 }, Neighbourhood::VonNeumann(1)).eq(&[1, 3, 5, 7]));
}

#[test]
fn a_random_cell_is_any_of_those_that_pass() {
    let (grid, mut rng) = (numbered(5, 5, false), Rng::from_seed(0));
    let drawn = (0..100).map(|_| grid[grid.random_cell_where(&mut rng, |value| value % 12 == 0).unwrap()]);
    assert_eq!(BTreeSet::from_iter(drawn), BTreeSet::from([0, 12, 24]));
    assert_eq!(grid.random_cell_where(&mut rng, |&value| value > 24), None);
}
