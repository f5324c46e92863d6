//! What a contender sees: a [`Case`] to register and a [`Harness`] to hand its tick to.

use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

/// Ticks run before the checksum is taken, so that it does not depend on a contender's speed.
const CHECKED_TICKS: usize = 3;
const WARM_UP: Duration = Duration::from_millis(40);
const MEASURE: Duration = Duration::from_millis(120);
const MIN_SAMPLES: usize = 9;
/// Shorter ticks are timed in batches of about this length.
const MIN_SAMPLE: Duration = Duration::from_micros(50);

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
const PACED_TICKS: usize = 45;
const IDLE_TICKS: usize = 5 * 60;

#[derive(Clone, Copy, PartialEq)]
pub enum Threads {
    One,
    /// The calling thread is one of rayon's two workers: rayon at its fastest.
    Two,
    /// Two rayon workers, called from a third thread: what rayon does unless told otherwise.
    TwoExternal,
    /// Two threads that the contender provides itself: the caller and one worker.
    Own,
}

/// One row of the results. Every case runs in a process of its own.
pub struct Case {
    pub workload: &'static str,
    pub contender: &'static str,
    pub threads: Threads,
    pub run: fn(&Harness),
}

impl Case {
    /// The workloads of `cases`, each once, in the order that they first appear.
    pub fn workloads(cases: &[&Self]) -> Vec<&'static str> {
        let mut workloads = Vec::new();
        for case in cases {
            if !workloads.contains(&case.workload) {
                workloads.push(case.workload);
            }
        }
        workloads
    }
}

pub const fn case(workload: &'static str, contender: &'static str, threads: Threads, run: fn(&Harness)) -> Case {
    Case { workload, contender, threads, run }
}

pub struct Harness {
    pub workload: &'static str,
    pub parallel: bool,
}

impl Harness {
    /// Sizes rayon's global pool for `case`.
    pub fn new(case: &Case) -> Self {
        let pool = rayon::ThreadPoolBuilder::new();
        let pool = match case.threads {
            Threads::One | Threads::Own => pool.num_threads(1).use_current_thread(),
            Threads::Two => pool.num_threads(2).use_current_thread(),
            Threads::TwoExternal => pool.num_threads(2),
        };
        pool.build_global().expect("one harness per process");
        Self { workload: case.workload, parallel: case.threads != Threads::One }
    }

    /// Reports the median time of `tick`.
    pub fn run<S>(&self, mut state: S, mut tick: impl FnMut(&mut S), checksum: impl FnOnce(&mut S) -> u64) {
        (0..CHECKED_TICKS).for_each(|_| tick(&mut state));
        let checksum = checksum(&mut state);
        if std::env::var_os("PEERS_PACED").is_some() {
            let mut samples = paced(PACED_TICKS, || tick(black_box(&mut state)));
            return println!("{}\t{}\t{checksum:016x}", self.workload, median(&mut samples));
        }

        let (start, mut ticks) = (Instant::now(), 0);
        while start.elapsed() < WARM_UP {
            tick(black_box(&mut state));
            ticks += 1;
        }
        let batch = (MIN_SAMPLE.div_duration_f64(start.elapsed()) * ticks as f64).ceil() as usize;

        let (start, mut samples) = (Instant::now(), Vec::new());
        while start.elapsed() < MEASURE || samples.len() < MIN_SAMPLES {
            samples.push(micros(|| (0..batch).for_each(|_| tick(black_box(&mut state)))) / batch as f64);
        }
        println!("{}\t{}\t{checksum:016x}", self.workload, median(&mut samples));
    }

    /// Reports `record`, run on a background thread, and `flush` as two rows. `reset` is not
    /// timed: it empties the world, so that both world and buffer are measured with warm capacity.
    pub fn run_offthread<W, B: Send>(
        &self,
        (mut world, mut buffer): (W, B),
        record: impl Fn(&mut B) + Sync,
        mut flush: impl FnMut(&mut W, &mut B),
        mut reset: impl FnMut(&mut W),
        mut checksum: impl FnMut(&mut W) -> u64,
    ) {
        let (mut records, mut flushes, mut sum) = (Vec::new(), Vec::new(), 0);
        for tick in 0..CHECKED_TICKS + MIN_SAMPLES {
            let recorded = std::thread::scope(|s| s.spawn(|| micros(|| record(&mut buffer))).join().unwrap());
            let flushed = micros(|| flush(&mut world, &mut buffer));
            if tick < CHECKED_TICKS {
                sum = checksum(&mut world);
            } else {
                records.push(recorded);
                flushes.push(flushed);
            }
            reset(&mut world);
        }
        println!("{}.record\t{}\t{sum:016x}", self.workload, median(&mut records));
        println!("{}.flush\t{}\t{sum:016x}", self.workload, median(&mut flushes));
    }

    /// Reports the time of one call of `work`, under the workload's name followed by `suffix`.
    pub fn run_once(&self, suffix: &str, work: impl FnOnce()) {
        println!("{}{suffix}\t{}\t{:016x}", self.workload, micros(work), 0);
    }

    /// Reports the percentage of one core that the process uses while it ticks at 60 Hz (not a time).
    pub fn run_idle(&self, tick: impl FnMut()) {
        let (wall, cpu) = (Instant::now(), cpu_time::ProcessTime::now());
        paced(IDLE_TICKS, tick);
        println!("{}\t{}\t{:016x}", self.workload, 100.0 * cpu.elapsed().div_duration_f64(wall.elapsed()), 0);
    }

    /// Reports how many resident bytes per entity `build` leaves behind (not a time).
    pub fn run_memory<S>(&self, entities: usize, build: impl FnOnce() -> S, checksum: impl FnOnce(&mut S) -> u64) {
        let before = resident_bytes();
        let mut state = black_box(build());
        let bytes = (resident_bytes() - before) / entities as f64;
        println!("{}\t{bytes}\t{:016x}", self.workload, checksum(&mut state));
    }
}

/// The times of `ticks` ticks at 60 Hz, with sleep between them.
fn paced(ticks: usize, mut tick: impl FnMut()) -> Vec<f64> {
    let frame = |_| {
        let (start, time) = (Instant::now(), micros(&mut tick));
        std::thread::sleep(FRAME.saturating_sub(start.elapsed()));
        time
    };
    (0..ticks).map(frame).collect()
}

fn micros(f: impl FnOnce()) -> f64 {
    let start = Instant::now();
    f();
    start.elapsed().as_secs_f64() * 1e6
}

fn resident_bytes() -> f64 {
    let ps = Command::new("ps").args(["-o", "rss=", "-p", &std::process::id().to_string()]).output().expect("ps");
    String::from_utf8_lossy(&ps.stdout).trim().parse::<f64>().expect("KiB from ps") * 1024.0
}

/// Leaves `values` sorted.
pub fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
