//! A schedule's own time, and the counts that tell its ticks, runs and steps apart.

use crate::system::param::Time;
use crate::system::{Pace, ScheduleTick, StepNumber};
use crate::world::World;
use heddle_storage::Mask;

/// The part of [`Time`] that is the same on every world.
#[derive(Clone, Copy)]
pub(super) struct RunTime {
    delta: f32,
    leftover: f32,
    mask: Mask,
    /// The time that the fixed steps so far add up to, while one is being taken. Otherwise each world has its own.
    stepped: Option<f64>,
    /// The number of the step that is being taken, within a group that has its own clock.
    own_step: Option<u64>,
}

#[derive(Clone)]
pub(crate) struct TickClock {
    time: RunTime,
    tick: ScheduleTick,
    /// Stands in for a world's elapsed time when there is no world.
    elapsed: f64,
    step: StepNumber,
    /// What `step` was when the current run began.
    run_start: StepNumber,
}

impl TickClock {
    pub(crate) fn new() -> Self {
        Self {
            time: RunTime { delta: 0.0, leftover: 0.0, mask: Mask::ALL, stepped: None, own_step: None },
            tick: ScheduleTick::default(),
            elapsed: 0.0,
            step: StepNumber::default(),
            run_start: StepNumber::default(),
        }
    }

    #[inline]
    pub(super) fn begin_tick(&mut self, delta: f32) {
        self.time = RunTime { delta, leftover: 0.0, mask: Mask::ALL, stepped: None, own_step: None };
        self.elapsed += f64::from(delta);
    }

    #[inline]
    pub(super) fn begin_run(&mut self, mask: Mask) {
        self.time.mask = mask;
        self.run_start = self.step;
    }

    #[inline]
    pub(super) fn begin_step(&mut self) {
        self.step = self.step.next();
    }

    #[inline]
    pub(super) fn end_tick(&mut self) {
        self.tick = self.tick.next();
    }

    #[inline]
    pub(super) fn tick(&self) -> ScheduleTick {
        self.tick
    }

    #[inline]
    pub(super) fn step(&self) -> StepNumber {
        self.step
    }

    pub(super) fn run_start(&self) -> StepNumber {
        self.run_start
    }

    pub(super) fn delta(&self) -> f32 {
        self.time.delta
    }

    /// What [`Self::leave_fixed_steps`] goes back to.
    pub(super) fn run_time(&self) -> RunTime {
        self.time
    }

    /// Begins the step that is a group's `count`th.
    pub(super) fn begin_fixed_step(&mut self, pace: Pace, count: u64) {
        self.time.delta = pace.seconds_of(1) as f32;
        self.time.stepped = Some(pace.seconds_of(count));
        // A fixed step within an own clock numbers its steps too, or they would all draw the same numbers.
        if matches!(pace, Pace::OwnClock(_)) || self.time.own_step.is_some() {
            self.time.own_step = Some(count - 1);
        }
        if self.time.own_step.is_some() {
            // What an earlier step, world or group left over depends on the frame rate.
            self.time.leftover = 0.0;
        }
    }

    pub(super) fn leave_fixed_steps(&mut self, outer: RunTime, leftover: f32) {
        self.time = RunTime { leftover, ..outer };
    }

    /// The time that systems are given on `world`.
    #[inline]
    pub(crate) fn time_on(&self, world: Option<&World>) -> Time {
        let (tick, elapsed) = match world {
            Some(world) => (world.clock.ticks, world.clock.elapsed),
            None => (self.tick.count(), self.elapsed),
        };
        let RunTime { delta, leftover, mask, stepped, own_step } = self.time;
        Time { delta, leftover, elapsed: stepped.unwrap_or(elapsed), tick, own_step, mask }
    }
}
