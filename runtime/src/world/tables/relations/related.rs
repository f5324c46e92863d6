//! Reading the edges of one relation.

use super::data::DataCell;
use super::graph::{Adjacent, EdgeGraph};
use super::{AnyEdgeTable, EdgeWalk, Relations};
use crate::world::World;
use heddle_storage::{Direction, Entity, Relation};
use std::iter::FusedIterator;

/// What a relation that has never had an edge looks like.
static NO_EDGES: EdgeGraph = EdgeGraph::new(false);

/// The edges of the relation `R`, to read. It is a parameter of systems and row systems, and
/// [`World::related`] gives one too.
///
/// Every list is in the order the edges were made. An entity that is not alive has no edges, and a disabled one keeps
/// its own. In a [symmetric](Relation::SYMMETRIC) relation, an entity's sources and targets are the same.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// use heddle_ecs::{Related, Relation};
///
/// struct MemberOf;
/// impl Relation for MemberOf {}
/// struct Morale(usize);
/// impl Component for Morale {}
///
/// fn rally(squad: Entity, morale: &mut Morale, members: Related<MemberOf>) {
///     morale.0 = members.sources(squad).len();
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// let squad = world.spawn(Morale(0));
/// let tank = world.spawn(());
/// world.relate(tank, squad, MemberOf)?;
/// schedule.add(each(rally))?;
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!(world.get::<Morale>(squad)?.0, 1);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct Related<'w, R> {
    pub(super) graph: &'w EdgeGraph,
    pub(super) places: &'w [DataCell<R>],
}

/// The entities at the other ends of one entity's edges, in the order the edges were made.
#[derive(Clone)]
pub struct RelatedEntities<'w>(Layout<'w>);

#[derive(Clone)]
enum Layout<'w> {
    Linked(Adjacent<'w>),
    Flat(std::slice::Iter<'w, Entity>),
}

/// One entity's edges, each as the entity at the other end and the data, in the order they were made.
pub struct Edges<'w, R> {
    adjacent: Adjacent<'w>,
    places: &'w [DataCell<R>],
}

impl World {
    /// The edges of the relation `R`.
    #[inline]
    pub fn related<R: Relation>(&self) -> Related<'_, R> {
        Related::new(&self.side.relations)
    }

    /// The entities that `source` has an edge of the relation `R` to, in the order the edges were made.
    #[inline]
    pub fn targets<R: Relation>(&self, source: Entity) -> RelatedEntities<'_> {
        self.related::<R>().targets(source)
    }

    /// The entities that have an edge of the relation `R` to `target`, in the order the edges were made.
    #[inline]
    pub fn sources<R: Relation>(&self, target: Entity) -> RelatedEntities<'_> {
        self.related::<R>().sources(target)
    }
}

impl<'w, R: Relation> Related<'w, R> {
    /// The edges as one run of a system reads them.
    #[inline]
    pub(crate) fn for_system(relations: &'w Relations) -> Self {
        let related = Self::new(relations);
        related.graph.flat.note_read(related.graph);
        related
    }

    #[inline]
    pub(crate) fn new(relations: &'w Relations) -> Self {
        match relations.get::<R>() {
            Some(table) => Self { graph: table.graph(), places: table.data().places() },
            None => Self { graph: &NO_EDGES, places: &[] },
        }
    }

    /// The first target of `source`, which is its only one if `R` allows [one](crate::Targets::One).
    #[inline]
    pub fn target(&self, source: Entity) -> Option<Entity> {
        self.targets(source).next()
    }

    /// The entities that `source` has an edge to.
    #[inline]
    pub fn targets(&self, source: Entity) -> RelatedEntities<'w> {
        RelatedEntities(match self.graph.flat.targets(source) {
            Some(targets) => Layout::Flat(targets.iter()),
            None => Layout::Linked(self.graph.adjacent(source, Direction::Outgoing)),
        })
    }

    /// The entities that have an edge to `target`.
    #[inline]
    pub fn sources(&self, target: Entity) -> RelatedEntities<'w> {
        RelatedEntities(Layout::Linked(self.graph.adjacent(target, Direction::Incoming)))
    }

    /// Each target of `source`, with the data of the edge.
    #[inline]
    pub fn edges_from(&self, source: Entity) -> Edges<'w, R> {
        Edges { adjacent: self.graph.adjacent(source, Direction::Outgoing), places: self.places }
    }

    /// Each source of `target`, with the data of the edge.
    #[inline]
    pub fn edges_to(&self, target: Entity) -> Edges<'w, R> {
        Edges { adjacent: self.graph.adjacent(target, Direction::Incoming), places: self.places }
    }

    /// The data of the edge from `source` to `target`. It costs the same however many edges the two have.
    #[inline]
    pub fn get(&self, source: Entity, target: Entity) -> Option<&'w R> {
        let edge = self.graph.find(source, target)?;
        Some(self.places[edge.get()].get())
    }

    /// Whether there is an edge from `source` to `target`.
    #[inline]
    pub fn contains(&self, source: Entity, target: Entity) -> bool {
        self.graph.find(source, target).is_some()
    }

    /// How many edges there are. A symmetric edge counts once.
    pub fn len(&self) -> usize {
        self.graph.len()
    }

    /// Whether there is no edge.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every edge as its source, target and data. A symmetric edge comes once, the way round that it was first made.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Entity, Entity, &'w R)> + Clone + use<'w, R> {
        let places = self.places;
        self.graph.iter().map(move |(edge, source, target)| (source, target, places[edge.get()].get()))
    }

    /// The targets of `source`, then their targets, and so on.
    pub fn walk_targets(&self, source: Entity) -> EdgeWalk<'w> {
        EdgeWalk::new(self.graph, source, Direction::Outgoing)
    }

    /// The sources of `target`, then their sources, and so on.
    pub fn walk_sources(&self, target: Entity) -> EdgeWalk<'w> {
        EdgeWalk::new(self.graph, target, Direction::Incoming)
    }

    /// Whether a path of one or more edges leads from `source` to `target`. An entity reaches itself only if some path
    /// comes back to it.
    pub fn reaches(&self, source: Entity, target: Entity) -> bool {
        if source != target {
            return self.graph.leads(source, target);
        }
        self.contains(source, source) || self.walk_targets(source).any(|entity| self.contains(entity, source))
    }
}

impl<R> Clone for Related<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Related<'_, R> {}

impl Iterator for RelatedEntities<'_> {
    type Item = Entity;

    #[inline]
    fn next(&mut self) -> Option<Entity> {
        match &mut self.0 {
            Layout::Linked(edges) => edges.next().map(|(_, other)| other),
            Layout::Flat(entities) => entities.next().copied(),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        match &self.0 {
            Layout::Linked(edges) => edges.size_hint(),
            Layout::Flat(entities) => entities.size_hint(),
        }
    }

    #[inline]
    fn count(self) -> usize {
        self.len()
    }
}

impl DoubleEndedIterator for RelatedEntities<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Entity> {
        match &mut self.0 {
            Layout::Linked(edges) => edges.next_back().map(|(_, other)| other),
            Layout::Flat(entities) => entities.next_back().copied(),
        }
    }
}

impl ExactSizeIterator for RelatedEntities<'_> {}
impl FusedIterator for RelatedEntities<'_> {}

impl<'w, R> Iterator for Edges<'w, R> {
    type Item = (Entity, &'w R);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (edge, other) = self.adjacent.next()?;
        Some((other, self.places[edge.get()].get()))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.adjacent.size_hint()
    }
}

impl<R> DoubleEndedIterator for Edges<'_, R> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        let (edge, other) = self.adjacent.next_back()?;
        Some((other, self.places[edge.get()].get()))
    }
}

impl<R> ExactSizeIterator for Edges<'_, R> {}
impl<R> FusedIterator for Edges<'_, R> {}

impl<R> Clone for Edges<'_, R> {
    fn clone(&self) -> Self {
        Self { adjacent: self.adjacent.clone(), places: self.places }
    }
}

crate::base::opaque_debug!([R] Related<'_, R>);
crate::base::opaque_debug!(RelatedEntities<'_>);
crate::base::opaque_debug!([R] Edges<'_, R>);
