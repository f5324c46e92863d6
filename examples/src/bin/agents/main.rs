//! Three agent-based models, with sweeps, tables and plots. To write your own, copy a file of `models/`.

mod models;
mod plot;
mod settings;

use heddle_ecs::sim::{Ensemble, Recorder, Run};
use heddle_ecs::{Inspector, Registry, StateHasher};
use heddle_examples::cli::{self, Outcome, Threads};
use heddle_examples::monitor::MonitorFlag;
use models::{Activation, Census, Model, Schelling, Sir, Wolves};
use plot::Curves;
use settings::{Case, Setting};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// How long a step of the run that `--monitor` shows takes at least, so that there is time to look.
const WATCHED_STEP: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, clap::ValueEnum)]
enum ModelName {
    Schelling,
    Wolves,
    Sir,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Size {
    Small,
    Large,
    Huge,
}

/// Run an agent-based model many times, and print the means.
#[derive(clap::Parser)]
#[command(name = "agents", after_help = parameter_help())]
struct Flags {
    model: ModelName,
    /// How large a world to start from
    #[arg(long, default_value = "small")]
    size: Size,
    /// How many runs each case gets, up to ten million
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=10_000_000))]
    runs: u64,
    /// The seed of each case's first run; the others count up from it
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Have wolves and sheep eat one at a time, not all at once with claims; the other models have only one way
    #[arg(long)]
    in_turn: bool,
    /// Try each of these values of a parameter; several make a grid of cases
    #[arg(long, value_name = "NAME=V1,V2,..")]
    set: Vec<Setting>,
    /// Write a row for each run and step to this .csv or .parquet file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Draw each count's mean and spread to this .svg file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    monitor: MonitorFlag,
}

fn parameter_help() -> String {
    let [schelling, wolves, sir] =
        [settings::names::<Schelling>(), settings::names::<Wolves>(), settings::names::<Sir>()];
    format!(
        "--monitor shows the first run, at ten steps a second.\n\nParameters:\n  schelling  {schelling}\n  wolves     {wolves}\n  sir        {sir}"
    )
}

/// The first columns of the table.
#[derive(serde::Serialize)]
struct Place {
    run: usize,
    step: usize,
    seed: u64,
}

/// A census as columns of the table, in its own order.
struct Counts<'a>(&'a Census);

impl serde::Serialize for Counts<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

fn main() -> ExitCode {
    cli::main(|flags: Flags| match flags.model {
        ModelName::Schelling => sweep::<Schelling>(&flags),
        ModelName::Wolves => sweep::<Wolves>(&flags),
        ModelName::Sir => sweep::<Sir>(&flags),
    })
}

fn sweep<M: Model>(flags: &Flags) -> Outcome {
    let cases = settings::cases(M::SIZES[flags.size as usize], &flags.set)?;
    check_paths(flags)?;
    // This refuses a bad number of threads before any file is touched.
    let threads = flags.threads.schedule()?.parallel().threads();
    let mut table = flags.out.as_ref().map(Recorder::create).transpose()?;
    let mut registry = Registry::new();
    M::REGISTER(&mut registry);

    let runs = cases.len() as u64 * flags.runs;
    let progress = cli::progress(cases.iter().map(|case| u64::from(case.rules.steps()) * flags.runs).sum(), "steps");
    let simulate = |run: &Run<'_, Case<M>>| -> Outcome<_> {
        let rules = run.case().rules;
        let mut schedule = run.schedule();
        let mut world = run.world(&mut schedule)?;
        rules.build(&mut world, &mut schedule, if flags.in_turn { Activation::InTurn } else { Activation::AtOnce })?;
        // It is not editable, since the run's figures must follow from its case and its seed alone.
        let inspector = || Inspector::new(registry.clone());
        let monitor = if run.number() == 0 { flags.monitor.serve(&mut schedule, inspector())? } else { None };
        let mut steps = Vec::new();
        let mut shown = 0;
        for step in 1..=rules.steps() {
            schedule.tick(&mut world, 1.0)?;
            steps.push(M::census(&world));
            if monitor.is_some() {
                std::thread::sleep(WATCHED_STEP);
            }
            // The steps of a small world are too quick to tell the bar of each.
            if world.len() > 10_000 || step == rules.steps() {
                progress.inc((step - shown).into());
                shown = step;
            }
        }
        Ok((steps, world.state_hash(&registry)?))
    };

    let start = Instant::now();
    let mut hasher = StateHasher::new();
    let mut totals = BTreeMap::new();
    let mut curves = Curves::default();
    let ensemble = Ensemble::new(cases).seeds((0..flags.runs).map(|run| flags.seed.wrapping_add(run))).threads(threads);
    let swept = ensemble.run(simulate, |run, (steps, hash)| {
        hasher.write(&hash);
        for (name, figure) in run.case().rules.summary(&steps) {
            *totals.entry(name).or_insert(0.0) += figure;
        }
        if flags.plot.is_some() {
            curves.add(&run.case().label(), &steps);
        }
        if let Some(table) = &mut table {
            for (step, census) in (1..).zip(&steps) {
                table.record(&(
                    Place { run: run.number(), step, seed: run.seed() },
                    &run.case().parameters,
                    Counts(census),
                ))?;
            }
        }
        Ok(())
    });
    let seconds = start.elapsed().as_secs_f64();
    progress.finish_and_clear();

    // The runs that succeeded are written even if others failed.
    let written = table.map_or(Ok(()), Recorder::finish);
    if let Some(path) = flags.plot.as_ref().filter(|_| !totals.is_empty()) {
        std::fs::write(path, curves.to_svg(M::TITLE)?).map_err(cli::about("write", path))?;
    }
    written?;
    swept?;
    cli::report_hash("hash", hasher.finish());
    cli::report("seconds", format_args!("{seconds:.3}"));
    for (name, total) in totals {
        cli::report(name, format_args!("{:.4}", total / runs as f64));
    }
    Ok(())
}

fn check_paths(flags: &Flags) -> Outcome {
    for path in flags.out.iter().chain(&flags.plot) {
        cli::check_output(path)?;
    }
    match &flags.plot {
        Some(path) if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg")) => {
            Err(cli::about("write", path)("the name of a plot must end in `.svg`").into())
        }
        _ => Ok(()),
    }
}
