//! Times producers that submit buffers to a world while it ticks, and checks that every buffer is applied.

use heddle_ecs::Inbox;
use heddle_ecs::prelude::*;
use std::thread;
use std::time::{Duration, Instant};

const BUFFERS: u64 = 200_000;
const ROUNDS: usize = 5;

struct Pos(f32);
struct Order(u64);
impl Component for Pos {}
impl Component for Order {}

fn drift(pos: &mut Pos) {
    pos.0 += 1.0;
}

/// Returns how long each submission took.
fn produce(inbox: &Inbox, keys: impl Iterator<Item = u64>) -> Vec<Duration> {
    let mut times = Vec::new();
    for key in keys {
        let mut buffer = CommandBuffer::new();
        buffer.spawn(Order(key));
        let start = Instant::now();
        inbox.submit(key, buffer).unwrap();
        times.push(start.elapsed());
    }
    times
}

/// The time a buffer until all were applied, then the median submission and the slowest in a thousand.
fn round(producers: u64) -> [Duration; 3] {
    let mut world = World::new();
    world.spawn_batch((0..10_000).map(|_| Pos(0.0)));
    let mut schedule = Schedule::with_threads(1).unwrap();
    schedule.add(each(drift)).unwrap();
    let inbox = &world.inbox();
    let expected = world.len() + BUFFERS as usize;

    let start = Instant::now();
    let mut times: Vec<_> = thread::scope(|scope| {
        let keys = |producer| (0..BUFFERS / producers).map(move |number| number * producers + producer);
        let threads =
            Vec::from_iter((0..producers).map(|producer| scope.spawn(move || produce(inbox, keys(producer)))));
        while world.len() < expected {
            schedule.tick(&mut world, 1.0).unwrap();
        }
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let whole = start.elapsed();

    assert_eq!(world.query::<&Order>().iter().map(|order| order.0).sum::<u64>(), (0..BUFFERS).sum());
    times.sort_unstable();
    [whole / BUFFERS as u32, times[times.len() / 2], times[times.len() / 1000 * 999]]
}

fn main() {
    println!("producers\tns a buffer, submitted and applied\tns a submission, median\tns, 99.9th percentile");
    for producers in [1, 8] {
        let mut rounds = [producers; ROUNDS].map(round);
        rounds.sort_unstable();
        let [whole, median, slow] = rounds[ROUNDS / 2].map(|time| time.as_nanos());
        println!("{producers}\t{whole}\t{median}\t{slow}");
    }
}
