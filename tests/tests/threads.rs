//! What runs on the caller's thread also runs on a worker's.

use heddle_ecs::prelude::*;
use heddle_ecs::{Dispatch, Error};
use heddle_tests::{THREADS, eager_schedule};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Barrier, mpsc};
use std::time::Duration;
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

const MIB: usize = 1 << 20;

struct Cell(usize);
impl Component for Cell {}

/// Recurses until `bytes` of stack are in use, and returns how many that was.
fn use_stack(bytes: usize) -> usize {
    fn descend(top: usize, bytes: usize) -> usize {
        let frame = std::hint::black_box([0u8; 1024]);
        let used = top.abs_diff(frame.as_ptr().addr());
        if used >= bytes { used } else { std::hint::black_box(descend(top, bytes)) }
    }
    let top = 0u8;
    descend(std::ptr::from_ref(&top).addr(), bytes)
}

/// Runs `work` once on each worker, and returns the results.
fn on_every_worker(mut parallel: Parallel, work: impl Fn() -> usize + Sync) -> Vec<usize> {
    parallel.set_dispatch(Dispatch::Always);
    let caller = std::thread::current().id();
    let all = Barrier::new(parallel.threads());
    let mut results = vec![None; parallel.threads()];
    parallel.for_each(&mut results, |_, result| {
        all.wait();
        if std::thread::current().id() != caller {
            *result = Some(work());
        }
    });
    results.into_iter().flatten().collect()
}

#[test]
fn workers_have_the_stack_of_a_main_thread() {
    for parallel in [Parallel::new(), Parallel::with_threads(3).unwrap()] {
        let workers = parallel.threads() - 1;
        let used = on_every_worker(parallel, || use_stack(8 * MIB));
        assert_eq!(used.iter().filter(|&&used| used >= 8 * MIB).count(), workers);
    }
}

#[test]
fn workers_have_the_stack_that_was_asked_for() {
    let used = on_every_worker(Parallel::with_stack_size(2, 40 * MIB).unwrap(), || use_stack(40 * MIB));
    assert!(matches!(used[..], [used] if used >= 40 * MIB), "{used:?}");
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_stack_that_cannot_be_had_is_an_error() {
    let error = Parallel::with_stack_size(2, usize::MAX).unwrap_err();
    assert!(matches!(error, Error::Threads { threads: 2, .. }), "{error}");
    assert!(error.to_string().contains("stack"), "{error}");
}

#[derive(Clone, Default)]
struct EventCount(Arc<AtomicUsize>);

impl<S: tracing::Subscriber> Layer<S> for EventCount {
    fn on_event(&self, _: &tracing::Event<'_>, _: Context<'_, S>) {
        self.0.fetch_add(1, Relaxed);
    }
}

/// How many events reach a subscriber at `INFO` that is set only on this thread.
fn events_during(work: impl FnOnce()) -> usize {
    let count = EventCount::default();
    let subscriber = tracing_subscriber::registry().with(LevelFilter::INFO).with(count.clone());
    tracing::subscriber::with_default(subscriber, work);
    count.0.load(Relaxed)
}

#[test]
fn a_scoped_subscriber_gets_every_event_of_a_row_system() {
    for threads in THREADS {
        let mut world = World::new();
        world.spawn_batch((0..200).map(Cell));
        let mut schedule = eager_schedule(threads);
        let log = |cell: &Cell| {
            tracing::info!(cell = cell.0);
            // This gives the workers time to join in.
            std::thread::yield_now();
        };
        schedule.add(each(log)).unwrap();
        for _ in 0..3 {
            assert_eq!(events_during(|| schedule.tick(&mut world, 1.0).unwrap()), 200, "{threads} threads");
        }
    }
}

#[test]
fn a_scoped_subscriber_gets_the_events_of_overlapping_systems_and_of_their_loops() {
    let mut schedule = eager_schedule(4);
    let both = Arc::new(Barrier::new(2));
    let all = Arc::new(Barrier::new(4));
    for name in ["first", "second"] {
        let both = both.clone();
        let all = all.clone();
        let system = move |parallel: Parallel| {
            both.wait();
            tracing::info!("in a system");
            parallel.for_range(0..2, |_| {
                all.wait();
                tracing::info!("in a loop");
            });
        };
        schedule.add(system.named(name)).unwrap();
    }
    assert_eq!(events_during(|| schedule.tick(&mut World::new(), 1.0).unwrap()), 2 + 4);
}

#[test]
fn workers_keep_a_subscriber_no_longer_than_the_loop() {
    let parallel = Parallel::with_threads(3).unwrap();
    let is_heard = || usize::from(tracing::enabled!(tracing::Level::INFO));
    events_during(|| assert_eq!(on_every_worker(parallel.clone(), is_heard), [1, 1]));
    assert_eq!(on_every_worker(parallel, is_heard), [0, 0]);
}

#[test]
fn systems_on_two_threads_may_wait_for_a_task_that_they_gave_to_rayon() {
    let mut schedule = eager_schedule(2);
    let both = Arc::new(Barrier::new(2));
    for name in ["first", "second"] {
        let both = both.clone();
        let system = move || {
            both.wait();
            let (sender, answer) = mpsc::channel();
            rayon::spawn(move || _ = sender.send(42));
            assert_eq!(answer.recv_timeout(Duration::from_secs(60)), Ok(42));
        };
        schedule.add(system.named(name)).unwrap();
    }
    let mut world = World::new();
    for _ in 0..20 {
        schedule.tick(&mut world, 1.0).unwrap();
    }
}
