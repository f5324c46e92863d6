//! Logs, behind Heddle's back, which thread visits which system's rows, and disturbs the timing while it does.

use crate::program::Form;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

/// Logging every row would order the threads, and hide races.
const ROWS_PER_SAMPLE: u32 = 16;
const STALL: Duration = Duration::from_micros(150);

/// In how many runs each path of the scheduler was seen at work.
#[derive(Clone, Copy, Debug, Default)]
pub struct Paths {
    /// The rows of two query systems were visited in turns.
    pub overlapping_systems: u32,
    /// Several threads visited the rows of one.
    pub split_loops: u32,
    pub split_row_systems: u32,
    /// A lone thread visited the rows of two row systems in turns.
    pub tiles: u32,
    /// So did one of the threads that shared them.
    pub split_tiles: u32,
}

#[derive(Clone, Copy)]
struct Visit {
    system: usize,
    is_row_system: bool,
    thread: ThreadId,
}

pub struct Witness {
    threads: usize,
    stalls: bool,
    visits: Mutex<Vec<Visit>>,
}

/// One system's line to the witness.
pub struct Sensor {
    witness: Arc<Witness>,
    system: usize,
    is_row_system: bool,
    /// A system that runs several times a run proves nothing by its threads or its turns.
    repeats: bool,
}

impl Sensor {
    pub fn visit(&self, slot: u32) {
        if !slot.is_multiple_of(ROWS_PER_SAMPLE) {
            return;
        }
        let Self { system, is_row_system, .. } = *self;
        let mut visits = self.witness.visits.lock().unwrap();
        visits.extend((!self.repeats).then(|| Visit { system, is_row_system, thread: thread::current().id() }));
        // Rarer as the run goes on, so that a large world takes no longer.
        let odds = 2 + visits.len() as u64;
        drop(visits);
        if self.witness.stalls && RandomState::new().hash_one(slot).is_multiple_of(odds) {
            let start = Instant::now();
            while start.elapsed() < STALL {
                thread::yield_now();
            }
        }
    }
}

/// Whether a system is met again after another.
fn take_turns<'a>(visits: impl Iterator<Item = &'a Visit>) -> bool {
    let mut turns = Vec::from_iter(visits.map(|visit| visit.system));
    turns.dedup();
    turns.sort_unstable();
    turns.windows(2).any(|pair| pair[0] == pair[1])
}

impl Witness {
    pub fn new(threads: usize, stalls: bool) -> Arc<Self> {
        Arc::new(Self { threads, stalls: stalls && threads > 1, visits: Mutex::default() })
    }

    pub fn sensor(self: &Arc<Self>, system: usize, form: Form, repeats: bool) -> Sensor {
        Sensor { witness: self.clone(), system, is_row_system: form.is_row_system(), repeats }
    }

    /// Adds what the latest run shows to `paths`.
    pub fn testify(&self, paths: &mut Paths) {
        let visits = std::mem::take(&mut *self.visits.lock().unwrap());
        let (rows, loops): (Vec<_>, Vec<_>) = visits.into_iter().partition(|visit| visit.is_row_system);
        let is_split = |visits: &[Visit], one: &Visit| {
            visits.iter().any(|other| other.system == one.system && other.thread != one.thread)
        };
        paths.overlapping_systems += u32::from(take_turns(loops.iter()));
        paths.split_loops += u32::from(loops.iter().any(|visit| is_split(&loops, visit)));
        if self.threads == 1 {
            paths.tiles += u32::from(take_turns(rows.iter()));
        } else if let Some(split) = rows.iter().find(|visit| is_split(&rows, visit)) {
            paths.split_row_systems += 1;
            paths.split_tiles += u32::from(take_turns(rows.iter().filter(|visit| visit.thread == split.thread)));
        }
    }
}
