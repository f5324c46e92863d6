//! The kinds of network, against what is known of each.

use heddle_ecs::Relation;
use heddle_ecs::prelude::*;
use heddle_ecs::sim::Network;
use std::collections::BTreeSet;

/// Each node's neighbours. It checks that no edge is a loop or is listed twice.
fn neighbours(network: &Network) -> Vec<BTreeSet<u32>> {
    let mut neighbours = vec![BTreeSet::new(); network.node_count() as usize];
    for &(a, b) in network.edges() {
        assert!(neighbours[a as usize].insert(b) && neighbours[b as usize].insert(a), "{a} and {b}");
    }
    neighbours
}

/// The mean share of pairs of a node's neighbours that are neighbours themselves.
fn clustering(network: &Network) -> f64 {
    let all = neighbours(network);
    let of_node = |own: &BTreeSet<u32>| {
        let links: usize = own.iter().map(|&other| all[other as usize].intersection(own).count()).sum();
        links as f64 / (own.len() * (own.len() - 1)) as f64
    };
    all.iter().map(of_node).sum::<f64>() / all.len() as f64
}

#[test]
fn rewiring_lowers_the_clustering_of_a_ring_as_theory_says() {
    // With k neighbours, a ring has 3(k - 2) / 4(k - 1), and rewiring multiplies that by about (1 - p)^3.
    let ring = 3.0 * 8.0 / (4.0 * 9.0);
    assert!((clustering(&Network::ring(100, 5)) - ring).abs() < 1e-9);
    let small_world = Network::small_world(5000, 5, 0.1, &mut Rng::from_seed(1));
    assert_eq!(small_world.edges().len(), 25_000);
    assert!((clustering(&small_world) - ring * 0.9f64.powi(3)).abs() < 0.015);
}

#[test]
fn a_small_world_with_little_or_no_room_to_rewire_is_still_made() {
    for nodes in 5..9 {
        for seed in 0..50 {
            let network = Network::small_world(nodes, 2, 1.0, &mut Rng::from_seed(seed));
            assert_eq!(neighbours(&network).iter().map(BTreeSet::len).sum::<usize>(), 4 * nodes as usize);
        }
    }
}

#[test]
fn a_random_network_has_each_pair_with_the_same_chance() {
    let mut rng = Rng::from_seed(2);
    let mut counts = [[0; 5]; 5];
    for _ in 0..2000 {
        for &(a, b) in Network::random(5, 0.3, &mut rng).edges() {
            counts[a as usize][b as usize] += 1;
        }
    }
    for (a, row) in counts.iter().enumerate() {
        assert!(
            row[..=a].iter().all(|&count| count == 0) && row[a + 1..].iter().all(|count| (520..680).contains(count))
        );
    }
    let edges = |chance| Network::random(40, chance, &mut Rng::from_seed(0)).edges().len();
    assert_eq!([0.0, 1e-300, 1.0, f64::NAN].map(edges), [0, 0, 780, 0]);
}

#[test]
fn a_scale_free_network_has_the_degrees_that_theory_gives() {
    // The share of nodes with degree k is 2m(m + 1) / k(k + 1)(k + 2).
    let all = neighbours(&Network::scale_free(20_000, 3, &mut Rng::from_seed(3)));
    for degree in [3, 4, 6] {
        let share = all.iter().filter(|own| own.len() == degree).count() as f64 / 20_000.0;
        assert!((share - 24.0 / (degree * (degree + 1) * (degree + 2)) as f64).abs() < 0.012, "{degree}: {share}");
    }
    assert!(Network::scale_free(2, 5, &mut Rng::from_seed(0)).edges().is_empty());
}

#[test]
fn spawning_gives_each_node_its_components_and_each_edge_its_weight() {
    #[derive(Component)]
    struct Town(String);
    #[derive(Debug, PartialEq)]
    struct Road(f64);
    impl Relation for Road {}

    let network = Network::from_edge_list("Ash Elm 2.5\nElm Oak 4").unwrap();
    let mut world = World::new();
    let towns = network.spawn(&mut world, |node| Town(network.name(node).unwrap().into()), Road).unwrap();
    assert_eq!(world.get::<Town>(towns[2]).unwrap().0, "Oak");
    let roads = Vec::from_iter(world.related::<Road>().iter());
    assert_eq!(roads, [(towns[0], towns[1], &Road(2.5)), (towns[1], towns[2], &Road(4.0))]);
}

#[test]
fn a_large_network_that_systems_read_often_gives_the_same_neighbours_through_edits() {
    struct Knows;
    impl Relation for Knows {
        const SYMMETRIC: bool = true;
    }
    fn lists(world: &World, people: &[Entity]) -> Vec<Vec<Entity>> {
        people.iter().map(|&person| world.targets::<Knows>(person).collect()).collect()
    }

    let mut world = World::new();
    let network = Network::scale_free(20_000, 2, &mut Rng::from_seed(4));
    let people = network.spawn(&mut world, |_| (), |_| Knows).unwrap();
    let mut schedule = Schedule::new();
    schedule.add(|_: heddle_ecs::Related<Knows>| {}).unwrap();
    for round in 0..3 {
        // A dead handle, whose slot has other edges now.
        world.despawn(people[round]).unwrap();
        let newcomer = world.spawn(());
        world.relate_batch([(newcomer, newcomer, Knows), (people[9], newcomer, Knows)]).unwrap();
        let all = [&people[..], &[newcomer, Entity::NULL]].concat();
        let edges = Vec::from_iter(
            all.iter()
                .map(|&person| Vec::from_iter(world.related::<Knows>().edges_from(person).map(|(other, _)| other))),
        );
        for _ in 0..20 {
            assert!(lists(&world, &all) == edges);
            schedule.tick(&mut world, 1.0).unwrap();
        }
    }
}
