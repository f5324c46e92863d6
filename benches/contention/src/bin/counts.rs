//! Counts the executor's locks and wake-ups. Jobs sleep, so that 64 threads all take part even on two cores.
//!
//! A wake-up is a retired helper that is started, or a sleeping caller that is notified. What rayon does to start a
//! helper is not counted as a lock.

use contention::{JOBS, SHAPES, Workload};
use counted_locks::{LOCKS_TAKEN, SLEEPERS_WOKEN};
use heddle_scheduler::Executor;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::sleep;
use std::time::Duration;

const TICKS: usize = 10;
const JOB: Duration = Duration::from_micros(100);
/// Long enough for every helper to retire, as between the frames of a game.
const PAUSE: Duration = Duration::from_millis(5);

static STARTS: AtomicUsize = AtomicUsize::new(0);
static STARTS_BY_CALLER: AtomicUsize = AtomicUsize::new(0);

fn counting_executor(threads: usize) -> Executor {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads - 1).build().unwrap();
    Executor::with_helpers(threads - 1, move |helper| {
        STARTS.fetch_add(1, Relaxed);
        if rayon::current_thread_index().is_none() {
            STARTS_BY_CALLER.fetch_add(1, Relaxed);
        }
        pool.spawn(|| helper.run());
    })
}

fn main() {
    println!("graph\tthreads\tlocks a job\twake-ups a job\thelpers that the caller starts a tick");
    for threads in [16, 64] {
        let executor = counting_executor(threads);
        for shape in SHAPES {
            let mut workload = Workload::new(shape, &executor);
            for _ in 0..TICKS {
                workload.tick(|| sleep(JOB));
                sleep(PAUSE);
            }
            let per_tick = |count: &AtomicUsize| count.swap(0, Relaxed) as f64 / TICKS as f64;
            let locks = per_tick(&LOCKS_TAKEN) / JOBS as f64;
            let wake_ups = (per_tick(&STARTS) + per_tick(&SLEEPERS_WOKEN)) / JOBS as f64;
            println!("{shape:?}\t{threads}\t{locks:.3}\t{wake_ups:.3}\t{:.1}", per_tick(&STARTS_BY_CALLER));
        }
    }
}
