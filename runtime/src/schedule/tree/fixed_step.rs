//! The clocks of fixed-step groups.

use crate::system::{ScheduleTick, StepNumber};

/// How far a fixed-step group has got on one world.
#[derive(Clone, Copy, Default)]
pub(crate) struct StepClock {
    /// The seconds that have passed and are not yet stepped.
    pub(crate) remainder: f64,
    pub(crate) steps_taken: u64,
}

/// A clock as a tick first reached it. Time passes once a tick, so each later run of that tick starts from here again.
#[derive(Clone, Copy)]
struct ClockAtTickStart {
    tick: ScheduleTick,
    /// The first step of the latest run that reached the group.
    run: StepNumber,
    clock: StepClock,
}

/// What makes a group run in fixed steps.
#[derive(Clone, Copy)]
pub(crate) struct FixedStep {
    seconds: f32,
    max_steps: u32,
    /// The clock of the world that was ticked or restored last. A runtime's worlds all go by this one.
    latest: StepClock,
    /// The clock of a world that has none of its own yet.
    initial: StepClock,
    tick_start: Option<ClockAtTickStart>,
}

impl FixedStep {
    pub(super) fn new(seconds: f32, max_steps: u32) -> Self {
        Self { seconds, max_steps, latest: StepClock::default(), initial: StepClock::default(), tick_start: None }
    }

    pub(crate) fn seconds(&self) -> f32 {
        self.seconds
    }

    pub(crate) fn latest(&self) -> StepClock {
        self.latest
    }

    pub(crate) fn set_latest(&mut self, clock: StepClock) {
        self.latest = clock;
    }

    pub(crate) fn initial(&self) -> StepClock {
        self.initial
    }

    pub(crate) fn set_initial(&mut self, clock: StepClock) {
        self.initial = clock;
    }

    /// The clock that the run `run` of `tick` goes on from, given that it stands at `current`.
    pub(crate) fn resume(&mut self, current: StepClock, tick: ScheduleTick, run: StepNumber) -> StepClock {
        match &mut self.tick_start {
            Some(start) if start.tick == tick => {
                let is_later_run = start.run != run;
                start.run = run;
                if is_later_run { start.clock } else { current }
            }
            start => {
                *start = Some(ClockAtTickStart { tick, run, clock: current });
                current
            }
        }
    }

    /// Lets `delta` seconds pass on `clock`, and tells how many steps to take.
    pub(crate) fn advance(&self, clock: &mut StepClock, delta: f32) -> u32 {
        let time = clock.remainder + f64::from(delta);
        let step = f64::from(self.seconds);
        // `%` is exact, so the remainder has the same bits everywhere.
        clock.remainder = time % step;
        (((time - clock.remainder) / step).round() as u32).min(self.max_steps)
    }

    /// How much of a step, from 0 up to 1, `clock` has left over.
    pub(crate) fn leftover(&self, clock: StepClock) -> f32 {
        ((clock.remainder / f64::from(self.seconds)) as f32).min(1.0f32.next_down())
    }
}
