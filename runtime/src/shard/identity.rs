//! Names that hold across shards, and the table that ties them to one world's handles.

use super::Shard;
use crate::state::{StateHash, StateHasher};
use crate::world::World;
use heddle_storage::{Component, Entity};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::fmt;

/// One shard of a run, numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ShardId(usize);

impl ShardId {
    /// The shard with that number. To address one that the run lacks ends the run.
    pub const fn new(index: usize) -> Self {
        Self(index)
    }

    /// Its number.
    pub const fn index(self) -> usize {
        self.0
    }
}

impl fmt::Display for ShardId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shard {}", self.0)
    }
}

impl StateHash for ShardId {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.write(&(self.0 as u64));
    }
}

/// Names one entity on every shard, wherever it moves. No other entity of the run ever has the same.
///
/// An [`Entity`] means something in one world only, so this is what components and events should hold.
/// [`Shard::global_id`](super::Shard::global_id) and [`Shard::find`](super::Shard::find) convert.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct GlobalId(
    /// Where it was spawned.
    ShardId,
    /// Its first handle there, which that world never gives out again.
    u64,
);

impl StateHash for GlobalId {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.write(&(self.0, self.1));
    }
}

/// Marks the copy that [`Commands::mirror`](crate::Commands::mirror) makes. It is despawned when the tick ends, and
/// changes to it go nowhere. Filter systems that act on an entity with `Without<Ghost>`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Ghost;

impl Component for Ghost {}

/// The ids of the entities that came to a shard from elsewhere. A native's id follows from its handle.
pub(super) struct GlobalIds {
    shard: ShardId,
    /// The entities that migrated here.
    pub(super) settlers: Pairs,
    pub(super) ghosts: Pairs,
}

impl GlobalIds {
    pub(super) fn new(shard: ShardId) -> Self {
        Self { shard, settlers: Pairs::default(), ghosts: Pairs::default() }
    }

    pub(super) fn id(&self, entity: Entity) -> GlobalId {
        let known = self.settlers.ids.get(&entity).or_else(|| self.ghosts.ids.get(&entity));
        known.copied().unwrap_or(GlobalId(self.shard, entity.to_raw()))
    }

    /// The handles that `id` may have here, the likeliest first. Some may be dead.
    pub(super) fn candidates(&self, id: GlobalId) -> impl Iterator<Item = Entity> {
        let native = heddle_storage::Store::handle_from_raw(id.1).filter(|_| id.0 == self.shard);
        [self.settlers.entities.get(&id).copied(), native, self.ghosts.entities.get(&id).copied()].into_iter().flatten()
    }
}

/// Records that `entity` came to the shard of `world` from elsewhere, where it had the global id `id`.
pub(super) fn settle_in(world: &mut World, entity: Entity, id: GlobalId) {
    if let Ok(shard) = world.singleton_mut::<Shard>() {
        shard.directory.settlers.insert(entity, id);
        world.side.arrivals.add(entity, world.is_alive(entity));
    }
}

/// Handles and their ids, looked up either way.
#[derive(Default)]
pub(super) struct Pairs {
    ids: FxHashMap<Entity, GlobalId>,
    entities: FxHashMap<GlobalId, Entity>,
}

impl Pairs {
    pub(super) fn insert(&mut self, entity: Entity, id: GlobalId) {
        self.ids.insert(entity, id);
        self.entities.insert(id, entity);
    }

    pub(super) fn contains(&self, entity: Entity) -> bool {
        self.ids.contains_key(&entity)
    }

    pub(super) fn remove(&mut self, entity: Entity) {
        if let Some(id) = self.ids.remove(&entity) {
            self.entities.remove(&id);
        }
    }

    pub(super) fn clear(&mut self) {
        self.ids.clear();
        self.entities.clear();
    }

    /// In handle order, since a hash table's own order must reach no result.
    pub(super) fn sorted(&self) -> Vec<(Entity, GlobalId)> {
        let mut pairs: Vec<_> = self.ids.iter().map(|(&entity, &id)| (entity, id)).collect();
        pairs.sort_unstable();
        pairs
    }
}
