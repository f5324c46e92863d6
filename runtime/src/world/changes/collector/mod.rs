//! Collectors: which entities match a filter, and which entered, left or changed since the last flush.

mod collection;
mod indexed;
mod options;
mod trackers;

pub use collection::Collection;
pub(crate) use collection::CollectionLists;
#[cfg(feature = "serde")]
pub(crate) use collection::{Pending, Transition};
pub(crate) use options::WatchedTypes;
pub use options::{ChangedOn, CollectorOptions, Timing};
pub(crate) use trackers::{Collectors, Contents};

use crate::base::Error;
use crate::world::{World, WorldId};
use heddle_storage::ComponentId;
use parking_lot::MutexGuard;
use std::sync::Arc;

/// A handle to a collector of one world. Dropping it stops the tracking.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # struct Hp(u32);
/// # impl Component for Hp {}
/// let mut world = World::new();
/// let living = world.collector(Filter::new().all_of::<Hp>());
///
/// let orc = world.spawn(Hp(5));
/// assert_eq!(living.flush(&mut world)?.entered(), [orc]);
///
/// world.get_mut::<Hp>(orc)?.0 -= 1;
/// assert_eq!(living.flush(&mut world)?.changed(), [orc]);
///
/// world.despawn(orc)?;
/// assert_eq!(living.flush(&mut world)?.left(), [orc]);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "the collector stops when this is dropped"]
pub struct Collector {
    world: WorldId,
    pub(crate) index: usize,
    _alive: Arc<()>,
}

impl World {
    /// Starts a collector. Entities that match already count as starting to match.
    pub fn collector(&mut self, options: impl Into<CollectorOptions>) -> Collector {
        self.add_collector(options.into(), Contents::Bare)
    }

    pub(crate) fn add_collector(&mut self, options: CollectorOptions, hold: fn(Collection) -> Contents) -> Collector {
        let _alive = Arc::new(());
        let index = self.collectors.add(&mut self.store, options, hold, Arc::downgrade(&_alive));
        Collector { world: self.id(), index, _alive }
    }
}

impl Collector {
    fn check_world(&self, world: &World) -> Result<(), Error> {
        if self.world == world.id() { Ok(()) } else { Err(Error::WrongWorld) }
    }

    /// The members as they are now, and the lists of the last flush.
    pub fn get<'w>(&self, world: &'w World) -> Result<&'w Collection, Error> {
        self.check_world(world)?;
        match &world.collectors[self.index].contents {
            Contents::Bare(collection) => Ok(collection),
            Contents::OfSystem(_) => unreachable!("systems do not give their handles away"),
        }
    }

    /// Brings the members up to date, and fills the three lists with what happened since the last flush.
    pub fn flush<'w>(&self, world: &'w mut World) -> Result<&'w Collection, Error> {
        self.check_world(world)?;
        let now = world.store.advance_stamp(1);
        let tracker = &mut world.collectors[self.index];
        let collection = tracker.contents.get_mut();
        collection.flush(&world.store, &tracker.watched, now);
        Ok(collection)
    }

    /// The collection of the system that holds this handle, and the types whose marks it watches.
    pub(crate) fn lend<'w>(
        &self,
        collectors: &'w Collectors,
    ) -> (MutexGuard<'w, Collection>, &'w [Option<ComponentId>]) {
        let tracker = &collectors[self.index];
        let Contents::OfSystem(collection) = &tracker.contents else { unreachable!("only systems lend collections") };
        (collection.try_lock().expect("an earlier run leaked its `Collected` with `mem::forget`"), &tracker.watched)
    }
}

crate::base::opaque_debug!(Collector);
