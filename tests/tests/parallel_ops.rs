//! `Parallel`'s sort and group-by, against the standard library's stable sort.

use heddle_ecs::{CountingAllocator, Dispatch, Grouped, Parallel, Rng, Schedule, SortBuffer, World};
use heddle_tests::THREADS;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::new();

/// A key, and the place in the input that shows whether equal keys kept their order.
type Item = (usize, usize);

/// Around the edges of blocks, with even and odd numbers of them. They rise and fall, as buffers are reused.
const LENGTHS: [usize; 9] = [0, 1, 5000, 2, 1023, 1024, 1025, 7169, 2048];

fn eager(threads: usize) -> Parallel {
    let mut parallel = Parallel::with_threads(threads).unwrap();
    parallel.set_dispatch(Dispatch::Always);
    parallel
}

/// Keys that are random, rising, falling, all the highest, and mostly the same.
fn inputs(len: usize, key_count: usize) -> [Vec<Item>; 5] {
    let mut rng = Rng::from_seed(len as u64);
    let random: Vec<_> = (0..len).map(|_| rng.range(0..key_count)).collect();
    let patterns: [&dyn Fn(usize) -> usize; 5] = [
        &|index| random[index],
        &|index| index * key_count / len,
        &|index| key_count - 1 - index * key_count / len,
        &|_| key_count - 1,
        &|index| if index % 50 == 0 { random[index] } else { key_count / 2 },
    ];
    patterns.map(|key| (0..len).map(|index| (key(index), index)).collect())
}

fn stably_sorted(items: &[Item]) -> Vec<Item> {
    let mut sorted = items.to_vec();
    sorted.sort_by_key(|item| item.0);
    sorted
}

fn panic_message(work: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(work)).unwrap_err().downcast().unwrap()
}

fn assert_grouped(groups: &Grouped<Item>, items: &[Item], key_count: usize) {
    assert_eq!(groups.key_count(), key_count);
    assert!(groups.items() == stably_sorted(items), "{} items, {key_count} keys", items.len());
    let mut sizes = vec![0; key_count];
    items.iter().for_each(|item| sizes[item.0] += 1);
    let mut start = 0;
    for (key, size) in sizes.into_iter().enumerate() {
        assert_eq!(groups.indices(key..key + 1), start..start + size, "key {key} of {key_count}");
        start += size;
    }
}

#[test]
fn sort_matches_the_standard_stable_sort() {
    for threads in THREADS {
        let (parallel, mut buffer) = (eager(threads), SortBuffer::new());
        for mut items in LENGTHS.into_iter().flat_map(|len| inputs(len, 300)) {
            let expected = stably_sorted(&items);
            parallel.sort_by_key(&mut items, &mut buffer, |item| item.0);
            assert!(items == expected, "{} items on {threads} threads", items.len());
        }
    }
}

#[test]
fn sort_takes_items_and_keys_that_own_memory() {
    let mut words: Vec<_> = (0..3000).map(|n| format!("{}", n * 7919 % 3001)).collect();
    let mut expected = words.clone();
    expected.sort_by_key(|word| word[1..].to_owned());
    eager(3).sort_by_key(&mut words, &mut SortBuffer::new(), |word| word[1..].to_owned());
    assert_eq!(words, expected);
}

#[test]
fn a_panicking_key_leaves_the_items_unsorted_and_the_buffer_usable() {
    for threads in THREADS {
        let (parallel, mut buffer) = (eager(threads), SortBuffer::new());
        let [original, ..] = inputs(4000, 10);
        let mut items = original.clone();
        let key = |&(key, index): &Item| if index < 1500 { key } else { panic!("item {index}") };
        assert_eq!(panic_message(|| parallel.sort_by_key(&mut items, &mut buffer, key)), "item 1500");
        assert_eq!(items, original);
        parallel.sort_by_key(&mut items, &mut buffer, |item| item.0);
        assert_eq!(items, stably_sorted(&original));
    }
}

#[test]
fn groups_match_the_standard_stable_sort() {
    for threads in THREADS {
        let (parallel, mut groups) = (eager(threads), Grouped::new());
        let sizes = LENGTHS.map(|len| (len, 300)).into_iter().chain([1, 2, 256, 257, 1024, 65_537].map(|n| (3000, n)));
        for (len, key_count) in sizes {
            for items in inputs(len, key_count) {
                parallel.group_by_key(&items, key_count, &mut groups, |item| item.0);
                assert_grouped(&groups, &items, key_count);
            }
        }
    }
}

#[test]
fn inputs_long_enough_for_longer_blocks_are_sorted_and_grouped() {
    let (parallel, mut groups) = (Parallel::with_threads(3).unwrap(), Grouped::new());
    let [mut items, ..] = inputs(270_001, 5000);
    parallel.group_by_key(&items, 5000, &mut groups, |item| item.0);
    assert_grouped(&groups, &items, 5000);
    parallel.sort_by_key(&mut items, &mut SortBuffer::new(), |item| item.0);
    assert!(items == groups.items());
}

#[test]
fn a_run_is_its_groups_end_to_end() {
    let mut groups = Grouped::new();
    eager(2).group_by_key(&[31, 10, 52, 30, 11], 6, &mut groups, |item| item / 10);
    assert_eq!(groups.group(3), [31, 30]);
    assert_eq!(groups.run(1..4), [10, 11, 31, 30]);
    assert_eq!(groups.run(0..6), groups.items());
    assert!(groups.group(0).is_empty() && groups.run(3..3).is_empty() && groups.run(6..6).is_empty());
}

#[test]
fn nothing_can_be_grouped_by_no_keys() {
    let mut groups = Grouped::<usize>::new();
    assert!(groups.run(0..0).is_empty());
    eager(2).group_by_key(&[], 0, &mut groups, |&item| item);
    assert_eq!((groups.key_count(), groups.items().len()), (0, 0));
}

#[test]
fn the_first_key_out_of_range_is_named_and_the_groups_stay() {
    for threads in THREADS {
        let (parallel, mut groups) = (eager(threads), Grouped::new());
        parallel.group_by_key(&[1, 0], 2, &mut groups, |&item| item);
        let items = Vec::from_iter(0..5000);
        let message = panic_message(|| parallel.group_by_key(&items, 750, &mut groups, |item| item / 2));
        assert_eq!(message, "cannot group item 1500: its key is 750, but the keys are 0..750");
        assert_eq!((groups.key_count(), groups.items()), (2, &[0, 1][..]));
    }
}

#[test]
fn asking_for_a_group_that_does_not_exist_names_the_keys() {
    let mut groups = Grouped::new();
    eager(1).group_by_key(&[1, 0], 2, &mut groups, |&item| item);
    assert_eq!(panic_message(|| _ = groups.group(2)), "there are no groups 2..3: the keys are 0..2");
    assert_eq!(panic_message(|| _ = groups.run(1..5)), "there are no groups 1..5: the keys are 0..2");
}

#[test]
fn warm_buffers_allocate_nothing_on_one_thread() {
    let ([original, ..], mut lengths) = (inputs(9000, 700), [9000, 10, 9000, 5000].into_iter());
    let (mut items, mut buffer, mut groups) = (original.clone(), SortBuffer::new(), Grouped::new());
    let sort_and_group = move |parallel: Parallel| {
        let len = lengths.next().unwrap();
        items.copy_from_slice(&original);
        parallel.group_by_key(&items[..len], 700, &mut groups, |item| item.0);
        parallel.sort_by_key(&mut items[..len], &mut buffer, |item| item.0);
    };
    let (mut world, mut schedule) = (World::new(), Schedule::with_threads(1).unwrap());
    let system = schedule.add(sort_and_group).unwrap();
    schedule.set_profiling(true);
    let allocates = [(); 4].map(|()| {
        schedule.tick(&mut world, 1.0).unwrap();
        schedule.profile().get(system).unwrap().last_bytes().unwrap() > 0
    });
    assert_eq!(allocates, [true, false, false, false]);
}
