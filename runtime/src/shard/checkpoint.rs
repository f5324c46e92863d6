//! The folder of checkpoints: one saved world for each shard and tick.
//!
//! A file appears whole or not at all, so a tick is complete when every shard has its file. A process touches only
//! its own shards' files, so the folder may be shared or not.

use super::error::Problem;
use super::mail::Letter;
use super::{GlobalId, ShardId};
use heddle_storage::Entity;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::ops::{Range, RangeBounds};
use std::path::PathBuf;

/// What a shard's file holds besides its world, as a singleton.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Postscript {
    pub(super) shard: ShardId,
    pub(super) facts: Vec<String>,
    pub(super) settlers: Vec<(Entity, GlobalId)>,
    pub(super) inbox: Vec<Letter>,
}

impl Postscript {
    /// Its registered name, which carries its version.
    pub(super) const NAME: &str = "heddle.shard.v1";

    pub(super) fn new(shard: ShardId, facts: &[String], settlers: Vec<(Entity, GlobalId)>, inbox: Vec<Letter>) -> Self {
        Self { shard, facts: facts.to_vec(), settlers, inbox }
    }
}

#[derive(Debug)]
pub(super) struct Checkpoints {
    pub(super) folder: PathBuf,
    pub(super) every: u64,
}

impl Checkpoints {
    pub(super) fn path(&self, tick: u64, shard: ShardId) -> PathBuf {
        self.folder.join(file_name(tick, shard.index()))
    }

    /// Makes the folder for a new run. It must hold no other run's files, or a resume could mix the two.
    pub(super) fn create(&self) -> Result<(), Problem> {
        std::fs::create_dir_all(&self.folder).map_err(|cause| self.problem(cause))?;
        if self.files()?.is_empty() {
            Ok(())
        } else {
            Err(self.problem("it holds an earlier run's files; resume that run, or delete them"))
        }
    }

    /// The ticks for which each of `shards` has its file.
    pub(super) fn complete(&self, shards: &Range<usize>) -> Result<Vec<u64>, Problem> {
        let files = self.files()?;
        let ticks = files.iter().filter(|&&(_, shard)| shard == shards.start).map(|&(tick, _)| tick);
        Ok(ticks.filter(|&tick| shards.clone().all(|shard| files.contains(&(tick, shard)))).collect())
    }

    pub(super) fn none_complete(&self, shards: usize) -> Problem {
        self.problem(format!(
            "no tick has a file for each of the {shards} shards; give each process its shards' files, or start afresh"
        ))
    }

    /// Deletes the files of `shards` for `ticks`.
    pub(super) fn prune(&self, shards: &Range<usize>, ticks: impl RangeBounds<u64>) -> Result<(), Problem> {
        for &(tick, shard) in
            self.files()?.iter().filter(|(tick, shard)| ticks.contains(tick) && shards.contains(shard))
        {
            let path = self.path(tick, ShardId::new(shard));
            match std::fs::remove_file(&path) {
                Err(cause) if cause.kind() != ErrorKind::NotFound => {
                    return Err(Problem::Checkpoint(path, cause.into()));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The tick and shard of each file.
    fn files(&self) -> Result<BTreeSet<(u64, usize)>, Problem> {
        let names = std::fs::read_dir(&self.folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>());
        Ok(names.map_err(|cause| self.problem(cause))?.iter().filter_map(|name| parse(name.to_str()?)).collect())
    }

    fn problem(&self, cause: impl Into<crate::base::BoxError>) -> Problem {
        Problem::Checkpoint(self.folder.clone(), cause.into())
    }
}

fn file_name(tick: u64, shard: usize) -> String {
    format!("tick-{tick:010}.shard-{shard}.world")
}

fn parse(name: &str) -> Option<(u64, usize)> {
    let (tick, shard) = name.strip_prefix("tick-")?.strip_suffix(".world")?.split_once(".shard-")?;
    Some((tick.parse().ok()?, shard.parse().ok()?)).filter(|&(tick, shard)| file_name(tick, shard) == name)
}
