//! The clocks of fixed-step groups.

/// The clock of a fixed-step group.
#[derive(Clone, Copy)]
pub(crate) struct FixedStep {
    pub(crate) step: f32,
    pub(crate) max_steps: u32,
    /// Seconds that have passed and are not yet stepped.
    pub(crate) remainder: f64,
    pub(crate) steps_taken: u64,
}

impl FixedStep {
    /// Lets `delta` seconds pass, and tells how many steps to take.
    pub(crate) fn advance(&mut self, delta: f32) -> u32 {
        let (time, step) = (self.remainder + f64::from(delta), f64::from(self.step));
        // `%` is exact, so the remainder has the same bits everywhere.
        self.remainder = time % step;
        (((time - self.remainder) / step).round() as u32).min(self.max_steps)
    }

    pub(crate) fn leftover(&self) -> f32 {
        ((self.remainder / f64::from(self.step)) as f32).min(1.0f32.next_down())
    }
}

/// A fixed-step clock as a tick first reached it. Time passes once a tick, so each later run starts from here again.
#[derive(Clone, Copy)]
pub(crate) struct TickStart {
    pub(crate) tick: u64,
    /// The first step of the latest run that reached it.
    pub(crate) run: u64,
    pub(crate) clock: FixedStep,
}
