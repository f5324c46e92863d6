//! Executors to test, and ways to force an interleaving without sleeping.

use heddle_scheduler::{Access, Affinity, DispatchPolicy, Executor, Flow, Graph, Loop, LoopSite, Mode};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

pub const THREADS: [usize; 5] = [1, 2, 3, 8, 70];

pub fn pool(workers: usize) -> Arc<ThreadPool> {
    Arc::new(ThreadPoolBuilder::new().num_threads(workers).build().unwrap())
}

pub fn always(mut executor: Executor) -> Executor {
    executor.set_dispatch(DispatchPolicy::Always);
    executor
}

pub fn measured(threads: usize) -> Executor {
    Executor::with_threads(threads.try_into().unwrap()).unwrap()
}

pub fn eager(threads: usize) -> Executor {
    always(measured(threads))
}

/// Every thread count with each kind of dispatch.
pub fn executors() -> impl Iterator<Item = Executor> {
    THREADS.into_iter().map(measured).flat_map(|executor| [executor.clone(), always(executor)])
}

/// Jobs that all use one key, so that a writer forks and joins the readers beside it.
pub fn flow(modes: &[Mode], bound: &[usize]) -> Flow {
    let mut jobs = vec![Access::default(); modes.len()];
    for (job, &mode) in jobs.iter_mut().zip(modes) {
        job.claim((), mode);
    }
    Flow::new(&Graph::new(&jobs), |job| if bound.contains(&job.0) { Affinity::Owner } else { Affinity::Any })
}

pub fn for_ranges(executor: &Executor, items: usize, body: impl Fn(Range<usize>) + Sync) {
    match executor.plan_loop(LoopSite::at(items), items) {
        Loop::Inline(_stopwatch) => body(0..items),
        Loop::Split(split) => split.run(|| (), |(), range| body(range)),
    }
}

/// Fails the test if it hangs.
pub fn watched(test: impl FnOnce() + Send + 'static) {
    let (alive, ended) = channel::<()>();
    let thread = std::thread::spawn(move || {
        let _alive = alive;
        test();
    });
    assert_eq!(ended.recv_timeout(Duration::from_secs(120)), Err(RecvTimeoutError::Disconnected), "the test hangs");
    thread.join().unwrap_or_else(|payload| resume_unwind(payload));
}

/// Panics with `number`, and prints nothing.
pub fn fail(number: usize) -> ! {
    resume_unwind(Box::new(number))
}

/// The number that `work` failed with.
pub fn failure(work: impl FnOnce()) -> usize {
    *catch_unwind(AssertUnwindSafe(work)).expect_err("no panic").downcast().expect("another panic")
}

/// Holds threads until enough have arrived.
pub struct Latch(Mutex<usize>, Condvar);

impl Latch {
    pub fn new(arrivals: usize) -> Self {
        Self(Mutex::new(arrivals), Condvar::new())
    }

    pub fn arrive(&self) {
        *self.0.lock().unwrap() -= 1;
        self.1.notify_all();
    }

    pub fn wait(&self) {
        drop(self.1.wait_while(self.0.lock().unwrap(), |missing| *missing > 0));
    }

    pub fn meet(&self) {
        self.arrive();
        self.wait();
    }
}
