//! Passes what an operation did on to collectors, readers and handlers.

use crate::{Error, World};

impl World {
    /// Ends a structural operation: delivers its events, then resumes any panic of its hooks and destructors.
    #[inline]
    pub(crate) fn settle(&mut self) -> Result<(), Error> {
        if self.store.is_unsettled() { self.settle_notes() } else { Ok(()) }
    }

    #[inline(never)]
    fn settle_notes(&mut self) -> Result<(), Error> {
        self.store.take_notes(&mut self.notes);
        let panic = self.store.take_panic();
        self.collectors.observe(&mut self.store, &self.notes);
        self.bus.raise(&self.notes);
        self.deliver_events(panic)
    }
}
