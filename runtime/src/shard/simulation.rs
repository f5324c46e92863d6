//! A run in progress. A tick is: run each shard, exchange letters, write a checkpoint if one is due, deliver.

use super::ShardError;
use super::checkpoint::Checkpoints;
use super::error::Problem;
use super::exchange::{Peers, Placement, RoundPurpose};
use super::local::LocalShard;
use crate::base::BoxError;
use crate::state::{StateHasher, from_bytes, to_bytes};
use crate::world::World;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;
use std::fmt;

/// One process's part of a sharded run. [`Sharding::start`](super::Sharding::start) makes it.
///
/// [`tick`](Self::tick), [`gather`](Self::gather) and [`state_hash`](Self::state_hash) wait for the other processes,
/// which must make the same calls in the same order. Any error ends the run for all. Drop it before the process
/// exits: that sends what the others still need.
///
/// [The module](super) has an example.
pub struct Simulation {
    shards: Vec<LocalShard>,
    placement: Placement,
    process: usize,
    peers: Peers,
    checkpoints: Option<Checkpoints>,
    /// The newest tick that every shard is known to have saved.
    saved: u64,
    facts: Vec<String>,
    ticks: u64,
    stopped: bool,
}

impl Simulation {
    pub(super) fn new(
        shards: Vec<LocalShard>,
        placement: Placement,
        process: usize,
        peers: Peers,
        checkpoints: Option<Checkpoints>,
        facts: Vec<String>,
    ) -> Self {
        Self { shards, placement, process, peers, checkpoints, saved: 0, facts, ticks: 0, stopped: false }
    }

    pub(super) fn begin(
        &mut self,
        resume_at: Option<u64>,
        setup: impl FnMut(&mut LocalShard) -> Result<(), BoxError>,
    ) -> Result<(), ShardError> {
        self.guarded(None, |run| {
            run.each_shard(setup)?;
            if let (Some(tick), Some(checkpoints)) = (resume_at, &run.checkpoints) {
                run.ticks = tick;
                run.saved = tick;
                for shard in &mut run.shards {
                    shard.load(&checkpoints.path(tick, shard.id), tick, &run.facts)?;
                }
                // After another crash, the old run's files could complete a tick that this one began to save.
                checkpoints.prune(&run.placement.shards_of(run.process), tick + 1..)?;
            }
            run.exchange_letters(RoundPurpose::Start)?;
            run.each_shard(LocalShard::deliver)
        })
    }

    /// Runs one tick of `delta` seconds on every shard. When it returns, all that they sent has arrived.
    pub fn tick(&mut self, delta: f32) -> Result<(), ShardError> {
        self.guarded(Some(self.ticks), |run| {
            run.each_shard(|shard| shard.tick(delta))?;
            run.exchange_letters(RoundPurpose::Tick { delta_bits: delta.to_bits() })?;
            run.checkpoint(run.ticks + 1)?;
            run.each_shard(LocalShard::deliver)?;
            run.ticks += 1;
            Ok(())
        })
    }

    /// How many ticks have ended, those before a resume included.
    pub fn tick_count(&self) -> u64 {
        self.ticks
    }

    /// Calls `read` on each shard's world, and gives every process all the results, in shard order.
    pub fn gather<T>(&mut self, mut read: impl FnMut(&World) -> T) -> Result<Vec<T>, ShardError>
    where
        T: Serialize + DeserializeOwned,
    {
        self.guarded(Some(self.ticks), |run| run.share(RoundPurpose::Gather, |shard| Ok(read(&shard.world))))
    }

    /// A hash of every shard's [state](World::state_hash) and its entities' global ids.
    pub fn state_hash(&mut self) -> Result<u64, ShardError> {
        let hashes = self.guarded(Some(self.ticks), |run| run.share(RoundPurpose::Hash, |shard| shard.state_hash()))?;
        let mut hasher = StateHasher::new();
        hasher.write(&hashes);
        Ok(hasher.finish())
    }

    /// The worlds of this process's shards, in order. Each has a [`Shard`](super::Shard) singleton.
    pub fn worlds(&self) -> impl ExactSizeIterator<Item = &World> {
        self.shards.iter().map(|shard| &shard.world)
    }

    /// As [`worlds`](Self::worlds), to give them input between ticks.
    pub fn worlds_mut(&mut self) -> impl ExactSizeIterator<Item = &mut World> {
        self.shards.iter_mut().map(|shard| &mut shard.world)
    }

    /// Does `work`, unless earlier work failed or panicked, and tells the other processes if it fails.
    fn guarded<T>(
        &mut self,
        tick: Option<u64>,
        work: impl FnOnce(&mut Self) -> Result<T, Problem>,
    ) -> Result<T, ShardError> {
        let was_stopped = self.stopped;
        // If `work` panics, the run stays stopped.
        self.stopped = true;
        let result = if was_stopped { Err(Problem::Stopped) } else { work(self) };
        self.stopped = result.is_err();
        result.map_err(|problem| {
            let error = ShardError::new(tick, problem);
            self.peers.leave(error.reason());
            error
        })
    }

    fn each_shard(&mut self, mut work: impl FnMut(&mut LocalShard) -> Result<(), BoxError>) -> Result<(), Problem> {
        for shard in &mut self.shards {
            shard.attempt(&mut work)?;
        }
        Ok(())
    }

    /// Takes the letters from the outboxes to the inboxes. Processes hold their shards in order, and are heard in
    /// order, so each inbox is in the order of its senders.
    fn exchange_letters(&mut self, purpose: RoundPurpose) -> Result<(), Problem> {
        let mut letters = Vec::new();
        self.each_shard(|shard| shard.collect(&mut letters))?;
        let mut by_process = vec![Vec::new(); self.placement.processes];
        for letter in letters {
            by_process[self.placement.process_of(letter.to)].push(letter);
        }
        let first = self.placement.shards_of(self.process).start;
        for letter in self.peers.exchange(purpose, by_process)? {
            let Some(shard) = self.shards.get_mut(letter.to.index().wrapping_sub(first)) else {
                return Err(Problem::Transport(format!("mail for {} came here", letter.to)));
            };
            shard.inbox.push(letter);
        }
        Ok(())
    }

    fn checkpoint(&mut self, tick: u64) -> Result<(), Problem> {
        let Some(checkpoints) = self.checkpoints.as_ref().filter(|all| tick.is_multiple_of(all.every)) else {
            return Ok(());
        };
        for shard in &mut self.shards {
            let path = checkpoints.path(tick, shard.id);
            shard.save(&path, &self.facts).map_err(|cause| Problem::Checkpoint(path, cause))?;
        }
        // Past this round, every shard has its file.
        self.peers.exchange::<()>(RoundPurpose::Checkpoint, vec![Vec::new(); self.placement.processes])?;
        // The checkpoint before this one stays, in case this one turns out to be damaged.
        let previous = std::mem::replace(&mut self.saved, tick);
        checkpoints.prune(&self.placement.shards_of(self.process), ..previous)
    }

    /// A value from each shard of the run. Local ones are encoded too, so that every process sees the same.
    fn share<T: Serialize + DeserializeOwned>(
        &mut self,
        purpose: RoundPurpose,
        mut read: impl FnMut(&LocalShard) -> Result<T, BoxError>,
    ) -> Result<Vec<T>, Problem> {
        let mut own = Vec::new();
        self.each_shard(|shard| {
            let mut bytes = Vec::new();
            to_bytes(&read(shard)?, &mut bytes)?;
            own.push((shard.id, ByteBuf::from(bytes)));
            Ok(())
        })?;
        let all = self.peers.exchange(purpose, vec![own; self.placement.processes])?;
        let unreadable = |shard, cause| Problem::Mismatch(format!("the value gathered from {shard}"), cause);
        all.iter().map(|(shard, bytes)| from_bytes(bytes).map_err(|cause| unreadable(shard, cause))).collect()
    }
}

impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation")
            .field("shards", &self.placement.shards_of(self.process))
            .field("ticks", &self.ticks)
            .finish_non_exhaustive()
    }
}
