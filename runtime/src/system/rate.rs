//! How often a stepped group runs.

use std::time::Duration;

/// An exact number of steps in a span of time, for [`Group::own_clock`](crate::Group::own_clock).
///
/// ```
/// # use heddle_ecs::Rate;
/// # use std::time::Duration;
/// let physics = Rate::per_second(60);
/// let daily = Rate::every(Duration::from_secs(24 * 60 * 60));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    steps: u32,
    period: Duration,
}

impl Rate {
    /// `steps` steps in each second.
    pub const fn per_second(steps: u32) -> Self {
        Self { steps, period: Duration::from_secs(1) }
    }

    /// One step in each `period`.
    pub const fn every(period: Duration) -> Self {
        Self { steps: 1, period }
    }

    /// The seconds that `steps` steps last. Dividing last keeps whole results whole.
    pub(crate) fn seconds_of(self, steps: f64) -> f64 {
        steps * self.period.as_nanos() as f64 / (f64::from(self.steps) * 1e9)
    }

    /// How many steps fit into `seconds`.
    pub(crate) fn steps_in(self, seconds: f64) -> f64 {
        seconds * (f64::from(self.steps) * 1e9) / self.period.as_nanos() as f64
    }
}

/// The two ways for a group to run in steps.
#[derive(Clone, Copy)]
pub(crate) enum Pace {
    /// The seconds of one step.
    FixedStep(f32),
    OwnClock(Rate),
}

impl Pace {
    pub(crate) fn is_valid(self) -> bool {
        match self {
            Self::FixedStep(seconds) => seconds > 0.0 && seconds.is_finite(),
            Self::OwnClock(rate) => rate.steps > 0 && !rate.period.is_zero(),
        }
    }

    /// The seconds that `steps` steps last.
    pub(crate) fn seconds_of(self, steps: u64) -> f64 {
        match self {
            Self::FixedStep(seconds) => steps as f64 * f64::from(seconds),
            Self::OwnClock(rate) => rate.seconds_of(steps as f64),
        }
    }
}
