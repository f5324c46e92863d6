//! The parameter that is a system's own collector.

use crate::world::changes::collector::Collection;
use heddle_storage::{ComponentId, Stamp, Store};
use parking_lot::MutexGuard;
use std::marker::PhantomData;
use std::ops::Deref;

/// A system parameter: the system's own collector of the entities that pass `F`.
///
/// [`IntoSystem::collecting`](crate::IntoSystem::collecting) gives it flags and a run-time filter. The system counts
/// as a reader of the types that the collector watches. Its lists change only when the system calls
/// [`flush`](Self::flush).
pub struct Collected<'w, F = ()> {
    pub(super) collection: MutexGuard<'w, Collection>,
    pub(super) watched: &'w [Option<ComponentId>],
    pub(super) store: &'w Store,
    pub(super) now: Stamp,
    pub(super) filter: PhantomData<fn() -> F>,
}

impl<F> Collected<'_, F> {
    /// As [`Collector::flush`](crate::Collector::flush). What this run of the system writes afterwards through its own queries is not reported.
    pub fn flush(&mut self) -> &Collection {
        self.collection.flush(self.store, self.watched, self.now);
        &self.collection
    }
}

impl<F> Deref for Collected<'_, F> {
    type Target = Collection;

    fn deref(&self) -> &Collection {
        &self.collection
    }
}

crate::base::opaque_debug!([F] Collected<'_, F>);
