//! The profiler's clock.

use std::time::{Duration, Instant};

/// On WebAssembly with no operating system, asking the standard library for the time traps.
const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// The moment at which a profiled tick began. On a target with no clock, no time ever passes after it.
#[derive(Clone, Copy)]
pub(crate) struct TickStart(Option<Instant>);

impl TickStart {
    pub(crate) fn now() -> Self {
        Self(HAS_CLOCK.then(Instant::now))
    }

    pub(crate) fn elapsed(self) -> Duration {
        self.0.map_or(Duration::ZERO, |start| start.elapsed())
    }
}
