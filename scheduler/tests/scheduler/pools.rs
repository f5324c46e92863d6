//! Pools that are shared, busy or late.

use crate::threads::{Latch, always, eager, flow, for_ranges, pool, watched};
use heddle_scheduler::Mode::{self, Read, Write};
use heddle_scheduler::{Executor, Helper};
use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;

/// Runs a diamond with a loop in each job, and checks that all of it ran.
fn tick(executor: &Executor) {
    let owner = thread::current().id();
    let items = AtomicUsize::new(0);
    executor.run(&mut flow(&[Write, Read, Read, Read, Write], &[2]), |job| {
        assert!(job.0 != 2 || thread::current().id() == owner);
        for_ranges(executor, 100, |range| _ = items.fetch_add(range.len(), Relaxed));
    });
    assert_eq!(items.into_inner(), 500);
}

#[test]
fn a_run_may_start_on_the_pools_own_workers() {
    watched(|| {
        for workers in [1, 2, 7] {
            let pool = pool(workers);
            let executor = always(Executor::with_pool(pool.clone()));
            pool.install(|| tick(&executor));
            pool.broadcast(|_| tick(&executor));
        }
    });
}

#[test]
fn a_busy_pool_holds_up_nothing_and_helps_once_it_is_free() {
    watched(|| {
        let pool = pool(2);
        let gates = Arc::new([Latch::new(3), Latch::new(1)]);
        let executor = always(Executor::with_pool(pool.clone()));
        let theirs = gates.clone();
        pool.spawn_broadcast(move |_| {
            theirs[0].arrive();
            theirs[1].wait();
        });
        gates[0].meet();
        for _ in 0..3 {
            tick(&executor);
        }
        gates[1].arrive();
        let all = Latch::new(3);
        executor.run(&mut flow(&[Read; 3], &[]), |_| all.meet());
    });
}

#[test]
fn threads_may_share_an_executor_and_runs_may_nest() {
    watched(|| {
        let executor = eager(3);
        thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| executor.run(&mut flow(&[Read; 3], &[]), |_| tick(&executor)));
            }
        });
    });
}

/// An executor whose helpers run only when the test says so.
struct Held {
    executor: Executor,
    requests: Arc<Mutex<Vec<Helper>>>,
}

impl Held {
    fn new(helpers: usize) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let queue = requests.clone();
        let executor = always(Executor::with_helpers(helpers, move |helper| queue.lock().unwrap().push(helper)));
        Self { executor, requests }
    }

    /// Runs the requested helpers, then those that they requested, and so on. Returns the size of each generation.
    fn run_helpers(&self) -> Vec<usize> {
        let mut generations = Vec::new();
        loop {
            let helpers = std::mem::take(&mut *self.requests.lock().unwrap());
            if helpers.is_empty() {
                return generations;
            }
            generations.push(helpers.len());
            for helper in helpers {
                helper.run();
            }
        }
    }

    /// The generations of helpers that come while the caller is in the first of `modes`' jobs.
    fn generations_for(&self, modes: &[Mode]) -> Vec<usize> {
        let generations = Mutex::new(Vec::new());
        self.executor.run(&mut flow(modes, &[0]), |job| {
            if job.0 == 0 {
                *generations.lock().unwrap() = self.run_helpers();
            }
        });
        generations.into_inner().unwrap()
    }
}

#[test]
fn the_caller_starts_one_helper_and_each_helper_two_more_as_far_as_there_is_work() {
    watched(|| {
        let held = Held::new(63);
        assert_eq!(held.generations_for(&[Write; 9]), []);
        assert_eq!(held.generations_for(&[Read; 2]), [1]);
        assert_eq!(held.generations_for(&[Read; 6]), [1, 2, 2]);
        assert_eq!(held.generations_for(&[Read; 64]), [1, 2, 4, 8, 16, 32]);
    });
}

#[test]
fn a_helper_that_comes_after_the_work_has_ended_brings_no_others() {
    watched(|| {
        let held = Held::new(63);
        for_ranges(&held.executor, 1000, |_| {});
        assert_eq!(held.run_helpers(), [1]);
    });
}

#[test]
fn no_more_helpers_are_requested_than_the_limit() {
    watched(|| {
        let held = Held::new(4);
        for _ in 0..2 {
            for _ in 0..3 {
                tick(&held.executor);
            }
            assert_eq!(held.run_helpers(), [4]);
        }
    });
}

#[test]
fn jobs_on_every_worker_may_wait_for_a_task_that_they_gave_to_rayon() {
    watched(|| {
        for threads in [2, 3] {
            let all = Latch::new(threads);
            eager(threads).run(&mut flow(&vec![Read; threads], &[]), |job| {
                all.meet();
                let (sender, answer) = std::sync::mpsc::channel();
                rayon::spawn(move || sender.send(job).unwrap());
                assert_eq!(answer.recv(), Ok(job));
            });
        }
    });
}

#[test]
fn executors_on_every_core_share_their_workers() {
    watched(|| {
        let workers_of_a_new_executor = || {
            let executor = always(Executor::on_every_core().unwrap());
            let all = Latch::new(executor.threads());
            let threads = Mutex::new(HashSet::new());
            executor.run(&mut flow(&vec![Read; executor.threads()], &[]), |_| {
                threads.lock().unwrap().insert(thread::current().id());
                all.meet();
            });
            threads.into_inner().unwrap()
        };
        let threads: HashSet<_> = (0..10).flat_map(|_| workers_of_a_new_executor()).collect();
        // On a loaded machine a run may stall, which brings in the reserve.
        let cores = thread::available_parallelism().unwrap().get();
        assert!((cores..=cores + 1).contains(&threads.len()), "{} threads on {cores} cores", threads.len());
    });
}
