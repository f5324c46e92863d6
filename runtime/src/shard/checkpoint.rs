//! The folder of checkpoints: one saved world for each shard and tick.
//!
//! A file appears whole or not at all, so a tick is complete when every shard has its file. A process touches only
//! its own shards' files, so the folder may be shared or not.

use super::error::{Problem, difference};
use super::mail::Letter;
use super::{GlobalId, ShardId};
use crate::state::{Registry, Save};
use crate::world::World;
use heddle_storage::Entity;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::ops::{Range, RangeBounds};
use std::path::{Path, PathBuf};

/// What a shard's file holds besides its world, as a singleton.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct CheckpointHeader {
    pub(super) shard: ShardId,
    /// The settings that a resume must share.
    pub(super) facts: Vec<String>,
    /// The entities that came from other shards, with their global ids.
    pub(super) settlers: Vec<(Entity, GlobalId)>,
    /// The letters that had arrived and were not yet delivered.
    pub(super) inbox: Vec<Letter>,
}

impl CheckpointHeader {
    /// Its registered name, which carries its version.
    pub(super) const NAME: &str = "heddle.shard.v1";

    pub(super) fn new(shard: ShardId, facts: &[String], settlers: Vec<(Entity, GlobalId)>, inbox: Vec<Letter>) -> Self {
        Self { shard, facts: facts.to_vec(), settlers, inbox }
    }
}

/// What an error needs to know of the run that is starting, to say why a folder does not suit it.
pub(super) struct ThisRun<'a> {
    pub(super) shards: usize,
    pub(super) own_shards: Range<usize>,
    /// Whether it has other processes, whose files may be in other folders.
    pub(super) is_spread: bool,
    pub(super) facts: &'a [String],
    pub(super) registry: &'a Registry,
}

/// The tick and shard of each file in a folder.
type Files = BTreeSet<(u64, usize)>;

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
    pub(super) fn create(&self, run: &ThisRun<'_>) -> Result<(), Problem> {
        std::fs::create_dir_all(&self.folder).map_err(|cause| self.problem(cause))?;
        let files = self.files()?;
        if files.is_empty() {
            return Ok(());
        }
        // Advise a resume only where one could work.
        let advice = if let Some((_, difference)) = self.other_settings(&files, run) {
            format!("it was another run ({difference}), so delete them or choose another folder")
        } else if !self.complete(&(0..run.shards))?.is_empty() {
            "resume that run, or delete them".to_owned()
        } else if run.is_spread && !self.complete(&run.own_shards)?.is_empty() {
            format!("{}, so delete them, unless other machines hold the rest", newest_gap(&files, run.shards))
        } else {
            format!("{}, so delete them or choose another folder", newest_gap(&files, run.shards))
        };
        Err(self.problem(format!("it holds an earlier run's files; {advice}")))
    }

    /// The ticks for which each of `shards` has its file.
    pub(super) fn complete(&self, shards: &Range<usize>) -> Result<Vec<u64>, Problem> {
        let files = self.files()?;
        let ticks = files.iter().filter(|&&(_, shard)| shard == shards.start).map(|&(tick, _)| tick);
        Ok(ticks.filter(|&tick| shards.clone().all(|shard| files.contains(&(tick, shard)))).collect())
    }

    /// Why the processes found no tick to resume from.
    pub(super) fn why_none_is_complete(&self, run: &ThisRun<'_>) -> Problem {
        let files = match self.files() {
            Ok(files) => files,
            Err(problem) => return problem,
        };
        if let Some((path, difference)) = self.other_settings(&files, run) {
            return mismatch(&path, &difference);
        }
        let advice = if files.is_empty() {
            "the folder holds none, so check its path, or start without resuming".to_owned()
        } else if !self.complete(&(0..run.shards)).unwrap_or_default().is_empty() {
            "this folder has them all, so copy them to the other processes' folders".to_owned()
        } else {
            format!(
                "{}; if other machines hold the rest, give each process its shards' files; if the run stopped before \
                 its first checkpoint was whole, delete the files and start without resuming",
                newest_gap(&files, run.shards)
            )
        };
        self.problem(format!("no tick has a file for each of the {} shards: {advice}", run.shards))
    }

    /// The newest of `files`, and how the settings of the run that wrote it differ, if they do and it can be read.
    fn other_settings(&self, files: &Files, run: &ThisRun<'_>) -> Option<(PathBuf, String)> {
        let &(tick, shard) = files.last()?;
        let path = self.folder.join(file_name(tick, shard));
        let mut scratch = World::new();
        scratch.load(run.registry, &Save::read(&path).ok()?).ok()?;
        let difference = difference(run.facts, &scratch.singleton::<CheckpointHeader>().ok()?.facts)?;
        Some((path, difference))
    }

    /// Deletes the files of `shards` for `ticks`.
    pub(super) fn prune(&self, shards: &Range<usize>, ticks: impl RangeBounds<u64>) -> Result<(), Problem> {
        for (tick, shard) in self.files()? {
            if !ticks.contains(&tick) || !shards.contains(&shard) {
                continue;
            }
            let path = self.path(tick, ShardId::new(shard));
            if let Err(cause) = std::fs::remove_file(&path)
                && cause.kind() != ErrorKind::NotFound
            {
                return Err(Problem::Checkpoint(path, cause.into()));
            }
        }
        Ok(())
    }

    fn files(&self) -> Result<Files, Problem> {
        let mut files = Files::new();
        for entry in std::fs::read_dir(&self.folder).map_err(|cause| self.problem(cause))? {
            let entry = entry.map_err(|cause| self.problem(cause))?;
            if let Some(file) = entry.file_name().to_str().and_then(parse)
                && !entry.path().is_dir()
            {
                files.insert(file);
            }
        }
        Ok(files)
    }

    fn problem(&self, cause: impl Into<crate::base::BoxError>) -> Problem {
        Problem::Checkpoint(self.folder.clone(), cause.into())
    }
}

/// The problem of a checkpoint that a run with other settings wrote.
pub(super) fn mismatch(path: &Path, difference: &str) -> Problem {
    let advice = "resume with the settings that it was written with, or start a new run in another folder";
    Problem::Mismatch(format!("checkpoint `{}`", path.display()), format!("{difference}; {advice}"))
}

/// Says what the newest tick among `files` lacks.
fn newest_gap(files: &Files, shards: usize) -> String {
    let tick = files.last().map_or(0, |&(tick, _)| tick);
    let missing: Vec<_> = (0..shards).filter(|&shard| !files.contains(&(tick, shard))).collect();
    let lacks = match missing[..] {
        [] => "nothing".to_owned(),
        [shard] => format!("shard {shard}"),
        [shard, ..] => format!("shard {shard} and {} more", missing.len() - 1),
    };
    format!("no checkpoint here is complete (tick {tick}, the newest, lacks {lacks})")
}

fn file_name(tick: u64, shard: usize) -> String {
    format!("tick-{tick:010}.shard-{shard}.world")
}

fn parse(name: &str) -> Option<(u64, usize)> {
    let (tick, shard) = name.strip_prefix("tick-")?.strip_suffix(".world")?.split_once(".shard-")?;
    let tick = tick.parse().ok()?;
    let shard = shard.parse().ok()?;
    // Another spelling of the same numbers is not a file that this wrote.
    (file_name(tick, shard) == name).then_some((tick, shard))
}
