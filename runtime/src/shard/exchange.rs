//! Typed rounds among the processes of a run, however many there are, and which of them runs which shards.

use super::ShardId;
use super::error::Problem;
use super::net::{Hosts, Network};
use crate::state::{from_bytes, to_bytes};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;

/// Gives each process a run of shards, in order, and all nearly as many.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub(super) shards: usize,
    pub(super) processes: usize,
}

impl Placement {
    pub(super) fn shards_of(self, process: usize) -> Range<usize> {
        let first = |process: usize| (process * self.shards).div_ceil(self.processes);
        first(process)..first(process + 1)
    }

    pub(super) fn process_of(self, shard: ShardId) -> usize {
        shard.index() * self.processes / self.shards
    }
}

/// What a round is for. It travels with each parcel, so that processes that make different calls find out.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum RoundPurpose {
    Start,
    Tick { delta_bits: u32 },
    Checkpoint,
    Gather,
    Hash,
}

impl fmt::Display for RoundPurpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Start => f.write_str("is starting"),
            Self::Tick { delta_bits } => write!(f, "called `tick({:?})`", f32::from_bits(delta_bits)),
            Self::Checkpoint => f.write_str("wrote a checkpoint"),
            Self::Gather => f.write_str("called `gather`"),
            Self::Hash => f.write_str("called `state_hash`"),
        }
    }
}

/// The other processes. A run in one process has none, and so no sockets and no threads.
pub(super) struct Peers(Option<(Hosts, Network)>);

impl Peers {
    pub(super) fn none() -> Self {
        Self(None)
    }

    pub(super) fn new(hosts: Hosts, network: Network) -> Self {
        Self(Some((hosts, network)))
    }

    /// Sends `items[p]` to each process `p`, and returns what each sent to this one, in their order.
    pub(super) fn exchange<T>(&mut self, purpose: RoundPurpose, mut items: Vec<Vec<T>>) -> Result<Vec<T>, Problem>
    where
        T: Serialize + DeserializeOwned,
    {
        if let Some((hosts, network)) = &mut self.0 {
            let mut parcels = vec![Vec::new(); items.len()];
            for process in hosts.others() {
                to_bytes(&(purpose, &items[process]), &mut parcels[process]).map_err(Problem::Transport)?;
            }
            let parcels = network.exchange(parcels)?;
            for process in hosts.others() {
                let mismatch = |how| Problem::Mismatch(hosts.peer(process).to_string(), how);
                items[process] = open(purpose, &parcels[process]).map_err(mismatch)?;
            }
        }
        Ok(items.into_iter().flatten().collect())
    }

    pub(super) fn leave(&mut self, reason: String) {
        if let Some((_, network)) = &mut self.0 {
            network.leave(Some(reason));
        }
    }
}

/// The items in `parcel`, or how its sender differs from this process.
pub(super) fn open<T: DeserializeOwned>(ours: RoundPurpose, parcel: &[u8]) -> Result<Vec<T>, String> {
    if let Ok((theirs, items)) = from_bytes::<(RoundPurpose, Vec<T>)>(parcel)
        && theirs == ours
    {
        return Ok(items);
    }
    // A parcel for another purpose holds items of another type.
    match from_bytes::<(RoundPurpose, serde::de::IgnoredAny)>(parcel) {
        Ok((theirs, _)) if theirs != ours => {
            Err(format!("it {theirs} where this process {ours}; every process must make the same calls"))
        }
        _ => Err("its message cannot be read".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shard_has_one_process_and_every_process_its_share() {
        for (shards, processes) in (1..40).flat_map(|shards| (1..=shards).map(move |processes| (shards, processes))) {
            let placement = Placement { shards, processes };
            assert!((0..processes).flat_map(|process| placement.shards_of(process)).eq(0..shards));
            for process in 0..processes {
                let mut own = placement.shards_of(process);
                assert!((shards / processes..=shards.div_ceil(processes)).contains(&own.len()));
                assert!(own.all(|shard| placement.process_of(ShardId::new(shard)) == process));
            }
        }
    }
}
