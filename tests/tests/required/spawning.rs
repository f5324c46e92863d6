//! Every way to spawn or insert brings what is required.

use crate::{A, B, C, D, TABLE, on_each_storage, values};
use heddle_ecs::prelude::*;
use heddle_tests::{THREADS, eager_schedule};
use std::sync::{Arc, Mutex};

#[test]
fn a_given_value_wins_and_then_the_nearest_requirement() {
    fn scenario<const P: bool, const Q: bool>() {
        let mut world = World::new();
        let entities = [
            world.spawn(A::<P, Q>),
            world.spawn(B::<P, Q>),
            world.spawn((A::<P, Q>, C::<Q>(9))),
            world.spawn((B::<P, Q>, A::<P, Q>)),
            world
                .spawn_as(heddle_ecs::SpawnOptions::new().mask(Mask::new(2)), (A::<P, Q>, B::<P, Q>, D::<P>(8)))
                .unwrap(),
        ];

        assert_eq!(entities.map(|entity| values::<P, Q>(&world, entity)), [(1, 3), (2, 3), (9, 3), (2, 3), (1, 8)]);
    }
    on_each_storage!(scenario);
}

#[test]
fn an_insert_keeps_the_values_that_are_present() {
    fn scenario<const P: bool, const Q: bool>() {
        let mut world = World::new();
        let entities = [world.spawn(()), world.spawn(C::<Q>(9)), world.spawn(D::<P>(8)), world.spawn(B::<P, Q>)];

        for entity in entities {
            world.insert(entity, A::<P, Q>).unwrap();
        }

        assert_eq!(entities.map(|entity| values::<P, Q>(&world, entity)), [(1, 3), (9, 3), (1, 8), (2, 3)]);
    }
    on_each_storage!(scenario);
}

#[test]
fn batches_and_commands_bring_the_requirements() {
    fn scenario<const P: bool, const Q: bool>() {
        for threads in THREADS {
            let mut world = World::new();
            world.spawn_batch((0..100).map(|_| A::<P, Q>));
            let mut schedule = eager_schedule(threads);
            // Spawns that alternate with despawns, a long run of spawns, and an insert are each replayed their own way.
            let replace = |entity: Entity, _: &C<Q>, mut commands: Commands| {
                commands.spawn(A::<P, Q>);
                commands.despawn(entity);
            };
            let reinforce = |mut commands: Commands| {
                for _ in 0..50 {
                    commands.spawn(A::<P, Q>);
                }
                let empty = commands.spawn(());
                commands.insert(empty, A::<P, Q>);
            };
            schedule.add(each(replace)).unwrap();
            schedule.add(reinforce).unwrap();

            schedule.tick(&mut world, 1.0).unwrap();

            assert_eq!(Vec::from_iter(world.entities().map(|entity| values::<P, Q>(&world, entity))), [(1, 3); 151]);
        }
    }
    on_each_storage!(scenario);
}

/// A table that an entity passed through would have been filled in between, and a handler would see half of it.
#[test]
fn the_entity_is_whole_before_anything_hears_of_it() {
    fn scenario<const P: bool, const Q: bool>() {
        let mut world = World::new();
        let heard = Arc::new(Mutex::new(Vec::new()));
        let log = heard.clone();
        let _subscription = world.subscribe_component::<C<Q>>(move |world, event| {
            log.lock().unwrap().push(values::<P, Q>(world, event.entity));
        });

        world.spawn(A::<P, Q>);
        let entity = world.spawn(());
        world.insert(entity, B::<P, Q>).unwrap();
        // This adds nothing, so nothing is heard.
        world.insert(entity, A::<P, Q>).unwrap();

        assert_eq!(*heard.lock().unwrap(), [(1, 3), (2, 3)]);
    }
    on_each_storage!(scenario);
}

#[test]
fn a_default_runs_its_create_hook_and_counts_as_added() {
    #[derive(Component, Default)]
    #[heddle(on_create = |bar, _| bar.0 += 1)]
    struct Bar(u32);
    #[derive(Component)]
    #[heddle(requires(Bar, A<TABLE, TABLE>))]
    struct Unit;
    let mut world = World::new();
    world.set_singleton(0usize);
    let mut schedule = Schedule::new();
    let count = |added: Query<&Bar, Added<C<TABLE>>>, mut seen: ResMut<usize>| *seen = added.count();
    schedule.add(count).unwrap();
    let unit = world.spawn(Unit);
    assert_eq!(world.get::<Bar>(unit).unwrap().0, 1);
    schedule.tick(&mut world, 1.0).unwrap();

    world.spawn_batch([Unit, Unit]);
    world.insert(unit, Unit).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();

    assert_eq!(*world.singleton::<usize>().unwrap(), 2);
    assert_eq!(Vec::from_iter(world.query::<&Bar>().iter().map(|bar| bar.0)), [1, 1, 1]);
}
