//! Spreads runs over threads, and brings their outcomes back to the caller's thread.
//!
//! The threads are the ensemble's own. A run may take hours, and in a pool that ticks share, a thread that waits
//! inside one run would pick up another.

use super::EnsembleError;
use super::error::Problem;
use crate::parallel::{MAX_THREADS, Parallel};
use parking_lot::Mutex;
use std::sync::mpsc;
use std::thread;

/// How many runs, for each thread, may be handed out and not yet done with. It bounds the outcomes held in memory.
const RUNS_AHEAD: usize = 32;

/// As much as a main thread has on Linux, so that a run that works alone also works here.
const STACK_BYTES: usize = 8 << 20;

/// The number of threads that a setting stands for.
pub(super) fn thread_count(asked: Option<usize>) -> Result<usize, EnsembleError> {
    let threads = asked.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
    if !(1..=MAX_THREADS).contains(&threads) {
        let reason = format!("the number of threads must be from 1 to {MAX_THREADS}, not {threads}");
        return Err(Problem::Settings(reason).into());
    }
    Ok(if cfg!(feature = "parallel") { threads } else { 1 })
}

/// Calls `work`, which must not panic, for each of `numbers`, and gives each outcome to `ended` as it comes.
///
/// `ended` returns how many outcomes it is now done with, and as many more runs are handed out. After an error, the
/// runs that have begun are waited for, and no others begin.
pub(super) fn spread<T: Send>(
    threads: usize,
    numbers: &[usize],
    work: impl Fn(usize, &Parallel) -> T + Sync,
    mut ended: impl FnMut(usize, T) -> Result<usize, EnsembleError>,
) -> Result<(), EnsembleError> {
    let shares = shares(threads, numbers.len())?;
    if let [share] = &shares[..] {
        for &number in numbers {
            ended(number, work(number, share))?;
        }
        return Ok(());
    }

    let (hand_out, handed_out) = mpsc::channel();
    let handed_out = Mutex::new(handed_out);
    thread::scope(|scope| {
        // Leaving this closure in any way drops one end of each channel, which is what ends the workers.
        let hand_out = hand_out;
        let (report, outcomes) = mpsc::channel();
        for share in &shares {
            let (report, handed_out, work) = (report.clone(), &handed_out, &work);
            let worker = move || {
                loop {
                    let Ok(number) = handed_out.lock().recv() else { return };
                    if report.send((number, work(number, share))).is_err() {
                        return;
                    }
                }
            };
            let builder = thread::Builder::new().name("heddle-ensemble".into()).stack_size(STACK_BYTES);
            builder.spawn_scoped(scope, worker).map_err(|error| cannot_start(threads, error))?;
        }

        let mut waiting = numbers.iter();
        let mut room = shares.len() * RUNS_AHEAD;
        for _ in numbers {
            for &number in waiting.by_ref().take(room) {
                hand_out.send(number).expect("the receiver outlives the scope");
            }
            let (number, outcome) = outcomes.recv().expect("this thread holds a sender");
            room = ended(number, outcome)?;
        }
        Ok(())
    })
}

/// The threads of each run that goes on at one time. Whole runs share out best, so a run gets more than one thread
/// only where there are too few runs.
fn shares(threads: usize, runs: usize) -> Result<Vec<Parallel>, EnsembleError> {
    let at_once = threads.min(runs);
    let share = |index| Parallel::with_threads((threads + index) / at_once);
    (0..at_once).map(share).collect::<Result<_, _>>().map_err(|error| cannot_start(threads, error))
}

fn cannot_start(threads: usize, cause: impl std::fmt::Display) -> EnsembleError {
    Problem::Settings(format!("{threads} threads did not start: {cause}")).into()
}
