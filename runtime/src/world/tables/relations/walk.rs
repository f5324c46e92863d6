//! Follows edges transitively. Nothing here recurses, and a cycle ends a walk like any entity that it has already met.

use super::graph::{Adjacent, EdgeGraph};
use heddle_storage::{Direction, Entity};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// A breadth-first walk along the edges of one relation. It yields each entity once, nearest first, and those equally
/// near in the order of the edges that lead to them. It never yields its start.
#[derive(Clone)]
pub struct EdgeWalk<'w> {
    graph: &'w EdgeGraph,
    direction: Direction,
    start: Entity,
    /// The edges that are being followed, and how far their entities are from the start.
    current: Adjacent<'w>,
    distance: usize,
    /// The entities whose edges are yet to be followed, each with its distance.
    waiting: VecDeque<(Entity, usize)>,
    met: FxHashSet<Entity>,
}

impl<'w> EdgeWalk<'w> {
    pub(crate) fn new(graph: &'w EdgeGraph, start: Entity, direction: Direction) -> Self {
        let current = graph.adjacent(start, direction);
        Self { graph, direction, start, current, distance: 1, waiting: VecDeque::new(), met: FxHashSet::default() }
    }

    /// Yields each entity with the number of edges on a shortest path to it.
    pub fn with_distance(mut self) -> impl Iterator<Item = (Entity, usize)> + use<'w> {
        std::iter::from_fn(move || Some((self.next()?, self.distance)))
    }
}

impl Iterator for EdgeWalk<'_> {
    type Item = Entity;

    fn next(&mut self) -> Option<Entity> {
        loop {
            for (_, entity) in &mut self.current {
                if entity != self.start && self.met.insert(entity) {
                    self.waiting.push_back((entity, self.distance));
                    return Some(entity);
                }
            }
            let (entity, distance) = self.waiting.pop_front()?;
            self.current = self.graph.adjacent(entity, self.direction);
            self.distance = distance + 1;
        }
    }
}

crate::base::opaque_debug!(EdgeWalk<'_>);

impl EdgeGraph {
    /// Whether a path of no, one or more edges leads from `from` to `to`.
    pub(crate) fn leads(&self, from: Entity, to: Entity) -> bool {
        if from == to {
            return true;
        }
        if self.adjacent(from, Direction::Outgoing).len() == 0 || self.adjacent(to, Direction::Incoming).len() == 0 {
            return false;
        }
        // Either walk would answer. Taking turns costs only as much as the shorter one, so joining a small graph to a
        // large one is cheap at either end.
        let forwards = EdgeWalk::new(self, from, Direction::Outgoing);
        let backwards = EdgeWalk::new(self, to, Direction::Incoming);
        forwards.zip(backwards).any(|(ahead, behind)| ahead == to || behind == from)
    }

    /// An entity that is on a cycle or that a cycle leads to, if there is one. It takes linear time, and uses the graph
    /// up.
    pub(crate) fn find_cycle(mut self) -> Option<Entity> {
        // No cycle passes an entity that nothing leads to, or, if edges hold both ways, one with a single neighbour.
        // Once the edges of all such entities are peeled away, only cycles and what hangs on them are left.
        let mut candidates: Vec<_> = self.iter().flat_map(|(_, source, target)| [source, target]).collect();
        while let Some(entity) = candidates.pop() {
            let mut incoming = self.adjacent(entity, Direction::Incoming);
            let is_loose = match incoming.len() {
                0 => true,
                1 => self.is_symmetric() && incoming.all(|(_, other)| other != entity),
                _ => false,
            };
            while is_loose && let Some((edge, other)) = self.adjacent(entity, Direction::Outgoing).next() {
                self.remove(edge);
                candidates.push(other);
            }
        }
        self.iter().next().map(|(_, source, _)| source)
    }
}
