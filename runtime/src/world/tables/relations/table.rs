//! One relation's graph and data, and the rules by which edges come and go.
//!
//! Every change keeps three things in step: the graph with its data, the store's record of who has edges, and the events.

use super::data::EdgeData;
use super::event::{EdgeChange, EdgeEvent};
use super::graph::{EdgeGraph, EdgeIndex};
use crate::base::Error;
use crate::world::changes::events::Bus;
use crate::world::tables::{Effects, Revision, SideTable};
use heddle_storage::{Direction, Entity, OnTargetGone, Relation, RelationId, Store, Targets};
use std::any::{Any, type_name};

pub(crate) struct EdgeTable<R> {
    id: RelationId,
    graph: EdgeGraph,
    data: EdgeData<R>,
}

/// An [`EdgeTable`] of any relation.
pub(crate) trait AnyEdgeTable: SideTable + Any + Send + Sync {
    /// The name of the relation's type.
    fn name(&self) -> &'static str;

    fn graph(&self) -> &EdgeGraph;

    fn value(&self, edge: EdgeIndex) -> &dyn Any;

    /// Whether a source dies with its target.
    fn cascades(&self) -> bool;

    /// Whether anything would hear of a change to an edge.
    fn is_watched(&self, bus: &Bus) -> bool;

    /// Removes the edges of entities that are not alive, and tells nobody.
    fn forget_the_dead(&mut self, store: &mut Store);
}

impl<R: Relation> EdgeTable<R> {
    pub(super) fn new(store: &mut Store) -> Self {
        Self { id: store.add_relation::<R>(), graph: EdgeGraph::new(R::SYMMETRIC), data: EdgeData::new() }
    }

    pub(crate) fn data(&self) -> &EdgeData<R> {
        &self.data
    }

    pub(super) fn reserve(&mut self, edges: usize) {
        self.graph.reserve(edges);
    }

    /// Makes the edge between two living entities, or replaces its data.
    #[inline]
    pub(crate) fn relate(
        &mut self,
        source: Entity,
        target: Entity,
        value: R,
        effects: &mut Effects<'_>,
    ) -> Result<(), Error> {
        if let Some(edge) = self.graph.find(source, target) {
            let old = self.data.at(edge).replace(value);
            effects.store.guard(|| drop(old));
            let (source, target) = self.graph.pair(edge);
            effects.raise(EdgeEvent::<R>::new(source, target, EdgeChange::Changed));
            return Ok(());
        }
        if R::ACYCLIC && self.graph.leads(target, source) {
            return Err(Error::RelationCycle { relation: type_name::<R>(), from: source, to: target });
        }
        if R::TARGETS == Targets::One {
            self.remove_all(source, Direction::Outgoing, effects);
            if R::SYMMETRIC {
                self.remove_all(target, Direction::Outgoing, effects);
            }
        }
        self.add(source, target, value, effects);
        Ok(())
    }

    /// Adds an edge that is new and breaks no rule of the relation.
    #[inline(always)]
    pub(crate) fn add(&mut self, source: Entity, target: Entity, value: R, effects: &mut Effects<'_>) {
        // Doing this before an addition keeps every removal cheap, and still bounds the memory.
        if self.graph.is_sparse() {
            self.close_holes();
        }
        self.graph.push(source, target);
        self.data.push(value);
        for (entity, direction) in ends::<R>(source, target) {
            if self.graph.degree_in_slot(entity, direction) == 1 {
                effects.store.set_has_edge(self.id, direction, entity, true);
                effects.store.note_edges(entity);
            }
        }
        effects.raise(EdgeEvent::<R>::new(source, target, EdgeChange::Added));
    }

    /// Removes the edge from `source` to `target`, if there is one, and returns its data.
    pub(super) fn unrelate(&mut self, source: Entity, target: Entity, effects: &mut Effects<'_>) -> Option<R> {
        let edge = self.graph.find(source, target)?;
        self.remove(edge, effects)
    }

    /// Removes the edges of `entity` in `direction`, in their order. The entity is alive, or was until just now.
    #[inline]
    pub(super) fn remove_all(&mut self, entity: Entity, direction: Direction, effects: &mut Effects<'_>) {
        while let Some((edge, _)) = self.graph.adjacent(entity, direction).next() {
            let value = self.remove(edge, effects);
            effects.store.guard(|| drop(value));
        }
    }

    #[inline]
    fn remove(&mut self, edge: EdgeIndex, effects: &mut Effects<'_>) -> Option<R> {
        let (source, target) = self.graph.pair(edge);
        self.graph.remove(edge);
        for (entity, direction) in ends::<R>(source, target) {
            if self.graph.degree_in_slot(entity, direction) == 0 {
                effects.store.set_has_edge(self.id, direction, entity, false);
                effects.store.note_edges(entity);
            }
        }
        effects.raise(EdgeEvent::<R>::new(source, target, EdgeChange::Removed));
        self.data.at(edge).take()
    }

    #[cold]
    fn close_holes(&mut self) {
        self.graph.close_holes();
        self.data.close_holes();
    }

    /// Makes the table hold `pairs`, which were listed at `revision`, with clones of `values`, and tells nobody. If a
    /// clone panics, the table is left empty, and `store` keeps the panic.
    pub(crate) fn restore(
        &mut self,
        pairs: &[(Entity, Entity)],
        values: &[R],
        revision: Option<Revision>,
        store: &mut Store,
    ) where
        R: Clone,
    {
        let mut is_whole = false;
        if revision == Some(self.graph.revision()) {
            store.guard(|| {
                for ((edge, ..), value) in self.graph.iter().zip(values) {
                    self.data.at(edge).as_mut().expect("an edge has a value").clone_from(value);
                }
                is_whole = true;
            });
        } else {
            self.data.clear(|user_code| store.guard(user_code));
            self.graph.restore(pairs, revision);
            self.record_holders(store);
            store.guard(|| {
                for value in values {
                    self.data.push(value.clone());
                }
                is_whole = true;
            });
        }
        if !is_whole {
            self.clear(store);
        }
    }

    /// Tells `store` anew who has edges.
    fn record_holders(&self, store: &mut Store) {
        store.forget_edges(self.id);
        for (_, source, target) in self.graph.iter() {
            for (entity, direction) in ends::<R>(source, target) {
                store.set_has_edge(self.id, direction, entity, true);
            }
        }
    }
}

/// Says which rule of `R` the edges `pairs` break, if any.
pub(crate) fn check_edges<R: Relation>(pairs: &[(Entity, Entity)]) -> Result<(), String> {
    let mut graph = EdgeGraph::new(R::SYMMETRIC);
    for &(source, target) in pairs {
        if graph.find(source, target).is_some() {
            return Err(format!("the edge from {source} to {target} is listed twice"));
        }
        graph.push(source, target);
        for entity in [source, target] {
            if R::TARGETS == Targets::One && graph.degree_in_slot(entity, Direction::Outgoing) > 1 {
                return Err(format!("entity {entity} has several targets, and the relation allows one"));
            }
        }
    }
    if R::ACYCLIC
        && let Some(entity) = graph.find_cycle()
    {
        return Err(format!("the relation is acyclic, and entity {entity} is on a cycle or behind one"));
    }
    Ok(())
}

/// The two entities of an edge, each with the direction under which it has the edge.
#[inline(always)]
fn ends<R: Relation>(source: Entity, target: Entity) -> [(Entity, Direction); 2] {
    [(source, Direction::Outgoing), (target, Direction::Incoming.filed_by::<R>())]
}

impl<R: Relation> SideTable for EdgeTable<R> {
    fn holds(&self, entity: Entity) -> bool {
        self.graph.degree_in_slot(entity, Direction::Outgoing) > 0
            || self.graph.degree_in_slot(entity, Direction::Incoming) > 0
    }

    fn despawned(&mut self, entity: Entity, effects: &mut Effects<'_>) {
        self.remove_all(entity, Direction::Outgoing, effects);
        self.remove_all(entity, Direction::Incoming, effects);
    }

    fn clear(&mut self, store: &mut Store) {
        self.graph.clear();
        self.data.clear(|user_code| store.guard(user_code));
        store.forget_edges(self.id);
    }

    fn shrink(&mut self) {
        self.close_holes();
        self.graph.shrink();
        self.data.shrink();
    }
}

impl<R: Relation> AnyEdgeTable for EdgeTable<R> {
    fn name(&self) -> &'static str {
        type_name::<R>()
    }

    #[inline]
    fn graph(&self) -> &EdgeGraph {
        &self.graph
    }

    fn value(&self, edge: EdgeIndex) -> &dyn Any {
        self.data.places()[edge.get()].get()
    }

    fn cascades(&self) -> bool {
        R::ON_TARGET_GONE == OnTargetGone::Despawn
    }

    fn is_watched(&self, bus: &Bus) -> bool {
        bus.is_heard::<EdgeEvent<R>>()
    }

    fn forget_the_dead(&mut self, store: &mut Store) {
        let is_dangling = |&(_, source, target): &_| !store.is_alive(source) || !store.is_alive(target);
        let dangling: Vec<_> = self.graph.iter().filter(is_dangling).collect();
        for (edge, ..) in dangling {
            self.graph.remove(edge);
            let value = self.data.at(edge).take();
            store.guard(|| drop(value));
        }
        self.record_holders(store);
    }
}
