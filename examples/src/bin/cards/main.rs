//! A card game that plays itself, and a view of it that is kept up to date only from a collector's three lists.

mod game;
mod view;

use game::Score;
use heddle_ecs::prelude::*;
use heddle_examples::cli::{self, Outcome, Threads};
use std::process::ExitCode;
use view::View;

/// Plays a card game, mirrors its table in a second world, and compares the two after every turn.
#[derive(clap::Parser)]
#[command(name = "cards")]
struct Flags {
    /// Decides the cards and the players' luck
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many turns to play
    #[arg(long, value_name = "N", default_value_t = 1000)]
    turns: u64,
    #[command(flatten)]
    threads: Threads,
}

fn main() -> ExitCode {
    cli::main(run)
}

fn run(flags: Flags) -> Outcome {
    let mut game = World::with_seed(flags.seed);
    let mut schedule = flags.threads.schedule()?;
    game::install(&mut game, &mut schedule)?;
    let mut view = View::new(&mut game);

    let mut updates = 0;
    let mut mismatches = 0;
    for _ in cli::progress(flags.turns, "turns").wrap_iter(0..flags.turns) {
        schedule.tick(&mut game, 1.0)?;
        updates += view.catch_up(&mut game)?;
        mismatches += view.mismatches(&game);
    }

    cli::report("turns", game.tick_count());
    cli::report("rounds", game.singleton::<Score>()?.rounds);
    cli::report("updates", updates);
    cli::report("mismatches", mismatches);
    cli::report("hash", format_args!("{:016x}", game.state_hash(&game::registry())?));
    Ok(())
}
