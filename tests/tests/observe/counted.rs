//! The bytes in a profile, in a program that has the counting allocator.

use heddle_ecs::prelude::*;
use heddle_ecs::{CountingAllocator, SystemId};
use heddle_tests::{THREADS, eager_schedule};
use std::hint::black_box;
use std::sync::{Arc, Barrier};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::new();

struct Pos(u32);
impl Component for Pos {}

fn allocate(bytes: usize) {
    black_box(Vec::<u8>::with_capacity(bytes));
}

fn profile_ten_ticks(schedule: &mut Schedule) {
    let mut world = World::new();
    world.spawn_batch((0..100).map(|n| (Pos(n),)));
    schedule.set_profiling(true);
    (0..10).for_each(|_| schedule.tick(&mut world, 1.0).unwrap());
}

fn bytes(schedule: &Schedule, id: SystemId) -> (u64, u64) {
    let profile = schedule.profile();
    let row = profile.get(id).unwrap();
    (row.last_bytes().unwrap(), row.total_bytes().unwrap())
}

/// With the allocator in place and profiling off, the bytes are measured, and zero.
#[test]
fn bytes_stay_zero_until_profiling_is_on() {
    let mut schedule = eager_schedule(1);
    let id = schedule.add(|| allocate(4096)).unwrap();
    schedule.tick(&mut World::new(), 1.0).unwrap();
    assert_eq!(bytes(&schedule, id), (0, 0));
}

/// One system allocates and frees 4,096 bytes while another, which allocates nothing, is certain to be running.
#[test]
fn bytes_count_to_the_system_that_allocates() {
    let (mut schedule, meeting) = (eager_schedule(2), Arc::new(Barrier::new(2)));
    let allocating = |bytes, meeting: Arc<Barrier>| {
        move || {
            meeting.wait();
            allocate(bytes);
            meeting.wait();
        }
    };
    let a = schedule.add(allocating(4096, meeting.clone())).unwrap();
    let b = schedule.add(allocating(0, meeting)).unwrap();
    profile_ten_ticks(&mut schedule);
    assert_eq!([bytes(&schedule, a), bytes(&schedule, b)], [(4096, 40_960), (0, 0)]);
}

/// A loop's two items are certain to be on two threads, and both count to its system.
#[test]
fn work_spread_over_threads_counts_to_its_system() {
    let (mut schedule, meeting) = (eager_schedule(2), Barrier::new(2));
    let spread = move |parallel: Parallel| {
        parallel.for_range(0..2, |_| {
            meeting.wait();
            allocate(2048);
        });
    };
    let id = schedule.add(spread).unwrap();
    profile_ten_ticks(&mut schedule);
    assert_eq!(bytes(&schedule, id), (4096, 40_960));
}

/// A group shows its members' bytes and its hook's, and the root those of everything.
#[test]
fn a_groups_bytes_include_its_members() {
    let mut schedule = eager_schedule(3);
    let inner = Group::new("inner").add(|| allocate(20)).add(|| allocate(300));
    let group = schedule
        .add(Group::new("outer").add(inner).on_end(|_| {
            allocate(1);
            Ok(())
        }))
        .unwrap();
    schedule.add(|| allocate(4000)).unwrap();
    profile_ten_ticks(&mut schedule);
    assert_eq!([bytes(&schedule, group), bytes(&schedule, schedule.root())], [(321, 3210), (4321, 43_210)]);
}

#[test]
fn loops_count_their_own_bytes_and_none_of_the_executors() {
    for threads in THREADS {
        let mut schedule = eager_schedule(threads);
        let outer = |parallel: Parallel| {
            allocate(7);
            parallel.for_range(0..10, |_| allocate(100));
            parallel.for_range(0..1, |_| parallel.for_range(0..5, |_| allocate(1000)));
        };
        let ids = [
            schedule.add(outer).unwrap(),
            schedule.add(each(|_: &Pos| allocate(3))).unwrap(),
            schedule.add(each(|pos: &mut Pos| pos.0 += 1)).unwrap(),
            schedule
                .add(|parallel: Parallel| parallel.for_range(0..3, |_| parallel.for_range(0..4, |_| allocate(5))))
                .unwrap(),
        ];
        profile_ten_ticks(&mut schedule);
        assert_eq!(ids.map(|id| bytes(&schedule, id).0), [6007, 300, 0, 60], "{threads} threads");
    }
}

#[test]
fn growing_counts_the_growth_and_shrinking_nothing() {
    let mut schedule = eager_schedule(1);
    let resize = || {
        let mut block = black_box(vec![0u8; 100]);
        block.reserve_exact(50);
        black_box(&mut block).shrink_to_fit();
    };
    let id = schedule.add(resize).unwrap();
    profile_ten_ticks(&mut schedule);
    assert_eq!(bytes(&schedule, id).0, 150);
}
