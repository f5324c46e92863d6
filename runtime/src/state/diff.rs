//! Finds where two worlds with different hashes first differ.

use super::later_events::LaterRecord;
use super::registry::{Entry, Purpose};
use super::side_tables::SideRecord;
use super::{Registry, StateError, StateHasher};
use crate::base::printable;
use crate::world::World;
use heddle_storage::Entity;
use heddle_storage::snapshot::AnySlice;
use std::collections::BTreeMap;
use std::fmt;

/// The first thing in which two worlds differ. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    entity: Option<Entity>,
    type_name: Option<String>,
    sentence: String,
}

impl Difference {
    /// The entity that differs, if one does.
    pub fn entity(&self) -> Option<Entity> {
        self.entity
    }

    /// The registered name of the component, singleton or relation that differs, if one does.
    pub fn type_name(&self) -> Option<&str> {
        self.type_name.as_deref()
    }

    pub(super) fn general(sentence: &str) -> Self {
        Self { entity: None, type_name: None, sentence: sentence.to_owned() }
    }

    pub(super) fn in_type(self, name: &str) -> Self {
        Self { type_name: Some(name.to_owned()), ..self }
    }

    pub(super) fn of_entity(entity: Entity, predicate: &str) -> Self {
        Self { entity: Some(entity), type_name: None, sentence: format!("entity {entity} {predicate}") }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.sentence))
    }
}

/// The hash of each value, by the registered name of its type.
type Digests<'r> = BTreeMap<&'r str, u64>;

fn digest<'r>((entry, value): (&'r Entry, AnySlice<'_>)) -> (&'r str, u64) {
    (&entry.name, StateHasher::of(|hasher| entry.hash(value, hasher)))
}

/// The first name under which the two differ, and how.
fn first_unequal<'r>([a, b]: [Digests<'r>; 2]) -> Option<(&'r str, &'static str)> {
    let name = a.keys().chain(b.keys()).filter(|&name| a.get(name) != b.get(name)).min()?;
    Some((name, if a.contains_key(name) == b.contains_key(name) { "differs" } else { "is in only one world" }))
}

/// Two worlds that have been hashed, so that the registry is known to have every type that they hold.
#[derive(Clone, Copy)]
struct WorldPair<'a> {
    worlds: [&'a World; 2],
    registry: &'a Registry,
}

impl<'a> WorldPair<'a> {
    fn differ<T: PartialEq>(self, read: impl Fn(&'a World) -> T) -> bool {
        read(self.worlds[0]) != read(self.worlds[1])
    }

    fn in_entity(self, entity: Entity) -> Option<Difference> {
        if self.differ(|world| world.is_alive(entity)) {
            return Some(Difference::of_entity(entity, "is alive in only one world"));
        }
        let digests = self.worlds.map(|world| {
            let entry = |ty| self.registry.find_component(ty, Purpose::Hash).ok().flatten();
            world.store.values_of(entity).filter_map(|(ty, value)| Some(digest((entry(ty)?, value)))).collect()
        });
        if let Some((name, how)) = first_unequal(digests) {
            let sentence = format!("the `{name}` of entity {entity} {how}");
            return Some(Difference { entity: Some(entity), type_name: Some(name.to_owned()), sentence });
        }
        if self.differ(|world| world.mask(entity).ok()) {
            return Some(Difference::of_entity(entity, "has another mask"));
        }
        if self.differ(|world| world.is_enabled(entity)) {
            return Some(Difference::of_entity(entity, "is enabled in only one world"));
        }
        SideRecord::difference_in(self.worlds, self.registry, entity)
    }

    fn in_order(self) -> Option<Difference> {
        let (entity, _) = self.worlds[0].entities().zip(self.worlds[1].entities()).find(|(a, b)| a != b)?;
        Some(Difference::of_entity(entity, "has another place in the iteration order"))
    }

    fn in_types(self) -> Option<Difference> {
        let named = |name: &str, sentence| Difference { entity: None, type_name: Some(name.to_owned()), sentence };
        let singletons =
            self.worlds.map(|world| self.registry.singletons(world, Purpose::Hash).flatten().map(digest).collect());
        if let Some((name, how)) = first_unequal(singletons) {
            return Some(named(name, format!("the singleton `{name}` {how}")));
        }
        let orders = self.worlds.map(|world| {
            let sets = self.registry.columns(world.store.filled_sets(), Purpose::Hash).into_iter().flatten();
            sets.map(|(entry, set, _)| (&*entry.name, StateHasher::of(|hasher| hasher.write(set.entities())))).collect()
        });
        first_unequal(orders).map(|(name, _)| named(name, format!("the packed view of `{name}` has another order")))
    }

    /// What remains once the entities, their order and the singletons are found equal.
    fn in_the_rest(self) -> Difference {
        let vacancies = |world: &World| -> (Vec<_>, Vec<_>) {
            (world.store.free_handles().collect(), world.store.retired_slots().collect())
        };
        let later_events = |world| StateHasher::of(|hasher| _ = LaterRecord::hash(world, self.registry, hasher));
        let sentence = if self.differ(World::tick_count) {
            "the tick counts differ"
        } else if self.differ(|world| world.clock.elapsed.to_bits()) {
            "the elapsed times differ"
        } else if self.differ(World::seed) {
            "the seeds differ"
        } else if self.differ(vacancies) {
            "the ids that the next spawns will get differ"
        } else if self.differ(later_events) {
            "the events that wait for later ticks differ"
        } else {
            "a table component that is not hashed divides the entities differently; make it packed"
        };
        Difference::general(sentence)
    }
}

impl World {
    /// The first difference from `other`, which is `None` exactly if the [state hashes](Self::state_hash) are equal.
    ///
    /// Entities are compared in this world's iteration order, and their components in the order of their names.
    pub fn diff(&self, other: &Self, registry: &Registry) -> Result<Option<Difference>, StateError> {
        if self.state_hash(registry)? == other.state_hash(registry)? {
            return Ok(None);
        }
        let pair = WorldPair { worlds: [self, other], registry };
        let mut entities = self.entities().chain(other.entities().filter(|&entity| !self.is_alive(entity)));
        let found = entities.find_map(|entity| pair.in_entity(entity));
        let found = found.or_else(|| pair.in_order()).or_else(|| pair.in_types());
        let found = found.or_else(|| SideRecord::difference_in_order(pair.worlds, registry));
        Ok(Some(found.unwrap_or_else(|| pair.in_the_rest())))
    }
}
