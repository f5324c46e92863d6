//! The `cards` program.

mod program;

use program::Program;

const CARDS: Program = Program(env!("CARGO_BIN_EXE_cards"));

#[test]
fn the_view_matches_the_game_after_every_turn() {
    let reports = ["1", "2", "3"].map(|seed| CARDS.run(&["--seed", seed, "--turns", "1000"]));
    for report in &reports {
        assert_eq!((&*report["turns"], &*report["mismatches"]), ("1000", "0"));
        assert!(report["updates"].parse::<u32>().unwrap() > 1000, "{report:?}");
        assert_ne!(report["rounds"], "0");
    }
    assert_ne!(reports[0]["updates"], reports[1]["updates"], "the seed decides the game");
}

#[test]
fn the_first_turn_lays_one_card() {
    assert_eq!(CARDS.run(&["--turns", "0"])["updates"], "0");
    assert_eq!(CARDS.run(&["--turns", "1"])["updates"], "1");
}

#[test]
fn the_game_is_the_same_at_any_thread_count() {
    let reports = CARDS.run_on_each_thread_count(&["--seed", "7", "--turns", "300"]);
    assert!(reports.iter().all(|report| *report == reports[0] && report.contains_key("hash")), "{reports:#?}");
}

#[test]
fn bad_flags_get_one_line_and_status_2() {
    CARDS.has_good_manners();
    CARDS.refuses(&["--turns", "1.5"], "--turns");
}
