//! The state hash and the diff.

use crate::sim::{Burning, Hp, Label, Pos, Seen, Sim, registry};
use crate::{components, fails_with};
use heddle_ecs::prelude::*;
use heddle_ecs::{StateHash, StateHasher, state_hash};
use xxhash_rust::xxh3::xxh3_64;

fn hash_of(value: impl StateHash) -> u64 {
    let mut hasher = StateHasher::new();
    hasher.write(&value);
    hasher.finish()
}

#[test]
fn the_hash_is_xxh3_of_the_documented_bytes() {
    let (mut world, number) = (World::with_seed(9), |number: u64| number.to_le_bytes().to_vec());
    world.spawn(Hp(5));
    let clock_and_vacancies = [9, 0, 0, 0, 0].map(number).concat();
    let table = [number(1), number(u64::MAX), vec![1], number(1), number(1 << 32), number(1)].concat();
    let column = [number(2), b"hp".to_vec(), vec![5, 0, 0, 0]].concat();
    let bytes = [clock_and_vacancies, table, column, [0; 4].map(number).concat()].concat();
    assert_eq!(world.state_hash(&registry()).unwrap(), xxh3_64(&bytes));

    let long = Vec::from_iter(0..1000u32);
    let bytes = [number(1000), long.iter().flat_map(|item| item.to_le_bytes()).collect()].concat();
    assert_eq!(hash_of(long), xxh3_64(&bytes));
}

#[test]
fn long_slices_hash_as_their_items_bytes_whatever_their_widths() {
    fn check<T: StateHash>(item: impl Fn(usize) -> (T, Vec<u8>)) {
        // On and beside the lengths at which blocks begin, and the buffer fills.
        for len in [63, 64, 65, 341, 342, 1023, 1024, 1025, 5000] {
            let (items, bytes): (Vec<T>, Vec<Vec<u8>>) = (0..len).map(&item).unzip();
            let expected = [vec![7], (len as u64).to_le_bytes().to_vec(), bytes.concat(), vec![9]].concat();
            assert_eq!(hash_of((7u8, items, 9u8)), xxh3_64(&expected), "{len} of {}", std::any::type_name::<T>());
        }
    }
    let text = |len: usize| ("x".repeat(len), [(len as u64).to_le_bytes().to_vec(), vec![b'x'; len]].concat());
    check(|_| ((), Vec::new()));
    check(|n| ((n as u8, n as u32), [&[n as u8][..], &(n as u32).to_le_bytes()].concat()));
    check(|n| {
        ([n as f32, -f32::NAN, 1.0], [(n as f32).to_bits(), 0x7fc0_0000, 0x3f80_0000].map(u32::to_le_bytes).concat())
    });
    check(|n| if n % 200 == 199 { (None, vec![0]) } else { (Some(n as u8), vec![1, n as u8]) });
    check(|n| text(if n % 500 == 0 { 6000 } else { 3 }));
}

#[test]
fn golden_hashes() {
    let (sim, registry) = (Sim::after(90), registry());
    let hashes = [sim.world.state_hash(&registry).unwrap(), sim.schedule.state_hash(&sim.world, &registry).unwrap()];
    assert_eq!(hashes, [1_092_909_664_420_330_806, 1_261_991_618_697_582_008]);
}

#[test]
fn nans_are_alike_and_variants_are_not() {
    enum Order {
        Idle,
        Go(u8),
        Hit { power: u8 },
    }
    state_hash!(enum Order { Idle, Go(speed), Hit { power } });
    assert_eq!(hash_of((f32::NAN, f64::NAN)), hash_of((f32::from_bits(0xffc0_1234), -f64::NAN)));
    assert_ne!(hash_of(0.0f32), hash_of(-0.0f32));
    assert_ne!(hash_of(Order::Go(1)), hash_of(Order::Hit { power: 1 }));
    assert_eq!(hash_of(Order::Idle), xxh3_64(&[0; 4]));
}

#[test]
fn watchers_capacity_and_unhashed_types_do_not_count() {
    #[derive(Clone)]
    struct Selected;
    impl Component for Selected {
        const STORAGE: Storage = Storage::Packed;
    }
    let (mut plain, mut busy, mut registry) = (World::new(), World::new(), registry());
    registry.component::<Selected>("selected").unhashed();
    // These also make the world meet its types in another order.
    let _collector = busy.collector(Filter::new().all_of::<Label>().all_of::<Burning>());
    let mut watcher = Schedule::new();
    watcher.add(|_: Removed<Hp>, _: Query<&Pos, Changed<Hp>>| {}).unwrap();
    watcher.prepare(&mut busy).unwrap();
    for world in [&mut plain, &mut busy] {
        let first = world.spawn((Hp(1), Pos { x: 1.0, y: 2.0 }));
        world.spawn((Hp(2), Label("b".to_owned()), Burning(1)));
        world.remove::<Hp>(first).unwrap();
    }
    let first = busy.entities().next().unwrap();
    busy.insert(first, Selected).unwrap();
    busy.shrink();
    assert_eq!(plain.state_hash(&registry).unwrap(), busy.state_hash(&registry).unwrap());
    assert_eq!(plain.diff(&busy, &registry).unwrap(), None);
}

#[test]
fn a_type_with_no_verdict_is_named() {
    #[derive(Clone)]
    struct Mood;
    components!(Mood);
    let (mut world, mut registry) = (World::new(), Registry::new());
    world.spawn(Mood);
    registry.component::<Mood>("mood");
    fails_with(world.state_hash(&registry), "cannot hash `Mood`");
    fails_with(world.save(&registry, heddle_ecs::Format::Binary), "cannot save `Mood`");
}

#[test]
#[should_panic(expected = "the component name `hp` is taken")]
fn two_types_cannot_share_a_name() {
    #[derive(Clone)]
    struct Other;
    components!(Other);
    registry().component::<Other>("hp");
}

#[test]
fn the_diff_names_each_kind_of_difference() {
    let build = || {
        let mut world = World::new();
        let entities = world.spawn_batch([2, 1].map(|n| (Hp(n), Burning(n as u8))));
        (world, entities[0], entities[1])
    };
    let cases: [(fn(&mut World, Entity, Entity), _); 11] = [
        (|world, _, b| world.get_mut::<Hp>(b).unwrap().0 = 7, "the `hp` of entity 1v1 differs"),
        (|world, a, _| _ = world.remove::<Burning>(a), "the `burning` of entity 0v1 is in only one world"),
        (|world, _, _| _ = world.spawn(()), "entity 2v1 is alive in only one world"),
        (|world, _, b| _ = world.set_mask(b, Mask::NONE), "entity 1v1 has another mask"),
        (|world, _, b| _ = world.set_enabled(b, false), "entity 1v1 is enabled in only one world"),
        (|world, _, b| _ = world.set_name(b, "b"), "entity 1v1 has another name"),
        (|world, a, b| _ = world.set_parent(a, b), "entity 0v1 has another parent"),
        (|world, _, _| world.sort_rows_by_key(|hp: &Hp| hp.0), "entity 0v1 has another place in the iteration order"),
        (|world, _, _| world.sort_packed_by_key(|b: &Burning| b.0), "the packed view of `burning` has another order"),
        (|world, _, _| _ = world.set_singleton(Seen::default()), "the singleton `seen` is in only one world"),
        (
            |world, _, _| _ = Some(world.spawn(())).map(|e| world.despawn(e)),
            "the ids that the next spawns will get differ",
        ),
    ];
    for (change, sentence) in cases {
        let (mut changed, a, b) = build();
        change(&mut changed, a, b);
        let difference = build().0.diff(&changed, &registry()).unwrap().expect(sentence);
        assert_eq!(difference.to_string(), sentence);
        if sentence.contains("`hp`") {
            assert_eq!((difference.entity(), difference.type_name()), (Some(b), Some("hp")));
        }
    }
}
