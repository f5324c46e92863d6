//! What one shard sends another in one tick, and how it enters the world that receives it.
//!
//! A letter is bytes even between shards of one process, so where a shard runs cannot change what it gets.

use super::{Ghost, GlobalId, Shard, ShardId};
use crate::error::BoxError;
use crate::{Entity, Merged, World};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Letter {
    pub(super) from: ShardId,
    pub(super) to: ShardId,
    pub(super) settlers: Option<Batch>,
    pub(super) ghosts: Option<Batch>,
    /// By the reduction's name.
    pub(super) contributions: Vec<(String, ByteBuf)>,
    pub(super) events: Vec<ByteBuf>,
}

impl Letter {
    pub(super) fn new(from: ShardId, to: ShardId) -> Self {
        Self { from, to, settlers: None, ghosts: None, contributions: Vec::new(), events: Vec::new() }
    }
}

/// Entities in the saved-world format.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Batch {
    saved: ByteBuf,
    /// In the order of the handles that they had.
    ids: Vec<GlobalId>,
}

impl Batch {
    pub(super) fn new(saved: Vec<u8>, ids: Vec<GlobalId>) -> Self {
        Self { saved: saved.into(), ids }
    }

    /// Each entity that was spawned from this batch, with its id.
    fn identify(&self, merged: &Merged) -> Result<Vec<(Entity, GlobalId)>, BoxError> {
        let mut spawned: Vec<_> = merged.iter().collect();
        if spawned.len() != self.ids.len() {
            return Err(format!("{} entities came with {} ids", spawned.len(), self.ids.len()).into());
        }
        spawned.sort_unstable();
        Ok(spawned.iter().zip(&self.ids).map(|(&(_, entity), &id)| (entity, id)).collect())
    }
}

/// Applies `letters`, which are in the order of their senders. Events go last, so that their handlers see the rest.
pub(super) fn deliver(world: &mut World, letters: &[Letter]) -> Result<(), BoxError> {
    let shard = world.singleton_mut::<Shard>()?;
    let types = shard.types.clone();
    shard.totals.clear();
    for (name, value) in letters.iter().flat_map(|letter| &letter.contributions) {
        let reduction = types.reductions.iter().find(|reduction| reduction.name == *name);
        reduction.ok_or_else(|| format!("no total is named `{name}`"))?.add_encoded(&mut shard.totals, value)?;
    }
    for batch in letters.iter().filter_map(|letter| letter.settlers.as_ref()) {
        let merged = world.merge(&types.registry, &batch.saved)?;
        if let Some((_, name)) = merged.unnamed().next() {
            return Err(format!("an entity named `{name}` arrived, and another here has that name").into());
        }
        let arrived = batch.identify(&merged)?;
        let settlers = &mut world.singleton_mut::<Shard>()?.directory.settlers;
        arrived.into_iter().for_each(|(entity, id)| settlers.insert(entity, id));
    }
    for batch in letters.iter().filter_map(|letter| letter.ghosts.as_ref()) {
        let arrived = batch.identify(&world.merge(&types.registry, &batch.saved)?)?;
        let ghosts = &mut world.singleton_mut::<Shard>()?.directory.ghosts;
        arrived.iter().for_each(|&(entity, id)| ghosts.insert(entity, id));
        for (entity, _) in arrived {
            // A handler may have despawned it.
            if world.is_alive(entity) {
                world.insert(entity, Ghost)?;
            }
        }
    }
    for event in letters.iter().flat_map(|letter| &letter.events) {
        types.registry.send_encoded(world, event)?;
    }
    Ok(())
}
