//! The `agents` program.
//!
//! The expected means, each with its standard error, are those of plain programs with the same rules, whose animals act
//! one at a time. The rules are those of JuliaDynamics' ABMFrameworksComparison.

#[allow(dead_code, reason = "this program needs a model before any flag is looked at")]
mod program;

use program::{Program, Report};
use std::fs;

const AGENTS: Program = Program(env!("CARGO_BIN_EXE_agents"));

fn run(args: &str) -> Report {
    let mut report = AGENTS.run(&Vec::from_iter(args.split(' ')));
    report.remove("seconds").unwrap().parse::<f64>().unwrap();
    report
}

/// `spread` is the standard deviation of one run. The mean may be off by four standard errors.
#[track_caller]
fn check_mean(report: &Report, key: &str, runs: u32, spread: f64, (expected, expected_error): (f64, f64)) {
    let error = (spread * spread / f64::from(runs) + expected_error * expected_error).sqrt();
    let mean: f64 = report[key].parse().unwrap();
    assert!((mean - expected).abs() < 4.0 * error, "{key} is {mean}, not {expected} ± {error}");
}

#[test]
fn schelling_makes_as_many_moves_as_a_plain_program() {
    check_mean(&run("schelling --runs 100"), "moves", 100, 180.0, (1661.0, 6.0));
    check_mean(&run("schelling --size large --runs 12"), "moves", 12, 400.0, (7006.0, 34.0));
}

#[test]
fn wolves_and_sheep_have_the_means_of_a_plain_program_in_turn_and_at_once() {
    for way in ["", " --in-turn"] {
        let small = run(&format!("wolves --runs 150{way}"));
        check_mean(&small, "mean_sheep", 150, 5.0, (75.3, 0.1));
        check_mean(&small, "mean_wolves", 150, 6.0, (32.5, 0.1));
        let large = run(&format!("wolves --size large --runs 6{way}"));
        check_mean(&large, "mean_sheep", 6, 30.0, (1531.0, 3.0));
        check_mean(&large, "mean_wolves", 6, 50.0, (2327.0, 5.0));
    }
}

#[test]
fn the_epidemic_reaches_as_many_as_in_a_plain_program() {
    check_mean(&run("sir --size large --runs 10"), "attack_rate", 10, 0.02, (0.8255, 0.0014));
}

#[test]
fn the_results_are_the_same_at_any_thread_count_and_follow_the_seed() {
    for args in [
        "schelling --runs 5",
        "wolves --runs 5 --in-turn",
        "wolves --size large --set steps=15",
        "sir --size large --set steps=60",
    ] {
        let mut reports = AGENTS.run_on_each_thread_count(&Vec::from_iter(args.split(' ')));
        for report in &mut reports {
            report.remove("seconds");
        }
        assert!(reports.iter().all(|report| *report == reports[0]), "{reports:#?}");
        assert_ne!(run(&format!("{args} --seed 9"))["hash"], reports[0]["hash"]);
    }
}

#[test]
fn a_sweep_has_a_row_for_each_run_and_step_and_a_curve_for_each_case() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let sweep = "wolves --runs 3 --seed 5 --set regrowth=10,30 --set steps=4";
    let report = run(&format!("{sweep} --out {} --plot {}", path("t.csv"), path("p.svg")));

    let table = fs::read_to_string(path("t.csv")).unwrap();
    let rows = Vec::from_iter(table.lines().map(|line| Vec::from_iter(line.split(','))));
    assert_eq!(rows[0], ["run", "step", "seed", "regrowth", "steps", "sheep", "wolves"]);
    assert_eq!(
        (rows.len(), &rows[1][..4], &rows[24][..4]),
        (25, &["0", "1", "5", "10"][..], &["5", "4", "7", "30"][..])
    );
    let sheep: f64 = rows[1..].iter().map(|row| row[5].parse::<f64>().unwrap()).sum();
    assert_eq!(report["mean_sheep"], format!("{:.4}", sheep / 24.0));

    let plot = fs::read_to_string(path("p.svg")).unwrap();
    assert!(plot.contains("wolves (regrowth=30, steps=4)") && plot.matches("<polygon").count() == 4);
    assert_eq!(run(&format!("{sweep} --out {}", path("t.parquet"))), report);
    assert!(fs::read(path("t.parquet")).unwrap().ends_with(b"PAR1"));
}

#[test]
fn a_run_that_fails_is_reported_and_the_others_are_written() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t.csv");
    AGENTS
        .refuses(&["schelling", "--set", "agents=2000,100", "--out", path.to_str().unwrap()], "more agents than cells");
    assert_eq!(fs::read_to_string(path).unwrap().lines().count(), 21);
}

#[test]
fn bad_flags_get_one_line_and_status_2() {
    for (args, cause) in [
        ("bees", "schelling, wolves, sir"),
        ("sir --threads 0", "thread"),
        ("sir --runs 0", "--runs"),
        ("sir --set nodes", "NAME=VALUE"),
        ("sir --set beta=1", "infection_chance"),
        ("sir --set infection_chance=2", "from 0 to 1"),
        ("sir --set nodes=3", "more than 10 nodes"),
        ("sir --set steps=1 --set steps=2", "twice"),
        ("wolves --set regrowth=0", "from 1 up"),
        ("wolves --set regrowth=5,999", "`999`: it is too large"),
        ("wolves --out table.txt", ".csv"),
        ("wolves --plot plot.png", ".svg"),
        ("wolves --out no/such/folder/t.csv", "folder does not exist"),
    ] {
        AGENTS.refuses(&Vec::from_iter(args.split(' ')), cause);
    }
}

#[test]
fn the_monitor_prints_its_address_and_changes_no_result() {
    let mut watched = run("wolves --runs 2 --set steps=3 --monitor 0");
    assert!(watched.remove("monitor").unwrap().starts_with("http://127.0.0.1:"));
    assert_eq!(watched, run("wolves --runs 2 --set steps=3"));
}
