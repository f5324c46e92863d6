//! One generation, as three systems.
//!
//! Commands are applied when the tick ends, so every cell is judged on the same generation with no second grid.

use heddle_ecs::prelude::*;
use heddle_examples::census::{Census, Live, take_census};

pub fn install(world: &mut World, schedule: &mut Schedule) -> Result<(), heddle_ecs::Error> {
    world.set_singleton(Census::default());
    schedule.add_all((take_census, each(die), each(breed)))?;
    Ok(())
}

fn die(entity: Entity, cell: &Live, census: Res<Census>, mut commands: Commands) {
    if !census.around(cell).survives() {
        commands.despawn(entity);
    }
}

fn breed(cell: &Live, census: Res<Census>, mut commands: Commands) {
    commands.spawn_batch(census.around(cell).births(cell));
}
