use crate::walk::{self, Walk, expected, into, model, sweep};
use heddle_ecs::prelude::*;
use heddle_ecs::sim::{Ensemble, EnsembleErrorKind};
use heddle_tests::THREADS;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

#[test]
fn a_grid_times_seeds_gives_what_plain_loops_give_at_any_thread_count() {
    for threads in THREADS.into_iter().chain([60]) {
        let mut results = Vec::new();
        sweep().threads(threads).run(model, into(&mut results)).unwrap();
        assert_eq!(results, expected(), "{threads} threads");
    }
}

#[test]
fn parts_share_out_every_run_once() {
    for count in [1, 2, 5, 30] {
        let mut results = Vec::new();
        for index in 0..count {
            let before = results.len();
            sweep().part(index, count).run(model, into(&mut results)).unwrap();
            assert!(results.len() - before <= 24usize.div_ceil(count));
        }
        results.sort();
        assert_eq!(results, expected(), "{count} parts");
    }
}

#[test]
fn threads_that_outnumber_the_runs_go_to_their_schedules() {
    for (runs, allowed) in [(1, 5..=5), (2, 2..=3), (9, 1..=1)] {
        let mut threads = Vec::new();
        let ensemble = Ensemble::new([()]).seeds(0..runs).threads(5);
        ensemble.run(|run| Ok(run.schedule().parallel().threads()), into(&mut threads)).unwrap();
        assert!(threads.iter().all(|(_, threads)| allowed.contains(threads)), "{threads:?}");
    }
}

#[test]
fn each_branch_goes_on_from_the_burn_in_with_its_own_seed() {
    let burn_in = || {
        let (mut world, mut schedule) = (World::with_seed(77), Schedule::with_threads(1).unwrap());
        walk::add_systems(&mut schedule, 3);
        walk::play(Walk { drift: 3, ticks: 20 }, &mut world, &mut schedule).unwrap();
        (world, schedule)
    };
    let case = Walk { drift: 3, ticks: 5 };
    let by_hand = Vec::from_iter((0..4).map(|seed| {
        let (mut world, mut schedule) = burn_in();
        world.set_seed(seed as u64);
        (seed, walk::play(case, &mut world, &mut schedule).unwrap())
    }));

    let ((world, schedule), registry) = (burn_in(), walk::registry());
    for threads in THREADS {
        let mut results = Vec::new();
        let ensemble = Ensemble::new([case]).seeds(0..4).threads(threads);
        ensemble.branch_from(&world, &schedule, &registry).unwrap().run(model, into(&mut results)).unwrap();
        assert_eq!(results, by_hand);
    }
}

#[test]
fn runs_that_fail_or_panic_are_reported_and_the_rest_go_on() {
    for threads in THREADS {
        let told = RefCell::new(Vec::new());
        let ensemble = sweep().threads(threads).on_progress(|progress| {
            told.borrow_mut().push((progress.done(), progress.total(), progress.failure().is_some()));
        });
        let mut results = Vec::new();
        let outcome = ensemble.run(
            |run| match run.number() {
                6 => Err("no\ngrass".into()),
                21 => panic!("too many wolves"),
                _ => model(run),
            },
            into(&mut results),
        );

        let error = outcome.unwrap_err();
        assert_eq!(error.kind(), EnsembleErrorKind::Runs);
        assert_eq!(error.to_string(), r"2 of 24 runs failed; the first is run 6 (case 1, seed 7): no\ngrass");
        let failures = error.failures().iter().map(|run| (run.number(), run.case_number(), run.seed(), run.message()));
        assert_eq!(Vec::from_iter(failures), [(6, 1, 7, "no\ngrass"), (21, 5, 6, "it panicked: too many wolves")]);
        assert_eq!(results, Vec::from_iter(expected().into_iter().filter(|(number, _)| ![6, 21].contains(number))));

        let told = told.borrow();
        assert!(told.iter().map(|&(done, total, _)| (done, total)).eq((0..=24).map(|done| (done, 24))));
        assert_eq!(told.iter().filter(|(.., failed)| *failed).count(), 2);
    }
}

#[test]
fn a_slow_run_holds_up_only_a_bounded_number_of_results_and_they_keep_their_order() {
    let (started, taken) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let outcome = Ensemble::new([()]).seeds(0..1000).threads(2).run(
        |run| {
            started.fetch_add(1, SeqCst);
            while run.number() == 0 && started.load(SeqCst) < 64 {
                std::thread::yield_now();
            }
            assert!(run.number() < taken.load(SeqCst) + 64);
            Ok(run.seed())
        },
        |_, seed| {
            assert_eq!(seed, taken.fetch_add(1, SeqCst) as u64);
            Ok(())
        },
    );
    outcome.unwrap();
    assert_eq!(taken.into_inner(), 1000);
}

#[test]
fn an_error_or_a_panic_in_the_taker_stops_the_ensemble() {
    for threads in THREADS {
        let started = AtomicUsize::new(0);
        let ensemble = Ensemble::new([()]).seeds(0..10_000).threads(threads);
        let outcome = ensemble.run(|_| Ok(started.fetch_add(1, SeqCst)), |_, _| Err("the disk is full".into()));
        assert_eq!(outcome.unwrap_err().to_string(), "the ensemble stopped at run 0: the disk is full");
        assert!(started.into_inner() <= 32 * threads);

        assert!(catch_unwind(AssertUnwindSafe(|| ensemble.run(|_| Ok(()), |_, ()| panic!("in the taker")))).is_err());
    }
}

#[test]
fn settings_that_make_no_sense_are_refused() {
    let wrong = [
        (sweep().part(3, 3), "there is no part 3 of 3; parts are counted from 0"),
        (sweep().part(0, 0), "there is no part 0 of 0"),
        (sweep().threads(0), "threads must be from 1 to 4096, not 0"),
        (sweep().seeds([]), "no seeds"),
        (sweep().vary([], |walk, ticks| walk.ticks = ticks), "no cases"),
    ];
    for (ensemble, cause) in wrong {
        let error = ensemble.run(model, |_, _| unreachable!()).unwrap_err();
        assert!(error.kind() == EnsembleErrorKind::Settings && error.to_string().contains(cause), "{error}");
    }
}
