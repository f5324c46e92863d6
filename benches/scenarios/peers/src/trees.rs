//! rstar and kiddo on bare `Vec`s, rebuilt each tick. `-2t` rows share the queries, and kiddo's build, through rayon.

use crate::model::space::*;
use harness::{Case, Harness, Threads::*, case};
use kiddo::{ImmutableKdTree, SquaredEuclidean};
use rayon::prelude::*;
use rstar::RTree;
use rstar::primitives::GeomWithData;
use std::num::NonZero;

pub const CASES: &[Case] = &[
    case("index_space", "kiddo-1t", One, kiddo_within),
    case("index_space", "kiddo-2t", Two, kiddo_within),
    case("index_space", "rstar-1t", One, rstar_within),
    case("index_space", "rstar-2t", Two, rstar_within),
    case("index_nearest", "kiddo-1t", One, kiddo_nearest),
    case("index_nearest", "kiddo-2t", Two, kiddo_nearest),
    case("index_nearest", "rstar-1t", One, rstar_nearest),
    case("index_nearest", "rstar-2t", Two, rstar_nearest),
];

type Point = [f32; 2];

fn run<Tree: Sync>(h: &Harness, build: impl Fn(&[Point]) -> Tree, ask: impl Fn(&Tree, &Point) -> f32 + Sync) {
    let (mut places, mut velocities): (Vec<_>, Vec<_>) = (0..POINTS).map(start).unzip();
    let tick = |sums: &mut Vec<f32>| {
        for (place, velocity) in places.iter_mut().zip(&mut velocities) {
            travel(place, velocity);
        }
        let tree = build(&places);
        places.par_iter().map(|place| ask(&tree, place)).collect_into_vec(sums);
    };
    h.run(Vec::new(), tick, |sums| checksum(sums.iter().copied()));
}

fn kiddo_tree(h: &Harness, places: &[Point]) -> ImmutableKdTree<f32, 2> {
    let build = if h.parallel { ImmutableKdTree::new_from_slice_parallel } else { ImmutableKdTree::new_from_slice };
    build(places).unwrap()
}

fn kiddo_within(h: &Harness) {
    let ask = |tree: &ImmutableKdTree<f32, 2>, place: &Point| {
        let mut sum = 0.0;
        let near = tree.query(place).within::<SquaredEuclidean<f32>>(RADIUS * RADIUS);
        near.unsorted().visit(|found| sum += found.distance);
        sum
    };
    run(h, |places| kiddo_tree(h, places), ask);
}

fn kiddo_nearest(h: &Harness) {
    let ask = |tree: &ImmutableKdTree<f32, 2>, place: &Point| {
        let nearest = tree.query(place).nearest_n::<SquaredEuclidean<f32>>(NonZero::new(NEAREST).unwrap());
        nearest.execute().iter().map(|found| found.distance).sum()
    };
    run(h, |places| kiddo_tree(h, places), ask);
}

fn rstar_tree(places: &[Point]) -> RTree<GeomWithData<Point, u32>> {
    RTree::bulk_load(places.iter().zip(0..).map(|(&place, id)| GeomWithData::new(place, id)).collect())
}

fn rstar_within(h: &Harness) {
    run(h, rstar_tree, |tree, place| {
        let near = tree.locate_within_distance(*place, RADIUS * RADIUS);
        near.map(|found| (found.geom()[0] - place[0]).powi(2) + (found.geom()[1] - place[1]).powi(2)).sum()
    });
}

fn rstar_nearest(h: &Harness) {
    run(h, rstar_tree, |tree, place| {
        tree.nearest_neighbor_iter_with_distance_2(*place).take(NEAREST).map(|(_, distance)| distance).sum()
    });
}
