//! One index as its readers share it. The first to come brings it up to date.

use crate::parallel::Parallel;
use crate::query::Query;
use crate::world::World;
use crate::world::changes::indexes::{AnyIndex, Backlog, Retention};
use heddle_storage::{
    ChangeWindow, Changed, Component, ComponentType, Declaration, Entity, PresenceFilter, Selection, Singletons, Stamp,
    Store, View,
};
use parking_lot::{MappedRwLockReadGuard, Mutex, RwLock, RwLockReadGuard};
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

/// What one kind of index holds.
pub trait IndexContents: Default + Send + Sync + 'static {
    /// The component that it is an index of.
    type Indexed: Component;

    /// Takes in what has changed since the last call.
    fn update<F: PresenceFilter>(&mut self, update: IndexUpdate<'_, Self::Indexed, F>);
}

/// The entities that belong in an index, with their values. The filter has the shape that [`Query::filter`] gives it.
pub(crate) type IndexedQuery<'w, T, F> = Query<'w, (Entity, &'static T), ((), F)>;

/// What an index is brought up to date from.
pub struct IndexUpdate<'w, T: Component, F: PresenceFilter> {
    /// The entities that belong in the index.
    pub(super) all: IndexedQuery<'w, T, F>,
    /// Those of them whose value was written.
    pub(super) written: View<'w, (Entity, &'static T), (F, Changed<T>)>,
    /// The entities that may have entered or left. If `None`, any may have, and `written` means nothing.
    pub(super) touched: Option<&'w [Entity]>,
    /// Only those that the reader has declared may be read.
    pub(super) singletons: &'w Singletons,
    pub(super) parallel: &'w Parallel,
}

/// The index `C` of the entities that pass `F`.
pub struct SharedIndex<C, F> {
    /// Locked for the whole of an update, so that readers make theirs in turn.
    backlog: Mutex<Backlog>,
    current: RwLock<Current<C>>,
    filter: PhantomData<fn() -> F>,
}

#[derive(Default)]
struct Current<C> {
    contents: C,
    /// Writes up to this stamp have been taken in. `None` during an update, and so also after one that panicked.
    seen: Option<Stamp>,
}

impl<C: IndexContents, F: PresenceFilter> SharedIndex<C, F> {
    /// The index that `world` keeps, or a new one.
    pub(crate) fn of(world: &mut World, retention: Retention) -> Arc<Self> {
        if let Some(index) = world.indexes.find(retention) {
            return index;
        }
        let index = Arc::new(Self { backlog: Mutex::default(), current: RwLock::default(), filter: PhantomData });
        let deciding = Declaration::of::<&C::Indexed, F>().named;
        world.indexes.add(index.clone(), ComponentType::of::<C::Indexed>(), &deciding, retention, &mut world.store);
        index
    }

    /// Brings the index up to date. `all` is a query of `store`, and every later write gets a stamp of `now` or more.
    pub(crate) fn update<'w>(
        &self,
        store: &'w Store,
        all: IndexedQuery<'w, C::Indexed, F>,
        now: Stamp,
        parallel: &'w Parallel,
    ) {
        let mut backlog = self.backlog.lock();
        // Whoever is reading has brought it up to date, and nothing that it holds is written while it is read.
        let Some(mut current) = self.current.try_write() else { return };
        let seen = current.seen.take();
        if seen.is_none() {
            current.contents = C::default();
        }
        let since = seen.unwrap_or_default();
        let window = ChangeWindow { since, now, ..ChangeWindow::default() };
        // SAFETY: the selection and the tables are those of `store`, each table listed once. The view only reads, and
        // only values that `all` may read for `'w`.
        let written = unsafe { View::new(store, Selection::new(store), all.view.tables(), window) };
        let touched = seen.and(backlog.entities());
        current.contents.update(IndexUpdate { all, written, touched, singletons: &store.singletons, parallel });
        backlog.restart();
        // A later write may still get the store's own stamp.
        current.seen = Some(since.max(Stamp(now.min(store.stamp()).0 - 1)));
    }

    /// The contents as of the last update.
    #[inline]
    pub(crate) fn read(&self) -> IndexLoan<'_, C> {
        IndexLoan::Locked(RwLockReadGuard::map(self.current.read(), |current| &current.contents))
    }
}

impl<C: IndexContents, F: PresenceFilter> AnyIndex for SharedIndex<C, F> {
    fn backlog(&self) -> &Mutex<Backlog> {
        &self.backlog
    }

    fn free(&self) {
        if let Some(mut current) = self.current.try_write() {
            *current = Current::default();
        }
    }
}

impl World {
    /// The contents of an index, up to date. Only the caller's thread works on it.
    pub(super) fn read_index<C: IndexContents, F: PresenceFilter>(&mut self) -> IndexLoan<'_, C> {
        let index = SharedIndex::<C, F>::of(self, Retention::UntilShrink);
        // It could never be updated again, and must not answer from the past.
        assert!(!index.current.is_locked(), "an earlier borrow of this index was leaked with `mem::forget`");
        // Later writes must be told from those so far.
        self.store.advance_stamp(1);
        let parallel = Parallel::with_threads(1).expect("one thread needs no pool");
        let query = self.query::<(Entity, &C::Indexed)>().filter::<F>();
        index.update(&self.store, query, self.store.stamp(), &parallel);
        self.indexes.get::<SharedIndex<C, F>>().expect("the world keeps the index").read()
    }
}

/// A reader's hold on the contents of an index.
pub enum IndexLoan<'w, C> {
    Locked(MappedRwLockReadGuard<'w, C>),
    /// From a loan that holds the lock, as each row of a row system gets it.
    Borrowed(&'w C),
}

impl<C> Deref for IndexLoan<'_, C> {
    type Target = C;

    #[inline]
    fn deref(&self) -> &C {
        match self {
            Self::Locked(contents) => contents,
            Self::Borrowed(contents) => contents,
        }
    }
}
