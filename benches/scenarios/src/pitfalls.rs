//! Costs that users of other libraries have been bitten by. No peer takes part: each row is read against a plain
//! loop, or against Heddle at another size or thread count.

use crate::setup::{digest, schedule_of, tick, world_of};
use crate::workloads::*;
use harness::{Case, Harness, Threads::*, case};
use heddle_ecs::prelude::*;
use heddle_ecs::{Dispatch, SystemConfig};
use std::hint::black_box;

pub const CASES: &[Case] = &[
    case("trivial_apart", "heddle-1t", One, |h| trivial(h, false)),
    case("trivial_apart", "heddle-2t", Own, |h| trivial(h, false)),
    case("trivial_chained", "heddle-1t", One, |h| trivial(h, true)),
    case("trivial_chained", "heddle-2t", Own, |h| trivial(h, true)),
    case("many_jobs", "heddle-600-1t", One, |h| many_jobs(h, 600, Dispatch::Measured)),
    case("many_jobs", "heddle-6000-1t", One, |h| many_jobs(h, 6000, Dispatch::Measured)),
    case("many_jobs", "heddle-600-2t", Own, |h| many_jobs(h, 600, Dispatch::Measured)),
    case("many_jobs", "heddle-6000-2t", Own, |h| many_jobs(h, 6000, Dispatch::Measured)),
    case("many_jobs", "heddle-600-queued", Own, |h| many_jobs(h, 600, Dispatch::Always)),
    case("many_jobs", "heddle-6000-queued", Own, |h| many_jobs(h, 6000, Dispatch::Always)),
    case("idle_cpu_percent", "heddle-8t", Own, idle),
    case("unwatched_write", "limit", One, plain_write),
    case("unwatched_write", "heddle", One, |h| unwatched_write(h, |mut all| all.for_each(bump))),
    case("unwatched_write", "heddle-for-loop", One, |h| unwatched_write(h, for_loop)),
    case("find_changes", "heddle-0", One, |h| find_changes(h, 0)),
    case("find_changes", "heddle-10", One, |h| find_changes(h, 10)),
    case("find_changes", "heddle-scan", One, full_scan),
    case("after_shrink", "heddle-fresh", One, |h| after_shrink(h, 1)),
    case("after_shrink", "heddle-4096", One, |h| after_shrink(h, 4096)),
    case("despawn_children", "heddle-100k", One, |h| despawn_children(h, 100_000)),
    case("despawn_children", "heddle-1m", One, |h| despawn_children(h, 1_000_000)),
    case("scale_entities", "heddle-1m", One, |h| scale_entities(h, 1_000_000)),
    case("scale_entities", "heddle-10m", One, |h| scale_entities(h, 10_000_000)),
    case("scale_tables", "heddle-1k", One, |h| scale_tables(h, 1_000)),
    case("scale_tables", "heddle-10k", One, |h| scale_tables(h, 10_000)),
    case("scale_systems", "heddle-1k", One, |h| scale_systems(h, 1_000)),
    case("scale_systems", "heddle-10k", One, |h| scale_systems(h, 10_000)),
];

/// 20 systems over 100 entities, each writing its own type or all writing one.
fn trivial(h: &Harness, chained: bool) {
    fn system<const N: usize>(mut slots: Query<&mut Slot<N>>) {
        slots.for_each(|slot| slot.value = slot.value.wrapping_add(1));
    }
    let (mut world, mut systems) = (World::new(), Vec::new());
    let ids = world.spawn_batch((0..100).map(|_| ()));
    each_index!(N < 20 => {
        ids.iter().for_each(|&id| world.insert(id, slot::<N>(0)).unwrap());
        systems.push(if chained { system::<0>.into_system() } else { system::<N>.into_system() });
    });
    tick(h, world, systems, digest::<Slot<0>>);
}

/// Independent chains of three jobs. Thousands of chains would need thousands of types to conflict over, so each is
/// a system behind two run conditions, which wait for each other as systems do.
fn many_jobs(h: &Harness, jobs: usize, dispatch: Dispatch) {
    let holds = |a: Query<&A>| !a.is_empty();
    let chain = || (|a: Query<&A>| _ = black_box(a.count())).run_if(holds).run_if(holds);
    let mut schedule = schedule_of(h, std::iter::repeat_with(chain).take(jobs / 3));
    schedule.set_dispatch(dispatch);
    h.run(world_of(1, |_| A(1.0)), |w| schedule.tick(w, 1.0).unwrap(), digest::<A>);
}

fn idle(h: &Harness) {
    let (mut world, mut schedule) = (world_of(10, |_| AB), Schedule::with_threads(8).unwrap());
    schedule.add(each(|a: &mut A| a.0 += 1.0)).unwrap();
    schedule.add(each(|b: &mut B| b.0 += 1.0)).unwrap();
    h.run_idle(|| schedule.tick(&mut world, 1.0 / 60.0).unwrap());
}

fn bump(data: &mut Data) {
    data.0 += 1.0;
}

fn for_loop(all: Query<&mut Data>) {
    for data in all {
        bump(data);
    }
}

fn plain_write(h: &Harness) {
    h.run(vec![Data(0.0); LARGE], |all| all.iter_mut().for_each(bump), |all| sum(all.iter().map(Data::digest)));
}

fn unwatched_write(h: &Harness, write: fn(Query<&mut Data>)) {
    h.run(world_of(LARGE, |_| Data(0.0)), |w| write(w.query_mut()), digest::<Data>);
}

/// A tick that writes `count` of a million watched rows and finds them again.
fn find_changes(h: &Harness, count: usize) {
    let mut world = World::new();
    let ids = shuffled(world.spawn_batch((0..LARGE).map(tracked)));
    let write = move |mut all: Query<&mut Tracked>, time: Time| {
        changes(&ids, time.tick() as u32)[..count].iter().for_each(|&id| touch(all.get_mut(id).unwrap(), 1));
    };
    let find = move |changed: Query<&Tracked, Changed<Tracked>>, time: Time| {
        assert!(changed.count() == count || time.tick() == 0);
    };
    tick(h, world, [write.into_system(), find.into_system()], |_| 0);
}

fn full_scan(h: &Harness) {
    let scan = |all: Query<&Tracked>| _ = black_box(all.iter().filter(|c| c.stamp == 1).count());
    tick(h, world_of(LARGE, tracked), [scan.into_system()], |_| 0);
}

/// Puts `rows` entities in each of `tables` tables. Masks tell the tables apart.
fn fill_tables(world: &mut World, tables: u64, rows: usize) -> Vec<Entity> {
    let ids = world.spawn_batch((0..tables as usize * rows).map(|_| Data(1.0)));
    (1..)
        .zip(ids.chunks(rows))
        .for_each(|(bits, ids)| ids.iter().for_each(|&id| world.set_mask(id, Mask::new(bits)).unwrap()));
    ids
}

/// A query over the 100 entities that are left.
fn after_shrink(h: &Harness, tables: u64) {
    let mut world = World::new();
    fill_tables(&mut world, tables, 100)[100..].iter().for_each(|&id| world.despawn(id).unwrap());
    world.shrink();
    h.run(world, |w| w.query_mut::<&mut Data>().for_each(bump), digest::<Data>);
}

/// 10,000 children of one parent: the first, the last, then random ones.
fn despawn_children(h: &Harness, children: usize) {
    const EACH: usize = 10_000;
    let mut world = World::new();
    let parent = world.spawn(());
    let ids = world.spawn_batch((0..children).map(|_| Data(0.0)));
    ids.iter().for_each(|&id| world.set_parent(id, parent).unwrap());
    let random = shuffled(ids[EACH..children - EACH].to_vec());
    for (part, ids) in [(".first", &ids[..EACH]), (".last", &ids[children - EACH..]), (".random", &random[..EACH])] {
        h.run_once(part, || ids.iter().for_each(|&id| world.despawn(id).unwrap()));
    }
}

/// Spawning, one tick, and despawning one by one.
fn scale_entities(h: &Harness, entities: usize) {
    let (mut world, mut schedule) = (World::new(), schedule_of(h, [each(advance).into_system()]));
    h.run_once("", || {
        let ids = world.spawn_batch((0..entities).map(mover));
        schedule.tick(&mut world, 1.0).unwrap();
        ids.iter().for_each(|&id| world.despawn(id).unwrap());
    });
}

/// Filling the tables, ten ticks, and emptying them.
fn scale_tables(h: &Harness, tables: u64) {
    let (mut world, mut schedule) = (World::new(), schedule_of(h, [each(bump).into_system()]));
    h.run_once("", || {
        let ids = fill_tables(&mut world, tables, 4);
        (0..10).for_each(|_| schedule.tick(&mut world, 1.0).unwrap());
        ids.iter().for_each(|&id| world.despawn(id).unwrap());
    });
}

/// Adding readers and writers of two types, and ten ticks.
fn scale_systems(h: &Harness, systems: usize) {
    let system = |n: usize| -> SystemConfig {
        match n % 4 {
            0 => each(swap_ab).into_system(),
            1 => (|mut b: Query<&mut B>| b.for_each(|b| b.0 += 1.0)).into_system(),
            _ => (|a: Query<&A>| _ = black_box(a.count())).into_system(),
        }
    };
    let mut world = world_of(10, |_| AB);
    h.run_once("", || {
        let mut schedule = schedule_of(h, (0..systems).map(system));
        (0..10).for_each(|_| schedule.tick(&mut world, 1.0).unwrap());
    });
}
