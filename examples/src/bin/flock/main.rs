//! Prey that flock, and hunters that chase them. `world` is the place to start reading.

mod birds;
mod flight;
mod grid;
mod life;
mod picture;
mod sky;
#[cfg(feature = "trace")]
mod trace;
mod world;

use birds::Hunter;
use heddle_ecs::{Format, Save};
use heddle_examples::cli::{self, Outcome, Threads, about, check_output, report};
use heddle_examples::perf::Perf;
use life::Tally;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

/// Simulates prey that flock and hunters that chase them. The hash is the same at any thread count.
#[derive(clap::Parser)]
#[command(name = "flock")]
struct Flags {
    /// How many birds to start with, and to stay near
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(2..=20_000_000))]
    entities: u32,
    /// How many ticks to run
    #[arg(long, value_name = "N", default_value_t = 400)]
    ticks: u64,
    /// The seed of every random choice
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    threads: Threads,
    /// Draw the last tick
    #[arg(long, value_name = "FILE")]
    png: Option<PathBuf>,
    /// Save the world after the last tick
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Go on from a saved world
    #[arg(long, value_name = "FILE", conflicts_with_all = ["entities", "seed"])]
    load: Option<PathBuf>,
    #[command(flatten)]
    perf: Perf,
    /// Write the graph of the systems, for Graphviz
    #[arg(long, value_name = "FILE")]
    dot: Option<PathBuf>,
    /// Write a Chrome trace of the run, for Perfetto
    #[cfg(feature = "trace")]
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    #[cfg(feature = "monitor")]
    #[command(flatten)]
    monitor: heddle_examples::monitor::MonitorFlag,
}

fn main() -> ExitCode {
    cli::main(run)
}

fn run(flags: Flags) -> Outcome {
    for path in [&flags.png, &flags.save, &flags.dot].into_iter().flatten() {
        check_output(path)?;
    }
    let registry = world::registry();
    let mut world = world::empty(flags.seed);
    let mut schedule = flags.threads.schedule()?;
    world::add_systems(&mut schedule)?;
    match &flags.load {
        Some(path) => schedule.load(&mut world, &registry, &Save::read(path)?).map_err(about("load", path))?,
        None => world::populate(&mut world, flags.entities),
    }

    flags.perf.start(&mut schedule);
    #[cfg(feature = "monitor")]
    let _monitor = flags.monitor.serve(&mut schedule, heddle_ecs::Inspector::new(registry.clone()).editable())?;
    #[cfg(feature = "trace")]
    let trace = flags.trace.as_deref().map(trace::start).transpose()?;

    let progress = cli::progress(flags.ticks, "ticks");
    let clock = Instant::now();
    // The world's own count says how far it is, since the inspector can take it back.
    let first_tick = world.tick_count();
    while world.tick_count() - first_tick < flags.ticks {
        schedule.tick(&mut world, world::TICK)?;
        progress.set_position(world.tick_count() - first_tick);
    }
    let seconds = clock.elapsed().as_secs_f64().max(1e-9);
    progress.finish_and_clear();

    let tally = world.singleton::<Tally>()?;
    report("entities", world.len());
    report("hunters", world.query::<&Hunter>().count());
    report("spawned", tally.spawned);
    report("despawned", tally.despawned);
    report("ticks_per_second", format_args!("{:.1}", flags.ticks as f64 / seconds));
    report("hash", format_args!("{:016x}", world.state_hash(&registry)?));
    flags.perf.print(&schedule);

    if let Some(path) = &flags.save {
        schedule.save(&world, &registry, Format::Binary)?.write(path)?;
    }
    if let Some(path) = &flags.png {
        std::fs::write(path, picture::draw(&world)?).map_err(about("write", path))?;
    }
    if let Some(path) = &flags.dot {
        std::fs::write(path, schedule.to_dot()?).map_err(about("write", path))?;
    }
    #[cfg(feature = "trace")]
    if let Some(trace) = trace {
        trace.finish()?;
    }
    Ok(())
}
