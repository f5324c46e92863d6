//! A spatial grid for each species, rebuilt every tick, so that a bird looks only at those near it.
//!
//! Most programs should take a [`SpatialIndex`](heddle_ecs::SpatialIndex) instead. This one keeps a grid of its own for two
//! reasons. A bird adds up its neighbours cell by cell, and the index gives them in the order of their handles, so the
//! rounded sums, and with them the published hash, would differ. And the grid holds each bird's velocity beside its place,
//! where the index would need a lookup for every neighbour.

use crate::birds::{Pos, Species, Vel};
use crate::sky::Sky;
use glam::Vec2;
use heddle_ecs::Grouped;
use heddle_ecs::prelude::*;
use std::marker::PhantomData;

const STRIP_HEIGHT: f32 = 8.0;

/// What others can see of a bird. It is a copy, so they may look while its own row is written.
#[derive(Clone, Copy)]
pub struct Sighting {
    pub pos: Vec2,
    pub vel: Vec2,
    pub bird: Entity,
}

/// The birds of species `S`, in square cells as wide as the distance at which they are seen.
#[derive(Default)]
pub struct Grid<S> {
    layout: Layout<S>,
    cells: Grouped<Sighting>,
}

#[derive(Default)]
struct Layout<S> {
    columns: usize,
    rows: usize,
    species: PhantomData<S>,
}

impl<S: Species> Layout<S> {
    fn of(sky: Sky) -> Self {
        let cells = (sky.size() / S::VISIBLE_WITHIN).ceil();
        Self { columns: cells.x as usize, rows: cells.y as usize, species: PhantomData }
    }

    /// The column and row of `pos`. A bird that has strayed outside the sky is in the nearest cell.
    #[inline]
    fn locate(&self, pos: Vec2) -> (usize, usize) {
        let cell = pos * S::VISIBLE_WITHIN.recip();
        ((cell.x as u32 as usize).min(self.columns - 1), (cell.y as u32 as usize).min(self.rows - 1))
    }
}

impl<S: Species> Grid<S> {
    /// The birds in the nine cells around `pos`, as one slice for each row of cells.
    #[inline]
    pub fn around(&self, pos: Vec2) -> impl Iterator<Item = &[Sighting]> {
        let (Layout { columns, rows, .. }, (column, row)) = (&self.layout, self.layout.locate(pos));
        let (left, right) = (column.saturating_sub(1), (column + 2).min(*columns));
        (row.saturating_sub(1)..(row + 2).min(*rows))
            .map(move |row| self.cells.run(row * columns + left..row * columns + right))
    }
}

/// Puts birds that are close in the sky close in memory, strip by strip, so that a row finds most of its neighbours
/// in the cache. Flocks hold together, so this lasts for many ticks.
pub fn sort_rows(world: &mut World) {
    world.sort_rows_by_key(|pos: &Pos| u32::from((pos.0.y / STRIP_HEIGHT) as u16) << 16 | u32::from(pos.0.x as u16));
}

pub fn fill_grid<S: Species>(
    mut birds: Query<(Entity, &Pos, &Vel), With<S>>,
    sky: Res<Sky>,
    mut grid: ResMut<Grid<S>>,
    mut sightings: Local<Vec<Sighting>>,
    parallel: Parallel,
) {
    birds.par_collect(&mut sightings, |(bird, pos, vel)| Some(Sighting { pos: pos.0, vel: vel.0, bird }));
    let Grid { layout, cells } = &mut *grid;
    *layout = Layout::of(*sky);
    parallel.group_by_key(&sightings, layout.columns * layout.rows, cells, |sighting| {
        let (column, row) = layout.locate(sighting.pos);
        row * layout.columns + column
    });
}
