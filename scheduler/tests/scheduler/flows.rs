//! Graphs of jobs on real threads.

use crate::programs::{contested_keys, random_jobs};
use crate::threads::{Latch, THREADS, eager, executors, fail, failure, flow, measured, watched};
use fastrand::Rng;
use heddle_scheduler::Mode::{Read, Write};
use heddle_scheduler::{Affinity, Flow, Graph};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

#[test]
fn each_job_runs_once_after_its_conflicts_and_bound_jobs_on_the_caller() {
    watched(|| {
        let owner = thread::current().id();
        for (seed, executor) in (0..).zip(executors().flat_map(|executor| vec![executor; 4])) {
            let mut rng = Rng::with_seed(seed);
            let jobs = random_jobs(&mut rng, seed as usize % 4 * 12, 5);
            let bound = Vec::from_iter(jobs.iter().map(|_| rng.u8(..5) == 0));
            let conflict = |a: usize, b: usize| !contested_keys(&jobs[a], &jobs[b]).is_empty();
            let earlier = Vec::from_iter((0..jobs.len()).map(|a| Vec::from_iter((0..a).filter(|&b| conflict(a, b)))));
            let mut flow =
                Flow::new(&Graph::new(&jobs), |job| if bound[job.0] { Affinity::Owner } else { Affinity::Any });
            let runs = Vec::from_iter(jobs.iter().map(|_| AtomicUsize::new(0)));
            for tick in 1..=8 {
                executor.run(&mut flow, |job| {
                    assert!(earlier[job.0].iter().all(|&other| runs[other].load(Relaxed) == tick), "seed {seed}");
                    assert!(!bound[job.0] || thread::current().id() == owner, "seed {seed}");
                    if (job.0 + tick) % 16 == 0 {
                        thread::yield_now();
                    }
                    runs[job.0].fetch_add(1, Relaxed);
                });
                assert!(runs.iter().all(|runs| runs.load(Relaxed) == tick), "seed {seed}");
            }
        }
    });
}

#[test]
fn one_thread_runs_the_serial_order_on_the_caller() {
    let order = Mutex::new(Vec::new());
    eager(1).run(&mut flow(&[Read; 4], &[2]), |job| order.lock().unwrap().push((job.0, thread::current().id())));
    assert_eq!(order.into_inner().unwrap(), [0, 1, 2, 3].map(|job| (job, thread::current().id())));
}

#[test]
fn every_thread_works_at_once_at_the_start_and_after_a_fork() {
    watched(|| {
        for threads in THREADS {
            let executor = eager(threads);
            assert_eq!(executor.threads(), threads);
            let mut flow = flow(&[vec![Read; threads], vec![Write], vec![Read; threads]].concat(), &[]);
            for _ in 0..5 {
                let before = Latch::new(threads);
                let after = Latch::new(threads);
                executor.run(&mut flow, |job| match job.0 {
                    job if job < threads => before.meet(),
                    job if job > threads => after.meet(),
                    _ => {}
                });
            }
        }
    });
}

#[test]
fn the_earliest_panic_is_resumed_after_every_job_ran() {
    watched(|| {
        for executor in executors() {
            let mut flow = flow(&[Write, Read, Read, Read, Write, Read], &[3]);
            for failing in [&[0][..], &[1, 2, 3], &[3, 4, 5], &[5]] {
                let runs = AtomicUsize::new(0);
                let first = failure(|| {
                    executor.run(&mut flow, |job| {
                        runs.fetch_add(1, Relaxed);
                        if failing.contains(&job.0) {
                            fail(job.0);
                        }
                    });
                });
                assert_eq!((first, runs.into_inner()), (failing[0], 6));
            }
            executor.run(&mut flow, |_| {});
        }
    });
}

#[test]
fn the_earliest_panic_wins_even_if_it_comes_last() {
    watched(|| {
        // Job 2 follows job 1 on the caller, so job 1's panic is stored by then.
        let stored = Latch::new(1);
        let first = failure(|| {
            eager(2).run(&mut flow(&[Read; 3], &[1, 2]), |job| match job.0 {
                0 => {
                    stored.wait();
                    fail(0)
                }
                1 => fail(1),
                _ => stored.arrive(),
            });
        });
        assert_eq!(first, 0);
    });
}

#[test]
fn a_losing_payload_may_panic_when_dropped() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            fail(9);
        }
    }
    watched(|| {
        for executor in [measured(1), eager(2)] {
            let job = |job| if job == 0 { fail(0) } else { std::panic::resume_unwind(Box::new(Bomb)) };
            assert_eq!(failure(|| executor.run(&mut flow(&[Read; 4], &[]), |id| job(id.0))), 0);
        }
    });
}
