//! Runs cases in rounds, and prints `workload contender best_us median_us checksum` as TSV.
//!
//! Every case runs in a child process of its own (own heap, own thread pools). Contenders are interleaved over
//! `PEERS_ROUNDS` rounds (default 5), and a round yields its median tick. On a shared machine the best round is the
//! steadier figure. `PEERS_ONLY=limit,hecs` keeps only the contenders whose names start so, and `PEERS_PACED=1` times
//! ticks at 60 Hz, with sleep between them. The exit status is 1 if a case fails or checksums disagree.

use crate::rounds::{Case, Harness, median};
use std::collections::BTreeMap;
use std::env;
use std::process::{Command, ExitCode, Stdio};

/// Times the workloads that `arguments` name. `--case WORKLOAD CONTENDER` runs one round of one case in this process.
pub fn run(arguments: &[&str], cases: &[&Case]) -> ExitCode {
    if let ["--case", workload, contender] = arguments {
        let Some(case) = cases.iter().find(|case| case.workload == *workload && case.contender == *contender) else {
            eprintln!("`{workload}` has no contender named `{contender}`");
            return ExitCode::from(2);
        };
        (case.run)(&Harness::new(case));
        return ExitCode::SUCCESS;
    }
    let known = Case::workloads(cases);
    if let Some(unknown) = arguments.iter().find(|name| !known.contains(name)) {
        eprintln!("no workload is named `{unknown}`; there are: {}", known.join(" "));
        return ExitCode::from(2);
    }
    let chosen: Vec<_> = known.into_iter().filter(|workload| arguments.contains(workload)).collect();
    let (rows, status) = compare(&chosen, cases);
    print!("{rows}");
    status
}

/// Runs `workloads`, and returns their rows as TSV.
pub fn compare(workloads: &[&str], cases: &[&Case]) -> (String, ExitCode) {
    let rounds = env::var("PEERS_ROUNDS").map_or(5, |n| n.parse().expect("PEERS_ROUNDS is a number"));
    let only = env::var("PEERS_ONLY").unwrap_or_default();
    let chosen: Vec<&Case> = workloads
        .iter()
        .flat_map(|&workload| cases.iter().copied().filter(move |case| case.workload == workload))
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
