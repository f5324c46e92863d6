//! A schedule's own time, and the counts that tell its ticks, runs and steps apart.

use crate::system::param::Time;
use crate::system::{ScheduleTick, StepNumber};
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
            time: RunTime { delta: 0.0, leftover: 0.0, mask: Mask::ALL, stepped: None },
            tick: ScheduleTick::default(),
            elapsed: 0.0,
            step: StepNumber::default(),
            run_start: StepNumber::default(),
        }
    }

    #[inline]
    pub(super) fn begin_tick(&mut self, delta: f32) {
        self.time = RunTime { delta, leftover: 0.0, mask: Mask::ALL, stepped: None };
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

    /// Begins the step of `seconds` that is a group's `count`th.
    pub(super) fn begin_fixed_step(&mut self, seconds: f32, count: u64) {
        self.time.delta = seconds;
        self.time.stepped = Some(count as f64 * f64::from(seconds));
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
        let RunTime { delta, leftover, mask, stepped } = self.time;
        Time { delta, leftover, elapsed: stepped.unwrap_or(elapsed), tick, mask }
    }
}
