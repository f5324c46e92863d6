//! The side of an everyday case that runs in its own process: it times a turn whenever it is asked to.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// Ticks before the checksum is taken; they are the warm-up too. Odd, so that a toggle does not end where it began.
const CHECKED_TICKS: usize = 21;
/// Shorter ticks are timed in batches of about this length.
const SAMPLE: Duration = Duration::from_micros(100);

/// A workload, a contender, and the code that measures the one on the other.
pub type Case = (&'static str, &'static str, fn());

/// The number in the environment variable `name`, if it is set.
pub fn setting(name: &str) -> Option<usize> {
    std::env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// Prints the median time of `tick` and the checksum after a fixed number of ticks; and again for each line of input.
pub fn measure<S>(mut state: S, mut tick: impl FnMut(&mut S), checksum: impl FnOnce(&mut S) -> u64) {
    // Through `dyn`, so that the tick is compiled once, and not into the timing loop.
    let tick: &mut dyn FnMut(&mut S) = black_box(&mut tick);
    let mut time = |state: &mut S, ticks: u32| {
        let start = Instant::now();
        for _ in 0..ticks {
            tick(state);
        }
        start.elapsed().as_secs_f64() / f64::from(ticks)
    };
    let fastest = (0..CHECKED_TICKS).map(|_| time(&mut state, 1)).fold(f64::MAX, f64::min);
    let checksum = checksum(&mut state);

    let batch = (SAMPLE.as_secs_f64() / fastest).clamp(1.0, 1e4) as u32;
    let turn = Duration::from_millis(setting("EVERYDAY_MS").unwrap_or(20) as u64);
    for _ in std::iter::once(Ok(String::new())).chain(std::io::stdin().lines()) {
        let (start, mut samples) = (Instant::now(), Vec::new());
        while start.elapsed() < turn || samples.len() < 7 {
            samples.push(time(&mut state, batch));
        }
        samples.sort_by(f64::total_cmp);
        println!("{}\t{checksum}", samples[samples.len() / 2] * 1e6);
    }
}
