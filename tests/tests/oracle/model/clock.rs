//! The clock of a group that takes steps.

use crate::program::FIXED_STEP;
use std::ops::Range;

#[derive(Clone, Copy, Default)]
struct Reading {
    steps: u64,
    unstepped: f32,
}

#[derive(Default)]
pub struct Clock {
    now: Reading,
    /// The latest tick and run that reached the group, and how the clock stood before that tick.
    reached: Option<(u64, usize)>,
    before: Reading,
}

impl Clock {
    /// Lets `delta` pass in the given run of the given tick, and returns the numbers of the steps to take.
    pub fn advance(&mut self, tick: u64, run: usize, delta: f32) -> Range<u64> {
        // Time passes once a tick, so a later run takes the same steps again.
        match self.reached.replace((tick, run)) {
            Some(last) if last == (tick, run) => {}
            Some((last_tick, _)) if last_tick == tick => self.now = self.before,
            _ => self.before = self.now,
        }
        let first = self.now.steps;
        self.now.unstepped += delta;
        while self.now.unstepped >= FIXED_STEP {
            self.now.unstepped -= FIXED_STEP;
            self.now.steps += 1;
        }
        first..self.now.steps
    }
}
