//! The `tanks` program.

mod program;

use program::Program;

const TANKS: Program = Program(env!("CARGO_BIN_EXE_tanks"));

#[test]
fn a_headless_game_is_the_same_at_any_thread_count() {
    let reports = TANKS.run_on_each_thread_count(&["--headless", "--ticks", "2000"]);
    assert!(reports.iter().all(|report| *report == reports[0]), "{reports:#?}");
    assert_ne!(reports[0]["score"], "0");
}

#[test]
fn the_hash_follows_the_seed_and_the_ticks() {
    let hash = |seed, ticks| TANKS.run(&["--headless", "--seed", seed, "--ticks", ticks])["hash"].clone();
    assert_ne!(hash("1", "100"), hash("2", "100"));
    assert_ne!(hash("1", "100"), hash("1", "101"));
}

#[test]
fn a_headless_game_that_is_over_starts_again() {
    assert_ne!(TANKS.run(&["--headless", "--lives", "1", "--ticks", "6000"])["games"], "1");
}

#[test]
fn with_no_terminal_it_names_the_way_out() {
    TANKS.refuses(&[], "--headless");
}

#[test]
fn bad_flags_get_one_line_and_status_2() {
    TANKS.has_good_manners();
    TANKS.refuses(&["--ticks", "5"], "--headless");
    TANKS.refuses(&["--headless", "--lives", "0"], "--lives");
}
