//! The settings of a run, and how they become one.

use super::checkpoint::{Checkpoints, Postscript};
use super::error::Problem;
use super::exchange::{Peers, Placement};
use super::local::LocalShard;
use super::net::{Hosts, Network, Terms};
use super::reduction::Reduction;
use super::{Ghost, Shard, ShardError, ShardId, Simulation};
use crate::base::SystemResult;
use crate::parallel::Parallel;
use crate::schedule::Schedule;
use crate::shard::net::connect;
use crate::state::Registry;
use crate::world::World;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

const MOST_SHARDS: usize = 4096;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
/// Keeps deadlines within what an `Instant` can hold.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// The types that can pass between shards.
pub(super) struct Types {
    pub(super) registry: Registry,
    pub(super) reductions: Vec<Reduction>,
}

/// The settings of a sharded run. Every process must use the same, but for its own number, its threads, its timeout
/// and the path of its checkpoints. [`start`](Self::start) checks them.
#[must_use = "nothing runs before `start`"]
pub struct Sharding {
    shards: usize,
    types: Types,
    seed: u64,
    inputs: String,
    parallel: Option<Parallel>,
    hosts: Option<Hosts>,
    timeout: Duration,
    checkpoints: Option<Checkpoints>,
    resumes: bool,
}

crate::base::opaque_debug!(Sharding);

impl Sharding {
    /// A run of 1 to 4,096 `shards`, all in this process. The components and events that pass between them must be
    /// saved types of `registry`.
    pub fn new(shards: usize, registry: &Registry) -> Self {
        Self {
            shards,
            types: Types { registry: registry.clone(), reductions: Vec::new() },
            seed: 0,
            inputs: String::new(),
            parallel: None,
            hosts: None,
            timeout: DEFAULT_TIMEOUT,
            checkpoints: None,
            resumes: false,
        }
    }

    /// Lets systems [contribute](crate::Commands::contribute) values of type `T`, which `combine` adds to a total.
    /// The order is fixed, so `combine` need not be associative for the result to repeat.
    pub fn reduction<T>(mut self, name: &str, combine: fn(&mut T, T)) -> Self
    where
        T: Any + Send + Sync + Serialize + DeserializeOwned,
    {
        self.types.reductions.push(Reduction::new(name, combine));
        self
    }

    /// Sets the seed, 0 at first, from which each shard's world gets one of its own.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Describes whatever else decides the result, such as the program's version and its input file's hash. A peer
    /// or checkpoint with another description is refused.
    pub fn inputs(self, description: impl Into<String>) -> Self {
        Self { inputs: description.into(), ..self }
    }

    /// Sets the threads that this process's shards run on, one shard at a time. At first, one for each core.
    pub fn parallel(self, parallel: Parallel) -> Self {
        Self { parallel: Some(parallel), ..self }
    }

    /// Spreads the run over one process for each `HOST:PORT` of `addresses`, of which this is number `process`.
    /// Anyone who can reach those ports can join or disturb the run.
    pub fn hosts(self, addresses: impl IntoIterator<Item = impl Into<String>>, process: usize) -> Self {
        Self { hosts: Some(Hosts { addresses: addresses.into_iter().map(Into::into).collect(), own: process }), ..self }
    }

    /// Sets how long to wait for other processes, at the start and in each later call: a minute at first. It must be
    /// more than the slowest process ever lags, in its set-up, a tick or a checkpoint.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(LONGEST_TIMEOUT), ..self }
    }

    /// Saves every shard in `folder` after each `every` ticks, and keeps the last two such checkpoints.
    pub fn checkpoints(self, folder: impl Into<PathBuf>, every: u64) -> Self {
        Self { checkpoints: Some(Checkpoints { folder: folder.into(), every }), ..self }
    }

    /// Starts from the newest [checkpoint](Self::checkpoints) that every shard completed. It is an error if there
    /// is none.
    pub fn resume(self) -> Self {
        Self { resumes: true, ..self }
    }

    /// Meets the other processes, and calls `setup` to fill the world and schedule of each shard that this one runs.
    ///
    /// What `setup` sends through a [`CommandBuffer`](crate::CommandBuffer) arrives before the first tick. On a
    /// resume it is called too, for the systems and handlers; then the checkpoint replaces the world's contents.
    pub fn start(
        mut self,
        mut setup: impl FnMut(ShardId, &mut World, &mut Schedule) -> SystemResult,
    ) -> Result<Simulation, ShardError> {
        let placement =
            Placement { shards: self.shards, processes: self.hosts.as_ref().map_or(1, |h| h.addresses.len()) };
        let process = self.hosts.as_ref().map_or(0, |hosts| hosts.own);
        let facts = self.facts();
        let met = self.check(placement, process).and_then(|()| self.meet(placement, process));
        let (peers, tick) = met.map_err(|problem| ShardError::new(None, problem))?;

        let registry = &mut self.types.registry;
        registry.leave_out::<Shard>();
        registry.component::<Ghost>("heddle.ghost").hashed_by(|_| 0u8).unsaved();
        registry.singleton::<Postscript>(Postscript::NAME).unhashed().saved();
        let (types, parallel) = (Arc::new(self.types), self.parallel.unwrap_or_default());
        let new_shard = |index| LocalShard::new(ShardId::new(index), self.shards, self.seed, &types, &parallel);
        let shards = placement.shards_of(process).map(new_shard).collect();

        let mut simulation = Simulation::new(shards, placement, process, peers, self.checkpoints, facts);
        simulation.begin(self.resumes.then_some(tick), |shard| {
            setup(shard.id, &mut shard.world, &mut shard.schedule)?;
            // Readers must exist before the first events arrive.
            Ok(shard.schedule.prepare(&mut shard.world)?)
        })?;
        Ok(simulation)
    }

    fn check(&self, Placement { shards, processes }: Placement, process: usize) -> Result<(), Problem> {
        let addresses = self.hosts.as_ref().map_or(&[][..], |hosts| &hosts.addresses);
        let same = |a: &Reduction, b: &Reduction| a.name == b.name || a.ty == b.ty;
        Err(Problem::Settings(if !(1..=MOST_SHARDS).contains(&shards) {
            format!("a run has 1 to {MOST_SHARDS} shards, not {shards}")
        } else if process >= processes {
            format!("there is no process {process} among {processes} hosts; they are numbered from 0")
        } else if processes > shards {
            format!("{processes} processes need at least as many shards, not {shards}")
        } else if let Some(address) = repeated(addresses, String::eq) {
            format!("the host `{address}` is listed twice; give each process a port of its own")
        } else if let Some(reduction) = repeated(&self.types.reductions, same) {
            format!("the reduction `{}` repeats the name or type of another", reduction.name)
        } else if self.timeout.is_zero() {
            "the timeout must be more than zero".into()
        } else if self.checkpoints.as_ref().is_some_and(|checkpoints| checkpoints.every == 0) {
            "checkpoints must be at least one tick apart".into()
        } else if self.resumes && self.checkpoints.is_none() {
            "a resume needs a folder of checkpoints".into()
        } else {
            return Ok(());
        }))
    }

    /// What peers and checkpoints must agree on. A checkpoint's types are for the saved-world format to judge.
    fn facts(&self) -> Vec<String> {
        let Self { shards, seed, inputs, .. } = self;
        vec![format!("a shard count of {shards}"), format!("the seed {seed}"), format!("the inputs `{inputs}`")]
    }

    /// What peers must agree on.
    fn facts_for_peers(&self) -> Vec<String> {
        let mut facts = self.facts();
        facts.push(format!("a start from {}", if self.resumes { "a checkpoint" } else { "tick 0" }));
        facts.extend(self.checkpoints.as_ref().map(|all| format!("a checkpoint every {} ticks", all.every)));
        facts.extend(self.types.registry.describe_saved_types());
        facts.extend(self.types.reductions.iter().map(Reduction::describe));
        facts
    }

    /// Connects to the other processes, and agrees with them on the first tick.
    fn meet(&mut self, placement: Placement, process: usize) -> Result<(Peers, u64), Problem> {
        let mut starts = match &self.checkpoints {
            Some(checkpoints) if self.resumes => checkpoints.complete(&placement.shards_of(process))?,
            Some(checkpoints) => checkpoints.create().map(|()| vec![0])?,
            None => vec![0],
        };
        let mut peers = Peers(None);
        if let Some(hosts) = self.hosts.take().filter(|_| placement.processes > 1) {
            let sockets;
            (sockets, starts) = connect(&hosts, &Terms { facts: self.facts_for_peers(), starts }, self.timeout)?;
            peers = Peers(Some((hosts.clone(), Network::start(hosts, sockets, self.timeout)?)));
        }
        match (starts.into_iter().max(), &self.checkpoints) {
            (None, Some(checkpoints)) => Err(checkpoints.none_complete(self.shards)),
            (tick, _) => Ok((peers, tick.unwrap_or(0))),
        }
    }
}

fn repeated<T>(items: &[T], same: impl Fn(&T, &T) -> bool) -> Option<&T> {
    let mut items_so_far = items.iter().enumerate().map(|(at, item)| (&items[..at], item));
    items_so_far.find(|(earlier, item)| earlier.iter().any(|other| same(other, item))).map(|(_, item)| item)
}
