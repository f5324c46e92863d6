//! Panics, nested ticks and the user's own pool, on several threads. A hang here is a failure.

use heddle_ecs::prelude::*;
use heddle_ecs::{Dispatch, Error, Scatter};
use heddle_tests::{THREADS, eager_schedule};
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const ROWS: usize = 12;

struct Count(usize);
struct Other(usize);
/// Its `Arc` counts the values that exist.
struct Held(#[expect(dead_code)] Arc<Trip>);
struct Flag;

impl Component for Count {}
impl Component for Other {}
impl Component for Held {}
impl Component for Flag {
    const STORAGE: Storage = Storage::Packed;
}

/// A fuse that threads share.
struct Trip {
    calls: AtomicUsize,
    failing: usize,
}

impl Trip {
    fn call(&self) {
        if self.calls.fetch_add(1, Relaxed) == self.failing {
            resume_unwind(Box::new("tripped"));
        }
    }
}

fn counters(rows: usize) -> World {
    let mut world = World::new();
    world.spawn_batch((0..rows).map(|_| (Count(0), Other(0))));
    world
}

fn counts(world: &World) -> Vec<usize> {
    world.query::<&Count>().iter().map(|count| count.0).collect()
}

/// One system for each way of sharing a loop, each calling the fuse once a row.
fn loops() -> Group {
    type Fuse<'w> = Res<'w, Arc<Trip>>;
    let record = |mut rows: Query<&Other>, trip: Fuse, mut commands: Commands| {
        rows.par_for_each_with(&mut commands, |_, commands| {
            commands.spawn(Held(trip.clone()));
            trip.call();
        });
    };
    let scatter = |mut rows: Query<(Entity, &mut Other)>, trip: Fuse| {
        let mut scatter = Scatter::new();
        rows.par_emit(&mut scatter, |(entity, _), out| {
            out.emit(entity, Held(trip.clone()));
            trip.call();
        });
        rows.par_absorb(&mut scatter, |_, _| trip.call());
    };
    let gather = |mut rows: Query<&mut Count>, trip: Fuse| {
        let hold = |_: &mut Count| (trip.call(), Held(trip.clone())).1;
        rows.par_collect(&mut Vec::new(), |count| Some(hold(count)));
        let mut roomy = Vec::with_capacity(rows.count());
        rows.par_collect(&mut roomy, |count| Some(hold(count)).filter(|_| count.0 % 3 != 0));
        rows.par_reduce(hold, |first, _| first);
        rows.par_propagate(|_, _| trip.call());
    };
    Group::new("loops")
        .add(each(|_: &mut Count, trip: Fuse| trip.call()))
        .add(each(|_: &Count, trip: Fuse, mut commands: Commands| {
            commands.spawn(Held(trip.clone()));
            trip.call();
        }))
        .add(record)
        .add(scatter)
        .add(gather)
        .add(each(|count: &mut Count| count.0 += 1))
}

/// Each call in each sort of parallel loop panics in turn: one system fails, no value leaks, and the next tick is
/// whole.
#[test]
fn any_row_of_any_loop_may_panic() {
    for threads in THREADS {
        let mut schedule = eager_schedule(threads);
        schedule.add(loops()).unwrap();
        for failing in 0..8 * ROWS {
            let (mut world, trip) = (counters(ROWS), Arc::new(Trip { calls: AtomicUsize::new(0), failing }));
            world.set_singleton(trip.clone());

            let Err(Error::Systems { mut failures, .. }) = schedule.tick(&mut world, 1.0) else { panic!("no failure") };
            assert_eq!(failures.pop().unwrap().into_panic().unwrap().downcast_ref(), Some(&"tripped"));
            assert!(failures.is_empty());
            // A failed system's commands go together.
            let held = world.query::<&Held>().count();
            assert!(held == ROWS || held == 2 * ROWS, "{held} values");
            assert_eq!(Arc::strong_count(&trip), 2 + held);

            schedule.tick(&mut world, 1.0).unwrap();
            assert_eq!((counts(&world), world.query::<&Held>().count()), (vec![2; ROWS], held + 2 * ROWS));
            drop(world);
            assert_eq!(Arc::strong_count(&trip), 1);
        }
    }
}

/// Two systems that a packed type proves disjoint write alternate rows of one watched column, and no mark is lost.
#[test]
fn systems_that_share_a_column_lose_no_mark() {
    for threads in THREADS {
        let (mut world, mut schedule) = (counters(1000), eager_schedule(threads));
        let entities: Vec<_> = world.entities().collect();
        entities.iter().step_by(2).for_each(|&entity| world.insert(entity, Flag).unwrap());
        schedule.add(|mut rows: Query<&mut Count, With<Flag>>| rows.par_for_each(|count| count.0 += 1)).unwrap();
        schedule.add(|mut rows: Query<&mut Count, Without<Flag>>| rows.par_for_each(|count| count.0 += 1)).unwrap();
        schedule.add(each(|other: &mut Other| other.0 += 1).filter::<Changed<Count>>()).unwrap();

        (0..20).for_each(|_| schedule.tick(&mut world, 1.0).unwrap());

        assert!(world.query::<(&Count, &Other)>().iter().all(|(count, other)| (count.0, other.0) == (20, 20)));
    }
}

fn counting(mut schedule: Schedule) -> Schedule {
    schedule.set_dispatch(Dispatch::Always);
    schedule.add(each(|count: &mut Count| count.0 += 1)).unwrap();
    schedule.add(|mut others: Query<&mut Other>| others.par_for_each(|other| other.0 += 1)).unwrap();
    schedule
}

/// Each row of a parallel loop holds a world, which it ticks on the same threads as the outer tick.
#[test]
fn rows_may_tick_worlds_on_the_same_threads() {
    struct Inner(std::sync::Mutex<(World, Schedule)>);
    impl Component for Inner {}

    for threads in THREADS {
        let (mut world, mut schedule) = (World::new(), eager_schedule(threads));
        for _ in 0..6 {
            let mut inner = crate::serial_schedule();
            inner.set_parallel(schedule.parallel().clone());
            world.spawn(Inner((counters(ROWS), counting(inner)).into()));
        }
        let tick = |inner: &mut Inner| {
            let (world, schedule) = inner.0.get_mut().unwrap();
            schedule.tick(world, 1.0)
        };
        schedule.add(each(tick)).unwrap();

        (0..20).for_each(|_| schedule.tick(&mut world, 1.0).unwrap());

        world.query::<&Inner>().for_each(|inner| assert_eq!(counts(&inner.0.lock().unwrap().0), [20; ROWS]));
    }
}

/// Every worker of the user's pool is busy ticking a schedule that uses that very pool, or one of its own.
#[test]
fn a_tick_may_start_inside_the_users_pool() {
    for workers in [1, 2, 4] {
        let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(workers).build().unwrap());
        pool.broadcast(|_| {
            for schedule in [Schedule::with_pool(pool.clone()), eager_schedule(2)] {
                let (mut world, mut schedule) = (counters(ROWS), counting(schedule));
                schedule.add(each(|_: &Other| assert_eq!(rayon::join(|| 1, || 2), (1, 2)))).unwrap();
                (0..20).for_each(|_| schedule.tick(&mut world, 1.0).unwrap());
                assert_eq!(counts(&world), [20; ROWS]);
            }
        });
    }
}

/// A buffer and a schedule are leaked with work in them, and the world that they had met goes on.
#[test]
fn a_leaked_schedule_or_buffer_does_not_hold_the_world() {
    let (mut world, mut leaked, mut buffer) = (counters(ROWS), counting(eager_schedule(2)), CommandBuffer::new());
    leaked.begin_tick(&mut world, 1.0).unwrap();
    leaked.run(&mut world, Mask::ALL).unwrap();
    buffer.spawn(Count(9));
    std::mem::forget((leaked, buffer));

    counting(eager_schedule(2)).tick(&mut world, 1.0).unwrap();

    assert_eq!(counts(&world), [2; ROWS]);
}
