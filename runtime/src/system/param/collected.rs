//! The parameter that is a system's own collector.

use super::{ReadOnlyParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::DeclaredAccess;
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use crate::world::changes::collector::{Collection, Collector, Contents};
use heddle_storage::{ComponentId, PresenceFilter, Stamp, Store};
use parking_lot::MutexGuard;
use std::marker::PhantomData;
use std::ops::Deref;

/// A system parameter: the system's own collector of the entities that pass `F`.
///
/// [`IntoSystem::collecting`](crate::IntoSystem::collecting) gives it flags and a run-time filter. The system counts
/// as a reader of the types that the collector watches. Its lists change only when the system calls
/// [`flush`](Self::flush).
///
/// ```
/// # use heddle_ecs::prelude::*;
/// #[derive(Component)]
/// struct Enemy;
///
/// fn announce(mut enemies: Collected<With<Enemy>>) {
///     let enemies = enemies.flush();
///     println!("{} came, and {} left", enemies.entered().len(), enemies.left().len());
/// }
/// # Schedule::new().add(announce).unwrap();
/// ```
pub struct Collected<'w, F = ()> {
    collection: MutexGuard<'w, Collection>,
    watched: &'w [Option<ComponentId>],
    store: &'w Store,
    now: Stamp,
    filter: PhantomData<fn() -> F>,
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

impl<F: PresenceFilter> SealedParam for Collected<'_, F> {}
impl<F: PresenceFilter> ReadOnlyParam for Collected<'_, F> {}

impl<F: PresenceFilter> SystemParam for Collected<'_, F> {
    type Item<'w> = Collected<'w, F>;
    type State = Collector;

    fn declare(access: &mut DeclaredAccess) {
        access.add_collector(Store::narrow::<F>);
    }

    fn init(setup: &mut Setup<'_>) -> Collector {
        let options = setup.collector_options();
        let collector = setup.world().add_collector(options, |collection| Contents::OfSystem(collection.into()));
        setup.keep_collector(collector)
    }

    #[inline]
    unsafe fn fetch<'w>(
        collector: &'w mut Collector,
        run: SystemRun<'w>,
        _: &mut SpareArena<'w>,
    ) -> Result<Collected<'w, F>, Error> {
        let (collection, watched) = collector.lend(run.world().collectors());
        // SAFETY: a collector reads only the tables' shape and the marks that it has declared.
        let store = unsafe { run.world().store() };
        Ok(Collected { collection, watched, store, now: run.window().now, filter: PhantomData })
    }
}
