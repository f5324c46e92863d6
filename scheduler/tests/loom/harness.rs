//! Runs a model, and gives it threads and data that loom can watch.

use heddle_scheduler::{DispatchPolicy, Executor, Helper, Loop, LoopSite, Split};
use loom::cell::UnsafeCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Explores `body` with up to `preemptions` forced switches a run, and as many more as `HEDDLE_LOOM_DEEPER` says.
pub fn model(preemptions: usize, body: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    let deeper = std::env::var("HEDDLE_LOOM_DEEPER").map_or(0, |more| more.parse().expect("a number of pre-emptions"));
    builder.preemption_bound = Some(preemptions + deeper);
    // The environment can set each of these, and each lets a model pass unfinished.
    builder.max_duration = None;
    builder.max_permutations = None;
    builder.checkpoint_file = None;
    let runs = std::sync::Arc::new(AtomicUsize::new(0));
    let counter = runs.clone();
    builder.check(move || {
        counter.fetch_add(1, Relaxed);
        body();
    });
    println!("{} interleavings", runs.load(Relaxed));
    assert!(runs.load(Relaxed) > 1, "no second thread took part");
}

/// Gives each request a new thread, which adds no ordering that a pool might lack.
///
/// Loom has room for four. Later requests are never served, as in a busy pool.
pub fn executor(helpers: usize) -> Executor {
    let started = AtomicUsize::new(0);
    executor_with(helpers, move |helper| {
        if started.fetch_add(1, Relaxed) < loom::MAX_THREADS - 1 {
            loom::thread::spawn(|| helper.run());
        }
    })
}

pub fn executor_with(helpers: usize, start: impl Fn(Helper) + Send + Sync + 'static) -> Executor {
    let mut executor = Executor::with_helpers(helpers, start);
    executor.set_dispatch(DispatchPolicy::Always);
    executor
}

pub fn split(executor: &Executor, items: usize) -> Split<'_> {
    let Loop::Split(split) = executor.plan_loop(LoopSite::at(0), items) else { panic!("not split") };
    split
}

/// A counter that fails the model if a write is not ordered with every other access.
///
/// The lock only makes it `Sync`. Loom cannot see it, so it orders nothing.
pub struct Datum(Mutex<(UnsafeCell<()>, usize)>);

impl Default for Datum {
    fn default() -> Self {
        Self(Mutex::new((UnsafeCell::new(()), 0)))
    }
}

impl Datum {
    pub fn get(&self) -> usize {
        let inner = self.0.lock().unwrap();
        inner.0.with(|_| inner.1)
    }

    /// Adds one, and returns the old value.
    pub fn bump(&self) -> usize {
        let (cell, value) = &mut *self.0.lock().unwrap();
        cell.with_mut(|_| std::mem::replace(value, *value + 1))
    }
}

pub fn data<const N: usize>() -> [Datum; N] {
    std::array::from_fn(|_| Datum::default())
}

/// Blocks threads until enough have arrived. If one is not woken to come, loom reports a deadlock.
pub struct Meeting {
    missing: loom::sync::Mutex<usize>,
    complete: loom::sync::Condvar,
}

impl Meeting {
    pub fn of(threads: usize) -> Self {
        Self { missing: loom::sync::Mutex::new(threads), complete: loom::sync::Condvar::new() }
    }

    pub fn attend(&self) {
        let mut missing = self.missing.lock().unwrap();
        *missing -= 1;
        if *missing == 0 {
            self.complete.notify_all();
        }
        while *missing > 0 {
            missing = self.complete.wait(missing).unwrap();
        }
    }
}

/// Panics with `number`, and prints nothing.
pub fn fail(number: usize) -> ! {
    resume_unwind(Box::new(number))
}

/// The number that `work` failed with.
pub fn failure(work: impl FnOnce()) -> usize {
    let payload = catch_unwind(AssertUnwindSafe(work)).expect_err("no panic");
    *payload.downcast().unwrap_or_else(|other| resume_unwind(other))
}
