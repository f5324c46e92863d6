//! The standard Lennard-Jones benchmark of molecular dynamics, with one entity for each atom.

mod atoms;
mod dynamics;
mod forces;
mod neighbours;
mod space;

use dynamics::Energy;
use heddle_examples::cli::{self, Outcome, Threads, report};
use heddle_examples::perf::Perf;
use std::process::ExitCode;
use std::time::Instant;

/// Melts a Lennard-Jones crystal: density 0.8442, temperature 1.44, cutoff 2.5, time step 0.005. Energies are per atom.
#[derive(clap::Parser)]
#[command(name = "melt")]
struct Flags {
    /// How many steps to take
    #[arg(long, value_name = "N", default_value_t = 100)]
    steps: u64,
    /// The crystal's side in unit cells of four atoms, from 4 to 120
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(4..=120))]
    cells: u32,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    perf: Perf,
}

fn main() -> ExitCode {
    cli::main(run)
}

fn run(flags: Flags) -> Outcome {
    let mut schedule = flags.threads.schedule()?;
    dynamics::add_systems(&mut schedule)?;
    let mut world = atoms::crystal(flags.cells);
    dynamics::prime(&mut world, &mut schedule)?;
    let start = Energy::of(&world, schedule.parallel())?;

    flags.perf.start(&mut schedule);
    let progress = cli::progress(flags.steps, "steps");
    let clock = Instant::now();
    for _ in 0..flags.steps {
        dynamics::step(&mut world, &mut schedule)?;
        progress.inc(1);
    }
    let seconds = clock.elapsed().as_secs_f64().max(1e-9);
    progress.finish_and_clear();
    let end = Energy::of(&world, schedule.parallel())?;

    report("atoms", world.len());
    report("pair_energy_start", format_args!("{:.7}", start.pair));
    report("total_energy_start", format_args!("{:.7}", start.total));
    report("total_energy_end", format_args!("{:.7}", end.total));
    report("steps_per_second", format_args!("{:.1}", flags.steps as f64 / seconds));
    report("hash", format_args!("{:016x}", world.state_hash(&atoms::registry())?));
    flags.perf.print(&schedule);
    Ok(())
}
