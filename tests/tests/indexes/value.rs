//! Lookups and ranges.

use crate::{Spot, assert_fresh};
use heddle_ecs::prelude::*;
use heddle_ecs::{Keyed, ValueIndex};
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::ops::RangeBounds;

#[test]
fn every_kind_of_range_equals_a_scan() {
    let mut world = World::new();
    let numbers = [5, 3, 5, 0, 8, 3, 5];
    let ids = world.spawn_batch(numbers.map(Spot::<false>));
    let mut scanned: Vec<_> = numbers.into_iter().zip(ids).collect();
    scanned.sort();

    let index: ValueIndex<Spot> = world.value_index();
    let bounds: Vec<_> = (0..10).flat_map(|key| [Included(key), Excluded(key)]).chain([Unbounded]).collect();
    for &start in &bounds {
        for &end in &bounds {
            let expected = scanned.iter().filter(|(key, _)| (start, end).contains(key)).map(|&(_, entity)| entity);
            assert!(index.range((start, end)).eq(expected.clone()), "{start:?} to {end:?}");
            assert!(index.range((start, end)).rev().eq(expected.rev()), "{end:?} down to {start:?}");
        }
    }
}

#[test]
fn a_key_that_thousands_share_stays_in_handle_order() {
    let mut world = World::new();
    let mut ids = world.spawn_batch((0..2000).map(|_| Spot::<false>(0)));
    assert_fresh::<false, ()>(&mut world, "a batch");
    Rng::from_seed(1).shuffle(&mut ids);
    for some in ids.chunks(200) {
        for &id in some {
            world.get_mut::<Spot>(id).unwrap().0 = 1;
        }
        assert_fresh::<false, ()>(&mut world, "changing sides");
    }
    let index: ValueIndex<Spot> = world.value_index();
    assert_eq!([index.count(&0), index.count(&1)], [0, 2000]);
    assert_eq!([index.first(&0), index.first(&1)], [None, ids.iter().min().copied()]);
}

#[test]
fn a_string_key_is_looked_up_by_a_slice() {
    struct Tag(&'static str);
    impl Component for Tag {}
    impl Keyed for Tag {
        type Key = String;

        fn key(&self) -> String {
            self.0.to_lowercase()
        }
    }
    let mut world = World::new();
    let ids = world.spawn_batch(["Door", "key", "DOOR"].map(Tag));
    assert!(world.value_index::<Tag, ()>().get("door").eq([ids[0], ids[2]]));
}
