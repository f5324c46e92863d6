//! Who wants to know of which changes. With no interest in a type, it has no marks and leaves no notes.

use super::snapshot::Stretch;
use super::{Change, Refusal, Store};
use crate::table::{Column, Table};
use crate::{Component, ComponentId, Entity, Stamp};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Weak};

/// Something that a store records only on request. `None` stands for every type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// When each value of a type was added and last changed.
    Marks(Option<ComponentId>),
    /// With [`Self::Marks`], when the entity of each value of a type was last enabled.
    Enabling(Option<ComponentId>),
    /// A note for each value of a type that is added, replaced or removed.
    Notes(Option<ComponentId>),
    /// A [`Change::Standing`] note for each change of a mask or an enabled flag.
    Standing,
    /// With [`Self::Standing`], such a note for every spawn and despawn too.
    Existence,
}

/// Keeps a [`Topic`] recorded while it lives.
#[derive(Clone, Debug)]
pub struct Interest {
    _alive: Arc<()>,
}

#[derive(Default)]
pub(super) struct Interests {
    topics: FxHashMap<Topic, Weak<()>>,
    /// Whether any topic is more than marks. If not, no operation need ask about each of its changes.
    wants_notes: bool,
    wants_enabling: bool,
    /// Present while every column has marks, so that images can be brought up to date.
    stretch: Option<Stretch>,
}

impl Interests {
    #[inline]
    pub(super) fn wants_notes(&self) -> bool {
        self.wants_notes
    }

    #[inline]
    pub(super) fn wants_enabling(&self) -> bool {
        self.wants_enabling
    }

    fn covers(&self, topic: fn(Option<ComponentId>) -> Topic, id: ComponentId) -> bool {
        self.topics.contains_key(&topic(Some(id))) || self.topics.contains_key(&topic(None))
    }

    pub(super) fn watches(&self, id: ComponentId) -> bool {
        self.covers(Topic::Marks, id)
    }

    /// Gives `table` the marks that are wanted and no others. Rows that had none count as added at `stamp`.
    pub(super) fn apply(&self, table: &mut Table, stamp: Stamp) {
        let rows = table.len();
        for column in table.columns_mut() {
            let is_watched = self.watches(column.id);
            if !is_watched && self.stretch.is_none() {
                column.marks = None;
            } else if column.marks.as_ref().is_none_or(|marks| marks.is_watched != is_watched) {
                // Marks that only tracked writes start anew too, so that tracking changes nothing for a watcher.
                let marks = column.start_marking();
                marks.is_watched = is_watched;
                marks.set_new(0..rows, stamp);
            }
            column.record_enabling(self.covers(Topic::Enabling, column.id), rows);
        }
        let is_observed = |column: &Column| column.marks.is_some() || self.covers(Topic::Notes, column.id);
        table.unobserved = !self.topics.contains_key(&Topic::Existence) && !table.columns().iter().any(is_observed);
    }
}

impl Store {
    /// Starts recording `topic`, until the result and its clones are dropped and the store is swept.
    pub fn take_interest(&mut self, topic: Topic) -> Interest {
        if let Some(alive) = self.interests.topics.get(&topic).and_then(Weak::upgrade) {
            return Interest { _alive: alive };
        }
        let alive = Arc::new(());
        self.interests.topics.insert(topic, Arc::downgrade(&alive));
        self.apply_interests();
        Interest { _alive: alive }
    }

    /// Stops recording what nobody is interested in any more.
    #[inline]
    pub fn sweep_interests(&mut self) {
        if self.interests.topics.values().any(|interest| interest.strong_count() == 0) {
            self.interests.topics.retain(|_, interest| interest.strong_count() > 0);
            self.apply_interests();
        }
    }

    /// Starts or stops marking every write, which lets [`Store::writes_since`] answer.
    pub fn track_writes(&mut self, is_wanted: bool) {
        if is_wanted != self.stretch().is_some() {
            self.interests.stretch = is_wanted.then(Stretch::default);
            self.apply_interests();
        }
    }

    pub(super) fn stretch(&self) -> Option<&Stretch> {
        self.interests.stretch.as_ref()
    }

    /// Notes that the marks no longer say what has changed since any image that was taken so far.
    pub(super) fn break_stretch(&mut self) {
        if let Some(stretch) = &mut self.interests.stretch {
            *stretch = Stretch::default();
        }
    }

    fn apply_interests(&mut self) {
        self.break_stretch();
        let topics = self.interests.topics.keys();
        self.interests.wants_notes = topics.clone().any(|topic| !matches!(topic, Topic::Marks(_) | Topic::Enabling(_)));
        self.interests.wants_enabling = topics.clone().any(|topic| matches!(topic, Topic::Enabling(_)));
        let packed = self.types.packed_sets_mut().map(|set| &mut set.table);
        for table in self.tables.all_mut().iter_mut().chain(packed) {
            self.interests.apply(table, self.stamp);
        }
    }

    /// Writes `change` to the journal, if anything is interested.
    pub(super) fn note(&mut self, entity: Entity, change: Change) {
        if !self.interests.wants_notes {
            return;
        }
        let is_wanted = match change.component() {
            Some(id) => self.interests.covers(Topic::Notes, id),
            None => self.interests.topics.contains_key(&Topic::Standing),
        };
        if is_wanted {
            self.journal.note(entity, change);
        }
    }

    /// Reports a value that was edited in place as replaced.
    pub fn announce<T: Component>(&mut self, entity: Entity) -> Result<(), Refusal> {
        self.get_mut::<T>(entity)?;
        self.note(entity, Change::Replaced(self.types.id_of::<T>()));
        Ok(())
    }

    /// Visits each entity whose value of type `id` changed after `since`, with the stamp of that change. `None` stands
    /// for every watched type.
    pub fn for_each_changed(&self, id: Option<ComponentId>, since: Stamp, mut visit: impl FnMut(Entity, Stamp)) {
        let tables = self.tables.order().iter().map(|&table| &self.tables[table]);
        for table in tables.chain(self.types.packed_sets().map(|set| &set.table)) {
            for column in table.columns().iter().filter(|column| id.is_none_or(|id| id == column.id)) {
                let Some(marks) = &column.marks else { continue };
                let changed = &marks.changed;
                let mut row = changed.seek(0..table.len(), since);
                while row < table.len() {
                    visit(table.entities[row], changed.get(row));
                    row = changed.seek(row + 1..table.len(), since);
                }
            }
        }
    }
}
