//! The singleton through which a world knows that it is a shard.

use super::identity::GlobalIds;
use super::outbox::Outbox;
use super::reduction::Totals;
use super::settings::SharedTypes;
use super::{GlobalId, ShardId};
use heddle_storage::Entity;
use std::any::{Any, TypeId};
use std::fmt;
use std::sync::Arc;

/// A singleton of every shard's world: which shard it is, the totals, and its entities' global ids. Systems read it
/// through `Res<Shard>`.
pub struct Shard {
    id: ShardId,
    count: usize,
    pub(super) types: Arc<SharedTypes>,
    pub(super) directory: GlobalIds,
    pub(super) totals: Totals,
    pub(super) outbox: Outbox,
}

impl Shard {
    pub(super) fn new(id: ShardId, count: usize, types: Arc<SharedTypes>) -> Self {
        Self { id, count, types, directory: GlobalIds::new(id), totals: Totals::default(), outbox: Outbox::default() }
    }

    /// Which shard this is.
    #[inline]
    pub fn id(&self) -> ShardId {
        self.id
    }

    /// How many shards the run has.
    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    /// All that was [contributed](crate::Commands::contribute) in the previous tick, on every shard, combined. `None`
    /// if nothing was.
    pub fn total<T: Any>(&self) -> Option<&T> {
        self.totals.get(&TypeId::of::<T>())?.downcast_ref()
    }

    /// The global id of a living entity of this world. A [`Ghost`](super::Ghost) has its original's.
    pub fn global_id(&self, entity: Entity) -> GlobalId {
        self.directory.id(entity)
    }

    /// The entity with that global id, if it is here and `wanted` says yes to it; failing that, its ghost.
    ///
    /// Pass `|entity| query.contains(entity)` or `|entity| world.is_alive(entity)`: this singleton does not hear of
    /// despawns, so it may offer a dead handle.
    pub fn find(&self, id: GlobalId, mut wanted: impl FnMut(Entity) -> bool) -> Option<Entity> {
        self.directory.candidates(id).find(|&entity| wanted(entity))
    }
}

impl fmt::Debug for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shard").field("id", &self.id).field("count", &self.count).finish_non_exhaustive()
    }
}
