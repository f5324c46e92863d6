//! `everyday [workload...]` times ordinary, untuned code on Heddle, bevy_ecs, hecs and flecs.
//!
//! It prints `workload<TAB>contender<TAB>microseconds`, and exits with 1 if a case fails or two contenders' checksums
//! differ. [`model::WORKLOADS`] says what each workload does. Contenders named `limit` use no ECS, and are no peers.
//! A table of Heddle's speed-ups follows on the standard error stream.
//!
//! Heddle has one row a workload, with default settings, so that no variant can stand in for what a user gets. Peers
//! have a row for each way to use threads. A peer sits out where it lacks the feature.
//!
//! Each case lives in a process of its own, and they take turns of 20 ms. A turn yields its median tick, and the figure
//! is the best turn: a shared machine has slow spells, and processes differ too, so all are started anew a few times.
//!
//! To find a cause, `everyday --case WORKLOAD CONTENDER </dev/null` takes one turn, of `EVERYDAY_MS` milliseconds, with
//! Heddle on `EVERYDAY_THREADS` threads.

#[macro_use]
mod model;
mod compare;
mod heddle;
mod limit;
mod summary;

use harness::turns::Case;
use std::process::ExitCode;

/// Runs the workloads that `arguments` name, or all of them.
pub fn main(arguments: &[&str]) -> ExitCode {
    match run(arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(why) => {
            eprintln!("{why}");
            ExitCode::FAILURE
        }
    }
}

fn cases(workload: &str) -> impl Iterator<Item = &'static Case> {
    let peers = everyday_peers::CASES.iter().copied().flatten();
    heddle::CASES.iter().chain(peers).chain(limit::CASES).filter(move |case| case.0 == workload)
}

fn run(arguments: &[&str]) -> Result<(), String> {
    if let ["--case", workload, contender] = arguments {
        let (.., case) = cases(workload).find(|case| case.1 == *contender).ok_or("no such case")?;
        case();
        return Ok(());
    }
    let known: Vec<_> = model::WORKLOADS.iter().map(|workload| workload.0).collect();
    if let Some(unknown) = arguments.iter().find(|name| !known.contains(name)) {
        let list: String = model::WORKLOADS.iter().map(|(name, what)| format!("\n  {name:15}{what}")).collect();
        return Err(format!("no workload is named `{unknown}`; there are:{list}"));
    }
    let workloads = if arguments.is_empty() { &known } else { arguments };
    let chosen: Vec<_> = workloads.iter().flat_map(|workload| cases(workload)).collect();
    let rows = compare::compare(&chosen)?;
    for row in &rows {
        println!("{}\t{}\t{:.3}", row.workload, row.contender, row.micros);
    }
    eprint!("{}", summary::table(&rows));
    Ok(())
}
