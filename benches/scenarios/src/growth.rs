//! Operations that must cost in proportion to their size. Each is timed at one size and at ten times that, and the
//! second row should be at most 15 times the first.

use harness::{Case, Harness, Threads::*, case};
use heddle_ecs::prelude::*;
use heddle_ecs::{Runtime, Snapshot, SystemConfig};

/// Lists each operation at `$size` and at ten times that.
macro_rules! at_two_sizes {
    ($($operation:ident $size:literal,)*) => {&[$(
        case(concat!("grow_", stringify!($operation)), "heddle-1x", One, |h| $operation(h, $size)),
        case(concat!("grow_", stringify!($operation)), "heddle-10x", One, |h| $operation(h, 10 * $size)),
    )*]};
}

pub const CASES: &[Case] = at_two_sizes![
    restore_names 10_000,
    restore_collectors 100,
    add_worlds 300,
    remove_worlds 300,
    tick_worlds 100,
    tick_worlds_in_turn 100,
    add_started 300,
    add_chained 300,
    add_phased 300,
    add_and_remove 1_000,
];

#[derive(Clone)]
struct Hp(u32);
impl Component for Hp {}

fn heal(hp: &mut Hp) {
    hp.0 += 1;
}

fn idle() {}

fn serial() -> Schedule {
    Schedule::with_threads(1).unwrap()
}

/// Times all of `work`, which starts afresh each time.
fn repeat(h: &Harness, work: impl Fn()) {
    h.run((), |()| work(), |_| 0);
}

fn restore_names(h: &Harness, len: usize) {
    let (mut world, registry) = (World::new(), Registry::new());
    for number in 0..len {
        world.spawn_named(&format!("entity {number}"), ()).unwrap();
    }
    let snapshot = world.snapshot(&registry).unwrap();
    h.run(world, |world| world.restore(&registry, &snapshot).unwrap(), |_| 0);
}

/// A snapshot and a restore with many systems that have a collector each.
fn restore_collectors(h: &Harness, len: usize) {
    let (mut world, mut schedule, registry) = (World::new(), serial(), Registry::new());
    schedule.add_all((0..len).map(|_| |mut hurt: Collected<With<Hp>>| _ = hurt.flush())).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    let rewind = |snapshot: &mut Snapshot| {
        schedule.snapshot_into(&world, &registry, snapshot).unwrap();
        schedule.restore(&mut world, &registry, snapshot).unwrap();
    };
    h.run(Snapshot::new(), rewind, |_| 0);
}

fn started_with_worlds(len: usize) -> Runtime {
    let mut runtime = Runtime::new(serial());
    runtime.add_all((each(heal), |_: Commands| {})).unwrap();
    runtime.start_up().unwrap();
    for _ in 0..len {
        let id = runtime.add_world(World::new()).unwrap();
        runtime.world_mut(id).unwrap().set_singleton(0u8);
    }
    runtime
}

fn add_worlds(h: &Harness, len: usize) {
    repeat(h, || drop(started_with_worlds(len)));
}

fn remove_worlds(h: &Harness, len: usize) {
    repeat(h, || {
        let mut runtime = started_with_worlds(len);
        for id in Vec::from_iter(runtime.worlds().map(World::id)) {
            runtime.remove_world(id).unwrap();
        }
    });
}

fn tick_worlds(h: &Harness, len: usize) {
    h.run(started_with_worlds(len), |runtime| runtime.tick(1.0).unwrap(), |_| 0);
}

/// One schedule with no runtime, and a call for each world.
fn tick_worlds_in_turn(h: &Harness, len: usize) {
    let mut schedule = serial();
    schedule.add(each(heal)).unwrap();
    let tick = |worlds: &mut Vec<World>| {
        for world in worlds {
            schedule.tick(world, 1.0).unwrap();
        }
    };
    h.run(Vec::from_iter((0..len).map(|_| World::new())), tick, |_| 0);
}

/// Adds `len` systems, one at a time, to a runtime that has started, and then ticks it.
fn add_each(h: &Harness, len: usize, system: fn(usize) -> SystemConfig) {
    repeat(h, || {
        let mut runtime = started_with_worlds(1);
        runtime.add(idle.named("last")).unwrap();
        for number in 0..len {
            runtime.add(system(number)).unwrap();
        }
        runtime.tick(1.0).unwrap();
    });
}

fn add_started(h: &Harness, len: usize) {
    add_each(h, len, |_| each(heal).into_system());
}

fn add_chained(h: &Harness, len: usize) {
    add_each(h, len, |number| idle.named(format!("{}", number + 1)).after(format!("{number}")).before("last"));
}

fn add_phased(h: &Harness, len: usize) {
    add_each(h, len, |number| {
        let phase = number % 3;
        idle.label(format!("{}", phase + 1)).after(format!("{phase}")).before(format!("{}", phase + 2))
    });
}

/// Systems come and go, each with a label of its own, and one that stays is ordered after each.
fn add_and_remove(h: &Harness, rounds: usize) {
    repeat(h, || {
        let (mut world, mut schedule) = (World::new(), serial());
        let staying = schedule.add(each(heal)).unwrap();
        for round in 0..rounds {
            let passing = schedule.add(idle.after(format!("round {round}"))).unwrap();
            schedule.order(passing, staying).unwrap();
            schedule.tick(&mut world, 1.0).unwrap();
            schedule.remove(passing).unwrap();
        }
    });
}
