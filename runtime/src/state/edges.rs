//! Relations as state: the list of one relation's edges, and how edges are registered, hashed and compared.

use super::copying::{Copying, RelationType};
use super::registry::{Entry, Kind, Purpose};
use super::{Registered, Registry, StateError, StateHash, StateHasher, refill};
use crate::world::World;
use crate::world::tables::relations::{AnyEdgeTable, EdgeChange, EdgeEvent, EdgeIndex};
use crate::world::tables::{ParentEvent, Revision};
use heddle_storage::snapshot::AnySlice;
#[cfg(feature = "serde")]
use heddle_storage::snapshot::Values;
use heddle_storage::{Direction, Entity, Relation};
use std::any::TypeId;
use std::collections::BTreeSet;

/// Edges of the relation `R`, in the order they were made.
#[derive(Clone)]
struct EdgeList<R> {
    /// The source and target of each.
    pairs: Vec<(Entity, Entity)>,
    values: Vec<R>,
    /// What `pairs` was captured from.
    revision: Option<Revision>,
}

/// An [`EdgeList`] of any relation.
pub(super) trait AnyEdgeList: Send + Sync {
    fn relation(&self) -> TypeId;

    fn clone_boxed(&self) -> Box<dyn AnyEdgeList>;

    fn pairs(&self) -> &[(Entity, Entity)];

    #[cfg(feature = "serde")]
    fn values(&self) -> AnySlice<'_>;

    fn clear(&mut self);

    /// Becomes a copy of all the relation's edges in `world`, in the memory that it has.
    fn capture(&mut self, world: &World);

    /// Appends a copy of `edge`, which is one of `table`, the relation's.
    #[cfg(feature = "serde")]
    fn push(&mut self, table: &dyn AnyEdgeTable, edge: EdgeIndex);

    /// Takes edges that were read from a file, or says which rule of the relation they break.
    #[cfg(feature = "serde")]
    fn fill(&mut self, pairs: &[(Entity, Entity)], values: &Values) -> Result<(), String>;

    /// Makes these the relation's only edges in `world`, which has their entities. The store keeps any panic.
    fn restore(&self, world: &mut World);

    /// Makes these edges in `world`, between the new entities that `spawned` gives. The caller must then settle.
    #[cfg(feature = "serde")]
    fn merge(&self, world: &mut World, spawned: &dyn Fn(Entity) -> Entity);
}

impl<R: Relation + Clone> AnyEdgeList for EdgeList<R> {
    fn relation(&self) -> TypeId {
        TypeId::of::<R>()
    }

    fn clone_boxed(&self) -> Box<dyn AnyEdgeList> {
        Box::new(self.clone())
    }

    fn pairs(&self) -> &[(Entity, Entity)] {
        &self.pairs
    }

    #[cfg(feature = "serde")]
    fn values(&self) -> AnySlice<'_> {
        AnySlice::of(&self.values)
    }

    fn clear(&mut self) {
        self.revision = None;
        self.pairs.clear();
        self.values.clear();
    }

    fn capture(&mut self, world: &World) {
        let edges = world.related::<R>();
        let revision = world.side.relations.get::<R>().map(|table| table.graph().revision());
        if revision.is_none() || revision != self.revision {
            refill(&mut self.pairs, edges.iter().map(|(source, target, _)| (source, target)));
            self.revision = revision;
        }
        // Data is written in place, which the revision does not show.
        self.values.truncate(edges.len());
        let mut values = edges.iter().map(|(.., value)| value);
        for (held, value) in self.values.iter_mut().zip(&mut values) {
            held.clone_from(value);
        }
        self.values.extend(values.cloned());
    }

    #[cfg(feature = "serde")]
    fn push(&mut self, table: &dyn AnyEdgeTable, edge: EdgeIndex) {
        self.values.push(table.value(edge).downcast_ref::<R>().expect("the table is this relation's").clone());
        self.pairs.push(table.graph().pair(edge));
    }

    #[cfg(feature = "serde")]
    fn fill(&mut self, pairs: &[(Entity, Entity)], values: &Values) -> Result<(), String> {
        if pairs.len() != values.len() {
            return Err(format!("it has {} edges but {} values", pairs.len(), values.len()));
        }
        crate::world::tables::relations::check_edges::<R>(pairs)?;
        self.pairs = pairs.to_vec();
        self.values = values.as_slice().typed::<R>().to_vec();
        Ok(())
    }

    fn restore(&self, world: &mut World) {
        let (table, effects) = world.edge_table::<R>();
        table.restore(&self.pairs, &self.values, self.revision, effects.store);
    }

    #[cfg(feature = "serde")]
    fn merge(&self, world: &mut World, spawned: &dyn Fn(Entity) -> Entity) {
        let (table, mut effects) = world.edge_table::<R>();
        for (&(source, target), value) in self.pairs.iter().zip(&self.values) {
            let mut copy = None;
            effects.store.guard(|| copy = Some(value.clone()));
            if let Some(copy) = copy {
                table.add(spawned(source), spawned(target), copy, &mut effects);
            }
        }
    }
}

impl Clone for Box<dyn AnyEdgeList> {
    fn clone(&self) -> Self {
        self.clone_boxed()
    }
}

impl Registry {
    /// Makes the edges of the relation `R` part of the state, with their data and their order. So are the
    /// [`EdgeEvent`]s that a system has yet to read, as the event `{name}.changes`.
    #[track_caller]
    pub fn relation<R: Relation + Clone>(&mut self, name: &str) -> Registered<'_, R> {
        if !self.is_left_out(TypeId::of::<EdgeEvent<R>>()) {
            let _events = self.event::<EdgeEvent<R>>(&format!("{name}.changes")).hashed();
            #[cfg(feature = "serde")]
            _events.saved();
        }
        let mut registered = self.enter::<R>(Kind::Relation, name);
        registered.entry().new_edge_list =
            Some(|| Box::new(EdgeList::<R> { pairs: Vec::new(), values: Vec::new(), revision: None }));
        registered.entry().relation = Some(RelationType::of::<R>());
        registered.entry().copying.get_or_insert_with(|| Copying::of::<R>(None));
        registered
    }

    /// Each relation that has edges in `world` and takes part in `purpose`, in an order that must not reach a result.
    pub(super) fn relations<'a>(
        &'a self,
        world: &'a World,
        purpose: Purpose,
    ) -> impl Iterator<Item = Result<(TypeId, &'a Entry, &'a dyn AnyEdgeTable), StateError>> {
        let in_use = world.side.relations.iter().filter(|(_, table)| table.graph().len() > 0);
        in_use.filter_map(move |(ty, table)| {
            let entry = self.find((Kind::Relation, ty), table.name(), purpose).transpose()?;
            Some(entry.map(|entry| (ty, entry, table)))
        })
    }
}

impl Entry {
    /// An empty list of edges. The entry must be a relation's.
    pub(super) fn edge_list(&self) -> Box<dyn AnyEdgeList> {
        self.new_edge_list.expect("only relations have edges")()
    }
}

/// Writes every hashed relation that has edges. With none, it writes nothing.
pub(super) fn hash(world: &World, registry: &Registry, hasher: &mut StateHasher) -> Result<(), StateError> {
    let mut relations = registry.relations(world, Purpose::Hash).collect::<Result<Vec<_>, _>>()?;
    relations.sort_by_key(|(_, entry, _)| &entry.name);
    for (_, entry, table) in relations {
        hasher.write(&entry.name);
        hash_table(entry, table, hasher);
    }
    Ok(())
}

fn hash_table(entry: &Entry, table: &dyn AnyEdgeTable, hasher: &mut StateHasher) {
    hasher.write(&table.graph().len());
    for (edge, ..) in table.graph().iter() {
        hash_edge(entry, table, edge, hasher);
    }
}

fn hash_edge(entry: &Entry, table: &dyn AnyEdgeTable, edge: EdgeIndex, hasher: &mut StateHasher) {
    hasher.write(&table.graph().pair(edge));
    entry.hash(AnySlice::one(table.value(edge)), hasher);
}

/// The name of each relation for which `digest` gives the two worlds different answers. A relation with no edges
/// counts as `None`.
fn unequal<'a>(
    worlds: [&'a World; 2],
    registry: &'a Registry,
    digest: impl Fn(&Entry, &dyn AnyEdgeTable) -> Option<u64>,
) -> BTreeSet<&'a str> {
    let [a, b] = worlds.map(|world| {
        let relations = registry.relations(world, Purpose::Hash).flatten();
        relations.filter_map(|(_, entry, table)| Some((&*entry.name, digest(entry, table)?))).collect::<Vec<_>>()
    });
    let only_in_a = a.iter().filter(|entry| !b.contains(entry));
    let only_in_b = b.iter().filter(|entry| !a.contains(entry));
    only_in_a.chain(only_in_b).map(|&(name, _)| name).collect()
}

/// The relations in which the edges that come from `entity` differ between two worlds.
pub(super) fn unequal_from<'a>(worlds: [&'a World; 2], registry: &'a Registry, entity: Entity) -> BTreeSet<&'a str> {
    unequal(worlds, registry, |entry, table| {
        let edges = table.graph().adjacent(entity, Direction::Outgoing);
        if edges.len() == 0 {
            return None;
        }
        Some(StateHasher::of(|hasher| {
            for (edge, _) in edges {
                hash_edge(entry, table, edge, hasher);
            }
        }))
    })
}

/// The relations that have the same edges in two worlds, but in another order.
pub(super) fn in_another_order<'a>(worlds: [&'a World; 2], registry: &'a Registry) -> BTreeSet<&'a str> {
    let in_order =
        |entry: &Entry, table: &dyn AnyEdgeTable| Some(StateHasher::of(|hasher| hash_table(entry, table, hasher)));
    let in_any_order = |entry: &Entry, table: &dyn AnyEdgeTable| {
        let hashes =
            table.graph().iter().map(|(edge, ..)| StateHasher::of(|hasher| hash_edge(entry, table, edge, hasher)));
        Some(hashes.fold(0, u64::wrapping_add))
    };
    &unequal(worlds, registry, in_order) - &unequal(worlds, registry, in_any_order)
}

/// The edges of the relation `name` that come from `entity`, as text, if there are any.
pub(super) fn show_from(world: &World, registry: &Registry, name: &str, entity: Entity) -> Option<String> {
    let (_, entry, table) =
        registry.relations(world, Purpose::Hash).flatten().find(|(_, entry, _)| entry.name == name)?;
    let mut shown = Vec::new();
    for (edge, target) in table.graph().adjacent(entity, Direction::Outgoing) {
        shown.push(match registry.text_of(Some(entry), AnySlice::one(table.value(edge))) {
            Some(data) if size_of_val(table.value(edge)) > 0 => format!("{target} with {data}"),
            _ => target.to_string(),
        });
    }
    (!shown.is_empty()).then(|| format!("[{}]", shown.join(", ")))
}

impl<R> StateHash for EdgeEvent<R> {
    fn hash_state(&self, hasher: &mut StateHasher) {
        let change: u8 = match self.change {
            EdgeChange::Added => 0,
            EdgeChange::Changed => 1,
            EdgeChange::Removed => 2,
        };
        hasher.write(&(self.source, self.target, change));
    }
}

impl StateHash for ParentEvent {
    fn hash_state(&self, hasher: &mut StateHasher) {
        hasher.write(&(self.child, self.old, self.new));
    }
}
