//! The index from a key to the entities that hold it.

use super::holders::{HoldersIter, KeyHolders};
use super::shared::{IndexContents, IndexLoan, IndexUpdate};
use crate::world::World;
use heddle_storage::{Component, Entity, PresenceFilter};
use rustc_hash::FxHashMap;
use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::OnceLock;

/// A component that a [`ValueIndex`] can find entities by.
///
/// [`ValueIndex`] has an example.
pub trait Keyed: Component {
    /// What is looked up. If it is `Ord`, so can ranges be.
    type Key: Clone + Eq + Hash + Send + Sync + 'static;

    /// The key of this value. It must change only when the value is written through `&mut`.
    fn key(&self) -> Self::Key;
}

/// Finds the enabled entities that pass `F` by the [key](Keyed) of their `T`. It needs no set-up, and is never stale.
///
/// It is a parameter of systems, row systems and run conditions, and counts as reading `T`. Outside a system,
/// [`World::value_index`] gives one.
///
/// ```
/// use heddle_ecs::prelude::*;
/// use heddle_ecs::{Keyed, ValueIndex};
///
/// struct Level(u32);
/// impl Component for Level {}
/// impl Keyed for Level {
///     type Key = u32;
///     fn key(&self) -> u32 {
///         self.0
///     }
/// }
///
/// let mut world = World::new();
/// let [page, squire, knight] = [1, 2, 9].map(|level| world.spawn(Level(level)));
/// world.get_mut::<Level>(page)?.0 += 1;
///
/// let levels: ValueIndex<Level> = world.value_index();
/// assert!(levels.get(&2).eq([page, squire]));
/// assert!(levels.range(5..).eq([knight]));
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct ValueIndex<'w, T: Keyed, F = ()> {
    contents: IndexLoan<'w, ValueContents<T>>,
    filter: PhantomData<fn() -> F>,
}

impl World {
    /// The index of the entities that pass `F` by the key of their `T`. Give `()` for no filter.
    ///
    /// The first call builds it, and later ones take in what has changed. It is kept until [`shrink`](Self::shrink).
    pub fn value_index<T: Keyed, F: PresenceFilter>(&mut self) -> ValueIndex<'_, T, F> {
        ValueIndex::new(self.read_index::<_, F>())
    }
}

impl<'w, T: Keyed, F> ValueIndex<'w, T, F> {
    #[inline]
    pub(crate) fn new(contents: IndexLoan<'w, ValueContents<T>>) -> Self {
        Self { contents, filter: PhantomData }
    }

    /// This index for a shorter time, to pass to something that takes one by value.
    #[inline]
    pub fn reborrow(&self) -> ValueIndex<'_, T, F> {
        ValueIndex::new(IndexLoan::Borrowed(&self.contents))
    }

    /// The entities that hold `key`, in the order of their handles.
    #[inline]
    pub fn get<'a, Q>(
        &'a self,
        key: &Q,
    ) -> impl ExactSizeIterator<Item = Entity> + DoubleEndedIterator + Clone + use<'a, T, F, Q>
    where
        T::Key: Borrow<Q>,
        Q: Eq + Hash + ?Sized,
    {
        self.contents.holders_of(key)
    }

    /// The entity that holds `key`. Of several, the one with the lowest handle.
    #[inline]
    pub fn first<Q>(&self, key: &Q) -> Option<Entity>
    where
        T::Key: Borrow<Q>,
        Q: Eq + Hash + ?Sized,
    {
        self.get(key).next()
    }

    /// How many entities hold `key`.
    #[inline]
    pub fn count<Q>(&self, key: &Q) -> usize
    where
        T::Key: Borrow<Q>,
        Q: Eq + Hash + ?Sized,
    {
        self.get(key).len()
    }

    /// The entities whose key is in `keys`, by key and then by handle. A range that runs backwards holds none.
    ///
    /// The first call sorts the keys, and from then on the index keeps them sorted.
    pub fn range<'a, R: RangeBounds<T::Key>>(
        &'a self,
        keys: R,
    ) -> impl DoubleEndedIterator<Item = Entity> + Clone + use<'a, T, F, R>
    where
        T::Key: Ord,
    {
        let contents: &ValueContents<T> = &self.contents;
        let sorted = contents.sorted.get_or_init(|| SortedKeys::new(contents.holders.keys().cloned().collect()));
        let keys = if is_empty_range(&keys) { Default::default() } else { sorted.keys.range(keys) };
        keys.flat_map(|key| contents.holders_of(key))
    }
}

crate::base::opaque_debug!([T: Keyed, F] ValueIndex<'_, T, F>);

/// Tells the ranges that hold no key, for some of which a `BTreeSet` panics.
fn is_empty_range<K: Ord>(keys: &impl RangeBounds<K>) -> bool {
    match (keys.start_bound(), keys.end_bound()) {
        (Bound::Included(start), Bound::Included(end)) => start > end,
        (Bound::Included(start) | Bound::Excluded(start), Bound::Included(end) | Bound::Excluded(end)) => start >= end,
        _ => false,
    }
}

/// What a value index holds.
pub struct ValueContents<T: Keyed> {
    holders: FxHashMap<T::Key, KeyHolders>,
    /// For each slot, the entity that is listed and the key that it is listed under.
    by_slot: Vec<Option<(Entity, T::Key)>>,
    /// Made when a range is first asked for.
    sorted: OnceLock<SortedKeys<T::Key>>,
}

/// The keys in order. It carries the calls that keep it so, since an update does not know that the keys are `Ord`.
struct SortedKeys<K> {
    keys: BTreeSet<K>,
    insert: fn(&mut BTreeSet<K>, K) -> bool,
    remove: fn(&mut BTreeSet<K>, &K) -> bool,
}

impl<K: Ord> SortedKeys<K> {
    fn new(keys: BTreeSet<K>) -> Self {
        Self { keys, insert: BTreeSet::insert, remove: BTreeSet::remove }
    }
}

impl<T: Keyed> Default for ValueContents<T> {
    fn default() -> Self {
        Self { holders: FxHashMap::default(), by_slot: Vec::new(), sorted: OnceLock::new() }
    }
}

impl<T: Keyed> ValueContents<T> {
    #[inline]
    fn holders_of<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> HoldersIter<'_>
    where
        T::Key: Borrow<Q>,
    {
        self.holders.get(key).map(KeyHolders::iter).unwrap_or_default()
    }

    /// Lists `entity` under `key`, in place of whatever its slot had.
    fn list(&mut self, entity: Entity, key: T::Key) {
        let slot = entity.slot() as usize;
        if slot >= self.by_slot.len() {
            self.by_slot.resize(slot + 1, None);
        }
        if self.by_slot[slot].as_ref().is_some_and(|(listed, old_key)| *listed == entity && *old_key == key) {
            return;
        }
        self.unlist(slot);
        self.by_slot[slot] = Some((entity, key.clone()));
        match self.holders.entry(key) {
            Entry::Occupied(holders) => holders.into_mut().insert(entity),
            Entry::Vacant(vacancy) => {
                if let Some(sorted) = self.sorted.get_mut() {
                    (sorted.insert)(&mut sorted.keys, vacancy.key().clone());
                }
                vacancy.insert(KeyHolders::One(entity));
            }
        }
    }

    fn unlist(&mut self, slot: usize) {
        let Some((entity, key)) = self.by_slot[slot].take() else { return };
        if let Entry::Occupied(mut holders) = self.holders.entry(key)
            && !holders.get_mut().remove(entity)
        {
            let (key, _) = holders.remove_entry();
            if let Some(sorted) = self.sorted.get_mut() {
                (sorted.remove)(&mut sorted.keys, &key);
            }
        }
    }

    fn listed_in(&self, slot: usize) -> Option<Entity> {
        Some(self.by_slot.get(slot)?.as_ref()?.0)
    }
}

impl<T: Keyed> IndexContents for ValueContents<T> {
    type Indexed = T;

    fn update<F: PresenceFilter>(&mut self, update: IndexUpdate<'_, T, F>) {
        let IndexUpdate { mut all, written, touched, .. } = update;
        let Some(touched) = touched else {
            // After a restore most keys are what they were, so comparing is cheaper than starting again.
            for slot in 0..self.by_slot.len() {
                if self.listed_in(slot).is_some_and(|entity| !all.contains(entity)) {
                    self.unlist(slot);
                }
            }
            all.for_each(|(entity, value)| self.list(entity, value.key()));
            return;
        };
        for &entity in touched {
            let slot = entity.slot() as usize;
            if let Ok((_, value)) = all.get(entity) {
                self.list(entity, value.key());
            } else if self.listed_in(slot) == Some(entity) {
                self.unlist(slot);
            }
        }
        written.for_each(|(entity, value)| self.list(entity, value.key()));
    }
}
