//! Passes what an operation did on to collectors, readers and handlers.

use super::World;
use crate::base::{Error, discard};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

impl World {
    /// Ends a structural operation: delivers its events, then resumes any panic of its hooks and destructors.
    #[inline]
    pub(crate) fn settle(&mut self) -> Result<(), Error> {
        if self.store.is_unsettled() { self.settle_notes() } else { Ok(()) }
    }

    /// As `settle`, but `value` is not dropped while a panic unwinds, where a second one would abort.
    #[inline(never)]
    pub(super) fn settle_holding<T>(&mut self, value: T) -> Result<T, Error> {
        match catch_unwind(AssertUnwindSafe(|| self.settle_notes())) {
            Ok(result) => result.map(|()| value),
            Err(payload) => {
                discard(value);
                resume_unwind(payload)
            }
        }
    }

    #[inline(never)]
    fn settle_notes(&mut self) -> Result<(), Error> {
        self.raise_removals();
        self.store.take_notes(&mut self.notes);
        let panic = self.store.take_panic();
        self.indexes.observe(&self.store, &self.notes);
        self.collectors.observe(&mut self.store, &self.notes);
        self.bus.raise(&self.notes);
        self.deliver_events(panic)
    }
}
