//! The shapes of networks, which become entities and the edges of a relation.

mod columns;
mod edge_list;
mod shapes;
mod splitter;

pub use edge_list::EdgeListError;

use crate::base::Error;
use crate::world::World;
use heddle_storage::{Bundle, Entity, Relation};

/// Numbered nodes and the edges between them, to be [spawned](Self::spawn) in a world.
///
/// Each edge is listed once. Use a [symmetric](Relation::SYMMETRIC) relation if it leads both ways.
///
/// ```
/// use heddle_ecs::sim::Network;
/// use heddle_ecs::{Relation, prelude::*};
///
/// struct Knows;
/// impl Relation for Knows {
///     const SYMMETRIC: bool = true;
/// }
///
/// let mut world = World::new();
/// let people = Network::ring(10, 2).spawn(&mut world, |_node| (), |_weight| Knows)?;
/// assert_eq!(world.targets::<Knows>(people[0]).len(), 4);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    nodes: u32,
    edges: Vec<(u32, u32)>,
    /// One for each edge, or none.
    weights: Vec<f64>,
    /// One for each node, or none.
    names: Vec<String>,
}

impl Network {
    fn unweighted(nodes: u32, edges: Vec<(u32, u32)>) -> Self {
        Self { nodes, edges, weights: Vec::new(), names: Vec::new() }
    }

    /// How many nodes there are. They are numbered from 0.
    pub fn node_count(&self) -> u32 {
        self.nodes
    }

    /// The source and the target of each edge.
    pub fn edges(&self) -> &[(u32, u32)] {
        &self.edges
    }

    /// The weight of each edge, if an edge list gave weights.
    pub fn weights(&self) -> Option<&[f64]> {
        (!self.weights.is_empty()).then_some(&self.weights)
    }

    /// What the edge list calls `node`, if the network was read from one.
    pub fn name(&self, node: u32) -> Option<&str> {
        self.names.get(node as usize).map(String::as_str)
    }

    /// Spawns what `node` makes of each node's number, and relates the entities with what `edge` makes of each edge's
    /// weight. That is 1 unless an edge list gave another. Returns the entities, by number.
    ///
    /// The edges are made as by [`World::relate_batch`], so one that is listed again replaces the first.
    pub fn spawn<B: Bundle, R: Relation>(
        &self,
        world: &mut World,
        node: impl FnMut(u32) -> B,
        mut edge: impl FnMut(f64) -> R,
    ) -> Result<Vec<Entity>, Error> {
        let entities = world.spawn_batch((0..self.nodes).map(node));
        world.relate_batch(self.edges.iter().enumerate().map(|(index, &(source, target))| {
            let weight = self.weights.get(index).copied().unwrap_or(1.0);
            (entities[source as usize], entities[target as usize], edge(weight))
        }))?;
        Ok(entities)
    }
}
