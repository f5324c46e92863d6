//! The command line, and the run that it describes.

use heddle_ecs::Registry;
use heddle_ecs::shard::Sharding;
use heddle_examples::cli::{Outcome, Threads};
use heddle_examples::pattern::LifeFlags;
use std::path::PathBuf;
use std::time::Duration;

/// Runs Conway's Life as many shards, in one process or spread over several. The network must be trusted.
#[derive(clap::Parser)]
#[command(name = "sharded_life")]
pub struct Flags {
    #[command(flatten)]
    pub life: LifeFlags,
    /// Start from a random square of this side, half alive, instead of a pattern
    #[arg(long, value_name = "SIDE", conflicts_with = "pattern", value_parser = clap::value_parser!(i64).range(1..=10_000))]
    pub soup: Option<i64>,
    /// Which soup
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "pattern")]
    pub seed: u64,
    /// How many shards share the plane; the hash depends on it
    #[arg(long, value_name = "N", default_value_t = 4)]
    pub shards: usize,
    /// The HOST:PORT of every process, in the same order for all
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', requires = "process")]
    hosts: Vec<String>,
    /// Which of the hosts this process is, from 0; process 0 prints the result
    #[arg(long, value_name = "I", default_value_t = 0, hide_default_value = true, requires = "hosts")]
    pub process: usize,
    /// How long to wait for the other processes, at the start and in each generation
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// Keep checkpoints in this folder
    #[arg(long, value_name = "DIR")]
    checkpoint: Option<PathBuf>,
    /// How many generations lie between checkpoints
    #[arg(long, value_name = "N", default_value_t = 1000, requires = "checkpoint")]
    every: u64,
    /// Go on from the newest complete checkpoint, with the same pattern or soup and as many shards
    #[arg(long, requires = "checkpoint")]
    pub resume: bool,
    #[command(flatten)]
    threads: Threads,
}

fn seconds(text: &str) -> Outcome<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Flags {
    pub fn sharding(&self, registry: &Registry) -> Outcome<Sharding> {
        let parallel = self.threads.schedule()?.parallel().clone();
        let mut sharding = Sharding::new(self.shards, registry).parallel(parallel).timeout(self.timeout);
        if !self.hosts.is_empty() {
            sharding = sharding.hosts(&self.hosts, self.process);
        }
        if let Some(folder) = &self.checkpoint {
            sharding = sharding.checkpoints(folder, self.every);
        }
        Ok(if self.resume { sharding.resume() } else { sharding })
    }
}
