//! Heddle beside its peers. `README.md` in this folder lists the commands.

mod report;

use harness::Case;
use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match &arguments[..] {
        ["everyday", rest @ ..] => everyday::main(rest),
        ["--report", chart, saved @ ..] => report(chart, saved.first().copied()).unwrap_or_else(|error| {
            eprintln!("cannot make the report: {error}");
            ExitCode::from(2)
        }),
        [] => run(&["tuned"]),
        names => run(names),
    }
}

/// Runs workloads of the tuned suite and scenarios. The names `tuned` and `scenarios` stand for all of their kind.
fn run(names: &[&str]) -> ExitCode {
    let mut arguments = Vec::new();
    for &name in names {
        match name {
            "tuned" => arguments.extend(tuned::WORKLOADS),
            "scenarios" => arguments.extend(Case::workloads(&scenarios::cases())),
            _ => arguments.push(name),
        }
    }
    harness::run(&arguments, &[tuned::cases(), scenarios::cases()].concat())
}

/// Prints the tuned suite's table of speed-ups and draws its chart, from a fresh run or from the saved output of one.
fn report(chart: &str, saved: Option<&str>) -> std::io::Result<ExitCode> {
    let (rows, status) = match saved {
        Some(path) => (std::fs::read_to_string(path)?, ExitCode::SUCCESS),
        None => harness::compare(tuned::WORKLOADS, &tuned::cases()),
    };
    let rows: Vec<_> = rows.lines().filter_map(report::Row::parse).collect();
    let speedups = report::speedups(&rows);
    if speedups.is_empty() {
        return Err(std::io::Error::other("no workload has rows of both Heddle and a peer"));
    }
    print!("{}", report::table(&speedups));
    std::fs::write(chart, report::chart(&speedups)).map(|()| status)
}
