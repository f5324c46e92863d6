//! A shard that this process runs.

use super::checkpoint::{CheckpointHeader, mismatch};
use super::error::{Problem, difference};
use super::identity::settle_in;
use super::mail::{Letter, deliver};
use super::settings::SharedTypes;
use super::{Shard, ShardId};
use crate::base::BoxError;
use crate::parallel::Parallel;
use crate::schedule::Schedule;
use crate::shard::outbox;
use crate::state::{Format, Save, StateHasher};
use crate::world::World;
use std::path::Path;
use std::sync::Arc;

pub(super) struct LocalShard {
    pub(super) id: ShardId,
    pub(super) schedule: Schedule,
    pub(super) world: World,
    /// The letters that have come and are not yet delivered, in the order of their senders.
    pub(super) inbox: Vec<Letter>,
    types: Arc<SharedTypes>,
}

impl LocalShard {
    pub(super) fn new(id: ShardId, count: usize, seed: u64, types: &Arc<SharedTypes>, parallel: &Parallel) -> Self {
        // Shards give out the same handles, so with one seed their entities would draw the same numbers.
        let mut hasher = StateHasher::new();
        hasher.write(&(seed, id));
        let mut world = World::with_seed(hasher.finish());
        world.set_singleton(Shard::new(id, count, types.clone()));
        Self { id, schedule: Schedule::with_parallel(parallel.clone()), world, inbox: Vec::new(), types: types.clone() }
    }

    /// Does `work`, and names this shard in its error.
    pub(super) fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, BoxError>) -> Result<T, Problem> {
        work(self).map_err(|cause| Problem::Shard(self.id, cause))
    }

    pub(super) fn tick(&mut self, delta: f32) -> Result<(), BoxError> {
        // The ids of these last through this tick, in which systems read of their removal.
        let despawned = self.world.side.arrivals.take_despawned();
        self.schedule.tick(&mut self.world, delta)?;
        for (ghost, _) in self.world.singleton::<Shard>()?.directory.ghosts.sorted() {
            if self.world.is_alive(ghost) {
                self.world.despawn(ghost)?;
            }
        }
        let directory = &mut self.world.singleton_mut::<Shard>()?.directory;
        directory.ghosts.clear();
        for entity in despawned {
            directory.settlers.remove(entity);
        }
        Ok(())
    }

    /// Appends what this shard has to send to `letters`.
    pub(super) fn collect(&mut self, letters: &mut Vec<Letter>) -> Result<(), BoxError> {
        letters.extend(outbox::collect(&mut self.world)?);
        // What a handler of those despawns asked for would be in neither a letter nor a checkpoint.
        if self.world.singleton::<Shard>()?.outbox.is_empty() {
            Ok(())
        } else {
            Err("a handler wrote to other shards while an entity was leaving; do that from a system".into())
        }
    }

    pub(super) fn deliver(&mut self) -> Result<(), BoxError> {
        deliver(&mut self.world, &std::mem::take(&mut self.inbox))
    }

    pub(super) fn state_hash(&self) -> Result<u64, BoxError> {
        let mut hasher = StateHasher::new();
        hasher.write(&self.world.state_hash(&self.types.registry)?);
        let directory = &self.world.singleton::<Shard>()?.directory;
        for mut pairs in [directory.settlers.sorted(), directory.ghosts.sorted()] {
            pairs.retain(|&(entity, _)| self.world.is_alive(entity));
            hasher.write(&pairs);
        }
        Ok(hasher.finish())
    }

    /// Saves the world, with the undelivered letters as one more singleton.
    pub(super) fn save(&mut self, path: &Path, facts: &[String]) -> Result<(), BoxError> {
        let settlers = self.world.singleton::<Shard>()?.directory.settlers.sorted();
        self.world.set_singleton(CheckpointHeader::new(self.id, facts, settlers, std::mem::take(&mut self.inbox)));
        let save = self.schedule.save(&self.world, &self.types.registry, Format::Binary);
        self.inbox = self.world.remove_singleton::<CheckpointHeader>()?.inbox;
        Ok(save?.write(path)?)
    }

    /// Replaces what the set-up made with what [`save`](Self::save) wrote after `tick` ticks.
    pub(super) fn load(&mut self, path: &Path, tick: u64, facts: &[String]) -> Result<(), Problem> {
        let unreadable = |cause| Problem::Checkpoint(path.into(), cause);
        let header = self.read(path, tick).map_err(unreadable)?;
        if let Some(difference) = difference(facts, &header.facts) {
            return Err(mismatch(path, &difference));
        }
        let shard = self.world.singleton_mut::<Shard>().map_err(|cause| unreadable(cause.into()))?;
        shard.outbox = Default::default();
        for (entity, id) in header.settlers {
            settle_in(&mut self.world, entity, id);
        }
        self.inbox = header.inbox;
        Ok(())
    }

    fn read(&mut self, path: &Path, tick: u64) -> Result<CheckpointHeader, BoxError> {
        self.schedule.load(&mut self.world, &self.types.registry, &Save::read(path)?)?;
        let header =
            self.world.remove_singleton::<CheckpointHeader>().map_err(|_| "it is a world, but not a shard's")?;
        let saved_tick = self.world.tick_count();
        if header.shard != self.id || saved_tick != tick {
            return Err(format!("despite its name, it holds {} at tick {saved_tick}", header.shard).into());
        }
        Ok(header)
    }
}
