//! One generation on one shard.
//!
//! The plane is cut into bands of rows, which are dealt out to the shards in turn. A shard decides the fate of its
//! own rows, and sees the row beyond each edge as ghosts.

use heddle_ecs::prelude::*;
use heddle_ecs::shard::{Ghost, Shard, ShardId};
use heddle_examples::census::{Census, Live, take_census};

/// Thinner bands balance better, and mirror more of their cells.
const BAND_HEIGHT: i64 = 64;

pub fn owner(row: i64, shards: usize) -> ShardId {
    ShardId::new(row.div_euclid(BAND_HEIGHT).rem_euclid(shards as i64) as usize)
}

pub fn install(world: &mut World, schedule: &mut Schedule) -> SystemResult {
    world.set_singleton(Census::default());
    // The group's commands are applied when it ends, so the borders are those of the new generation.
    schedule.add_all((
        Group::new("generation").add(take_census).add(each(evolve)),
        each(share_border).filter::<Without<Ghost>>(),
    ))?;

    // Generation 0 has borders too.
    let mut buffer = CommandBuffer::new();
    for (entity, cell) in &world.query::<(Entity, &Live)>() {
        mirror_if_on_border(entity, cell, world.singleton()?, &mut buffer.commands());
    }
    Ok(buffer.flush(world)?)
}

/// Ghosts are parents like any other cell.
fn evolve(entity: Entity, cell: &Live, census: Res<Census>, shard: Res<Shard>, mut commands: Commands) {
    let near = census.around(cell);
    let is_ours = |row| owner(row, shard.count()) == shard.id();
    if !near.survives() && is_ours(cell.y) {
        commands.despawn(entity);
    }
    commands.spawn_batch(near.births(cell).filter(|born| is_ours(born.y)));
}

fn share_border(entity: Entity, cell: &Live, shard: Res<Shard>, mut commands: Commands) {
    mirror_if_on_border(entity, cell, &shard, &mut commands);
}

fn mirror_if_on_border(entity: Entity, cell: &Live, shard: &Shard, commands: &mut Commands) {
    let beyond = match cell.y.rem_euclid(BAND_HEIGHT) {
        0 => cell.y - 1,
        row if row == BAND_HEIGHT - 1 => cell.y + 1,
        _ => return,
    };
    let neighbour = owner(beyond, shard.count());
    if neighbour != shard.id() {
        commands.mirror(entity, neighbour);
    }
}
