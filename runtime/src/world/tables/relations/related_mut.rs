//! Writing the data on the edges of one relation, also from several threads.

use super::data::DataCell;
use super::graph::{Adjacent, EdgeGraph};
use super::{Related, Relations};
use crate::parallel::{LoopPlan, Parallel};
use crate::world::World;
use heddle_scheduler::LoopSite;
use heddle_storage::{Direction, Entity, Relation};
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::ops::Range;

/// The edges of the relation `R`, with their data to change. It is a system parameter, and [`World::related_mut`] gives
/// one too. Edges are made and removed through [`Commands`](crate::Commands) or the world.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// use heddle_ecs::{RelatedMut, Relation};
///
/// struct Trusts(f32);
/// impl Relation for Trusts {}
///
/// fn forget(mut trust: RelatedMut<Trusts>) {
///     trust.par_for_each(|_source, edges| {
///         for (_target, trust) in edges {
///             trust.0 *= 0.5;
///         }
///     });
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// let [ada, bo] = [(); 2].map(|()| world.spawn(()));
/// world.relate(ada, bo, Trusts(1.0))?;
/// schedule.add(forget)?;
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!(world.related::<Trusts>().get(ada, bo).unwrap().0, 0.5);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct RelatedMut<'w, R> {
    /// Nothing else reads or writes this data for `'w`. No borrow of it may outlast a borrow of `self`.
    edges: Related<'w, R>,
    parallel: Option<&'w Parallel>,
    data: PhantomData<&'w mut R>,
}

/// One entity's edges, each as the entity at the other end and the data to change, in the order they were made.
///
/// As a parameter of a [row system](crate::each), it holds the edges that come from the row's entity. A symmetric edge
/// then goes only to the entity that it was first made from.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// use heddle_ecs::{EdgesMut, Relation};
///
/// struct Trusts(f32);
/// impl Relation for Trusts {}
/// struct Memory(f32);
/// impl Component for Memory {}
///
/// fn forget(memory: &Memory, trusted: EdgesMut<Trusts>) {
///     for (_target, trust) in trusted {
///         trust.0 *= memory.0;
///     }
/// }
///
/// Schedule::new().add(each(forget))?;
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct EdgesMut<'w, R> {
    adjacent: Adjacent<'w>,
    /// Nothing else reads or writes the places of the edges that this yields for `'w`.
    places: &'w [DataCell<R>],
    /// If set, only the edges that were made from this entity are yielded. The edges of a symmetric relation are in the
    /// lists of both their entities, and only one of the two may write them at a time.
    made_from: Option<(&'w EdgeGraph, Entity)>,
    data: PhantomData<&'w mut R>,
}

impl World {
    /// The edges of the relation `R`, with their data to change. A change in place sends no event.
    pub fn related_mut<R: Relation>(&mut self) -> RelatedMut<'_, R> {
        // SAFETY: the world is borrowed exclusively, so nothing else reaches the data.
        unsafe { RelatedMut::new(&self.side.relations, None) }
    }
}

impl<'w, R: Relation> RelatedMut<'w, R> {
    /// # Safety
    /// For `'w`, nothing else may read or write the data of any edge of `R` that is reached through the result.
    pub(crate) unsafe fn new(relations: &'w Relations, parallel: Option<&'w Parallel>) -> Self {
        Self { edges: Related::new(relations), parallel, data: PhantomData }
    }

    /// Has [`par_for_each`](Self::par_for_each) use these threads. A system's parameter already has its schedule's.
    pub fn on(self, parallel: &'w Parallel) -> Self {
        Self { parallel: Some(parallel), ..self }
    }

    /// The same edges, to read.
    #[inline]
    pub fn read_only(&self) -> Related<'_, R> {
        self.edges
    }

    /// The data of the edge from `source` to `target`.
    #[inline]
    pub fn get_mut(&mut self, source: Entity, target: Entity) -> Option<&mut R> {
        let edge = self.edges.graph.find(source, target)?;
        // SAFETY: only `self` reaches the data, and it stays borrowed exclusively while the result lives.
        Some(unsafe { self.edges.places[edge.get()].get_mut_unchecked() })
    }

    /// Each target of `source`, with the data of the edge.
    #[inline]
    pub fn edges_from_mut(&mut self, source: Entity) -> EdgesMut<'_, R> {
        self.edges_mut(source, Direction::Outgoing)
    }

    /// Each source of `target`, with the data of the edge.
    #[inline]
    pub fn edges_to_mut(&mut self, target: Entity) -> EdgesMut<'_, R> {
        self.edges_mut(target, Direction::Incoming)
    }

    #[inline]
    fn edges_mut(&mut self, entity: Entity, direction: Direction) -> EdgesMut<'_, R> {
        let adjacent = self.edges.graph.adjacent(entity, direction);
        EdgesMut { adjacent, places: self.edges.places, made_from: None, data: PhantomData }
    }

    /// The edges that were made from `source`. No edge is among those of two entities, even if `R` is symmetric.
    #[inline]
    pub(crate) fn own_edges(&mut self, source: Entity) -> EdgesMut<'_, R> {
        let made_from = R::SYMMETRIC.then_some((self.edges.graph, source));
        EdgesMut { made_from, ..self.edges_from_mut(source) }
    }

    /// Every edge as its source, target and data, as [`Related::iter`] lists them.
    pub fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = (Entity, Entity, &mut R)> {
        let Related { graph, places } = self.edges;
        // SAFETY: only `self` reaches the data, it stays borrowed exclusively, and the graph lists each edge once.
        graph.iter().map(|(edge, source, target)| (source, target, unsafe { places[edge.get()].get_mut_unchecked() }))
    }

    /// Calls `visit` once for each source, with its edges, on several threads.
    ///
    /// Each edge goes to one call. A symmetric edge goes to the entity that it was first made from.
    #[track_caller]
    pub fn par_for_each<V: Fn(Entity, EdgesMut<'_, R>) + Sync>(&mut self, visit: V) {
        let Related { graph, places } = self.edges;
        // The ranges are disjoint, so each source comes once, and no two sources are given the same edge.
        let visit_slots = |slots: Range<usize>| {
            for (source, adjacent) in slots.filter_map(|slot| graph.source_in_slot(slot)) {
                let made_from = R::SYMMETRIC.then_some((graph, source));
                if !R::SYMMETRIC || adjacent.clone().any(|(edge, _)| graph.pair(edge).0 == source) {
                    visit(source, EdgesMut { adjacent, places, made_from, data: PhantomData });
                }
            }
        };
        match LoopPlan::new(self.parallel, LoopSite::of::<V>(), graph.source_slots()) {
            LoopPlan::Inline(_timing) => visit_slots(0..graph.source_slots()),
            LoopPlan::Shared(sharing) => sharing.run(|| (), |(), slots| visit_slots(slots)),
        }
    }
}

impl<'w, R> Iterator for EdgesMut<'w, R> {
    type Item = (Entity, &'w mut R);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (edge, other) = match self.made_from {
            Some((graph, source)) => self.adjacent.find(|&(edge, _)| graph.pair(edge).0 == source)?,
            None => self.adjacent.next()?,
        };
        // SAFETY: nothing else reaches this edge's place for `'w`, and a list holds an edge once.
        Some((other, unsafe { self.places[edge.get()].get_mut_unchecked() }))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let most = self.adjacent.len();
        (if self.made_from.is_some() { 0 } else { most }, Some(most))
    }
}

impl<R> FusedIterator for EdgesMut<'_, R> {}

crate::base::opaque_debug!([R] RelatedMut<'_, R>);
crate::base::opaque_debug!([R] EdgesMut<'_, R>);
