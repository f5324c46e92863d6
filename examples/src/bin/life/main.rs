//! Conway's Life on an unbounded plane: one entity for each live cell, born and removed through commands.

mod rules;

use heddle_ecs::prelude::*;
use heddle_examples::census::{Census, Live};
use heddle_examples::cli::{self, Outcome, Threads};
use heddle_examples::pattern::LifeFlags;
use std::process::ExitCode;

/// Runs a pattern of Conway's Life on an unbounded plane.
#[derive(clap::Parser)]
#[command(name = "life")]
struct Flags {
    #[command(flatten)]
    life: LifeFlags,
    #[command(flatten)]
    threads: Threads,
}

fn main() -> ExitCode {
    cli::main(run)
}

fn run(flags: Flags) -> Outcome {
    let mut world = World::new();
    let mut schedule = flags.threads.schedule()?;
    world.spawn_batch(flags.life.read()?.cells().iter().map(|cell| Live { x: cell.x, y: cell.y }));
    rules::install(&mut world, &mut schedule)?;

    for _ in cli::progress(flags.life.generations, "generations").wrap_iter(0..flags.life.generations) {
        schedule.tick(&mut world, 1.0)?;
    }

    let mut registry = Registry::new();
    registry.add::<Live>();
    registry.leave_out::<Census>();
    cli::report("population", world.len());
    cli::report("hash", format_args!("{:016x}", world.state_hash(&registry)?));
    Ok(())
}
