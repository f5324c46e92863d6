//! `peers [workload...]` prints `workload contender best_us median_us checksum` as TSV.
//!
//! Every case runs in a child process of its own (own heap, own thread pools). Contenders are
//! interleaved over `PEERS_ROUNDS` rounds (default 5), and a round yields its median tick. On a shared
//! machine the best round is the steadier figure. `PEERS_ONLY=limit,hecs` keeps only the contenders
//! whose names start so. The exit status is 1 if a case fails or checksums disagree.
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
    if let Some(unknown) = args.iter().find(|a| !WORKLOADS.contains(&a.as_str())) {
        eprintln!("unknown workload {unknown}; choose from: {}", WORKLOADS.join(" "));
        return ExitCode::from(2);
    }
    let workloads = WORKLOADS.iter().filter(|w| args.is_empty() || args.iter().any(|a| a == *w));
    if compare(workloads.copied().collect()) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn compare(workloads: Vec<&str>) -> bool {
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

    println!("workload\tcontender\tbest_us\tmedian_us\tchecksum");
    for ((_, name, index), (mut values, sum)) in rows {
        let (contender, median) = (chosen[index].contender, median(&mut values));
        println!("{name}\t{contender}\t{:.3}\t{median:.3}\t{sum}", values[0]);
    }
    ok
}
