//! What a shard has been asked to send, and how that becomes letters when the tick ends.

use super::mail::{EntityBatch, Letter};
use super::reduction::Totals;
use super::{Shard, ShardId};
use crate::base::BoxError;
use crate::state::Format;
use crate::world::World;
use heddle_storage::Entity;
use serde_bytes::ByteBuf;
use std::collections::BTreeMap;

/// Each list is in command order.
#[derive(Default)]
pub(super) struct Outbox {
    pub(super) moves: Vec<(Entity, ShardId)>,
    pub(super) mirrors: Vec<(Entity, ShardId)>,
    /// Each with its addressee, or `None` if it is for all.
    pub(super) events: Vec<(Option<ShardId>, ByteBuf)>,
    pub(super) contributions: Totals,
    /// The first request that could not be met.
    pub(super) failure: Option<BoxError>,
}

impl Outbox {
    pub(super) fn is_empty(&self) -> bool {
        self.moves.is_empty()
            && self.mirrors.is_empty()
            && self.events.is_empty()
            && self.contributions.is_empty()
            && self.failure.is_none()
    }
}

/// One shard's letters, by addressee.
struct Letters {
    from: ShardId,
    by_addressee: BTreeMap<ShardId, Letter>,
}

impl Letters {
    fn to(&mut self, to: ShardId) -> &mut Letter {
        self.by_addressee.entry(to).or_insert_with(|| Letter::new(self.from, to))
    }
}

/// Empties the outbox of `world` into letters, and despawns the entities that leave.
pub(super) fn collect(world: &mut World) -> Result<impl Iterator<Item = Letter> + use<>, BoxError> {
    let Outbox { mut moves, mirrors, events, contributions, failure } =
        std::mem::take(&mut world.singleton_mut::<Shard>()?.outbox);
    if let Some(failure) = failure {
        return Err(failure);
    }
    let shard = world.singleton::<Shard>()?;
    let mut letters = Letters { from: shard.id(), by_addressee: BTreeMap::new() };

    // An entity's last move counts. The sort is stable, so after the reversal that is the one which `dedup` keeps.
    moves.reverse();
    moves.sort_by_key(|&(entity, _)| entity);
    moves.dedup_by_key(|&mut (entity, _)| entity);
    moves.retain(|&(_, to)| to != shard.id());
    for (to, entities) in by_addressee(world, &moves) {
        letters.to(to).settlers = Some(pack(world, shard, &entities)?);
    }
    for (to, entities) in by_addressee(world, &mirrors) {
        letters.to(to).ghosts = Some(pack(world, shard, &entities)?);
    }

    let everyone = || (0..shard.count()).map(ShardId::new);
    for (to, event) in events {
        match to {
            Some(to) => letters.to(to).events.push(event),
            None => {
                for to in everyone() {
                    letters.to(to).events.push(event.clone());
                }
            }
        }
    }
    for reduction in &shard.types.reductions {
        if let Some(value) = reduction.encode(&contributions)? {
            for to in everyone() {
                letters.to(to).contributions.push((reduction.name.clone(), value.clone().into()));
            }
        }
    }

    for &(entity, _) in &moves {
        world.singleton_mut::<Shard>()?.directory.settlers.remove(entity);
        if world.is_alive(entity) {
            // It lives on elsewhere, so nothing dies with it.
            world.despawn_alone(entity)?;
        }
    }
    Ok(letters.by_addressee.into_values())
}

/// The living among `requests`, each once an addressee, in handle order.
fn by_addressee(world: &World, requests: &[(Entity, ShardId)]) -> BTreeMap<ShardId, Vec<Entity>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &(entity, to) in requests.iter().filter(|&&(entity, _)| world.is_alive(entity)) {
        groups.entry(to).or_default().push(entity);
    }
    for entities in groups.values_mut() {
        entities.sort_unstable();
        entities.dedup();
    }
    groups
}

fn pack(world: &World, shard: &Shard, entities: &[Entity]) -> Result<EntityBatch, BoxError> {
    let saved = world.save_entities(&shard.types.registry, entities, Format::Binary)?;
    Ok(EntityBatch::new(saved.into_bytes(), entities.iter().map(|&entity| shard.global_id(entity)).collect()))
}
