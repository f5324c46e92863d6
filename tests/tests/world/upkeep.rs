//! Clearing and shrinking a world.

use crate::support::*;
use heddle_ecs::Error;
use heddle_ecs::prelude::*;

/// Clearing ends every entity and name as despawning would, keeps singletons, and revives no handle.
#[test]
fn clear_despawns_everything_and_keeps_singletons() {
    let mut world = World::new();
    world.set_singleton(7u32);
    let mut old = world.spawn_batch((0..20).map(|n| (Pos(n), Hp::<PACKED>(n))));
    old.push(world.spawn_named("Player", Pos(20)).unwrap());
    world.set_enabled(old[0], false).unwrap();
    let collector = world.collector(Filter::new().all_of::<Pos>().include_disabled());
    collector.flush(&mut world).unwrap();

    world.clear().unwrap();

    assert!(world.is_empty() && world.query::<Entity>().is_empty() && world.packed::<Hp<PACKED>>().values().is_empty());
    assert_fails!(world.find("Player"), Error::UnknownName { .. });
    assert_eq!(*world.singleton::<u32>().unwrap(), 7);
    assert_eq!(sorted(collector.flush(&mut world).unwrap().left().to_vec()), old);
    let new = world.spawn_batch((0..30).map(Pos));
    assert!(old.iter().all(|&entity| !world.is_alive(entity)));
    assert!(new.iter().all(|&entity| world.is_enabled(entity) && !world.has::<Hp<PACKED>>(entity)));
}

/// A system's query goes on working after `shrink` has freed the tables that it knew, and others take their place.
#[test]
fn a_kept_query_outlives_the_tables_that_shrink_frees() {
    for mut schedule in schedules() {
        let (mut world, seen) = (World::new(), Log::new());
        let doomed = [world.spawn((Pos(1), Sel)), world.spawn((Pos(2), Vel(0)))];
        world.spawn(Pos(3));
        let log = seen.clone();
        schedule.add(each(|pos: &mut Pos| pos.0 += 10)).unwrap();
        schedule.add(move |query: Query<&Pos>| log.push(Vec::from_iter(query.iter().map(|pos| pos.0)))).unwrap();
        tick(&mut schedule, &mut world);

        doomed.into_iter().for_each(|entity| world.despawn(entity).unwrap());
        world.shrink();
        world.spawn(Vel(100));
        world.spawn((Pos(4), Link(Entity::NULL)));
        world.spawn((Pos(5), Sel));
        tick(&mut schedule, &mut world);
        assert_eq!(seen.take(), [[11, 12, 13], [23, 14, 15]]);
    }
}

/// A batch gets the ids and order of single spawns, reused slots included, whether or not its length is known.
#[test]
fn a_batch_spawns_as_single_calls_do() {
    let bundles = || (0..100).map(|n| (Pos(n), Hp::<PACKED>(n)));
    for length_is_known in [true, false] {
        let [mut batched, mut single] = [(); 2].map(|()| {
            let mut world = World::new();
            let first = world.spawn_batch((0..50).map(Pos));
            first.into_iter().step_by(3).for_each(|entity| world.despawn(entity).unwrap());
            world
        });
        let batch = match length_is_known {
            true => batched.spawn_batch(bundles()),
            false => batched.spawn_batch(bundles().filter(|_| true)),
        };
        assert_eq!(batch, Vec::from_iter(bundles().map(|bundle| single.spawn(bundle))));
        let rows = |world| Vec::from_iter(World::query::<(Entity, &Pos, Option<&Hp<PACKED>>)>(world));
        assert_eq!(rows(&batched), rows(&single));
    }
}
