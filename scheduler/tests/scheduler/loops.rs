//! Split loops on real threads.

use crate::threads::{Latch, THREADS, always, eager, executors, fail, failure, flow, for_ranges, watched};
use heddle_scheduler::{Exchange, Executor, FreeListId, Loop, LoopSite, Mode, Split};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

fn split(executor: &Executor, items: usize) -> Split<'_> {
    let Loop::Split(split) = executor.plan_loop(LoopSite::at(0), items) else { panic!("not split") };
    split
}

#[test]
fn ranges_cover_each_item_once_and_replay_in_row_order() {
    watched(|| {
        for executor in executors() {
            let mut exchange = Exchange::<Vec<usize>>::new(executor.threads());
            for items in [0, 1, 2, 3, 64, 1025, 5003].repeat(3) {
                for_ranges(&executor, items, |range| {
                    let list = FreeListId::current();
                    let first_row = range.start;
                    let mut buffer = exchange.take(list);
                    buffer.extend(range);
                    exchange.hand_back(first_row, list, buffer);
                });
                let mut rows = Vec::new();
                for (list, mut buffer) in Vec::from_iter(exchange.finish()) {
                    rows.append(&mut buffer);
                    exchange.recycle(list, buffer);
                }
                assert!(rows.into_iter().eq(0..items), "{items} items on {} threads", executor.threads());
            }
        }
    });
}

#[test]
fn one_thread_or_one_item_is_never_split() {
    for (threads, items) in [(1, 1_000_000), (2, 1), (2, 0)] {
        assert!(matches!(eager(threads).plan_loop(LoopSite::at(0), items), Loop::Inline(_)));
    }
    assert!(matches!(always(Executor::with_helpers(0, drop)).plan_loop(LoopSite::at(0), 100), Loop::Inline(_)));
}

#[test]
fn every_thread_joins_once_and_meets_its_ranges_in_rising_order() {
    watched(|| {
        for &threads in &THREADS[1..] {
            let executor = eager(threads);
            let all = Latch::new(threads);
            let joined = AtomicUsize::new(0);
            let join = || {
                joined.fetch_add(1, Relaxed);
                all.meet();
                0
            };
            split(&executor, 1000).run(join, |reached, range| {
                assert!(*reached <= range.start && !range.is_empty());
                *reached = range.end;
            });
            assert_eq!(joined.into_inner(), threads);
        }
    });
}

#[test]
fn the_earliest_panic_is_resumed_after_every_range_ran() {
    watched(|| {
        for executor in executors() {
            let covered = AtomicUsize::new(0);
            let first = failure(|| {
                for_ranges(&executor, 1000, |mut range| {
                    covered.fetch_add(range.len(), Relaxed);
                    if let Some(item) = range.find(|item| item % 100 == 37) {
                        fail(item);
                    }
                });
            });
            assert_eq!((first, covered.into_inner()), (37, 1000));
        }
    });
}

#[test]
fn a_panic_in_making_or_dropping_the_state_is_resumed_but_hides_no_item() {
    struct Bomb;
    impl Drop for Bomb {
        fn drop(&mut self) {
            fail(999);
        }
    }
    watched(|| {
        for executor in [always(Executor::with_helpers(1, drop)), eager(3)] {
            assert_eq!(failure(|| split(&executor, 50).run(|| fail(7), |(), _| {})), 7);
            assert_eq!(failure(|| split(&executor, 50).run(|| Bomb, |_, _| {})), 999);
            for item in [0, 49] {
                let body = |_: &mut Bomb, range: Range<usize>| {
                    if range.contains(&item) {
                        fail(item);
                    }
                };
                let run = || split(&executor, 50).run(|| Bomb, body);
                assert_eq!(failure(run), item);
            }
        }
    });
}

#[test]
fn loops_nest_in_jobs_and_in_each_other() {
    watched(|| {
        for executor in executors() {
            let sum = AtomicUsize::new(0);
            executor.run(&mut flow(&[Mode::Read; 4], &[1]), |_| {
                for_ranges(&executor, 10, |outer| {
                    for _ in outer {
                        for_ranges(&executor, 20, |inner| _ = sum.fetch_add(inner.sum(), Relaxed));
                    }
                });
            });
            assert_eq!(sum.into_inner(), 4 * 10 * 190);
        }
    });
}

#[test]
fn the_idle_caller_helps_with_a_loop_inside_a_job() {
    watched(|| {
        let executor = eager(2);
        let started = Latch::new(2);
        let both = Latch::new(2);
        executor.run(&mut flow(&[Mode::Read; 2], &[0]), |job| {
            started.meet();
            if job.0 == 1 {
                for_ranges(&executor, 2, |_| both.meet());
            }
        });
    });
}
