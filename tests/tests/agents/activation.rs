//! Acting in random order.

use heddle_ecs::prelude::*;
use std::collections::BTreeMap;

#[derive(Component)]
struct Number(u8);
#[derive(Component)]
struct Odd;

#[test]
fn every_order_is_as_likely_as_another_across_tables() {
    let mut world = World::new();
    world.spawn_batch([Number(0), Number(2)]);
    world.spawn((Number(1), Odd));
    let mut rng = Rng::from_seed(1);
    let mut counts = BTreeMap::new();
    for _ in 0..6000 {
        let order = Vec::from_iter(world.query_mut::<&mut Number>().in_random_order(&mut rng).map(|number| number.0));
        *counts.entry(order).or_insert(0) += 1;
    }
    // The standard deviation of each count is 29.
    assert!(counts.len() == 6 && counts.values().all(|count| (880..1120).contains(count)), "{counts:?}");
}
