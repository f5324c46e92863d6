//! Finds where two worlds with different hashes differ.

use super::later_events::LaterRecord;
use super::registry::{Entry, Purpose};
use super::side_tables::SideRecord;
use super::{Registry, StateError, StateHasher};
use crate::base::printable;
use crate::world::World;
use heddle_storage::Entity;
use heddle_storage::snapshot::AnySlice;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// One thing in which two worlds differ. It prints as a sentence, to which `{:#}` adds both values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference(Box<Details>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Details {
    entity: Option<Entity>,
    type_name: Option<String>,
    sentence: String,
    values: [Option<String>; 2],
}

impl Difference {
    /// The entity that differs, if one does.
    pub fn entity(&self) -> Option<Entity> {
        self.0.entity
    }

    /// The registered name of the component, singleton or relation that differs, if one does.
    pub fn type_name(&self) -> Option<&str> {
        self.0.type_name.as_deref()
    }

    /// The value in this world and that in the other, as text. One is `None` if its world has none, or if the type is
    /// neither [saved](crate::Registered::saved) nor [shown](crate::Registered::shown).
    pub fn values(&self) -> [Option<&str>; 2] {
        self.0.values.each_ref().map(Option::as_deref)
    }

    pub(super) fn general(sentence: &str) -> Self {
        Self(Box::new(Details { sentence: sentence.to_owned(), ..Details::default() }))
    }

    /// What remains if two worlds are equal, and their schedules' hashes are not.
    pub(super) fn in_schedule() -> Self {
        Self::general("the fields or switches of systems, or the unread events, differ")
    }

    pub(super) fn of_entity(entity: Entity, predicate: &str) -> Self {
        Self::general(&format!("entity {entity} {predicate}")).in_entity(entity)
    }

    pub(super) fn in_type(mut self, name: &str) -> Self {
        self.0.type_name = Some(name.to_owned());
        self
    }

    pub(super) fn with_values(mut self, values: [Option<String>; 2]) -> Self {
        self.0.values = values;
        self
    }

    fn in_entity(mut self, entity: Entity) -> Self {
        self.0.entity = Some(entity);
        self
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.0.sentence))?;
        if f.alternate() && self.values() != [None, None] {
            let [ours, theirs] = self.values().map(|value| printable(value.unwrap_or("none")));
            write!(f, ": {ours} against {theirs}")?;
        }
        Ok(())
    }
}

/// Values by the registered names of their types.
type NamedValues<'a> = BTreeMap<&'a str, (&'a Entry, AnySlice<'a>)>;

/// A difference for each name under which the two differ. `subject` says what a name stands for.
fn unequal(registry: &Registry, values: [NamedValues<'_>; 2], subject: impl Fn(&str) -> String) -> Vec<Difference> {
    let mut found = Vec::new();
    for name in BTreeSet::from_iter(values.iter().flat_map(BTreeMap::keys)) {
        let pair = values.each_ref().map(|values| values.get(name).copied());
        let [a, b] = pair.map(|held| held.map(|(entry, value)| StateHasher::of(|hasher| entry.hash(value, hasher))));
        if a != b {
            let how = if a.is_some() == b.is_some() { "differs" } else { "is in only one world" };
            let shown = pair.map(|held| held.and_then(|(entry, value)| registry.text_of(Some(entry), value)));
            found.push(Difference::general(&format!("{} {how}", subject(name))).in_type(name).with_values(shown));
        }
    }
    found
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

    /// What `read` gives in each world, as text, if that differs.
    fn if_unequal<T: PartialEq + fmt::Debug>(self, read: impl Fn(&'a World) -> T) -> Option<[Option<String>; 2]> {
        self.differ(&read).then(|| self.worlds.map(|world| Some(format!("{:?}", read(world)))))
    }

    /// Each difference, found as it is asked for.
    fn all(self) -> impl Iterator<Item = Difference> {
        let [ours, theirs] = self.worlds;
        let entities = ours.entities().chain(theirs.entities().filter(|&entity| !ours.is_alive(entity)));
        let beyond_entities = std::iter::once_with(move || {
            let mut found = Vec::from_iter(self.in_order());
            found.extend(self.in_singletons());
            found.extend(self.in_packed_orders());
            found.extend(SideRecord::differences_in_order(self.worlds, self.registry));
            found.extend(self.in_the_rest());
            found
        });
        entities.flat_map(move |entity| self.in_entity(entity)).chain(beyond_entities.flatten())
    }

    fn in_entity(self, entity: Entity) -> Vec<Difference> {
        if let Some(values) = self.if_unequal(|world| world.is_alive(entity)) {
            return vec![Difference::of_entity(entity, "is alive in only one world").with_values(values)];
        }
        let components = self.worlds.map(|world| {
            let mut components = NamedValues::new();
            for (ty, value) in world.store.values_of(entity) {
                if let Ok(Some(entry)) = self.registry.find_component(ty, Purpose::Hash) {
                    components.insert(&entry.name, (entry, value));
                }
            }
            components
        });
        let components = unequal(self.registry, components, |name| format!("the `{name}` of entity {entity}"));
        let mut found = Vec::from_iter(components.into_iter().map(|difference| difference.in_entity(entity)));
        if let Some(values) = self.if_unequal(|world| world.mask(entity).unwrap_or_default()) {
            found.push(Difference::of_entity(entity, "has another mask").with_values(values));
        }
        if let Some(values) = self.if_unequal(|world| world.is_enabled(entity)) {
            found.push(Difference::of_entity(entity, "is enabled in only one world").with_values(values));
        }
        found.extend(SideRecord::differences_in(self.worlds, self.registry, entity));
        found
    }

    /// Only the entities that both worlds have are counted.
    fn in_order(self) -> Option<Difference> {
        let [ours, theirs] = self.worlds;
        let in_both =
            |world: &'a World| world.entities().filter(move |&entity| ours.is_alive(entity) && theirs.is_alive(entity));
        let (entity, _) = in_both(ours).zip(in_both(theirs)).find(|(a, b)| a != b)?;
        Some(Difference::of_entity(entity, "has another place in the iteration order"))
    }

    fn in_singletons(self) -> Vec<Difference> {
        let singletons = self.worlds.map(|world| {
            let hashed = self.registry.singletons(world, Purpose::Hash).flatten();
            hashed.map(|(entry, value)| (&*entry.name, (entry, value))).collect()
        });
        unequal(self.registry, singletons, |name| format!("the singleton `{name}`"))
    }

    /// Only the types that the same entities have in both worlds are counted.
    fn in_packed_orders(self) -> Vec<Difference> {
        let [ours, theirs] = self.worlds.map(|world| {
            let sets = self.registry.columns(world.store.filled_sets(), Purpose::Hash).into_iter().flatten();
            BTreeMap::from_iter(sets.map(|(entry, set, _)| (&*entry.name, set.entities())))
        });
        let mut found = Vec::new();
        for (name, owners) in ours {
            if let Some(&others) = theirs.get(name)
                && owners != others
                && BTreeSet::from_iter(owners) == BTreeSet::from_iter(others)
            {
                found
                    .push(Difference::general(&format!("the packed view of `{name}` has another order")).in_type(name));
            }
        }
        found
    }

    fn in_the_rest(self) -> Vec<Difference> {
        let mut found = Vec::new();
        let figures = [
            ("the tick counts differ", self.if_unequal(World::tick_count)),
            ("the elapsed times differ", self.if_unequal(|world| world.clock.elapsed)),
            ("the seeds differ", self.if_unequal(World::seed)),
        ];
        for (sentence, values) in figures {
            if let Some(values) = values {
                found.push(Difference::general(sentence).with_values(values));
            }
        }
        if self
            .differ(|world| (Vec::from_iter(world.store.free_handles()), Vec::from_iter(world.store.retired_slots())))
        {
            found.push(Difference::general("the ids that the next spawns will get differ"));
        }
        if self.differ(|world| StateHasher::of(|hasher| _ = LaterRecord::hash(world, self.registry, hasher))) {
            found.push(Difference::general("the events that wait for later ticks differ"));
        }
        found
    }
}

impl World {
    /// The first difference from `other`, which is `None` exactly if the [state hashes](Self::state_hash) are equal.
    ///
    /// Entities are compared in this world's iteration order, and their components in the order of their names.
    pub fn diff(&self, other: &Self, registry: &Registry) -> Result<Option<Difference>, StateError> {
        Ok(self.differences(other, registry)?.next())
    }

    /// Every difference from `other`, starting with the one that [`diff`](Self::diff) gives.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// let (mut ours, mut theirs, mut registry) = (World::new(), World::with_seed(3), Registry::new());
    /// registry.singleton::<f32>("gravity").hashed().shown();
    /// ours.set_singleton(9.8f32);
    /// theirs.set_singleton(1.6f32);
    ///
    /// let all: Vec<_> = ours.differences(&theirs, &registry)?.map(|found| format!("{found:#}")).collect();
    /// assert_eq!(all, ["the singleton `gravity` differs: 9.8 against 1.6", "the seeds differ: 0 against 3"]);
    /// # Ok::<(), heddle_ecs::StateError>(())
    /// ```
    pub fn differences<'a>(
        &'a self,
        other: &'a Self,
        registry: &'a Registry,
    ) -> Result<impl Iterator<Item = Difference> + 'a, StateError> {
        let is_equal = self.state_hash(registry)? == other.state_hash(registry)?;
        let found = (!is_equal).then(|| {
            let mut all = WorldPair { worlds: [self, other], registry }.all();
            // This is all that remains if the hashes differ and nothing else does.
            let unhashed = "a table component that is not hashed divides the entities differently; make it packed";
            let first = all.next().unwrap_or_else(|| Difference::general(unhashed));
            std::iter::once(first).chain(all)
        });
        Ok(found.into_iter().flatten())
    }
}
