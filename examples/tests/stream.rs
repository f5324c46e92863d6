//! The `stream` program.

mod program;

use program::Program;

const STREAM: Program = Program(env!("CARGO_BIN_EXE_stream"));

#[test]
fn every_entity_arrives_with_its_link_at_any_thread_count() {
    // 2,500 stars with seven planets each, and one with two.
    for report in STREAM.run_on_each_thread_count(&["--entities", "20003", "--loaders", "3"]) {
        assert_eq!((&*report["loaded"], &*report["linked"]), ("20003", "17502"));
        assert!(report["slowest_tick_ms"].parse::<f64>().unwrap() > 0.0);
    }
}

#[test]
fn loaders_with_nothing_to_do_end_at_once() {
    assert_eq!(STREAM.run(&["--entities", "0"])["loaded"], "0");
    assert_eq!(STREAM.run(&["--entities", "1", "--loaders", "8"])["loaded"], "1");
}

#[test]
fn bad_flags_get_one_line_and_status_2() {
    STREAM.has_good_manners();
    STREAM.refuses(&["--loaders", "0"], "--loaders");
    STREAM.refuses(&["--entities", "99999999999"], "--entities");
}
