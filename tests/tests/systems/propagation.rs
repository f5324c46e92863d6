//! `par_propagate` on trees of every shape: it cuts long walks, and the cuts must lose and repeat nothing.

use heddle_ecs::prelude::*;
use heddle_tests::{THREADS, eager_schedule};

/// How far below its root an entity is, and how often it has been visited.
#[derive(Debug, PartialEq)]
struct Depth(usize, u32);
impl Component for Depth {}

/// `parent_of` gives the parent of each node but the first, among the nodes before it.
fn check_tree(nodes: usize, parent_of: fn(usize) -> usize) {
    let nodes = if cfg!(miri) { nodes / 10 } else { nodes };
    let mut depths = vec![0];
    for node in 1..nodes {
        depths.push(depths[parent_of(node)] + 1);
    }
    for threads in THREADS {
        let mut world = World::new();
        let mut entities = world.spawn_batch((0..nodes).map(|_| Depth(usize::MAX, 0)));
        // So that a child's row comes before its parent's.
        entities.reverse();
        for node in 1..nodes {
            world.set_parent(entities[node], entities[parent_of(node)]).unwrap();
        }
        let measure = |mut query: Query<&mut Depth>| {
            query.par_propagate(|parent, own| *own = Depth(parent.map_or(0, |parent| parent.0 + 1), own.1 + 1));
        };
        let mut schedule = eager_schedule(threads);
        schedule.add(measure).unwrap();

        schedule.tick(&mut world, 1.0).unwrap();

        for (&entity, &depth) in entities.iter().zip(&depths) {
            assert_eq!(world.get::<Depth>(entity).unwrap(), &Depth(depth, 1), "{threads} threads");
        }
    }
}

#[test]
fn one_large_tree_is_visited_once_from_the_top() {
    check_tree(6000, |node| (node - 1) / 3);
}

#[test]
fn a_long_chain_is_visited_once_from_the_top() {
    check_tree(3000, |node| node - 1);
}

#[test]
fn a_wide_fan_below_the_root_is_visited_once_from_the_top() {
    check_tree(3000, |node| (node - 1).min(2));
}
