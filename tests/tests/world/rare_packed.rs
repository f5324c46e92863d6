//! Queries on a packed type that few rows of a large table have. They go by a list of its holders, which must follow
//! every change.

use crate::support::*;
use heddle_ecs::prelude::*;

#[test]
fn a_query_finds_every_holder_after_any_change() {
    let mut registry = Registry::new();
    registry.component::<Pos>("pos");
    registry.component::<Vel>("vel");
    registry.component::<Hp<PACKED>>("hp");
    let mut rng = Rng::from_seed(3);
    let mut world = World::new();
    world.spawn_batch((0..600).map(Pos));
    world.spawn_batch((600..900).map(|n| (Pos(n), Vel(0))));
    let mut snapshot = world.snapshot(&registry).unwrap();
    let visited = Log::new();
    let log = visited.clone();
    let mut schedule = heddle_tests::eager_schedule(3);
    schedule.add(each(move |entity: Entity, _: &Hp<PACKED>| log.push(entity))).unwrap();

    for step in 0..if cfg!(miri) { 6 } else { 600 } {
        let all: Vec<_> = world.entities().collect();
        let entity = all[rng.range(0..all.len())];
        let holders = world.packed::<Hp<PACKED>>().owners().to_vec();
        let holder = if holders.is_empty() { entity } else { holders[rng.range(0..holders.len())] };
        match rng.range(0..14) {
            0..3 => world.insert(entity, Hp::<PACKED>(step)).unwrap(),
            3 => _ = world.remove::<Hp<PACKED>>(holder),
            4 => _ = world.spawn((Pos(step), Hp::<PACKED>(step))),
            5 => world.despawn(entity).unwrap(),
            6 => world.despawn(holder).unwrap(),
            7 => world.insert(holder, Vel(0)).unwrap(),
            8 => world.sort_rows_by_key(|pos: &Pos| pos.0 * (step | 1) % 97),
            9 => world.shrink(),
            10 => snapshot = world.snapshot(&registry).unwrap(),
            11 => world.restore(&registry, &snapshot).unwrap(),
            12 => {
                // More changes than are listed one by one.
                for &holder in &holders {
                    world.remove::<Hp<PACKED>>(holder).unwrap();
                }
                for _ in 0..60 {
                    world.insert(all[rng.range(0..all.len())], Hp::<PACKED>(step)).unwrap();
                }
            }
            _ => {
                // The holder's row lies beyond the table's old end.
                world.spawn_batch((0..70).map(Pos));
                world.spawn((Pos(step), Hp::<PACKED>(step)));
            }
        }

        let expected: Vec<_> = world.entities().filter(|&entity| world.has::<Hp<PACKED>>(entity)).collect();
        if step % 2 == 0 {
            tick(&mut schedule, &mut world);
            assert_eq!(sorted(visited.take()), sorted(expected.clone()), "step {step}");
        }
        let query = world.query::<(Entity, &Hp<PACKED>)>();
        assert_eq!(query.iter().map(|(entity, _)| entity).collect::<Vec<_>>(), expected, "step {step}");
        assert_eq!((query.count(), query.is_empty()), (expected.len(), expected.is_empty()));
        assert!(world.query::<Entity>().filter::<With<Hp<PACKED>>>().into_iter().eq(expected));
    }
}
