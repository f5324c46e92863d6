//! The `skirmish` program.

mod program;

use heddle_ecs::{Format, Registry, World};
use program::{Program, Report};
use std::fs;

const SKIRMISH: Program = Program(env!("CARGO_BIN_EXE_skirmish"));

fn headless(args: &[&str]) -> Report {
    SKIRMISH.run(&[&["--headless"], args].concat())
}

fn number(report: &Report, key: &str) -> u32 {
    report[key].parse().unwrap()
}

#[test]
fn a_battle_is_the_same_at_any_thread_count() {
    let reports = SKIRMISH.run_on_each_thread_count(&["--headless", "--units", "200", "--ticks", "250"]);
    assert!(reports.iter().all(|report| *report == reports[0]), "{reports:#?}");
    assert_ne!(reports[0]["kills"], "0");
}

#[test]
fn the_monitor_prints_its_address_and_changes_no_result() {
    let mut watched = headless(&["--units", "50", "--ticks", "5", "--monitor", "0"]);
    assert!(watched.remove("monitor").unwrap().starts_with("http://127.0.0.1:"));
    assert_eq!(watched, headless(&["--units", "50", "--ticks", "5"]));
}

#[test]
fn armies_large_enough_to_split_are_the_same_at_any_thread_count() {
    let run = |threads| headless(&["--units", "5000", "--ticks", "20", "--threads", threads]);
    assert_eq!(run("1"), run("3"));
}

#[test]
fn the_hash_follows_the_seed_and_the_ticks() {
    let hash = |seed, ticks| headless(&["--seed", seed, "--ticks", ticks])["hash"].clone();
    assert_ne!(hash("1", "40"), hash("2", "40"));
    assert_ne!(hash("1", "40"), hash("1", "41"));
}

#[test]
fn a_battle_starts_with_as_many_tanks_as_were_asked_for() {
    for units in ["2", "3", "49", "1001"] {
        let report = headless(&["--units", units, "--ticks", "0"]);
        assert_eq!([&report["units"], &report["kills"], &report["dangling"]], [units, "0", "0"]);
    }
}

#[test]
fn each_tank_is_alive_or_killed_and_nothing_names_the_dead() {
    for ticks in ["300", "450", "700"] {
        let report = headless(&["--ticks", ticks]);
        assert_ne!(report["kills"], "0", "{ticks} ticks");
        assert_eq!(number(&report, "units") + number(&report, "kills"), 48, "{ticks} ticks");
        assert_eq!(report["dangling"], "0", "{ticks} ticks");
    }
}

#[test]
fn a_duel_is_fought_to_its_end() {
    assert!(number(&headless(&["--units", "2", "--ticks", "1000"]), "units") < 2);
}

#[test]
fn a_saved_game_goes_on_as_if_it_had_never_stopped() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.save");
    let path = path.to_str().unwrap();
    let whole = headless(&["--seed", "5", "--units", "20", "--ticks", "1000"]);
    // At the start, in the thick of it, and when it is over.
    for (before, after) in [("0", "1000"), ("281", "719"), ("990", "10")] {
        let saved = headless(&["--seed", "5", "--units", "20", "--ticks", before, "--save", path, "--threads", "1"]);
        assert_eq!(headless(&["--load", path, "--ticks", "0"]), saved);
        assert_eq!(headless(&["--load", path, "--ticks", after, "--threads", "3"]), whole, "saved at {before}");
    }
}

#[test]
fn a_file_that_is_missing_damaged_or_of_another_game_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("game.save");
    let path = path.to_str().unwrap();
    let load = ["--headless", "--load", path];
    SKIRMISH.refuses(&load, "game.save");

    headless(&["--ticks", "5", "--save", path]);
    let good = fs::read(path).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    for bad in [&flipped, &good[..good.len() / 2], b"", b"hello"] {
        fs::write(path, bad).unwrap();
        SKIRMISH.refuses(&load, "game.save");
    }

    World::new().save(&Registry::new(), Format::Binary).unwrap().write(path).unwrap();
    SKIRMISH.refuses(&load, "game.save");
}

#[test]
fn with_no_terminal_it_names_the_way_out() {
    SKIRMISH.refuses(&[], "--headless");
}

#[test]
fn bad_flags_get_one_line_and_status_2() {
    SKIRMISH.has_good_manners();
    SKIRMISH.refuses(&["--ticks", "5"], "--headless");
    SKIRMISH.refuses(&["--headless", "--units", "1"], "--units");
    SKIRMISH.refuses(&["--headless", "--units", "1000001"], "--units");
    SKIRMISH.refuses(&["--headless", "--save", "no/such/folder/game.save"], "folder does not exist");
}
