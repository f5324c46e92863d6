//! One generation, as three systems.
//!
//! Commands are applied when the tick ends, so every cell is judged on the same generation with no second grid.

use crate::Live;
use crate::census::Census;
use heddle_ecs::prelude::*;

const AROUND: [(i64, i64); 8] = [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

pub fn install(world: &mut World, schedule: &mut Schedule) -> Result<(), heddle_ecs::Error> {
    world.set_singleton(Census::default());
    schedule.add(take_census)?;
    schedule.add(each(die))?;
    schedule.add(each(breed))?;
    Ok(())
}

fn take_census(cells: Query<&Live>, mut census: ResMut<Census>) {
    census.clear();
    for cell in &cells {
        census.add(cell);
    }
}

fn die(entity: Entity, cell: &Live, census: Res<Census>, mut commands: Commands) {
    if !matches!(census.around(cell).neighbours(0, 0), 2 | 3) {
        commands.despawn(entity);
    }
}

/// A new cell has three parents, and each of them sees the birth. Only the first records it.
fn breed(cell: &Live, census: Res<Census>, mut commands: Commands) {
    let near = census.around(cell);
    for &(dx, dy) in &AROUND {
        if near.neighbours(dx, dy) == 3 && !near.is_alive(dx, dy) && near.is_first_neighbour_of(dx, dy) {
            commands.spawn(Live { x: cell.x + dx, y: cell.y + dy });
        }
    }
}
