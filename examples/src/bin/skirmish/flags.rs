//! The command line.

use heddle_examples::cli::Threads;
use heddle_examples::monitor::MonitorFlag;
use std::path::PathBuf;

/// Lead four squads of tanks against a script, or against another player over the network. The menu lists the keys.
#[derive(clap::Parser)]
#[command(name = "skirmish")]
pub struct Flags {
    /// Let the script play, with no terminal
    #[arg(long)]
    pub headless: bool,
    /// How many ticks a headless game takes, at 10 a second
    #[arg(long, value_name = "N", default_value_t = 1200, requires = "headless")]
    pub ticks: u64,
    /// Decides the shots and the script's moves; a loaded game keeps its own
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// How many tanks the two sides have together, from 2 to a million; a loaded game keeps its own
    #[arg(long, value_name = "N", default_value_t = 48, value_parser = clap::value_parser!(u32).range(2..=1_000_000))]
    pub units: u32,
    /// Save the game to this file at the end
    #[arg(long, value_name = "FILE", conflicts_with_all = ["duel", "spectate"])]
    pub save: Option<PathBuf>,
    /// Go on from a saved game
    #[arg(long, value_name = "FILE", group = "mode")]
    pub load: Option<PathBuf>,
    /// Write a replay to this file at the end
    #[arg(long, value_name = "FILE", conflicts_with_all = ["replay", "spectate"])]
    pub record: Option<PathBuf>,
    /// Play a replay through, check every tick of it, and print the result
    #[arg(long, value_name = "FILE", group = "mode")]
    pub replay: Option<PathBuf>,

    /// Play another player from this UDP port, and take spectators on the same TCP port
    #[arg(long, value_name = "PORT", group = "mode", requires_all = ["peer", "player"])]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    pub listen: Option<u16>,
    /// Where the other player listens
    #[arg(long, value_name = "HOST:PORT", requires = "listen")]
    pub peer: Option<String>,
    /// 0 to lead blue, or 1 to lead red
    #[arg(long, value_name = "0|1", requires = "listen", value_parser = clap::value_parser!(u8).range(0..=1))]
    pub player: Option<u8>,
    /// Watch the game of the player who listens there
    #[arg(long, value_name = "HOST:PORT", group = "mode", conflicts_with = "monitor")]
    pub spectate: Option<String>,

    /// Run two players and a spectator in this process, over a simulated network
    #[arg(long, group = "mode", requires = "headless")]
    pub duel: bool,
    /// How many ticks a packet of the duel takes, up to 1000
    #[arg(long, value_name = "TICKS", default_value_t = 3, requires = "duel")]
    #[arg(value_parser = clap::value_parser!(u64).range(..=1000))]
    pub delay: u64,
    /// How many of the duel's packets are lost, from 0 to 99
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, requires = "duel", value_parser = percent)]
    pub loss: f64,

    #[command(flatten)]
    pub threads: Threads,
    #[command(flatten)]
    pub monitor: MonitorFlag,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|percent| (0.0..=99.0).contains(percent)).ok_or("it must be a number from 0 to 99")
}
