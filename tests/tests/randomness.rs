//! `Rng`'s distributions, its streams by id, and `Rng` as state.

use heddle_ecs::prelude::*;
use heddle_ecs::{Format, StateHash, StateHasher, state_hash};
use heddle_tests::{THREADS, eager_schedule};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::panic::catch_unwind;

const DRAWS: usize = 100_000;

/// Checks the mean and the variance of many draws, each to within five standard errors.
#[track_caller]
fn assert_moments(mean: f64, variance: f64, excess_kurtosis: f64, mut draw: impl FnMut(&mut Rng) -> f64) {
    let mut rng = Rng::from_seed(1);
    let scores = Vec::from_iter((0..DRAWS).map(|_| (draw(&mut rng) - mean) / variance.sqrt()));
    let count = DRAWS as f64;
    let first = scores.iter().sum::<f64>() / count;
    let second = scores.iter().map(|score| score * score).sum::<f64>() / count;
    assert!(first.abs() < 5.0 / count.sqrt(), "the mean is {first} deviations from {mean}");
    let error = ((excess_kurtosis + 2.0) / count).sqrt();
    assert!((second - 1.0).abs() < 5.0 * error, "the variance is {second} times {variance}");
}

/// Checks by Pearson's test that each index is drawn as often as `probabilities` say. Rare ones count as one class.
#[track_caller]
fn assert_frequencies(probabilities: &[f64], mut draw: impl FnMut(&mut Rng) -> usize) {
    let mut rng = Rng::from_seed(2);
    let mut counts = vec![0.0; probabilities.len()];
    for _ in 0..DRAWS {
        let index = draw(&mut rng);
        assert!(probabilities[index] > 0.0, "{index} should be impossible");
        counts[index] += 1.0;
    }
    let mut classes = vec![(0.0, 0.0)];
    for (&probability, &count) in probabilities.iter().zip(&counts) {
        let expected = probability * DRAWS as f64;
        if expected >= 10.0 {
            classes.push((expected, count));
        } else {
            classes[0] = (classes[0].0 + expected, classes[0].1 + count);
        }
    }
    classes.retain(|&(expected, _)| expected > 0.0);
    let chi_squared: f64 = classes.iter().map(|(expected, count)| (count - expected).powi(2) / expected).sum();
    let freedom = (classes.len() - 1) as f64;
    assert!(chi_squared < freedom + 5.0 * (2.0 * freedom).sqrt(), "χ² is {chi_squared} with {freedom} degrees");
}

/// The logarithms of 0!, 1! and so on up to `last`!.
fn log_factorials(last: usize) -> Vec<f64> {
    let mut logs = vec![0.0];
    for number in 1..=last {
        logs.push(logs[number - 1] + (number as f64).ln());
    }
    logs
}

#[test]
fn normal_numbers_have_the_moments_and_the_shape_of_a_bell_curve() {
    assert_moments(-3.0, 6.25, 0.0, |rng| rng.normal(-3.0, 2.5));
    // The shares of the standard normal distribution between whole deviations, from its tables.
    let shares = [0.001_350, 0.021_400, 0.135_905, 0.341_345, 0.341_345, 0.135_905, 0.021_400, 0.001_350];
    assert_frequencies(&shares, |rng| rng.normal(4.0, 1.0).clamp(0.0, 7.0) as usize);
}

#[test]
fn exponential_numbers_halve_in_every_half_life() {
    assert_moments(4.0, 16.0, 6.0, |rng| rng.exponential(0.25));
    let shares = Vec::from_iter((1..60).map(|halvings| 0.5_f64.powi(halvings)));
    assert_frequencies(&shares, |rng| rng.exponential(std::f64::consts::LN_2) as usize);
}

#[test]
fn poisson_counts_come_as_often_as_their_formula_says() {
    let factorials = log_factorials(2000);
    for mean in [0.05_f64, 1.0, 9.99, 10.0, 17.3, 1000.0] {
        let shares = Vec::from_iter((0..2000).map(|k| (k as f64 * mean.ln() - mean - factorials[k]).exp()));
        assert_frequencies(&shares, |rng| rng.poisson(mean) as usize);
    }
}

#[test]
fn binomial_counts_come_as_often_as_their_formula_says() {
    let factorials = log_factorials(3000);
    for (n, p) in [(1, 0.3_f64), (19, 0.5), (20, 0.5), (30, 0.9), (1000, 0.0099), (1000, 0.01), (3000, 0.77)] {
        let log_ways = |k: usize| factorials[n] - factorials[k] - factorials[n - k];
        let share = |k: usize| (log_ways(k) + k as f64 * p.ln() + (n - k) as f64 * (1.0 - p).ln()).exp();
        assert_frequencies(&Vec::from_iter((0..=n).map(share)), |rng| rng.binomial(n as u64, p) as usize);
    }
}

#[test]
fn huge_counts_keep_their_moments() {
    for size in [1e6, 1e11, 1e15] {
        assert_moments(size, size, 0.0, |rng| rng.poisson(size) as f64);
        assert_moments(size * 0.25, size * 0.1875, 0.0, |rng| rng.binomial(size as u64, 0.25) as f64);
        for mean in [2.0, 30.0] {
            assert_moments(mean, mean, 1.0 / mean, |rng| rng.binomial(size as u64, mean / size) as f64);
        }
    }
}

#[test]
fn an_index_comes_as_often_as_its_weight_says() {
    assert_frequencies(&[0.0, 0.5, 0.0, 0.125, 0.375, 0.0], |rng| rng.weighted(&[0, 4, 0, 1, 3, 0]));
    assert_frequencies(&[0.25, 0.75], |rng| rng.weighted(&[1e-300, 3e-300]));
    assert_frequencies(&[0.25, 0.75], |rng| rng.weighted(&[0.5_f32, 1.5]));
}

#[test]
fn certain_outcomes_always_happen() {
    let mut rng = Rng::from_seed(3);
    for _ in 0..100 {
        assert_eq!(rng.normal(1.5, 0.0), 1.5);
        assert_eq!(rng.poisson(0.0), 0);
        assert_eq!([rng.binomial(0, 0.4), rng.binomial(70, 0.0), rng.binomial(70, 1.0)], [0, 0, 70]);
        assert_eq!(rng.weighted(&[0.0, f64::from_bits(1), 0.0]), 1);
    }
}

/// The values come from a separate implementation in Python, with the C library's `log` and `lgamma`.
#[test]
fn draws_have_their_pinned_values() {
    fn first<T, const N: usize>(draw: impl Fn(&mut Rng) -> T) -> [T; N] {
        let mut rng = Rng::from_seed(42);
        std::array::from_fn(|_| draw(&mut rng))
    }
    let normals = [0.9813983900724988, 1.3403256427520227, -0.9642205062941389, 0.19622652967452645];
    assert_eq!(first(|rng| rng.normal(0.0, 1.0)), normals);
    let times = [0.10271005603393422, 0.571562668279911, 0.00811847018961998, 0.17752698768439062];
    assert_eq!(first(|rng| rng.exponential(2.0)), times);
    assert_eq!(first(|rng| rng.poisson(3.5)), [5, 2, 8, 4, 5, 4, 1, 4]);
    assert_eq!(first(|rng| rng.poisson(1000.0)), [1032, 1029, 958, 1005, 1017, 991, 971, 1007]);
    assert_eq!(first(|rng| rng.binomial(20, 0.25)), [7, 4, 9, 6, 7, 5, 3, 5]);
    assert_eq!(first(|rng| rng.binomial(5000, 0.7)), [3467, 3470, 3543, 3495, 3483, 3509, 3529, 3493]);
    assert_eq!(first(|rng| rng.weighted(&[5, 0, 3, 2])), [3, 0, 3, 2, 2, 2, 0, 2]);
    // One point that was wrongly accepted or rejected would change these sums.
    assert_eq!(first(|rng| (0..100_000).map(|_| rng.poisson(12.5)).sum::<u64>()), [1_251_281]);
    assert_eq!(first(|rng| (0..100_000).map(|_| rng.binomial(40, 0.3)).sum::<u64>()), [1_200_301]);
}

#[test]
fn a_bad_argument_is_named_in_the_panic() {
    let cases: [(fn(&mut Rng), &str); 17] = [
        (|rng| _ = rng.normal(f64::NAN, 1.0), "the mean NaN"),
        (|rng| _ = rng.normal(0.0, -1.0), "the standard deviation -1"),
        (|rng| _ = rng.normal(0.0, f64::INFINITY), "the standard deviation inf"),
        (|rng| _ = rng.exponential(0.0), "the rate 0"),
        (|rng| _ = rng.exponential(f64::NAN), "the rate NaN"),
        (|rng| _ = rng.poisson(-0.5), "the mean -0.5: it must be from 0 to 1e15"),
        (|rng| _ = rng.poisson(f64::NAN), "the mean NaN"),
        (|rng| _ = rng.poisson(1e300), "the mean 1e300"),
        (|rng| _ = rng.binomial(5, 1.5), "the probability 1.5"),
        (|rng| _ = rng.binomial(5, f64::NAN), "the probability NaN"),
        (|rng| _ = rng.binomial(u64::MAX, 0.5), "18446744073709551615 trials"),
        (|rng| _ = rng.weighted::<f64>(&[]), "the 0 weights add up to 0"),
        (|rng| _ = rng.weighted(&[0, 0]), "the 2 weights add up to 0"),
        (|rng| _ = rng.weighted(&[3, -1]), "weight 1 is -1"),
        (|rng| _ = rng.weighted(&[f64::NAN]), "weight 0 is NaN"),
        (|rng| _ = rng.weighted(&[1.0, f64::INFINITY]), "weight 1 is inf"),
        (|rng| _ = rng.weighted(&[f64::MAX; 2]), "add up to inf"),
    ];
    for (draw, expected) in cases {
        let message: String = *catch_unwind(|| draw(&mut Rng::from_seed(0))).unwrap_err().downcast().unwrap();
        assert!(message.contains(expected), "{message}");
    }
}

#[derive(Clone)]
struct Agent {
    id: u64,
    drawn: u64,
}
impl Component for Agent {}

fn draw_by_row(agent: &mut Agent, rng: Rng) {
    agent.drawn = rng.for_id(agent.id).next_u64();
}

fn draw_by_loop(mut agents: Query<&mut Agent>, rng: Rng) {
    agents.par_for_each(|agent| agent.drawn = rng.for_id(agent.id).next_u64());
}

fn world_of(ids: impl Iterator<Item = u64>) -> World {
    let mut world = World::with_seed(5);
    world.spawn_batch(ids.map(|id| Agent { id, drawn: 0 }));
    world
}

/// Ticks, and returns what the agents with ids below 100 drew.
fn draws(schedule: &mut Schedule, world: &mut World) -> BTreeMap<u64, u64> {
    schedule.tick(world, 1.0).unwrap();
    world.query::<&Agent>().iter().filter(|agent| agent.id < 100).map(|agent| (agent.id, agent.drawn)).collect()
}

#[test]
fn draws_by_id_depend_on_neither_other_spawns_nor_threads_nor_the_kind_of_system() {
    let mut plain = eager_schedule(1);
    plain.add(draw_by_loop.named("draw")).unwrap();
    let mut world = world_of(0..100);
    let expected = [draws(&mut plain, &mut world), draws(&mut plain, &mut world)];
    assert_eq!(BTreeSet::from_iter(expected.iter().flat_map(BTreeMap::values)).len(), 200);

    for threads in THREADS {
        let mut schedule = eager_schedule(threads);
        schedule.add(each(draw_by_row).named("draw")).unwrap();
        let mut crowded = world_of((0..130).rev());
        assert_eq!([draws(&mut schedule, &mut crowded), draws(&mut schedule, &mut crowded)], expected);
    }
}

#[test]
fn an_id_sets_aside_the_entity_but_not_a_key() {
    let entity = World::new().spawn(());
    let rng = Rng::from_seed(9);
    assert_eq!(rng.for_id(4), rng.for_key(4));
    assert_eq!(rng.for_entity(entity).for_id(4), rng.for_id(4));
    assert_ne!(rng.for_key(1).for_id(4), rng.for_key(2).for_id(4));
    assert_eq!(rng.for_entity(entity), rng.for_key(entity.to_raw()));
}

#[test]
fn worlds_from_one_snapshot_go_their_own_ways_once_they_are_reseeded() {
    let mut registry = Registry::new();
    registry.component::<Agent>("agent");
    let snapshot = world_of(0..100).snapshot(&registry).unwrap();
    let future = |mut world: World| {
        let mut schedule = eager_schedule(2);
        schedule.add(each(draw_by_row)).unwrap();
        draws(&mut schedule, &mut world)
    };
    let reseeded = |seed| {
        let mut world = World::new();
        world.restore(&registry, &snapshot).unwrap();
        world.set_seed(seed);
        assert_eq!(world.seed(), seed);
        world
    };
    let mut born_with_six = World::with_seed(6);
    born_with_six.spawn_batch((0..100).map(|id| Agent { id, drawn: 0 }));
    assert_eq!(future(reseeded(6)), future(born_with_six));
    assert_ne!(future(reseeded(6)), future(reseeded(5)));
}

#[derive(Clone, Serialize, Deserialize)]
struct Dice(Rng);
state_hash!(Dice(rng));

#[test]
fn a_saved_rng_goes_on_as_the_original_would() {
    let mut registry = Registry::new();
    registry.singleton::<Dice>("dice").hashed().saved();
    let mut world = World::new();
    let mut rng = Rng::from_seed(11).for_entity(world.spawn(()));
    rng.next_u64();
    world.set_singleton(Dice(rng.clone()));
    let go_on = |mut rng: Rng| [rng.next_u64(), rng.for_key(1).next_u64(), rng.for_id(1).next_u64()];
    for format in [Format::Binary, Format::Json] {
        let mut loaded = World::new();
        loaded.load(&registry, &world.save(&registry, format).unwrap()).unwrap();
        assert_eq!(go_on(loaded.singleton::<Dice>().unwrap().0.clone()), go_on(rng.clone()));
        assert_eq!(loaded.state_hash(&registry).unwrap(), world.state_hash(&registry).unwrap());
    }
}

/// The state is the first four outputs of SplitMix64 from 42.
const STATE: [u64; 4] = [13679457532755275413, 2949826092126892291, 5139283748462763858, 6349198060258255764];

#[test]
fn an_rng_is_written_as_its_keys_and_state_and_a_dead_state_is_refused() {
    let written = |state| serde_json::json!({"key": 42, "id_key": 42, "state": state});
    assert_eq!(serde_json::to_value(Rng::from_seed(42)).unwrap(), written(STATE));
    let error = serde_json::from_value::<Rng>(written([0; 4])).unwrap_err();
    assert!(error.to_string().contains("never all zeros"), "{error}");
}

fn hash(value: &impl StateHash) -> u64 {
    let mut hasher = StateHasher::new();
    hasher.write(value);
    hasher.finish()
}

#[test]
fn an_rng_is_hashed_as_its_keys_and_state() {
    let mut rng = Rng::from_seed(42);
    assert_eq!(hash(&rng), hash(&(42u64, 42u64, STATE)));
    rng.next_u64();
    assert_ne!(hash(&rng), hash(&Rng::from_seed(42)));
}

#[cfg(feature = "rand")]
#[test]
fn the_rand_crates_draw_from_the_same_stream() {
    use rand::{Rng as _, RngExt};

    let mut own = Rng::from_seed(8);
    let mut lent = own.clone();
    assert_eq!(lent.random::<u64>(), own.next_u64());
    assert_eq!(u64::from(lent.next_u32()), own.next_u64() >> 32);
    let mut bytes = [0; 11];
    lent.fill_bytes(&mut bytes);
    assert_eq!(bytes[..], [own.next_u64().to_le_bytes(), own.next_u64().to_le_bytes()].concat()[..11]);

    let gamma = rand_distr::Gamma::new(3.0, 2.0).unwrap();
    assert_moments(6.0, 12.0, 2.0, |rng| rng.sample(gamma));
}
