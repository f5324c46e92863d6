//! Claims: capacities hold, priorities count, draws are fair, and threads change nothing.

use heddle_ecs::prelude::*;
use heddle_ecs::{Claims, Dispatch, Outcome};
use heddle_tests::{THREADS, eager_schedule};
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[derive(Component, Clone, Debug, PartialEq)]
struct Bidder {
    wants: u32,
    priority: u8,
    told: Vec<Outcome<u32>>,
}

#[derive(Component)]
struct Late;

fn bidder(wants: u32, priority: u8) -> Bidder {
    Bidder { wants, priority, told: Vec::new() }
}

fn eager(threads: usize) -> Parallel {
    let mut parallel = Parallel::with_threads(threads).unwrap();
    parallel.set_dispatch(Dispatch::Always);
    parallel
}

/// Has all of `bidders` bid, and returns them as they have been told.
fn contest(bidders: &[Bidder], threads: usize, seed: u64, capacity: impl Fn(u32) -> usize + Sync) -> Vec<Bidder> {
    let mut world = World::new();
    world.spawn_batch(bidders.iter().cloned());
    let threads = eager(threads);
    let mut claims = Claims::new();
    let mut query = world.query_mut::<&mut Bidder>().on(&threads);
    query.par_bid_with_priority(&mut claims, |bidder| Some((bidder.wants, bidder.priority)));
    let outcomes = claims.settle(&mut Rng::from_seed(seed), capacity);
    query.par_for_each_outcome(&outcomes, |bidder, outcome| bidder.told.push(outcome));
    query.iter().cloned().collect()
}

fn has_won(bidder: &Bidder) -> bool {
    match bidder.told[..] {
        [Outcome::Won(target)] if target == bidder.wants => true,
        [Outcome::Lost(target)] if target == bidder.wants => false,
        _ => panic!("a bidder is told once, about its own target: {bidder:?}"),
    }
}

#[test]
fn each_cell_has_one_winner_wherever_its_row_is_and_at_any_thread_count() {
    let bidders: Vec<_> = (0..100_000).map(|row| bidder(row % 1000, 0)).collect();
    let told = contest(&bidders, 1, 7, |_| 1);

    let winning_rows: Vec<_> = (0..told.len()).filter(|&row| has_won(&told[row])).collect();
    let cells: BTreeSet<_> = winning_rows.iter().map(|&row| told[row].wants).collect();
    assert_eq!((winning_rows.len(), cells.len()), (1000, 1000));
    // A tenth of the rows expects 100 winners, with a standard deviation of 9.5.
    for tenth in 0..10 {
        let winners = winning_rows.iter().filter(|&&row| row / 10_000 == tenth).count();
        assert!((65..=135).contains(&winners), "{winners} winners in tenth {tenth}");
    }
    for threads in &THREADS[1..] {
        assert!(contest(&bidders, *threads, 7, |_| 1) == told, "{threads} threads");
    }
}

#[test]
fn every_pair_of_four_rivals_wins_two_places_equally_often() {
    let mut wins = BTreeMap::<Vec<bool>, u32>::new();
    for seed in 0..3000 {
        let told = contest(&vec![bidder(0, 0); 4], 1, seed, |_| 2);
        *wins.entry(told.iter().map(has_won).collect()).or_default() += 1;
    }
    // Each of the six pairs expects 500, with a standard deviation of 20.
    assert_eq!(wins.len(), 6);
    assert!(wins.values().all(|count| (425..=575).contains(count)), "{wins:?}");
}

#[test]
fn places_go_to_the_highest_priorities_up_to_each_capacity() {
    let mut rng = Rng::from_seed(1);
    let bidders: Vec<_> = (0..10_000).map(|_| bidder(rng.range(0..2000), rng.range(0..4))).collect();
    let capacity = |target| if target == 5 { usize::MAX } else { target as usize % 7 };
    for threads in THREADS {
        let mut by_target = BTreeMap::<u32, Vec<_>>::new();
        for bidder in contest(&bidders, threads, 2, capacity) {
            by_target.entry(bidder.wants).or_default().push((bidder.priority, has_won(&bidder)));
        }
        for (target, mut rivals) in by_target {
            rivals.sort_by(|a, b| b.cmp(a));
            for (rank, &(_, has_won)) in rivals.iter().enumerate() {
                assert_eq!(has_won, rank < capacity(target), "target {target}: {rivals:?}");
            }
        }
    }
}

#[test]
fn a_sheep_feeds_only_one_of_the_wolves_that_want_it() {
    #[derive(Component)]
    struct Wolf {
        prey: Entity,
        meals: usize,
    }

    fn hunt(mut wolves: Query<&mut Wolf>, mut claims: Local<Claims<Entity>>, mut rng: Rng, mut commands: Commands) {
        wolves.par_bid(&mut claims, |wolf| Some(wolf.prey));
        let outcomes = claims.settle(&mut rng, |_| 1);
        wolves.par_for_each_outcome(&outcomes, |wolf, outcome| {
            wolf.meals += usize::from(matches!(outcome, Outcome::Won(_)));
        });
        for (_, sheep) in outcomes.winners() {
            commands.despawn(sheep);
        }
    }

    for threads in THREADS {
        let mut world = World::new();
        let sheep = world.spawn_batch((0..500).map(|_| ()));
        world.spawn_batch((0..3000).map(|n| Wolf { prey: sheep[n % 400], meals: 0 }));
        let mut schedule = eager_schedule(threads);
        schedule.add(hunt).unwrap();
        schedule.tick(&mut world, 1.0).unwrap();

        assert_eq!(world.query::<&Wolf>().iter().map(|wolf| wolf.meals).sum::<usize>(), 400);
        assert_eq!((world.len(), schedule.skipped_commands()), (3100, 0));
    }
}

#[test]
fn several_queries_compete_and_an_entity_that_bids_twice_is_told_twice() {
    let mut world = World::new();
    let early = world.spawn(bidder(1, 0));
    let late = world.spawn((bidder(2, 0), Late));
    let threads = eager(3);
    let mut claims = Claims::new();
    world.query::<&Bidder>().on(&threads).par_bid_with_priority(&mut claims, |bidder| Some((bidder.wants, 0)));
    world.query::<&Late>().on(&threads).par_bid_with_priority(&mut claims, |_| Some((1, 9)));

    let outcomes = claims.settle(&mut Rng::from_seed(0), |_| 1);
    assert!(outcomes.winners().eq([(late, 2), (late, 1)]));
    assert!(outcomes.losers().eq([(early, 1)]));
    let mut latecomers = world.query_mut::<&mut Bidder>().filter::<With<Late>>().on(&threads);
    latecomers.par_for_each_outcome(&outcomes, |bidder, outcome| bidder.told.push(outcome));
    assert_eq!(world.get::<Bidder>(late).unwrap().told, [Outcome::Won(2), Outcome::Won(1)]);
    assert_eq!(world.get::<Bidder>(early).unwrap().told, []);

    let outcomes = claims.settle(&mut Rng::from_seed(0), |_| 1);
    assert_eq!(outcomes.winners().chain(outcomes.losers()).count(), 0);
}

#[test]
fn a_panic_while_bidding_or_settling_leaves_no_bid_behind() {
    let mut world = World::new();
    world.spawn_batch((0..5000).map(|row| bidder(row, 0)));
    for threads in THREADS.map(eager) {
        let query = world.query::<&Bidder>().on(&threads);
        let mut claims = Claims::new();
        let mut rng = Rng::from_seed(0);
        let choose = |bidder: &Bidder| if bidder.wants == 4000 { panic!("no choice") } else { Some(bidder.wants) };
        assert!(catch_unwind(AssertUnwindSafe(|| query.par_bid(&mut claims, choose))).is_err());
        assert_eq!(claims.settle(&mut rng, |_| 1).winners().count(), 0);

        query.par_bid(&mut claims, |bidder| Some(bidder.wants));
        assert!(catch_unwind(AssertUnwindSafe(|| drop(claims.settle(&mut rng, |_| panic!("no capacity"))))).is_err());
        query.par_bid(&mut claims, |bidder| Some(bidder.wants));
        let outcomes = claims.settle(&mut rng, |_| 1);
        assert_eq!((outcomes.winners().count(), outcomes.losers().count()), (5000, 0));
    }
}

#[test]
fn a_priority_whose_drop_panics_cannot_make_one_loop_of_two() {
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    struct Fuse(bool);
    impl Drop for Fuse {
        fn drop(&mut self) {
            assert!(!self.0, "the fuse is lit");
        }
    }
    #[derive(Component)]
    struct Number(u32);
    fn fails(work: impl FnOnce()) -> bool {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err()
    }

    let mut world = World::new();
    world.spawn_batch((0..4).map(Number));
    let mut rng = Rng::from_seed(0);
    let mut claims = Claims::new();
    let bid = |claims: &mut _, below| {
        world.query::<&Number>().par_bid_with_priority(claims, |number| (number.0 < below).then(|| (0, Fuse(false))));
    };
    bid(&mut claims, 4);
    assert!(fails(|| {
        let light_then_fail = |number: &Number| if number.0 == 0 { Some((0, Fuse(true))) } else { panic!("no bid") };
        world.query::<&Number>().par_bid_with_priority(&mut claims, light_then_fail);
    }));
    assert!(fails(|| drop(claims.settle(&mut rng, |_| 9))));

    // Ends that outlived their bids would now reach past these, or across two loops.
    bid(&mut claims, 1);
    let outcomes = claims.settle(&mut rng, |_| 9);
    let told = std::sync::atomic::AtomicUsize::new(0);
    world
        .query_mut::<&mut Number>()
        .par_for_each_outcome(&outcomes, |_, _| _ = told.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
    assert_eq!(told.into_inner(), outcomes.winners().count());
}
