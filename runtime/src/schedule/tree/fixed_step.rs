//! The clocks of groups that run in steps. "Fixed-step group" covers both kinds of [`Pace`] in this crate.

use super::exact_time::take_whole_steps;
use crate::system::{Pace, ScheduleTick, StepNumber};

/// The most steps that a [`Pace::FixedStep`] takes at once, unless told otherwise.
const DEFAULT_MAX_STEPS: u64 = 8;

/// How far a fixed-step group has got on one world.
#[derive(Clone, Copy, Default)]
pub(crate) struct StepClock {
    /// The seconds that have passed and are not yet stepped.
    pub(crate) remainder: f64,
    pub(crate) steps_taken: u64,
}

/// A clock as a tick first reached it. Time passes once a tick, so each later run of that tick starts from here again.
#[derive(Clone, Copy)]
pub(crate) struct ClockAtTickStart {
    tick: ScheduleTick,
    /// The first step of the latest run that reached the group.
    run: StepNumber,
    clock: StepClock,
    is_first_run: bool,
}

impl ClockAtTickStart {
    /// The clock that the run `run` of `tick` goes on from, given that it stands at `current`.
    pub(crate) fn resume(
        start: &mut Option<Self>,
        current: StepClock,
        tick: ScheduleTick,
        run: StepNumber,
    ) -> StepClock {
        match start {
            Some(start) if start.tick == tick && start.run == run => current,
            Some(start) if start.tick == tick => {
                start.run = run;
                start.is_first_run = false;
                start.clock
            }
            _ => {
                *start = Some(Self { tick, run, clock: current, is_first_run: true });
                current
            }
        }
    }

    /// Whether no earlier run of its tick has reached the group.
    pub(crate) fn is_first_run(self) -> bool {
        self.is_first_run
    }
}

/// The steps that a stretch of time is worth.
#[derive(Clone, Copy)]
pub(crate) struct DueSteps {
    pub(crate) taken: u64,
    pub(crate) dropped: u64,
}

/// What makes a group run in fixed steps.
#[derive(Clone, Copy)]
pub(crate) struct FixedStep {
    pace: Pace,
    max_steps: u64,
    /// The clock of the world that was ticked or restored last. Without an own clock, a runtime's worlds all go by it.
    latest: StepClock,
    /// The clock of a world that has none of its own yet.
    initial: StepClock,
    tick_start: Option<ClockAtTickStart>,
}

impl FixedStep {
    pub(super) fn new(pace: Pace, max_steps: Option<u32>) -> Self {
        let max_steps = match (max_steps, pace) {
            (Some(max_steps), _) => u64::from(max_steps),
            (None, Pace::FixedStep(_)) => DEFAULT_MAX_STEPS,
            (None, Pace::OwnClock(_)) => u64::MAX,
        };
        Self { pace, max_steps, latest: StepClock::default(), initial: StepClock::default(), tick_start: None }
    }

    pub(crate) fn pace(&self) -> Pace {
        self.pace
    }

    pub(crate) fn has_own_clock(&self) -> bool {
        matches!(self.pace, Pace::OwnClock(_))
    }

    /// The length of one step.
    pub(crate) fn seconds(&self) -> f32 {
        self.pace.seconds_of(1) as f32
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

    /// Where the tick's start is kept, unless the group goes by an own clock. Then each world keeps its own.
    pub(crate) fn tick_start_mut(&mut self) -> &mut Option<ClockAtTickStart> {
        &mut self.tick_start
    }

    /// Lets `delta` seconds pass on `clock`.
    pub(crate) fn advance(&self, clock: &mut StepClock, delta: f32) -> DueSteps {
        let due = match self.pace {
            Pace::OwnClock(rate) => take_whole_steps(rate, &mut clock.remainder, delta),
            Pace::FixedStep(seconds) => {
                let time = clock.remainder + f64::from(delta);
                let step = f64::from(seconds);
                // `%` is exact, so the remainder has the same bits everywhere.
                clock.remainder = time % step;
                ((time - clock.remainder) / step).round() as u64
            }
        };
        let taken = due.min(self.max_steps);
        DueSteps { taken, dropped: due - taken }
    }

    /// How much of a step, from 0 up to 1, `clock` has left over.
    pub(crate) fn leftover(&self, clock: StepClock) -> f32 {
        ((clock.remainder / self.pace.seconds_of(1)) as f32).min(1.0f32.next_down())
    }
}
