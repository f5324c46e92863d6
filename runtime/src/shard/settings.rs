//! The settings of a run, and how they become one.

use super::checkpoint::{CheckpointHeader, Checkpoints, ThisRun};
use super::error::Problem;
use super::exchange::{Peers, Placement};
use super::local::LocalShard;
use super::net::{Hosts, Network, Terms, connect};
use super::reduction::Reduction;
use super::{Ghost, Shard, ShardError, ShardId, Simulation};
use crate::base::SystemResult;
use crate::parallel::Parallel;
use crate::schedule::Schedule;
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
pub(super) struct SharedTypes {
    pub(super) registry: Registry,
    pub(super) reductions: Vec<Reduction>,
}

/// The settings of a sharded run. Every process must use the same, but for its own number, where it listens, its
/// threads, its timeout and the path of its checkpoints. [`start`](Self::start) checks them.
///
/// [The module](super) has an example.
#[must_use = "nothing runs before `start`"]
pub struct Sharding {
    shards: usize,
    types: SharedTypes,
    seed: u64,
    inputs: String,
    parallel: Option<Parallel>,
    /// The `HOST:PORT` of each process, unless the run has only this one.
    addresses: Option<Vec<String>>,
    process: usize,
    listen_at: Option<String>,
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
            types: SharedTypes { registry: registry.clone(), reductions: Vec::new() },
            seed: 0,
            inputs: String::new(),
            parallel: None,
            addresses: None,
            process: 0,
            listen_at: None,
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
    ///
    /// A name that does not resolve is tried again until the [timeout](Self::timeout). If this process's own name leads
    /// only to loopback, as Debian's 127.0.1.1 does, and a peer's does not, it listens on every interface.
    pub fn hosts(self, addresses: impl IntoIterator<Item = impl Into<String>>, process: usize) -> Self {
        Self { addresses: Some(addresses.into_iter().map(Into::into).collect()), process, ..self }
    }

    /// Listens at this `HOST:PORT` rather than at this process's entry among the [hosts](Self::hosts), as when peers
    /// reach it through a forwarded port.
    pub fn listen_at(self, address: impl Into<String>) -> Self {
        Self { listen_at: Some(address.into()), ..self }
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
        let cannot_start = |problem| ShardError::new(None, problem);
        let placement = Placement { shards: self.shards, processes: self.addresses.as_ref().map_or(1, Vec::len) };
        self.check(placement).map_err(|fault| cannot_start(Problem::Settings(fault)))?;

        let registry = &mut self.types.registry;
        registry.leave_out::<Shard>();
        registry.component::<Ghost>("heddle.ghost").hashed_by(|_| 0u8).unsaved();
        registry.singleton::<CheckpointHeader>(CheckpointHeader::NAME).unhashed().saved();
        let facts = self.facts();
        let (peers, tick) = self.meet(placement).map_err(cannot_start)?;

        let types = Arc::new(self.types);
        let parallel = self.parallel.unwrap_or_default();
        let new_shard = |index| LocalShard::new(ShardId::new(index), self.shards, self.seed, &types, &parallel);
        let shards = placement.shards_of(self.process).map(new_shard).collect();
        let mut simulation = Simulation::new(shards, placement, self.process, peers, self.checkpoints, facts);
        simulation.begin(self.resumes.then_some(tick), |shard| {
            setup(shard.id, &mut shard.world, &mut shard.schedule)?;
            // Readers must exist before the first events arrive.
            Ok(shard.schedule.prepare(&mut shard.world)?)
        })?;
        Ok(simulation)
    }

    /// Says what is wrong with the settings, if anything is.
    fn check(&self, Placement { shards, processes }: Placement) -> Result<(), String> {
        if !(1..=MOST_SHARDS).contains(&shards) {
            return Err(format!("a run has 1 to {MOST_SHARDS} shards, not {shards}"));
        }
        if self.process >= processes {
            let process = self.process;
            return Err(format!("there is no process {process} among {processes} hosts; they are numbered from 0"));
        }
        if processes > shards {
            return Err(format!("{processes} processes need at least as many shards, not {shards}"));
        }
        if let Some(address) = repeated(self.addresses.as_deref().unwrap_or_default(), String::eq) {
            return Err(format!("the host `{address}` is listed twice; give each process a port of its own"));
        }
        if let Some(reduction) = repeated(&self.types.reductions, |a, b| a.name == b.name || a.ty == b.ty) {
            return Err(format!("the reduction `{}` repeats the name or type of another", reduction.name));
        }
        if self.timeout.is_zero() {
            return Err("the timeout must be more than zero".into());
        }
        match &self.checkpoints {
            Some(checkpoints) if checkpoints.every == 0 => Err("checkpoints must be at least one tick apart".into()),
            None if self.resumes => Err("a resume needs a folder of checkpoints".into()),
            _ => Ok(()),
        }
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
        if let Some(checkpoints) = &self.checkpoints {
            facts.push(format!("a checkpoint every {} ticks", checkpoints.every));
        }
        facts.extend(self.types.registry.describe_saved_types());
        facts.extend(self.types.reductions.iter().map(Reduction::describe));
        facts
    }

    /// Connects to the other processes, and agrees with them on the first tick.
    fn meet(&self, placement: Placement) -> Result<(Peers, u64), Problem> {
        let this_run = ThisRun {
            shards: self.shards,
            own_shards: placement.shards_of(self.process),
            is_spread: placement.processes > 1,
            facts: &self.facts(),
            registry: &self.types.registry,
        };
        let mut starts = vec![0];
        match &self.checkpoints {
            Some(checkpoints) if self.resumes => starts = checkpoints.complete(&this_run.own_shards)?,
            Some(checkpoints) => checkpoints.create(&this_run)?,
            None => {}
        }
        let mut peers = Peers::none();
        if let Some(addresses) = self.addresses.clone().filter(|_| this_run.is_spread) {
            let hosts = Hosts { addresses, own: self.process, listen_at: self.listen_at.clone() };
            let connections = connect(&hosts, &Terms { facts: self.facts_for_peers(), starts }, self.timeout)?;
            starts = connections.starts;
            peers = Peers::new(hosts.clone(), Network::start(hosts, connections.sockets, self.timeout)?);
        }
        match (starts.into_iter().max(), &self.checkpoints) {
            (None, Some(checkpoints)) => Err(checkpoints.why_none_is_complete(&this_run)),
            (tick, _) => Ok((peers, tick.unwrap_or(0))),
        }
    }
}

/// The first of `items` that is the `same` as one before it.
fn repeated<T>(items: &[T], same: impl Fn(&T, &T) -> bool) -> Option<&T> {
    for (index, item) in items.iter().enumerate() {
        if items[..index].iter().any(|earlier| same(earlier, item)) {
            return Some(item);
        }
    }
    None
}
