//! The `rollback` program.

mod program;

use program::{Program, Report};

const ROLLBACK: Program = Program(env!("CARGO_BIN_EXE_rollback"));

/// The hash on which both peers and the reference agree.
#[track_caller]
fn agreed_hash(report: &Report) -> &str {
    assert_eq!([&report["hash_a"], &report["hash_b"]], [&report["hash_reference"]; 2]);
    &report["hash_reference"]
}

#[test]
fn peers_that_rewind_end_like_the_reference_at_any_thread_count() {
    let reports = ROLLBACK.run_on_each_thread_count(&["--ticks", "150"]);
    assert!(reports.iter().all(|report| *report == reports[0]), "{reports:#?}");
    agreed_hash(&reports[0]);
    assert_ne!(reports[0]["rollbacks"], "0");
}

#[test]
fn the_delay_changes_no_hash_even_when_it_outlasts_the_game() {
    let reports = ["0", "1", "30", "1000"].map(|delay| ROLLBACK.run(&["--ticks", "120", "--delay", delay]));
    assert!(reports.iter().all(|report| agreed_hash(report) == agreed_hash(&reports[0])), "{reports:#?}");
    assert_eq!(reports.each_ref().map(|report| report["rollbacks"] == "0"), [true, false, false, false]);
}

#[test]
fn each_seed_plays_its_own_game() {
    let [first, second] = ["2", "3"].map(|seed| ROLLBACK.run(&["--ticks", "300", "--seed", seed]));
    assert_ne!(agreed_hash(&first), agreed_hash(&second));
}

#[test]
fn a_game_of_no_ticks_agrees_too() {
    agreed_hash(&ROLLBACK.run(&["--ticks", "0"]));
}

#[test]
fn bad_flags_are_refused() {
    ROLLBACK.has_good_manners();
    ROLLBACK.refuses(&["--delay", "1001"], "0..=1000");
    ROLLBACK.refuses(&["--seed", "x"], "--seed");
}
