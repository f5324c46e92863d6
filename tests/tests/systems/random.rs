//! Random streams: the generator, what keys it, and what is drawn from it.

use crate::support::*;
use heddle_ecs::Error;
use heddle_ecs::prelude::*;
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Drawn(u64);
impl Component for Drawn {}

fn weather(mut rng: Rng, mut draws: ResMut<Vec<u64>>) {
    draws.push(rng.next_u64());
}

fn wander(drawn: &mut Drawn, mut rng: Rng) {
    drawn.0 = rng.next_u64();
}

fn seeded(seed: u64) -> World {
    let mut world = World::with_seed(seed);
    world.set_singleton(Vec::<u64>::new());
    world.spawn_batch([Drawn(0); 600]);
    world
}

/// Every number that `weather` and `wander` have left in the world.
fn draws(world: &World) -> Vec<u64> {
    let of_rows = all::<Drawn>(world).into_iter().map(|drawn| drawn.0);
    world.singleton::<Vec<u64>>().unwrap().iter().copied().chain(of_rows).collect()
}

fn split_mix(mut state: u64) -> impl FnMut() -> u64 {
    move || {
        state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let word = (state ^ state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let word = (word ^ word >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        word ^ word >> 31
    }
}

fn xoshiro([mut a, mut b, mut c, mut d]: [u64; 4]) -> impl FnMut() -> u64 {
    move || {
        let output = a.wrapping_add(d).rotate_left(23).wrapping_add(a);
        (a, b, c, d) = (a ^ b ^ d, a ^ b ^ c, a ^ c ^ b << 17, (b ^ d).rotate_left(45));
        output
    }
}

fn first<const N: usize>(mut next: impl FnMut() -> u64) -> [u64; N] {
    std::array::from_fn(|_| next())
}

#[test]
fn the_generator_is_xoshiro256_plus_plus_seeded_by_split_mix_64() {
    // Outputs of the authors' C programs, as the rand_xoshiro crate lists them, vouch for the two functions above.
    assert_eq!(first(split_mix(1477776061723855037)), [1985237415132408290, 2979275885539914483, 13511426838097143398]);
    assert_eq!(
        first(xoshiro([1, 2, 3, 4])),
        [41943041, 58720359, 3588806011781223, 3591011842654386, 9228616714210784205, 9973669472204895162]
    );
    for seed in [0, 1, 42, u64::MAX] {
        let mut rng = Rng::from_seed(seed);
        assert_eq!(first::<100>(|| rng.next_u64()), first(xoshiro(first(split_mix(seed)))));
    }
}

/// Users' replays depend on these numbers. They were worked out apart from Heddle, in Python.
#[test]
fn the_streams_of_systems_and_rows_are_pinned() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let mut world = seeded(42);
        schedule.add(weather)?;
        schedule.add(each(wander))?;
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(draws(&world)[..3], [0x3b3b_d58c_54c7_b4e0, 0x98be_21f6_6c3e_282c, 0x7507_96b9_59ad_7016]);
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(draws(&world)[1], 0x9f64_c576_cca2_35ff);
        Ok(())
    })
}

fn two_ticks(mut schedule: Schedule, seed: u64, names: [&str; 2]) -> Result<Vec<u64>, Error> {
    let mut world = seeded(seed);
    schedule.add(weather.named(names[0]))?;
    schedule.add(each(wander).named(names[1]))?;
    (0..2).try_for_each(|_| schedule.tick(&mut world, 1.0)).map(|()| draws(&world))
}

#[test]
fn unrelated_systems_and_threads_change_no_stream() -> Outcome {
    let alone = two_ticks(Schedule::with_threads(1)?, 1, ["a", "b"])?;
    at_each_thread_count(|mut schedule| {
        schedule.add((|mut rng: Rng| _ = rng.next_u64()).named("stranger"))?;
        schedule.add(Group::new("G").add(each(wander).named("earlier")))?;
        assert_eq!(two_ticks(schedule, 1, ["a", "b"])?, alone);
        Ok(())
    })
}

#[test]
fn seed_name_tick_and_entity_each_change_the_stream() -> Outcome {
    let mut seen = BTreeSet::new();
    for (seed, names) in [(1, ["a", "b"]), (2, ["a", "b"]), (1, ["b", "a"])] {
        seen.extend(two_ticks(Schedule::with_threads(1)?, seed, names)?);
    }
    assert_eq!(seen.len(), 3 * 602);
    Ok(())
}

#[test]
fn each_fixed_step_and_each_run_has_its_own_stream() -> Outcome {
    fn note_rows(rows: Query<&Drawn>, mut draws: ResMut<Vec<u64>>) {
        draws.extend(rows.iter().map(|drawn| drawn.0));
    }

    at_each_thread_count(|mut schedule| {
        let mut world = seeded(1);
        let group = Group::new("G").fixed_step(0.25).add(weather).add(each(wander)).add(note_rows);
        schedule.add(group.mask(Mask::new(1)))?;
        schedule.add(weather.named("every run"))?;
        schedule.begin_tick(&mut world, 1.0)?;
        schedule.run(&mut world, Mask::new(1))?;
        schedule.run(&mut world, Mask::new(2))?;
        assert_eq!(BTreeSet::from_iter(draws(&world)).len(), 4 * 601 + 2);
        Ok(())
    })
}

#[test]
fn a_loop_gets_the_streams_of_a_row_system() -> Outcome {
    fn by_loop(mut rows: Query<(Entity, &mut Drawn)>, mut rng: Rng) {
        rng.next_u64();
        rows.par_for_each(|(entity, drawn)| drawn.0 = rng.for_entity(entity).next_u64());
    }

    let (mut expected, mut serial) = (seeded(5), Schedule::with_threads(1)?);
    serial.add(each(wander))?;
    serial.tick(&mut expected, 1.0)?;
    at_each_thread_count(|mut schedule| {
        let mut world = seeded(5);
        schedule.add(by_loop.named("wander"))?;
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(draws(&world), draws(&expected));
        Ok(())
    })
}

#[test]
fn two_systems_cannot_share_a_stream() -> Outcome {
    let mut schedule = Schedule::with_threads(1)?;
    let holder = schedule.add(weather)?;
    for _ in 0..2 {
        assert!(message(schedule.add(weather)).contains("rename one with `.named(..)`"));
    }
    schedule.remove(holder)?;
    schedule.add(weather).map(drop)
}

/// Asserts that `draw` lands in each of `N` bins about equally often: within five standard deviations.
#[track_caller]
fn assert_even<const N: usize>(mut draw: impl FnMut(&mut Rng) -> usize) {
    let (mut rng, mut bins) = (Rng::from_seed(7), [0u32; N]);
    (0..N * 2500).for_each(|_| bins[draw(&mut rng)] += 1);
    assert!(bins.iter().all(|bin| bin.abs_diff(2500) < 250), "{bins:?}");
}

#[test]
fn ranges_are_covered_evenly() {
    assert_even::<7>(|rng| (rng.range(-3..4) + 3) as usize);
    assert_even::<6>(|rng| rng.range(1..=6) - 1);
    assert_even::<4>(|rng| (rng.range(0..=u64::MAX) >> 62) as usize);
    assert_even::<2>(|rng| usize::from(rng.range(i8::MIN..=i8::MAX) < 0));
    assert_even::<5>(|rng| (i32::from(rng.range(i8::MIN..i8::MAX)) + 128) as usize / 51);
    assert_even::<2>(|rng| usize::from(rng.range(i64::MIN..i64::MAX) < 0));
    // A plain remainder would favour the first third, and a plain product the multiples of three.
    assert_even::<3>(|rng| (rng.range(0..3u64 << 62) >> 62) as usize);
    assert_even::<3>(|rng| (rng.range(0..3u64 << 62) % 3) as usize);
    assert_even::<8>(|rng| (rng.range(-4.0..4.0f32).floor() + 4.0) as usize);
    assert_even::<8>(|rng| (rng.range(0.0..1.0f64) * 8.0) as usize);
    assert_even::<2>(|rng| usize::from(rng.chance(0.5)));
    assert_even::<6>(|rng| {
        let mut items = [0, 1, 2];
        rng.shuffle(&mut items);
        items[0] * 2 + usize::from(items[1] < items[2])
    });
}

#[test]
fn a_range_never_gives_its_end() {
    let mut rng = Rng::from_seed(0);
    for _ in 0..1000 {
        assert_eq!((rng.range(1.0..1.0f32.next_up()), rng.range(254..255u8)), (1.0, 254));
        assert!(rng.chance(1.0) && !rng.chance(0.0));
    }
}

#[test]
#[should_panic(expected = "empty range")]
fn an_empty_range_panics() {
    Rng::from_seed(0).range(3..3);
}

#[test]
#[should_panic(expected = "not finite")]
fn an_endless_range_panics() {
    Rng::from_seed(0).range(f32::MIN..f32::MAX);
}

#[test]
fn two_conditions_with_one_name_draw_different_numbers() {
    let draws = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let condition = |draws: std::sync::Arc<std::sync::Mutex<Vec<u64>>>| {
        move |mut rng: Rng| {
            draws.lock().unwrap().push(rng.next_u64());
            true
        }
    };
    let mut schedule = Schedule::new();
    schedule.add((|| {}).run_if(condition(draws.clone())).run_if(condition(draws.clone()))).unwrap();
    schedule.tick(&mut World::new(), 1.0).unwrap();
    assert!(matches!(draws.lock().unwrap()[..], [first, second] if first != second));
}
