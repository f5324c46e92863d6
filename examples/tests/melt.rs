//! The `melt` program.

mod program;

use program::{Program, Report};
use std::process::Command;

const MELT: Program = Program(env!("CARGO_BIN_EXE_melt"));

fn number(report: &Report, key: &str) -> f64 {
    report[key].parse().unwrap()
}

/// The figures are those of the standard benchmark's log.
#[test]
fn the_default_crystal_has_the_published_energies() {
    let report = MELT.run(&["--steps", "0"]);
    assert_eq!(report["atoms"], "32000");
    assert_eq!(report["pair_energy_start"], "-6.7733681");
    assert_eq!(report["total_energy_start"], "-4.6134356");
}

/// LAMMPS, started from this program's positions and velocities, ends its 100 steps at this energy.
#[test]
fn the_default_run_ends_at_the_energy_that_lammps_does() {
    assert_eq!(MELT.run(&[])["total_energy_end"], "-4.6221698");
}

/// A perfect crystal has one energy per atom whatever its size, so a pair missed or met twice at a face would show.
#[test]
fn small_crystals_have_the_same_pair_energy() {
    for cells in ["4", "5", "6", "7"] {
        assert_eq!(MELT.run(&["--cells", cells, "--steps", "0"])["pair_energy_start"], "-6.7733681", "{cells} cells");
    }
}

#[test]
fn the_total_energy_drifts_by_less_than_three_in_a_thousand() {
    let report = MELT.run(&["--cells", "6"]);
    let drift = number(&report, "total_energy_end") / number(&report, "total_energy_start") - 1.0;
    assert!(drift != 0.0 && drift.abs() < 0.003, "{report:?}");
    assert!(number(&report, "steps_per_second") > 0.0);
}

#[test]
fn a_run_past_two_rebuilds_is_the_same_at_any_thread_count() {
    let reports = MELT.run_on_each_thread_count(&["--cells", "4", "--steps", "45"]);
    for key in ["hash", "total_energy_end"] {
        assert!(reports.iter().all(|report| report[key] == reports[0][key]), "{reports:#?}");
    }
    assert_ne!(MELT.run(&["--cells", "4", "--steps", "44"])["hash"], reports[0]["hash"]);
}

#[test]
fn perf_names_the_systems() {
    let output = Command::new(MELT.0).args(["--cells", "4", "--steps", "20", "--perf"]).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        ["hash ", "sum_forces", "list_neighbours", "critical path"].iter().all(|part| text.contains(part)),
        "{text}"
    );
}

#[test]
fn bad_flags_are_refused() {
    MELT.has_good_manners();
    MELT.refuses(&["--cells", "3"], "4..=120");
    MELT.refuses(&["--cells", "100000"], "4..=120");
    MELT.refuses(&["--steps", "few"], "few");
}
