//! Serial order against a search for the lowest free item.

use fastrand::Rng;
use heddle_scheduler::{Cycle, Ordering};

/// Takes the free item with the lowest place, again and again. The first item of a pull shares its second's place.
fn lowest_first(items: usize, pairs: &[(usize, usize)], pulls: &[(usize, usize)]) -> Option<Vec<usize>> {
    let mut places = Vec::from_iter(0..items);
    for _ in 0..items {
        for &(first, then) in pulls {
            places[first] = places[first].min(places[then]);
        }
    }
    let mut order = Vec::new();
    while order.len() < items {
        let free = |item: &usize| pairs.iter().all(|(first, then)| then != item || order.contains(first));
        order.push((0..items).filter(|item| !order.contains(item)).filter(free).min_by_key(|&item| places[item])?);
    }
    Some(order)
}

#[test]
fn constraints_give_the_lowest_order_or_a_real_cycle() {
    let mut orders = 0;
    let mut cycles = 0;
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let items = rng.usize(1..12);
        let mut ordering = Ordering::new(items);
        let mut pairs = Vec::new();
        for _ in 0..rng.usize(..items) {
            let first = rng.usize(..items);
            let then = rng.usize(..items);
            ordering.require(first, then);
            pairs.push((first, then));
        }
        for _ in 0..rng.u8(..3) {
            let junction = ordering.junction();
            let [firsts, thens] = [(); 2].map(|()| Vec::from_iter((0..rng.u8(..3)).map(|_| rng.usize(..items))));
            for &first in firsts.iter() {
                ordering.require(first, junction);
            }
            for &then in thens.iter() {
                ordering.require(junction, then);
            }
            pairs.extend(firsts.iter().flat_map(|&first| thens.iter().map(move |&then| (first, then))));
        }
        let solved = ordering.solve();
        assert_eq!(solved.as_ref().ok(), lowest_first(items, &pairs, &[]).as_ref(), "seed {seed}");
        let Err(Cycle(cycle)) = solved else {
            orders += 1;
            continue;
        };
        cycles += 1;
        assert!(!cycle.is_empty(), "seed {seed}");
        for (place, &item) in cycle.iter().enumerate() {
            assert!(pairs.contains(&(cycle[(place + 1) % cycle.len()], item)), "seed {seed}: {cycle:?}");
            assert!(!cycle[..place].contains(&item), "seed {seed}: {cycle:?}");
        }
    }
    assert!(orders > 100 && cycles > 100, "{orders} orders and {cycles} cycles");
}

#[test]
fn a_pulled_item_moves_up_where_a_required_one_is_waited_for() {
    let mut required = Ordering::new(4);
    required.require(3, 1);
    assert_eq!(required.solve(), Ok(vec![0, 2, 3, 1]));

    let mut pulled = Ordering::new(4);
    pulled.pull(3, 1);
    assert_eq!(pulled.solve(), Ok(vec![0, 3, 1, 2]));
}

#[test]
fn a_pull_passes_through_junctions_and_other_pulled_items() {
    let mut ordering = Ordering::new(6);
    let junction = ordering.junction();
    ordering.pull(junction, 1);
    ordering.pull(4, junction);
    ordering.pull(5, 4);
    assert_eq!(ordering.solve(), Ok(vec![0, 5, 4, 1, 2, 3]));
}

#[test]
fn pulls_in_a_circle_are_a_cycle() {
    let mut ordering = Ordering::new(3);
    ordering.pull(2, 1);
    ordering.pull(1, 2);
    assert_eq!(ordering.solve(), Err(Cycle(vec![1, 2])));
}

#[test]
fn pulls_and_requirements_together_give_the_order_of_a_plain_search() {
    let mut moved_by_pulls = 0;
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let items = rng.usize(2..12);
        let mut ordering = Ordering::new(items);
        let mut pairs = Vec::new();
        let mut pulls = Vec::new();
        for _ in 0..rng.usize(..items) {
            let pair = (rng.usize(..items), rng.usize(..items));
            pairs.push(pair);
            if rng.bool() {
                ordering.pull(pair.0, pair.1);
                pulls.push(pair);
            } else {
                ordering.require(pair.0, pair.1);
            }
        }
        let expected = lowest_first(items, &pairs, &pulls);
        assert_eq!(ordering.solve().ok(), expected, "seed {seed}");
        moved_by_pulls += usize::from(expected != lowest_first(items, &pairs, &[]));
    }
    assert!(moved_by_pulls > 50, "pulls mattered only {moved_by_pulls} times");
}

#[test]
fn no_items_give_an_empty_order() {
    assert_eq!(Ordering::new(0).solve(), Ok(vec![]));
}
