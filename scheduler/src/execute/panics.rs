//! Keeps the panic that a serial run would have met first.

use crate::sync::Mutex;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The earliest panic so far, with its position in serial order.
#[derive(Default)]
pub(super) struct EarliestPanic(Mutex<Option<(usize, Box<dyn Any + Send>)>>);

impl EarliestPanic {
    /// Runs `work`, which stands at `position` in serial order. This does not unwind.
    #[inline]
    pub(super) fn catch(&self, position: usize, work: impl FnOnce()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(work)) {
            self.keep(position, payload);
        }
    }

    #[cold]
    fn keep(&self, position: usize, payload: Box<dyn Any + Send>) {
        let mut earliest = self.0.lock();
        let loser = match &*earliest {
            Some((earlier, _)) if *earlier <= position => Some((position, payload)),
            _ => earliest.replace((position, payload)),
        };
        drop(earliest);
        // A payload's destructor is user code too.
        if let Err(again) = catch_unwind(AssertUnwindSafe(|| drop(loser))) {
            std::mem::forget(again);
        }
    }

    /// Continues the panic, if there was one.
    #[inline]
    pub(super) fn resume(mut self) {
        if let Some((_, payload)) = self.0.get_mut().take() {
            resume_unwind(payload);
        }
    }
}
