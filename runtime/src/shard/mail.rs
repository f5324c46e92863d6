//! What one shard sends another in one tick, and how it enters the world that receives it.
//!
//! A letter is bytes even between shards of one process, so where a shard runs cannot change what it gets.

use super::identity::settle_in;
use super::{Ghost, GlobalId, Shard, ShardId};
use crate::base::BoxError;
use crate::state::{Merged, Registry};
use crate::world::World;
use heddle_storage::Entity;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Letter {
    pub(super) from: ShardId,
    pub(super) to: ShardId,
    /// The entities that move for good.
    pub(super) settlers: Option<EntityBatch>,
    /// The copies that last one tick.
    pub(super) ghosts: Option<EntityBatch>,
    /// The sender's part of each total, under the reduction's name.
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
pub(super) struct EntityBatch {
    saved: ByteBuf,
    /// Their global ids, in the order of the handles that they had.
    ids: Vec<GlobalId>,
}

impl EntityBatch {
    pub(super) fn new(saved: Vec<u8>, ids: Vec<GlobalId>) -> Self {
        Self { saved: saved.into(), ids }
    }

    /// Spawns the entities, and calls `admit` on each before any handler can see it.
    fn spawn(
        &self,
        world: &mut World,
        registry: &Registry,
        admit: impl Fn(&mut World, Entity, GlobalId),
    ) -> Result<Merged, BoxError> {
        let merged = world.merge_with(registry, &self.saved, |world, merged| {
            let mut spawned: Vec<_> = merged.iter().collect();
            spawned.sort_unstable();
            for (&(_, entity), &id) in spawned.iter().zip(&self.ids) {
                admit(world, entity, id);
            }
        })?;
        if merged.iter().len() != self.ids.len() {
            return Err(format!("{} entities came with {} ids", merged.iter().len(), self.ids.len()).into());
        }
        Ok(merged)
    }
}

/// Applies `letters`, which are in the order of their senders. Events go last, so that their handlers see the rest.
pub(super) fn deliver(world: &mut World, letters: &[Letter]) -> Result<(), BoxError> {
    let shard = world.singleton_mut::<Shard>()?;
    let types = shard.types.clone();
    shard.totals.clear();
    for (name, value) in letters.iter().flat_map(|letter| &letter.contributions) {
        let Some(reduction) = types.reductions.iter().find(|reduction| reduction.name == *name) else {
            return Err(format!("no total is named `{name}`").into());
        };
        reduction.add_encoded(&mut shard.totals, value)?;
    }
    for batch in letters.iter().filter_map(|letter| letter.settlers.as_ref()) {
        let merged = batch.spawn(world, &types.registry, settle_in)?;
        if let Some((_, name)) = merged.unnamed().next() {
            return Err(format!("an entity named `{name}` arrived, and another here has that name").into());
        }
    }
    for batch in letters.iter().filter_map(|letter| letter.ghosts.as_ref()) {
        batch.spawn(world, &types.registry, |world, entity, id| {
            if let Ok(shard) = world.singleton_mut::<Shard>() {
                shard.directory.ghosts.insert(entity, id);
            }
            world.store.insert(entity, Ghost).expect("no handler has run since it was spawned");
        })?;
    }
    for event in letters.iter().flat_map(|letter| &letter.events) {
        types.registry.send_encoded(world, event)?;
    }
    Ok(())
}
