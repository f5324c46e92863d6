//! The usual kinds of random network. None has an edge from a node to itself, or two edges between the same nodes.

use super::Network;
use crate::base::Rng;

impl Network {
    /// A ring in which each node has edges to the next `reach`, and so `2 * reach` neighbours.
    ///
    /// # Panics
    /// Unless there are more than `2 * reach` nodes.
    #[track_caller]
    pub fn ring(nodes: u32, reach: u32) -> Self {
        let needed = 2 * u64::from(reach);
        assert!(
            u64::from(nodes) > needed,
            "a ring that reaches {reach} nodes each way needs more than {needed} nodes, not {nodes}"
        );
        let mut edges = Vec::with_capacity(nodes as usize * reach as usize);
        for source in 0..nodes {
            let before_the_end = nodes - source;
            for step in 1..=reach {
                edges.push((source, if step < before_the_end { source + step } else { step - before_the_end }));
            }
        }
        Self::unweighted(nodes, edges)
    }

    /// A Watts-Strogatz network: a [ring](Self::ring) in which each edge, with the chance `rewiring`, leads instead to a
    /// random node that is not yet a neighbour.
    ///
    /// # Panics
    /// Unless there are more than `2 * reach` nodes.
    #[track_caller]
    pub fn small_world(nodes: u32, reach: u32, rewiring: f64, rng: &mut Rng) -> Self {
        let mut network = Self::ring(nodes, reach);
        let edges = &mut network.edges;
        let mut degrees = vec![2 * reach; nodes as usize];
        for index in 0..edges.len() {
            let (source, old_target) = edges[index];
            if !rng.chance(rewiring) || degrees[source as usize] == nodes - 1 {
                continue;
            }
            // The edges from one node lie together.
            let leads =
                |from: u32, to: u32| edges[from as usize * reach as usize..][..reach as usize].contains(&(from, to));
            let target = loop {
                let target = rng.range(0..nodes);
                if target != source && !leads(source, target) && !leads(target, source) {
                    break target;
                }
            };
            edges[index].1 = target;
            degrees[old_target as usize] -= 1;
            degrees[target as usize] += 1;
        }
        network
    }

    /// An Erdős-Rényi network, in which each pair of nodes has an edge with the given `chance`. The time that it takes
    /// follows the number of nodes and edges, not of pairs.
    pub fn random(nodes: u32, chance: f64, rng: &mut Rng) -> Self {
        let mut edges = Vec::new();
        if chance > 0.0 {
            // The number of pairs between two edges is geometric, which is an exponential number rounded down.
            let rate = -libm::log1p(-chance.min(1.0));
            let mut gap = || if chance < 1.0 { rng.exponential(rate) as u64 } else { 0 };
            let mut source = gap();
            for target in 1..nodes {
                while source < target.into() {
                    edges.push((source as u32, target));
                    source = (source + 1).saturating_add(gap());
                }
                source -= u64::from(target);
            }
        }
        Self::unweighted(nodes, edges)
    }

    /// A Barabási-Albert network. Each node from the number `links` on has edges to that many earlier ones, which it
    /// picks in proportion to their degrees. So with no more nodes than `links`, there is no edge.
    pub fn scale_free(nodes: u32, links: u32, rng: &mut Rng) -> Self {
        let mut edges: Vec<(u32, u32)> = Vec::new();
        for source in links..nodes {
            let earlier = edges.len();
            for first_node in 0..links {
                let target = loop {
                    if earlier == 0 {
                        break first_node;
                    }
                    // A node is an end of as many edges as its degree.
                    let end = rng.range(0..2 * earlier);
                    let target = if end.is_multiple_of(2) { edges[end / 2].0 } else { edges[end / 2].1 };
                    if !edges[earlier..].contains(&(source, target)) {
                        break target;
                    }
                };
                edges.push((source, target));
            }
        }
        Self::unweighted(nodes, edges)
    }
}
