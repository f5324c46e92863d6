//! Collectors: which entities match a filter, and which entered, left or changed since the last flush.

mod collection;
mod options;

pub use collection::Collection;
pub(crate) use collection::{Pending, Transition};
pub(crate) use options::Watched;
pub use options::{ChangedOn, CollectorOptions, Timing};

use crate::base::Error;
use crate::world::{World, WorldId};
use heddle_storage::{ComponentId, Interest, Note, Store, Topic};
use parking_lot::{Mutex, MutexGuard};
use std::sync::{Arc, Weak};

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

pub(crate) enum Contents {
    /// Reached through `&World` and `&mut World`.
    Bare(Collection),
    /// Reached by one system while others share the world. Never contended.
    OfSystem(Mutex<Collection>),
}

pub(crate) struct Tracker {
    pub(crate) alive: Weak<()>,
    /// Higher than that of every older collector. Places in the list are reused, so they do not tell.
    pub(crate) serial: u64,
    pub(crate) options: CollectorOptions,
    pub(crate) contents: Contents,
    /// The types that can change whether an entity matches.
    named: Vec<ComponentId>,
    /// `None` stands for every type.
    watched: Vec<Option<ComponentId>>,
    _interests: Vec<Interest>,
}

/// The collectors of a world, with gaps where some were dropped.
#[derive(Default)]
pub(crate) struct Collectors(pub(crate) Vec<Option<Tracker>>);

impl Contents {
    pub(crate) fn get_mut(&mut self) -> &mut Collection {
        match self {
            Self::Bare(collection) => collection,
            Self::OfSystem(collection) => collection.get_mut(),
        }
    }
}

impl Collectors {
    #[inline]
    pub(crate) fn sweep(&mut self) {
        self.0.iter_mut().for_each(|tracker| _ = tracker.take_if(|tracker| tracker.alive.strong_count() == 0));
    }

    pub(crate) fn shrink(&mut self) {
        self.0.iter_mut().flatten().for_each(|tracker| tracker.contents.get_mut().shrink());
    }

    /// Takes in the notes of one operation.
    pub(crate) fn observe(&mut self, store: &mut Store, notes: &[Note]) {
        self.sweep();
        if self.0.iter().all(Option::is_none) {
            return;
        }
        // Later writes get a later mark than this operation's own.
        let now = store.advance_stamp(1);
        for Tracker { options, contents, named, watched, .. } in self.0.iter_mut().flatten() {
            for notes in notes.chunk_by(|a, b| a.entity == b.entity) {
                let types = || notes.iter().map(|note| note.change.component());
                let revised = types().flatten().any(|id| watched.contains(&Some(id)) || watched.contains(&None));
                if revised || types().any(|id| id.is_none_or(|id| named.contains(&id))) {
                    let entity = notes[0].entity;
                    contents.get_mut().observe(options, entity, store.matches(entity, &options.filter), revised, now);
                }
            }
        }
    }
}

impl World {
    /// Starts a collector. Entities that match already count as starting to match.
    pub fn collector(&mut self, options: impl Into<CollectorOptions>) -> Collector {
        self.add_collector(options.into(), Contents::Bare)
    }

    pub(crate) fn add_collector(&mut self, options: CollectorOptions, hold: fn(Collection) -> Contents) -> Collector {
        let store = &mut self.store;
        let mut named = Vec::new();
        Store::types_named(&options.filter, |ty, _| named.push(store.register(ty)));
        let watched = match options.watched() {
            Watched::Types(types) => types.into_iter().map(|ty| Some(store.register(ty))).collect(),
            Watched::All => vec![None],
        };
        // If the filter requires a type, that type's notes already tell of each spawn and despawn that matters.
        let topics =
            [Topic::Standing].into_iter().chain(Store::matches_bare(&options.filter).then_some(Topic::Existence));
        let topics = topics.chain(named.iter().map(|&id| Topic::Notes(Some(id))));
        let topics = topics.chain(watched.iter().flat_map(|&id| [Topic::Notes(id), Topic::Marks(id)]));
        let _interests = topics.map(|topic| store.take_interest(topic)).collect();

        let _alive = Arc::new(());
        let contents = hold(self.collect_matches(&options));
        let serial = self.collectors.0.iter().flatten().map(|older| older.serial + 1).max().unwrap_or(0);
        let tracker = Tracker { alive: Arc::downgrade(&_alive), serial, options, contents, named, watched, _interests };
        self.collectors.sweep();
        let trackers = &mut self.collectors.0;
        let index = trackers.iter().position(Option::is_none).unwrap_or(trackers.len());
        trackers.resize_with(trackers.len().max(index + 1), || None);
        trackers[index] = Some(tracker);
        Collector { world: self.id(), index, _alive }
    }

    /// The collection of a collector that starts now.
    pub(crate) fn collect_matches(&mut self, options: &CollectorOptions) -> Collection {
        let now = self.store.advance_stamp(1);
        let mut collection = Collection { flushed_at: now, ..Collection::default() };
        for entity in self.store.view::<heddle_storage::Entity>().matching(Some(&options.filter)).iter() {
            collection.observe(options, entity, true, false, now);
        }
        collection
    }
}

impl Collector {
    fn check_world(&self, world: &World) -> Result<(), Error> {
        if self.world == world.id() { Ok(()) } else { Err(Error::WrongWorld) }
    }

    /// The members as they are now, and the lists of the last flush.
    pub fn get<'w>(&self, world: &'w World) -> Result<&'w Collection, Error> {
        self.check_world(world)?;
        match &world.collectors.0[self.index] {
            Some(Tracker { contents: Contents::Bare(collection), .. }) => Ok(collection),
            _ => unreachable!("a handle keeps its tracker, and systems do not give theirs away"),
        }
    }

    /// Brings the members up to date, and fills the three lists with what happened since the last flush.
    pub fn flush<'w>(&self, world: &'w mut World) -> Result<&'w Collection, Error> {
        self.check_world(world)?;
        let now = world.store.advance_stamp(1);
        let tracker = world.collectors.0[self.index].as_mut().expect("a handle keeps its tracker");
        let collection = tracker.contents.get_mut();
        collection.flush(&world.store, &tracker.watched, now);
        Ok(collection)
    }

    /// The collection of the system that holds this handle, and the types whose marks it watches.
    pub(crate) fn lend<'w>(
        &self,
        collectors: &'w Collectors,
    ) -> (MutexGuard<'w, Collection>, &'w [Option<ComponentId>]) {
        let Some(Tracker { contents: Contents::OfSystem(collection), watched, .. }) = &collectors.0[self.index] else {
            unreachable!("a system's handle keeps its tracker")
        };
        (collection.try_lock().expect("an earlier run leaked its `Collected` with `mem::forget`"), watched)
    }
}

crate::base::opaque_debug!(Collector);
