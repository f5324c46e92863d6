//! The indexes of a world, and the structural changes that each has yet to take in.
//!
//! An index is derived data, brought up to date when it is read. Change marks tell it which values were written. They
//! cannot tell it which entities came, went or were disabled, so the world lists those here, from the store's notes.

use heddle_storage::{ComponentId, ComponentType, Entity, Interest, Note, Store, Topic};
use parking_lot::Mutex;
use std::any::Any;
use std::sync::Arc;

/// What the world needs of an index, whatever it holds.
pub(crate) trait AnyIndex: Any + Send + Sync {
    fn backlog(&self) -> &Mutex<Backlog>;

    /// Frees the contents. The next reader builds them again.
    fn free(&self);
}

/// The entities that may have entered or left an index since it was last read.
#[derive(Default)]
pub(crate) struct Backlog {
    entities: Vec<Entity>,
    /// If not, the list is empty and every entity must be looked at.
    is_complete: bool,
}

impl Backlog {
    /// The entities, some maybe twice or dead. `None` if any entity may have changed, in any way.
    pub(crate) fn entities(&self) -> Option<&[Entity]> {
        self.is_complete.then_some(&self.entities)
    }

    /// Starts a new list, once the index is up to date.
    pub(crate) fn restart(&mut self) {
        self.entities.clear();
        self.is_complete = true;
    }

    fn lose_track(&mut self) {
        self.entities.clear();
        self.is_complete = false;
    }

    /// A list longer than `limit` is given up, so an index that nobody reads does not grow.
    fn add(&mut self, entity: Entity, limit: usize) {
        if self.entities.len() > limit {
            self.lose_track();
        } else if self.is_complete && self.entities.last() != Some(&entity) {
            self.entities.push(entity);
        }
    }
}

/// How long a world keeps an index that no system uses.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Retention {
    UntilSweep,
    UntilShrink,
}

struct KeptIndex {
    index: Arc<dyn AnyIndex>,
    /// The types whose presence decides which entities it holds.
    types: Vec<ComponentId>,
    retention: Retention,
    _interests: Vec<Interest>,
}

/// Every index of one world.
#[derive(Default)]
pub(crate) struct Indexes(Vec<KeptIndex>);

impl Indexes {
    /// The index of type `I`, if the world has one.
    pub(crate) fn get<I: AnyIndex>(&self) -> Option<&I> {
        self.0.iter().find_map(|kept| (&*kept.index as &dyn Any).downcast_ref())
    }

    /// A share in the index of type `I`, if the world has one. It is kept at least as long as `retention` says.
    pub(crate) fn find<I: AnyIndex>(&mut self, retention: Retention) -> Option<Arc<I>> {
        let kept = self.0.iter_mut().find(|kept| (&*kept.index as &dyn Any).is::<I>())?;
        kept.retention = kept.retention.max(retention);
        (kept.index.clone() as Arc<dyn Any + Send + Sync>).downcast().ok()
    }

    /// Keeps `index`, which reads the values of `indexed` and holds the entities that `deciding` types select.
    pub(crate) fn add(
        &mut self,
        index: Arc<dyn AnyIndex>,
        indexed: ComponentType,
        deciding: &[ComponentType],
        retention: Retention,
        store: &mut Store,
    ) {
        let types: Vec<_> = deciding.iter().map(|&ty| store.register(ty)).collect();
        let mut topics = vec![Topic::Marks(Some(store.register(indexed))), Topic::Standing];
        topics.extend(types.iter().map(|&id| Topic::Notes(Some(id))));
        let _interests = topics.into_iter().map(|topic| store.take_interest(topic)).collect();
        self.0.push(KeptIndex { index, types, retention, _interests });
    }

    /// Lists the entities of `notes` for the indexes that they concern.
    #[inline]
    pub(crate) fn observe(&mut self, store: &Store, notes: &[Note]) {
        for kept in &self.0 {
            let mut backlog = kept.index.backlog().lock();
            for note in notes {
                if note.change.component().is_none_or(|id| kept.types.contains(&id)) {
                    backlog.add(note.entity, store.len());
                }
            }
        }
    }

    /// Has every index look at all entities again. For a change that leaves no notes or turns marks back, as a restore does.
    pub(crate) fn lose_track(&mut self) {
        for kept in &self.0 {
            kept.index.backlog().lock().lose_track();
        }
    }

    /// Drops the indexes that only removed systems used.
    #[inline]
    pub(crate) fn sweep(&mut self) {
        if !self.0.is_empty() {
            self.0.retain(|kept| kept.retention == Retention::UntilShrink || Arc::strong_count(&kept.index) > 1);
        }
    }

    /// Drops the indexes that no system uses, and frees the contents of the rest.
    pub(crate) fn shrink(&mut self) {
        self.0.retain(|kept| Arc::strong_count(&kept.index) > 1);
        for kept in &mut self.0 {
            kept.retention = Retention::UntilSweep;
            *kept.index.backlog().lock() = Backlog::default();
            kept.index.free();
        }
    }
}
