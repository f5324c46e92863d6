//! What a world holds for each row, and what it gives back.

use crate::{Chosen, Pos, Tag, Vel, growth, serial_schedule};
use heddle_ecs::prelude::*;

/// Far less than a byte a row in these tests, and room for the bookkeeping of a small world.
const SLACK: i64 = 16 * 1024;

/// A million four-byte values that nothing watches cost their size, a handle and a slot; a watcher's marks go with it.
#[test]
fn an_unwatched_type_has_no_marks() {
    const ROWS: i64 = 1_000_000;
    let (mut world, mut schedule) = (World::new(), serial_schedule());
    schedule.add(each(|pos: &mut Pos| pos.0 += 1.0)).unwrap();
    let stored = growth(|| _ = world.spawn_batch((0..ROWS).map(|_| Pos(0.0))));
    assert!(stored < (4 + 8 + 12) * ROWS + SLACK, "{stored} bytes");
    assert!(growth(|| schedule.tick(&mut world, 1.0).unwrap()) < SLACK);

    let watcher = schedule.add(|_: Query<(), Changed<Pos>>| {}).unwrap();
    let marks = growth(|| schedule.prepare(&mut world).unwrap());
    assert!((8 * ROWS..19 * ROWS).contains(&marks), "{marks} bytes");

    schedule.remove(watcher).unwrap();
    assert!(marks + growth(|| schedule.tick(&mut world, 1.0).unwrap()) < SLACK);
}

/// Of 4,096 full tables only 100 entities in one remain; after a shrink, only the entity slots are still held.
#[test]
fn shrinking_frees_emptied_tables() {
    const ENTITIES: i64 = 4096 * 8 + 100;
    let mut world = World::new();
    let full = growth(|| {
        world.spawn_batch((0..100).map(|_| (Pos(0.0), Vel(0.0))));
        for table in 0..4096 {
            for entity in world.spawn_batch((0..8).map(|_| (Pos(1.0), Vel(1.0), Chosen(0)))) {
                world.set_mask(entity, Mask::new(table)).unwrap();
            }
        }
    });
    let left = full
        + growth(|| {
            Vec::from_iter(world.entities().skip(100)).into_iter().for_each(|entity| world.despawn(entity).unwrap());
            world.shrink();
        });

    assert_eq!(world.query::<&Pos>().iter().filter(|pos| pos.0 == 0.0).count(), 100);
    // A slot keeps its version and its place in the free list for good, so that old handles stay dead.
    assert!(left < (12 + 4) * ENTITIES + SLACK, "{left} of {full} bytes");
}

/// Names, links and a collector's lists shrink too, once their entities are gone.
#[test]
fn shrinking_frees_names_links_and_collectors() {
    const ENTITIES: i64 = 10_000;
    let mut world = World::new();
    let (root, tagged) = (world.spawn(()), world.collector(Filter::new().all_of::<Tag>()));
    let left = growth(|| {
        for index in 0..ENTITIES {
            let entity = world.spawn_named(&index.to_string(), Tag).unwrap();
            world.set_parent(entity, root).unwrap();
        }
        tagged.flush(&mut world).unwrap();
        world.despawn_tree(root).unwrap();
        (0..2).for_each(|_| _ = tagged.flush(&mut world).unwrap());
        world.shrink();
    });
    assert!(left < (12 + 4) * ENTITIES + SLACK, "{left} bytes");
}

/// A size hint of half a billion for three watched values reserves little.
#[test]
fn a_size_hint_is_believed_only_so_far() {
    struct Boast(std::ops::Range<u8>);
    impl Iterator for Boast {
        type Item = Pos;

        fn next(&mut self) -> Option<Pos> {
            self.0.next().map(|_| Pos(0.0))
        }

        fn size_hint(&self) -> (usize, Option<usize>) {
            (500_000_000, None)
        }
    }
    let mut world = World::new();
    // Measured before anything watches, so that a failure here reserves address space and touches none of it.
    let reserved = growth(|| _ = world.spawn_batch(Boast(0..3)));
    assert!(reserved < 32 << 20, "{reserved} bytes");
    let watcher = world.collector(Filter::new().all_of::<Pos>());
    assert_eq!(watcher.flush(&mut world).unwrap().members().len(), 3);
}

/// A schedule that ticks one short-lived world after another keeps nothing of those that are gone.
#[test]
fn a_schedule_forgets_dropped_worlds() {
    let mut schedule = serial_schedule();
    schedule.add(each(|_: &Pos, mut commands: Commands| _ = commands.spawn(Tag))).unwrap();
    let mut visit = |worlds| {
        for _ in 0..worlds {
            let mut world = World::new();
            world.spawn(Pos(0.0));
            schedule.tick(&mut world, 1.0).unwrap();
        }
    };
    visit(10);
    assert_eq!(growth(|| visit(200)), 0);
}

/// Systems that are ordered against each other by id come and go, and the schedule keeps nothing of them.
#[test]
fn a_schedule_forgets_removed_systems() {
    let mut schedule = serial_schedule();
    let mut come_and_go = |rounds| {
        for _ in 0..rounds {
            let first = schedule.add(|| {}).unwrap();
            let second = schedule.add((|| {}).after(first)).unwrap();
            [second, first].into_iter().for_each(|system| schedule.remove(system).unwrap());
        }
    };
    come_and_go(10);
    assert!(growth(|| come_and_go(2000)) < SLACK);
}
