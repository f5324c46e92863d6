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

#[derive(Clone)]
struct Sum(u64);
#[derive(Clone)]
struct Own(u64);
#[derive(Clone)]
struct Moved;
#[derive(Clone)]
struct Cut;
impl Component for Sum {}
impl Component for Own {}
impl Component for Moved {}
impl Component for Cut {
    const STORAGE: Storage = Storage::Packed;
}

/// One change a tick, so that no change can hide that another went unnoticed.
#[test]
fn the_remembered_order_follows_every_change() {
    let mut registry = Registry::new();
    registry.component::<Sum>("sum");
    registry.component::<Own>("own");
    registry.component::<Moved>("moved");
    registry.component::<Cut>("cut");
    for threads in [1, 3] {
        let mut rng = Rng::from_seed(threads as u64);
        let mut world = World::new();
        world.spawn_batch((0..40).map(|own| (Own(own), Sum(0))));
        let mut snapshot = world.snapshot(&registry).unwrap();
        let add_up = |mut query: Query<(&Own, &mut Sum), Without<Cut>>| {
            query.par_propagate(|parent, (own, sum)| sum.0 = parent.map_or(0, |(_, above)| above.0) + own.0);
        };
        let mut schedule = eager_schedule(threads);
        schedule.add(add_up).unwrap();

        for step in 0..if cfg!(miri) { 20 } else { 1500 } {
            let all: Vec<_> = world.entities().collect();
            let entity = all[rng.range(0..all.len())];
            match rng.range(0..16) {
                0..4 => _ = world.set_parent(entity, all[rng.range(0..all.len())]),
                4 => world.remove_parent(entity).unwrap(),
                5 => _ = world.spawn((Own(step), Sum(0))),
                6 => {
                    // The newcomer may get the very same row and slot.
                    world.despawn(*all.last().unwrap()).unwrap();
                    world.spawn((Own(step), Sum(0)));
                }
                7 => world.insert(entity, Moved).unwrap(),
                8 => world.insert(entity, Cut).unwrap(),
                9 => _ = world.remove::<Cut>(entity),
                10 => world.set_enabled(entity, rng.chance(0.7)).unwrap(),
                11 => world.sort_rows_by_key(|own: &Own| own.0 * (step | 1) % 17),
                12 => world.shrink(),
                13 => snapshot = world.snapshot(&registry).unwrap(),
                14 if rng.chance(0.2) => world.restore(&registry, &snapshot).unwrap(),
                _ => {}
            }
            world.query_mut::<&mut Sum>().for_each(|sum| sum.0 = u64::MAX);

            schedule.tick(&mut world, 1.0).unwrap();

            let matching = world.query::<(&Own, &Sum)>().filter::<Without<Cut>>();
            for entity in world.query::<Entity>().filter::<Without<Cut>>() {
                let line = [entity].into_iter().chain(world.ancestors(entity));
                let expected: u64 = line.map_while(|above| matching.get(above).ok()).map(|(own, _)| own.0).sum();
                assert_eq!(world.get::<Sum>(entity).unwrap().0, expected, "step {step}");
            }
        }
    }
}

/// After the sort, the links and the matching rows are as they were, but other entities stand in those rows.
#[test]
fn the_remembered_order_follows_a_sort() {
    let mut world = World::new();
    let chain = world.spawn_batch([1, 10, 100].map(|own| (Own(own), Sum(0))));
    world.set_parent(chain[1], chain[0]).unwrap();
    world.set_parent(chain[2], chain[1]).unwrap();
    for _ in 0..2 {
        let mut query = world.query_mut::<(&Own, &mut Sum)>();
        query.par_propagate(|parent, (own, sum)| sum.0 = parent.map_or(0, |(_, above)| above.0) + own.0);

        assert!(chain.iter().map(|&entity| world.get::<Sum>(entity).unwrap().0).eq([1, 11, 111]));
        world.sort_rows_by_key(|own: &Own| u64::MAX - own.0);
    }
}
