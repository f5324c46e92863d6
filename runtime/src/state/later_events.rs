//! The events that wait for a later tick, as a plain record, and how they are hashed.

use super::registry::{Key, Kind, Purpose};
use super::{Registry, StateError, StateHasher};
use crate::base::FirstPanic;
use crate::world::World;
use crate::world::changes::events::{AnyEvent, CloneEvent};
use heddle_storage::snapshot::Values;

/// A list for each type. A list may be empty, and is then kept only for its memory.
#[derive(Clone, Default)]
pub(super) struct LaterRecord(pub(super) Vec<LaterList>);

/// The waiting events of one type.
#[derive(Clone)]
pub(super) struct LaterList {
    pub(super) events: Values,
    /// For each event, its tick and its place among the waiting events of all types.
    pub(super) due: Vec<(u64, u64)>,
    clone_event: CloneEvent,
}

impl LaterList {
    /// `events` must be of a type that `registry` has as an event.
    pub(super) fn new(events: Values, due: Vec<(u64, u64)>, registry: &Registry) -> Self {
        let entry = &registry.entries[&(Kind::Event, events.as_slice().item_type())];
        Self { events, due, clone_event: entry.clone_event.expect("every event has one") }
    }

    pub(super) fn key(&self) -> Key {
        (Kind::Event, self.events.as_slice().item_type())
    }
}

fn key_of(event: &dyn AnyEvent) -> Key {
    (Kind::Event, event.as_slice().item_type())
}

impl LaterRecord {
    pub(super) fn capture(&mut self, world: &World, registry: &Registry, purpose: Purpose) -> Result<(), StateError> {
        for list in &mut self.0 {
            list.due.clear();
            list.events.clear();
        }
        let mut place = 0;
        for (tick, event) in world.bus.later.iter() {
            let key = key_of(event);
            let Some(entry) = registry.find(key, event.type_name(), purpose)? else { continue };
            let index = self.0.iter().position(|list| list.key() == key).unwrap_or(self.0.len());
            if index == self.0.len() {
                self.0.push(LaterList::new((entry.empty)(), Vec::new(), registry));
            }
            self.0[index].events.extend(event.as_slice());
            self.0[index].due.push((tick, place));
            place += 1;
        }
        Ok(())
    }

    /// Makes these the waiting events of `world`. Those of a type that `omits` accepts are left alone.
    pub(super) fn restore(&self, world: &mut World, omits: impl Fn(Key) -> bool, panic: &mut FirstPanic) {
        let later = &mut world.bus.later;
        later.retain_types(|ty| omits((Kind::Event, ty)), panic);
        let mut clones = Vec::new();
        for list in self.0.iter().filter(|list| !omits(list.key())) {
            for (index, &due) in list.due.iter().enumerate() {
                let event = list.events.as_slice().range(index..index + 1);
                panic.guard(|| clones.push((due, (list.clone_event)(event))));
            }
        }
        clones.sort_by_key(|&(due, _)| due);
        for ((tick, _), event) in clones {
            later.push(tick, event);
        }
    }

    /// Writes nothing if no hashed event waits.
    pub(super) fn hash(world: &World, registry: &Registry, hasher: &mut StateHasher) -> Result<(), StateError> {
        for (tick, event) in world.bus.later.iter() {
            if let Some(entry) = registry.find(key_of(event), event.type_name(), Purpose::Hash)? {
                hasher.write(&(&entry.name, tick));
                entry.hash(event.as_slice(), hasher);
            }
        }
        Ok(())
    }
}
