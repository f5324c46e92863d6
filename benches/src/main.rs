//! `peers [workload...]` prints `workload contender best_us median_us checksum` as TSV.
//!
//! Every case runs in a child process of its own (own heap, own thread pools). Contenders are
//! interleaved over `PEERS_ROUNDS` rounds (default 5), and a round yields its median tick. On a shared
//! machine the best round is the steadier figure. `PEERS_ONLY=limit,hecs` keeps only the contenders
//! whose names start so. The exit status is 1 if a case fails or checksums disagree.
//!
//! `PEERS_PACED=1` times ticks at 60 Hz, with sleep between them. `peers scenarios` runs the workloads of
//! `scenarios.rs` and `rewind.rs`, which have no peer.
//!
//! `peers --report CHART.svg [ROWS.tsv]` prints the table of Heddle's speed-ups and draws its chart, from a fresh
//! run of every workload or from the saved output of one.
//!
//! To add a contender: write a module with a `CASES` table (`hecs.rs` is the shortest) and list it in
//! `CONTENDERS`. `--no-default-features` leaves the peers out, for a quick build while tuning.

#[macro_use]
mod workloads;
mod harness;

#[cfg(feature = "bevy")]
mod bevy;
#[cfg(feature = "flecs")]
mod flecs;
#[cfg(feature = "hecs")]
mod hecs;
mod heddle;
#[cfg(feature = "legion")]
mod legion;
mod limit;
mod report;
mod rewind;
mod scenarios;
#[cfg(feature = "shipyard")]
mod shipyard;

use harness::{Case, Harness, median};
use std::collections::BTreeMap;
use std::env;
use std::process::{Command, ExitCode, Stdio};
use workloads::WORKLOADS;

const CONTENDERS: &[&[Case]] = &[
    limit::CASES,
    heddle::CASES,
    scenarios::CASES,
    rewind::CASES,
    #[cfg(feature = "bevy")]
    bevy::CASES,
    #[cfg(feature = "hecs")]
    hecs::CASES,
    #[cfg(feature = "legion")]
    legion::CASES,
    #[cfg(feature = "shipyard")]
    shipyard::CASES,
    #[cfg(feature = "flecs")]
    flecs::CASES,
];

fn cases(workload: &str) -> impl Iterator<Item = &'static Case> {
    CONTENDERS.iter().copied().flatten().filter(move |c| c.workload == workload)
}

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    if let [flag, workload, contender] = &args[..]
        && flag == "--case"
    {
        let case = cases(workload).find(|c| c.contender == contender).expect("no such case");
        (case.run)(&Harness::new(case));
        return ExitCode::SUCCESS;
    }
    if let [flag, chart, saved @ ..] = &args[..]
        && flag == "--report"
    {
        return report(chart, saved.first()).unwrap_or_else(|error| {
            eprintln!("cannot make the report: {error}");
            ExitCode::from(2)
        });
    }
    let scenarios = [scenarios::WORKLOADS, rewind::WORKLOADS].concat();
    let known = [WORKLOADS, &scenarios].concat();
    if let Some(unknown) = args.iter().find(|a| *a != "scenarios" && !known.contains(&a.as_str())) {
        eprintln!("unknown workload {unknown}; choose `scenarios`, or from: {}", known.join(" "));
        return ExitCode::from(2);
    }
    let is_named = |w: &&str| args.iter().any(|a| a == w || a == "scenarios" && scenarios.contains(w));
    let (rows, status) =
        compare(if args.is_empty() { WORKLOADS.into() } else { known.into_iter().filter(is_named).collect() });
    print!("{rows}");
    status
}

fn report(chart: &str, saved: Option<&String>) -> std::io::Result<ExitCode> {
    let (rows, status) = match saved {
        Some(path) => (std::fs::read_to_string(path)?, ExitCode::SUCCESS),
        None => compare(WORKLOADS.into()),
    };
    let rows: Vec<_> = rows.lines().filter_map(report::Row::parse).collect();
    let speedups = report::speedups(&rows);
    if speedups.is_empty() {
        return Err(std::io::Error::other("no workload has rows of both Heddle and a peer"));
    }
    print!("{}", report::table(&speedups));
    std::fs::write(chart, report::chart(&speedups)).map(|()| status)
}

/// Runs `workloads`, and returns their rows as TSV.
fn compare(workloads: Vec<&str>) -> (String, ExitCode) {
    let rounds = env::var("PEERS_ROUNDS").map_or(5, |n| n.parse().expect("PEERS_ROUNDS is a number"));
    let only = env::var("PEERS_ONLY").unwrap_or_default();
    let chosen: Vec<&Case> = workloads
        .iter()
        .flat_map(|w| cases(w))
        .filter(|c| only.split(',').any(|prefix| c.contender.starts_with(prefix)))
        .collect();

    let mut ok = true;
    let mut expected = BTreeMap::new();
    // (workload's position, row name, case's position) -> (one value per round, checksum)
    let mut rows = BTreeMap::<_, (Vec<f64>, String)>::new();
    for _ in 0..rounds {
        for (index, case) in chosen.iter().enumerate() {
            let child = Command::new(env::current_exe().expect("own path"))
                .args(["--case", case.workload, case.contender])
                .stderr(Stdio::inherit())
                .output()
                .expect("child process");
            if !child.status.success() {
                eprintln!("FAILED {} {}: {}", case.workload, case.contender, child.status);
                ok = false;
                continue;
            }
            for line in String::from_utf8_lossy(&child.stdout).lines() {
                let [name, value, sum] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("bad row: {line}") };
                if expected.entry(name.to_owned()).or_insert(sum.to_owned()) != sum {
                    eprintln!("CHECKSUM MISMATCH {name} {}", case.contender);
                    ok = false;
                }
                let position = workloads.iter().position(|w| *w == case.workload);
                let row = rows.entry((position, name.to_owned(), index)).or_default();
                row.0.push(value.parse().expect("a number"));
                row.1 = sum.to_owned();
            }
        }
    }

    let mut text = "workload\tcontender\tbest_us\tmedian_us\tchecksum\n".to_owned();
    for ((_, name, index), (mut values, sum)) in rows {
        let (contender, median) = (chosen[index].contender, median(&mut values));
        text += &format!("{name}\t{contender}\t{:.3}\t{median:.3}\t{sum}\n", values[0]);
    }
    (text, if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
