//! The serial oracle: generated programs must do on any number of threads what they do in a naive model.
//!
//! `HEDDLE_ORACLE_CASES` sets how many programs are drawn, and `HEDDLE_ORACLE_SEED` which.

mod generate;
mod model;
mod model_world;
mod program;
mod subject;
mod systems;
mod witness;

use heddle_tests::{THREADS, eager_schedule};
use program::{Fact, Program};
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestCaseResult, TestRunner};
use std::cell::RefCell;
use witness::Paths;

const DEFAULT_CASES: u32 = 100;
const SHRINKING_MILLISECONDS: u32 = 30_000;

fn setting<T: std::str::FromStr>(name: &str, default: T) -> T {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number, not {text:?}"));
    std::env::var(name).map_or(default, parse)
}

fn compare(actual: &[Fact], expected: &[Fact], who: &str) -> TestCaseResult {
    let Some(at) = (0..actual.len().max(expected.len())).find(|&at| actual.get(at) != expected.get(at)) else {
        return Ok(());
    };
    let tick = actual[..at].iter().rfind(|fact| matches!(fact, Fact::Tick(_)));
    let (actual, expected) = (actual.get(at), expected.get(at));
    Err(TestCaseError::fail(format!("{who}, in {tick:?}: {actual:?} should be {expected:?}")))
}

fn check(program: &Program, paths: &mut Paths) -> TestCaseResult {
    let (expected, mut serial_lists) = (model::run(program), None);
    for threads in THREADS {
        let report = subject::run(program, eager_schedule(threads), paths)?;
        compare(&report.facts, &expected, &format!("{threads} threads against the model"))?;
        let serial_lists = serial_lists.get_or_insert_with(|| report.list_orders.clone());
        compare(&report.list_orders, serial_lists, &format!("{threads} threads against one"))?;
    }
    Ok(())
}

/// Generated programs give the model's values, ids, order, lists, hooks, events and failures on 1, 2, 3 and 8 threads.
#[test]
fn generated_programs_match_a_serial_model_at_any_thread_count() {
    let (cases, seed) = (setting("HEDDLE_ORACLE_CASES", DEFAULT_CASES), setting("HEDDLE_ORACLE_SEED", 0));
    let mut runner = TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        max_shrink_time: SHRINKING_MILLISECONDS,
        max_shrink_iters: 100_000,
        failure_persistence: None,
        ..Config::default()
    });
    let paths = RefCell::new(Paths::default());
    if let Err(failure) = runner.run(&generate::program(), |program| check(&program, &mut paths.borrow_mut())) {
        panic!("with seed {seed}: {failure}");
    }

    let paths = paths.into_inner();
    println!("{cases} programs with seed {seed}; runs that took each path: {paths:?}");
    let Paths { overlapping_systems, split_loops, split_row_systems, tiles, split_tiles } = paths;
    let is_thorough = ![overlapping_systems, split_loops, split_row_systems, tiles, split_tiles].contains(&0);
    assert!(is_thorough || cases < DEFAULT_CASES, "a path was never taken: {paths:?}");
}
