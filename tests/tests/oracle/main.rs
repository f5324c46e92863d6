//! The serial oracle: generated programs must do on any number of threads what they do in a naive model.
//!
//! `HEDDLE_ORACLE_CASES` sets how many programs are drawn, and `HEDDLE_ORACLE_SEED` which.

mod generate;
mod model;
mod program;
mod subject;

use heddle_ecs::Parallel;
use heddle_tests::THREADS;
use program::{Fact, Outcome, Program};
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestCaseResult, TestRunner};
use std::cell::RefCell;
use subject::{Manner, Paths};

const DEFAULT_CASES: u32 = 200;
const SHRINKING_MILLISECONDS: u32 = 20_000;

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

fn compare_outcomes(program: &Program, actual: &Outcome, expected: &Outcome, who: &str) -> TestCaseResult {
    for (world, (actual, expected)) in actual.facts.iter().zip(&expected.facts).enumerate() {
        compare(actual, expected, &format!("{who}, world {world}"))?;
    }
    for (tick, (actual, expected)) in actual.troubles.iter().zip(&expected.troubles).enumerate() {
        let (mut actual, mut expected) = (actual.clone(), expected.clone());
        // A runtime goes from world to world at every barrier, and the model runs each world alone.
        if program.is_hosted && program.worlds > 1 {
            actual.failures.sort();
            expected.failures.sort();
        }
        if actual != expected {
            return Err(TestCaseError::fail(format!("{who}, in tick {tick}: {actual:?} should be {expected:?}")));
        }
    }
    Ok(())
}

fn check(program: &Program, pools: &[Parallel], paths: &mut Paths) -> TestCaseResult {
    let expected = model::run(program);
    let mut serial = None;
    for (place, threads) in pools.iter().enumerate() {
        let is_profiled = program.trial.profiles_first == place.is_multiple_of(2);
        let is_interrupted = place != program.trial.undisturbed;
        let who = format!("{} threads (profiled: {is_profiled}, interrupted: {is_interrupted})", threads.threads());
        let report = subject::run(program, Manner { threads, is_profiled, is_interrupted }, paths);
        let report = report.map_err(|error| TestCaseError::fail(format!("{who}: {error}")))?;
        compare_outcomes(program, &report.outcome, &expected, &who)?;
        let serial = serial.get_or_insert_with(|| report.unmodelled.clone());
        compare(&report.unmodelled, serial, &format!("{who} against one thread"))?;
    }
    Ok(())
}

/// Generated programs give the model's values, ids, order, lists, hooks, events and failures on 1, 2, 3 and 8 threads,
/// whether or not they are profiled, rewound, or saved and loaded.
#[test]
fn generated_programs_match_a_serial_model_at_any_thread_count() {
    let (cases, seed) = (setting("HEDDLE_ORACLE_CASES", DEFAULT_CASES), setting("HEDDLE_ORACLE_SEED", 0));
    let mut runner = TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        max_shrink_time: setting("HEDDLE_ORACLE_SHRINK_MS", SHRINKING_MILLISECONDS),
        max_shrink_iters: 100_000,
        failure_persistence: None,
        ..Config::default()
    });
    let pools = THREADS.map(|threads| Parallel::with_threads(threads).unwrap());
    let paths = RefCell::new(Paths::default());
    if let Err(failure) = runner.run(&generate::program(), |program| check(&program, &pools, &mut paths.borrow_mut())) {
        panic!("with seed {seed}: {failure}");
    }

    let paths = paths.into_inner();
    println!("{cases} programs with seed {seed}; runs that took each path: {paths:?}");
    let Paths { overlapping_systems, split_loops, split_row_systems, tiles, split_tiles } = paths;
    let is_thorough = ![overlapping_systems, split_loops, split_row_systems, tiles, split_tiles].contains(&0);
    assert!(is_thorough || cases < DEFAULT_CASES, "a path was never taken: {paths:?}");
}
