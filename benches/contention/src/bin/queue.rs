//! Times jobs through the ready queue: empty ones, and ones that are long enough for a helper to take its share.

use contention::{JOBS, SHAPES, Workload};
use heddle_scheduler::Executor;
use std::time::{Duration, Instant};

const TURN: Duration = Duration::from_millis(60);

fn spin_for(time: Duration) {
    let start = Instant::now();
    while start.elapsed() < time {}
}

/// The median tick, in nanoseconds a job.
fn time(workload: &mut Workload, job: impl Fn() + Sync) -> u128 {
    let turn = Instant::now();
    let mut ticks = Vec::new();
    while turn.elapsed() < TURN {
        let start = Instant::now();
        workload.tick(&job);
        ticks.push(start.elapsed());
    }
    ticks.sort_unstable();
    ticks[ticks.len() / 2].as_nanos() / JOBS as u128
}

fn main() {
    println!("graph\tthreads\tns an empty job\tns a job of 1 µs");
    for threads in [2, 16, 64] {
        let executor = Executor::with_threads(threads.try_into().unwrap()).unwrap();
        for shape in SHAPES {
            let mut workload = Workload::new(shape, &executor);
            let empty = time(&mut workload, || {});
            let short = time(&mut workload, || spin_for(Duration::from_micros(1)));
            println!("{shape:?}\t{threads}\t{empty}\t{short}");
        }
    }
}
