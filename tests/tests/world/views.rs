//! The view of a packed type, and sorting.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Packed, PackedMut};

/// One slice holds a packed type's values across tables, a disabled entity's too, to read and write.
#[test]
fn a_packed_type_is_one_slice() {
    for mut schedule in schedules() {
        let mut world = World::new();
        let e = world.spawn(Hp::<PACKED>(1));
        let f = world.spawn((Hp::<PACKED>(2), Pos(0)));
        let g = world.spawn(Hp::<PACKED>(3));
        let without = world.spawn(Pos(0));
        world.set_enabled(g, false).unwrap();

        let mut view = world.packed_mut::<Hp<PACKED>>();
        assert_eq!((view.values(), view.owners()), (&[Hp(1), Hp(2), Hp(3)][..], &[e, f, g][..]));
        assert_eq!((view.index_of(g), view.get(f), view.get(without)), (Some(2), Some(&Hp(2)), None));
        view.values_mut()[0].0 = 10;
        view.get_mut(g).unwrap().0 = 30;
        assert!(world.packed::<Fly>().values().is_empty() && world.packed_mut::<Fly>().values_mut().is_empty());

        world.set_singleton(0u32);
        schedule.add(|mut all: PackedMut<Hp<PACKED>>| all.values_mut().iter_mut().for_each(|hp| hp.0 += 1)).unwrap();
        let total = |all: Packed<Hp<PACKED>>, mut sum: ResMut<u32>| *sum = all.values().iter().map(|hp| hp.0).sum();
        schedule.add(total).unwrap();
        tick(&mut schedule, &mut world);
        assert_eq!([e, f, g].map(|entity| world.get::<Hp<PACKED>>(entity).unwrap().0), [11, 3, 31]);
        assert_eq!(*world.singleton::<u32>().unwrap(), 45);
    }
}

/// Sorting the view is stable, is seen by no hook, handler, collector or query, and outlasts other changes.
#[test]
fn sorting_a_packed_view_is_stable_and_silent() {
    let (mut world, log) = (World::new(), Log::new());
    let [e, f, g, h] = [3, 1, 3, 2].map(|value| world.spawn(log.traced::<PACKED>(value)));
    log.listen::<Traced<PACKED>>(&mut world);
    let collector = world.collector(Filter::new().all_of::<Traced<PACKED>>());
    collector.flush(&mut world).unwrap();
    log.take();
    let view = |world: &World| {
        let view = world.packed::<Traced<PACKED>>();
        Vec::from_iter(view.owners().iter().zip(view.values()).map(|(&owner, value)| (owner, value.0)))
    };
    assert_eq!(view(&world), [(e, 3), (f, 1), (g, 3), (h, 2)]);

    world.sort_packed_by_key(|value: &Traced<PACKED>| value.0);
    let in_order = [(f, 1), (h, 2), (e, 3), (g, 3)];
    assert_eq!(view(&world), in_order);
    assert!(in_order.iter().all(|&(owner, value)| world.get::<Traced<PACKED>>(owner).unwrap().0 == value));
    assert_eq!(log.take(), []);
    assert_eq!(collector.flush(&mut world).unwrap().changed(), []);
    assert_eq!(Vec::from_iter(world.query::<(Entity, &Traced<PACKED>)>().iter().map(|it| it.0)), [e, f, g, h]);

    world.insert(f, Pos(0)).unwrap();
    world.set_enabled(h, false).unwrap();
    world.insert(e, log.traced::<PACKED>(3)).unwrap();
    world.shrink();
    assert_eq!(view(&world), in_order);
}

/// Rows sort stably within each table, and handles, references, marks and other components go with them.
#[test]
fn sorting_rows_takes_everything_along() {
    for mut schedule in schedules() {
        let mut world = World::new();
        let key = |n: u32| n * 7 % 10;
        let mut entities = world.spawn_batch((0..100).map(|n| (Pos(key(n)), Vel(n), Hp::<PACKED>(n))));
        entities.extend(world.spawn_batch((100..200).map(|n| (Pos(key(n)), Vel(n), Hp::<PACKED>(n), Sel))));
        world.spawn_batch([Vel(201), Vel(200)]);
        let changed = Log::new();
        let log = changed.clone();
        schedule.add(move |query: Query<Entity, Changed<Vel>>| log.extend(query)).unwrap();
        tick(&mut schedule, &mut world);
        changed.take();
        let reference = world.reference::<Vel>(entities[7]).unwrap();
        reference.get_mut(&mut world).unwrap();
        world.get_mut::<Vel>(entities[190]).unwrap();

        world.sort_rows_by_key(|pos: &Pos| pos.0);

        let stable = |rows: std::ops::Range<u32>| sorted(rows.map(|n| (key(n), n))).into_iter().map(|(_, n)| n);
        let expected = Vec::from_iter(stable(0..100).chain(stable(100..200)).chain([201, 200]));
        assert_eq!(Vec::from_iter(world.query::<&Vel>().iter().map(|vel| vel.0)), expected);
        for (n, &entity) in (0..).zip(&entities) {
            let row = world.query::<(&Pos, &Vel, &Hp<PACKED>)>();
            assert_eq!(row.get(entity).unwrap(), (&Pos(key(n)), &Vel(n), &Hp(n)));
        }
        assert_eq!(reference.get(&world).unwrap(), &Vel(7));
        tick(&mut schedule, &mut world);
        assert_eq!(changed.take(), [entities[7], entities[190]]);
    }
}

/// When rows are sorted by a packed type, those that lack it go last.
#[test]
fn rows_sorted_by_a_packed_key_put_the_rest_last() {
    let mut world = World::new();
    let [e, f, g] = [0, 1, 2].map(|n| world.spawn(Pos(n)));
    world.insert(f, Hp::<PACKED>(9)).unwrap();
    world.insert(g, Hp::<PACKED>(1)).unwrap();
    world.sort_rows_by_key(|hp: &Hp<PACKED>| hp.0);
    assert_eq!(Vec::from_iter(world.entities()), [g, f, e]);
}

/// Adding and removing a packed component leaves the order of every query as it was.
#[test]
fn a_packed_component_never_changes_iteration_order() {
    for route in routes() {
        let mut world = World::new();
        let entities = world.spawn_batch((0..4).map(Pos));
        let [e, f, g] = [3, 0, 2].map(|index| entities[index]);
        play!(route, &mut world, insert(e, Fly), insert(f, Fly), insert(g, Fly), remove::<Fly>(g));
        assert_eq!(Vec::from_iter(world.entities()), entities);
        assert_eq!(Vec::from_iter(world.query::<Entity>().filter::<With<Fly>>()), [f, e]);
        assert_eq!(world.packed::<Fly>().owners(), [e, f]);
    }
}

/// Rows and a packed view are sorted by a float, stably, through a comparison.
#[test]
fn a_comparison_sorts_by_floats() {
    struct Depth(f32);
    impl Component for Depth {
        const STORAGE: Storage = Storage::Packed;
    }
    let mut world = World::new();
    let ids = world.spawn_batch([2.5, -1.0, 2.5, 0.0].map(Depth));

    world.sort_packed_by(|a: &Depth, b| a.0.total_cmp(&b.0));
    world.sort_rows_by(|a: &Depth, b| b.0.total_cmp(&a.0));

    assert_eq!(world.packed::<Depth>().owners(), [1, 3, 0, 2].map(|n| ids[n]));
    assert_eq!(Vec::from_iter(world.query::<Entity>()), [0, 2, 3, 1].map(|n| ids[n]));
}
