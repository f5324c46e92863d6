//! The world's side of its collectors: one tracker for each, which hears of every structural change.

use super::{Collection, CollectorOptions, WatchedTypes};
use heddle_storage::{ComponentId, Entity, Interest, Note, Stamp, Store, Topic};
use parking_lot::Mutex;
use std::ops::{Index, IndexMut};
use std::sync::Weak;

/// A collection, held in the way that its owner reaches it.
pub(crate) enum Contents {
    /// The user reaches it through `&World` and `&mut World`.
    Bare(Collection),
    /// One system reaches it while others share the world. The lock is never contended.
    OfSystem(Mutex<Collection>),
}

/// All that a world keeps for one collector.
pub(crate) struct Tracker {
    /// This dangles once every handle is dropped.
    handle: Weak<()>,
    /// It is higher than that of every older collector of the world, and is never used again.
    serial: u64,
    options: CollectorOptions,
    pub(crate) contents: Contents,
    /// The types that can change whether an entity matches.
    named: Vec<ComponentId>,
    /// The types whose writes are revisions. `None` stands for every type.
    pub(super) watched: Vec<Option<ComponentId>>,
    _interests: Vec<Interest>,
}

/// The trackers of a world. Each keeps its index for life, and a later one may reuse it.
#[derive(Default)]
pub(crate) struct Collectors {
    trackers: Vec<Option<Tracker>>,
    /// The indices in use, oldest tracker first.
    by_age: Vec<usize>,
    free: Vec<usize>,
    next_serial: u64,
}

impl Contents {
    pub(crate) fn get_mut(&mut self) -> &mut Collection {
        match self {
            Self::Bare(collection) => collection,
            Self::OfSystem(collection) => collection.get_mut(),
        }
    }
}

impl Tracker {
    pub(crate) fn serial(&self) -> u64 {
        self.serial
    }

    pub(crate) fn options(&self) -> &CollectorOptions {
        &self.options
    }

    /// Whether the user holds it, rather than a system.
    pub(crate) fn is_users(&self) -> bool {
        matches!(self.contents, Contents::Bare(_))
    }

    /// Forgets its past. Every entity that matches counts as starting to match.
    pub(crate) fn restart(&mut self, store: &mut Store) {
        *self.contents.get_mut() = collect_matches(store, &self.options);
    }

    /// Whether a flush would leave exactly those entities of `store` as members that match its filter.
    pub(crate) fn agrees_with(&mut self, store: &Store) -> bool {
        self.contents.get_mut().agrees_with(store, &self.options.filter)
    }

    fn is_dropped(&self) -> bool {
        self.handle.strong_count() == 0
    }

    /// Takes in the `notes` of one operation on one entity.
    fn observe(&mut self, store: &Store, notes: &[Note], now: Stamp) {
        let mut is_revised = false;
        let mut may_match_differently = false;
        for note in notes {
            match note.change.component() {
                Some(id) => {
                    is_revised |= self.watched.contains(&Some(id)) || self.watched.contains(&None);
                    may_match_differently |= self.named.contains(&id);
                }
                None => may_match_differently = true,
            }
        }
        if is_revised || may_match_differently {
            let entity = notes[0].entity;
            let matches = store.matches(entity, &self.options.filter);
            self.contents.get_mut().observe(&self.options, entity, matches, is_revised, now);
        }
    }
}

/// The collection of a collector that starts now.
fn collect_matches(store: &mut Store, options: &CollectorOptions) -> Collection {
    let now = store.advance_stamp(1);
    let mut collection = Collection::starting_at(now);
    for entity in store.view::<Entity>().matching(Some(&options.filter)).iter() {
        collection.observe(options, entity, true, false, now);
    }
    collection
}

impl Collectors {
    /// Starts a tracker that lives as long as `handle`, and returns its index.
    pub(super) fn add(
        &mut self,
        store: &mut Store,
        options: CollectorOptions,
        hold: fn(Collection) -> Contents,
        handle: Weak<()>,
    ) -> usize {
        let mut named = Vec::new();
        Store::types_named(&options.filter, |ty, _| named.push(store.register(ty)));
        let watched = match options.watched() {
            WatchedTypes::Types(types) => types.into_iter().map(|ty| Some(store.register(ty))).collect(),
            WatchedTypes::All => vec![None],
        };
        let mut topics = vec![Topic::Standing];
        // If the filter requires a type, that type's notes already tell of each spawn and despawn that matters.
        if Store::matches_bare(&options.filter) {
            topics.push(Topic::Existence);
        }
        topics.extend(named.iter().map(|&id| Topic::Notes(Some(id))));
        topics.extend(watched.iter().flat_map(|&id| [Topic::Notes(id), Topic::Marks(id)]));
        let _interests = topics.into_iter().map(|topic| store.take_interest(topic)).collect();

        let contents = hold(collect_matches(store, &options));
        let tracker = Tracker { handle, serial: self.next_serial, options, contents, named, watched, _interests };
        self.next_serial += 1;

        // Sweeping only before the list grows keeps the making of many collectors linear.
        if self.free.is_empty() && self.trackers.len() == self.trackers.capacity() {
            self.sweep();
        }
        let index = self.free.pop().unwrap_or_else(|| {
            self.trackers.push(None);
            self.trackers.len() - 1
        });
        self.trackers[index] = Some(tracker);
        self.by_age.push(index);
        index
    }

    /// One more than the highest index.
    pub(crate) fn index_bound(&self) -> usize {
        self.trackers.len()
    }

    pub(crate) fn get(&self, index: usize) -> Option<&Tracker> {
        self.trackers.get(index)?.as_ref()
    }

    /// The trackers whose handles live, oldest first, each after its index.
    pub(crate) fn by_age(&self) -> impl Iterator<Item = (usize, &Tracker)> + Clone {
        self.by_age.iter().map(|&index| (index, &self[index])).filter(|(_, tracker)| !tracker.is_dropped())
    }

    /// Frees the trackers whose handles were dropped.
    #[inline]
    pub(crate) fn sweep(&mut self) {
        self.by_age.retain(|&index| {
            let is_freed = self.trackers[index].take_if(|tracker| tracker.is_dropped()).is_some();
            if is_freed {
                self.free.push(index);
            }
            !is_freed
        });
    }

    pub(crate) fn shrink(&mut self) {
        for tracker in self.trackers.iter_mut().flatten() {
            tracker.contents.get_mut().shrink();
        }
    }

    /// Takes in the notes of one operation.
    pub(crate) fn observe(&mut self, store: &mut Store, notes: &[Note]) {
        self.sweep();
        if self.by_age.is_empty() {
            return;
        }
        // Later writes get a later mark than this operation's own.
        let now = store.advance_stamp(1);
        for tracker in self.trackers.iter_mut().flatten() {
            for notes in notes.chunk_by(|a, b| a.entity == b.entity) {
                tracker.observe(store, notes, now);
            }
        }
    }
}

impl Index<usize> for Collectors {
    type Output = Tracker;

    fn index(&self, index: usize) -> &Tracker {
        self.trackers[index].as_ref().expect("a handle keeps its tracker")
    }
}

impl IndexMut<usize> for Collectors {
    fn index_mut(&mut self, index: usize) -> &mut Tracker {
        self.trackers[index].as_mut().expect("a handle keeps its tracker")
    }
}
