//! Loader threads build linked entities in buffers that belong to no world, while the simulation keeps ticking.
//!
//! Which tick a buffer reaches depends on timing, like a key press. So this program prints no hash.

mod loader;
mod sky;

use heddle_ecs::prelude::*;
use heddle_examples::cli::{self, Outcome, Threads};
use loader::Survey;
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

/// Streams stars and their planets into a running simulation.
#[derive(clap::Parser)]
#[command(name = "stream")]
struct Flags {
    /// How many entities to load, up to 20 million
    #[arg(long, value_name = "N", default_value_t = 500_000, value_parser = clap::value_parser!(u64).range(..=20_000_000))]
    entities: u64,
    /// How many loader threads to start, up to 64
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=64))]
    loaders: u8,
    /// Decides where the stars and planets are
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
}

fn main() -> ExitCode {
    cli::main(run)
}

fn run(flags: Flags) -> Outcome {
    let mut schedule = flags.threads.schedule()?;
    sky::install(&mut schedule)?;
    let survey = Survey { entities: flags.entities, seed: flags.seed };

    thread::scope(|scope| {
        // Made inside the scope, so that an early return drops it, and so releases the loaders that wait for it.
        let mut world = World::new();
        let mut loaders = Vec::new();
        for first in 0..flags.loaders {
            let sectors = (first.into()..survey.sectors()).step_by(flags.loaders.into());
            let inbox = world.inbox();
            loaders.push(thread::Builder::new().spawn_scoped(scope, move || survey.load(sectors, &inbox))?);
        }

        let progress = cli::progress(flags.entities, "entities");
        let mut slowest = Duration::ZERO;
        while !loaders.iter().all(|loader| loader.is_finished()) {
            let start = Instant::now();
            schedule.tick(&mut world, 1.0 / 60.0)?;
            slowest = slowest.max(start.elapsed());
            progress.set_position(world.len() as u64);
        }
        drop(progress);
        for loader in loaders {
            loader.join().map_err(|_| "a loader panicked")??;
        }

        cli::report("loaded", world.len());
        cli::report("linked", sky::count_linked(&world));
        cli::report("ticks", world.tick_count());
        cli::report("slowest_tick_ms", format_args!("{:.3}", slowest.as_secs_f64() * 1e3));
        Ok(())
    })
}
