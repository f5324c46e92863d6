//! Neighbour lists: for each atom, the others that may come within the cutoff before the next rebuild.
//!
//! A list holds indices into [`Positions`], a copy of every position in cell order. So the force loop reads one
//! compact array, and writes only its own atom.

use crate::atoms::Pos;
use crate::forces::{CUTOFF, LANES};
use crate::space::{CellRun, Space};
use glam::DVec3;
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, Grouped};

const SKIN: f64 = 0.3;
pub const LIST_RADIUS: f64 = CUTOFF + SKIN;

/// An atom, and where it was at the latest rebuild.
#[derive(Clone, Copy)]
pub struct Site {
    pos: DVec3,
    atom: Entity,
}

/// The atoms by cell, as of the latest rebuild.
#[derive(Default)]
pub struct Cells(Grouped<Site>);

/// Where each atom is now, in the order of [`Cells`].
#[derive(Default)]
pub struct Positions(pub Vec<DVec3>);

/// One atom's list.
#[derive(Component, Default)]
pub struct Neighbours {
    /// Includes the atom itself, which also pads it to a multiple of [`LANES`].
    pub indices: Vec<u32>,
    /// Whether some may lie across a face of the cube.
    pub crosses_face: bool,
}

/// Brings an atom that has left the cube back in.
pub fn wrap(pos: &mut Pos, space: Res<Space>) {
    pos.0 = space.wrap(pos.0);
}

/// Puts atoms that are close in space close in memory.
pub fn sort_rows(world: &mut World) -> Result<(), Error> {
    let space = *world.singleton::<Space>()?;
    world.sort_rows_by_key(|pos: &Pos| space.cell(pos.0));
    Ok(())
}

pub fn fill_cells(
    mut atoms: Query<(Entity, &Pos)>,
    space: Res<Space>,
    mut cells: ResMut<Cells>,
    mut sites: Local<Vec<Site>>,
    parallel: Parallel,
) {
    atoms.par_collect(&mut sites, |(atom, pos)| Some(Site { pos: pos.0, atom }));
    parallel.group_by_key(&sites, space.cell_count(), &mut cells.0, |site| space.cell(site.pos));
}

pub fn list_neighbours(atom: Entity, pos: &Pos, list: &mut Neighbours, space: Res<Space>, cells: Res<Cells>) {
    let sites = cells.0.items();
    let own_cell = space.cell(pos.0);
    let own_index = cells.0.indices(own_cell..own_cell + 1).find(|&index| sites[index].atom == atom);
    let own_index = own_index.expect("`fill_cells` put the atom in its cell") as u32;

    let Neighbours { indices, crosses_face } = list;
    let mut len = 0;
    *crosses_face = false;
    space.for_runs_around(pos.0, |CellRun { cells: run, shift }| {
        let candidates = cells.0.indices(run);
        let centre = pos.0 - shift;
        *crosses_face |= shift != DVec3::ZERO;
        if indices.len() < len + candidates.len() {
            indices.resize(len + candidates.len(), own_index);
        }
        // Every candidate is written and only a near one is kept, since a branch here would often be mispredicted.
        let slots = &mut indices[len..];
        let mut kept = 0;
        for (index, site) in candidates.clone().zip(&sites[candidates]) {
            slots[kept] = index as u32;
            kept += usize::from(site.pos.distance_squared(centre) < LIST_RADIUS * LIST_RADIUS);
        }
        len += kept;
    });
    indices.truncate(len);
    indices.resize(len.next_multiple_of(LANES), own_index);
}

pub fn copy_positions(atoms: Query<&Pos>, cells: Res<Cells>, mut positions: ResMut<Positions>, parallel: Parallel) {
    let sites = cells.0.items();
    positions.0.resize(sites.len(), DVec3::ZERO);
    parallel.for_each(&mut positions.0, |index, pos| *pos = atoms.get(sites[index].atom).expect("atoms stay").0);
}
