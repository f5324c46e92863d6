//! One generation on one shard.
//!
//! The plane is cut into bands of rows, which are dealt out to the shards in turn. A shard decides the fate of its
//! own rows, and sees the row beyond each edge as ghosts.

use crate::Live;
use crate::census::Census;
use heddle_ecs::prelude::*;
use heddle_ecs::shard::{Ghost, Shard, ShardId};

/// Thinner bands balance better, and mirror more of their cells.
const BAND_HEIGHT: i64 = 64;

pub fn owner(row: i64, shards: usize) -> ShardId {
    ShardId::new(row.div_euclid(BAND_HEIGHT).rem_euclid(shards as i64) as usize)
}

pub fn install(world: &mut World, schedule: &mut Schedule) -> SystemResult {
    world.set_singleton(Census::default());
    // The group's commands are applied when it ends, so the borders are those of the new generation.
    schedule.add(Group::new("generation").add(take_census).add(each(evolve)))?;
    schedule.add(each(share_border).filter::<Without<Ghost>>())?;

    // Generation 0 has borders too.
    let mut buffer = CommandBuffer::new();
    for (entity, cell) in &world.query::<(Entity, &Live)>() {
        mirror_if_on_border(entity, cell, world.singleton()?, &mut buffer.commands());
    }
    Ok(buffer.flush(world)?)
}

fn take_census(cells: Query<&Live>, mut census: ResMut<Census>) {
    census.clear();
    cells.iter().for_each(|cell| census.add(cell));
}

/// Ghosts are parents like any other cell. Of a new cell's three parents, the first records the birth.
fn evolve(entity: Entity, cell: &Live, census: Res<Census>, shard: Res<Shard>, mut commands: Commands) {
    let near = census.around(cell);
    let is_ours = |row| owner(row, shard.count()) == shard.id();
    if !matches!(near.neighbours(0, 0), 2 | 3) && is_ours(cell.y) {
        commands.despawn(entity);
    }
    for (dx, dy) in [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)] {
        let is_born = near.neighbours(dx, dy) == 3 && !near.is_alive(dx, dy);
        if is_born && near.is_first_neighbour_of(dx, dy) && is_ours(cell.y + dy) {
            commands.spawn(Live { x: cell.x + dx, y: cell.y + dy });
        }
    }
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
