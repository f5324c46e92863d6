//! Serial order against a search for the lowest free item.

use fastrand::Rng;
use heddle_scheduler::{Cycle, Ordering};

fn lowest_first(items: usize, pairs: &[(usize, usize)]) -> Option<Vec<usize>> {
    let mut order = Vec::new();
    while order.len() < items {
        let free = |item: &usize| pairs.iter().all(|(first, then)| then != item || order.contains(first));
        order.push((0..items).filter(|item| !order.contains(item)).find(free)?);
    }
    Some(order)
}

#[test]
fn constraints_give_the_lowest_order_or_a_real_cycle() {
    let (mut orders, mut cycles) = (0, 0);
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let items = rng.usize(1..12);
        let (mut ordering, mut pairs) = (Ordering::new(items), Vec::new());
        for _ in 0..rng.usize(..items) {
            let (first, then) = (rng.usize(..items), rng.usize(..items));
            ordering.require(first, then);
            pairs.push((first, then));
        }
        for _ in 0..rng.u8(..3) {
            let junction = ordering.junction();
            let [firsts, thens] = [(); 2].map(|()| Vec::from_iter((0..rng.u8(..3)).map(|_| rng.usize(..items))));
            firsts.iter().for_each(|&first| ordering.require(first, junction));
            thens.iter().for_each(|&then| ordering.require(junction, then));
            pairs.extend(firsts.iter().flat_map(|&first| thens.iter().map(move |&then| (first, then))));
        }
        let solved = ordering.solve();
        assert_eq!(solved.as_ref().ok(), lowest_first(items, &pairs).as_ref(), "seed {seed}");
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
fn no_items_give_an_empty_order() {
    assert_eq!(Ordering::new(0).solve(), Ok(vec![]));
}
