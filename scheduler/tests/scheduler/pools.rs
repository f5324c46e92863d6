//! Pools that are shared, busy or late.

use crate::threads::{Latch, always, eager, flow, for_ranges, pool, watched};
use heddle_scheduler::Mode::{Read, Write};
use heddle_scheduler::{Executor, Helper};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;

/// Runs a diamond with a loop in each job, and checks that all of it ran.
fn tick(executor: &Executor) {
    let (owner, items) = (thread::current().id(), AtomicUsize::new(0));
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
        let (pool, gates) = (pool(2), Arc::new([Latch::new(3), Latch::new(1)]));
        let executor = always(Executor::with_pool(pool.clone()));
        let theirs = gates.clone();
        pool.spawn_broadcast(move |_| {
            theirs[0].arrive();
            theirs[1].wait();
        });
        gates[0].meet();
        (0..3).for_each(|_| tick(&executor));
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

#[test]
fn helpers_are_requested_only_for_spare_work_and_up_to_the_limit() {
    watched(|| {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let queue = requests.clone();
        let executor = always(Executor::with_helpers(4, move |helper| queue.lock().unwrap().push(helper)));
        let retire = || std::mem::take(&mut *requests.lock().unwrap()).into_iter().map(Helper::run).count();

        executor.run(&mut flow(&[Write; 9], &[]), |_| {});
        assert_eq!(retire(), 0);
        executor.run(&mut flow(&[Read; 3], &[]), |_| {});
        assert_eq!(retire(), 2);
        for_ranges(&executor, 4, |_| {});
        assert_eq!(retire(), 3);
        for _ in 0..2 {
            (0..3).for_each(|_| tick(&executor));
            assert_eq!(retire(), 4);
        }
    });
}
