//! The commands of systems: their order, their deferred handles, and those that are skipped.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{ComponentHook, DeferredEntity};
use heddle_tests::eager_schedule;

/// Commands on an entity that an earlier one despawned are skipped and counted, and later ones still apply.
#[test]
fn commands_on_a_dead_entity_are_skipped() {
    for route in skipping_routes() {
        let mut world = World::new();
        let [e, f] = [(); 2].map(|()| world.spawn(()));
        assert_eq!(play!(route, &mut world, despawn(e), insert(e, Pos(1)), despawn(e), insert(f, Pos(2))), 2);
        assert_eq!((world.get::<Pos>(f).unwrap().0, world.len()), (2, 1));
    }
}

/// Removing what is absent is not counted; a spawn under a taken name is, with each command on its handle.
#[test]
fn absent_removals_are_free_and_taken_names_are_skipped() {
    for route in skipping_routes() {
        let mut world = World::new();
        let e = world.spawn_named("Player", Pos(1)).unwrap();
        assert_eq!(play!(route, &mut world, remove::<Vel>(e), remove::<Fly>(e)), 0);

        let impostor: Step = Box::new(|sink| {
            let Sink::Commands(commands) = sink else { unreachable!("these routes record") };
            let handle = commands.spawn_named("Player", Pos(2));
            commands.insert(handle, Sel);
            commands.spawn_with(handle, Link);
        });
        assert_eq!(route.play(&mut world, vec![impostor]), 3);
        assert_eq!((world.len(), world.find("Player").unwrap(), world.components(e).unwrap().len()), (1, e, 1));
        assert_eq!(world.get::<Pos>(e).unwrap().0, 1);
    }
}

/// Two sibling systems set one component: neither sees it, and the later system's value stays.
#[test]
fn siblings_replay_in_system_order() {
    for mut schedule in schedules() {
        let mut world = World::new();
        let e = world.spawn(());
        for value in [1, 2] {
            let system = move |query: Query<&Hp<TABLE>>, mut commands: Commands| {
                commands.insert(e, Hp::<TABLE>(value));
                assert!(query.is_empty());
            };
            schedule.add(system).unwrap();
        }
        for _ in 0..50 {
            tick(&mut schedule, &mut world);
            assert_eq!(world.remove::<Hp<TABLE>>(e).unwrap().0, 2);
        }
    }
}

/// A component that is built at replay from a deferred handle holds the real entity.
#[test]
fn a_component_is_built_from_a_deferred_handle() {
    for route in routes().filter(|route| route.way != Way::Direct) {
        let mut world = World::new();
        let linked_pair: Step = Box::new(|sink| {
            let Sink::Commands(commands) = sink else { unreachable!("these routes record") };
            let (a, b) = (commands.spawn_named("a", ()), commands.spawn_named("b", ()));
            commands.insert_with(b, a, Link);
        });
        route.play(&mut world, vec![linked_pair]);
        assert_eq!(world.get::<Link>(world.find("b").unwrap()).unwrap().0, world.find("a").unwrap());
    }
}

struct Handle(Option<DeferredEntity>);

/// Spawns a `Pos` in each tick, and leaves the first one's handle in the singleton.
fn spawn_and_tell(mut handle: ResMut<Handle>, mut commands: Commands) {
    let spawned = commands.spawn(Pos(0));
    handle.0.get_or_insert(spawned);
}

/// A later sibling can use a deferred handle from a singleton in that tick; in the next, its command is skipped.
#[test]
fn a_deferred_handle_lasts_one_tick() {
    for mut schedule in schedules() {
        let mut world = World::new();
        world.set_singleton(Handle(None));
        let bump = |handle: Res<Handle>, mut commands: Commands| {
            commands.edit(handle.0.unwrap(), |pos: &mut Pos| pos.0 += 1);
        };
        schedule.add(spawn_and_tell).unwrap();
        schedule.add(bump).unwrap();

        for (expected, skipped) in [(&[1][..], 0), (&[1, 0], 1), (&[1, 0, 0], 1)] {
            tick(&mut schedule, &mut world);
            assert_eq!(Vec::from_iter(world.query::<&Pos>().iter().map(|pos| pos.0)), expected);
            assert_eq!(schedule.skipped_commands(), skipped);
        }
    }
}

/// Each of 100,000 rows spawns two linked entities, whose ids are those that a plain loop would give.
#[test]
fn linked_spawns_from_a_parallel_loop() {
    const ROWS: u32 = 100_000;
    for mut schedule in schedules() {
        let mut world = World::new();
        world.spawn_batch((0..ROWS).map(Pos));
        let breed = |mut rows: Query<&Pos>, mut commands: Commands| {
            rows.par_for_each_with(&mut commands, |&Pos(row), commands| {
                let first = commands.spawn(Vel(row));
                commands.spawn_with(first, move |first| (Vel(row), Link(first)));
            });
        };
        schedule.add(breed).unwrap();
        tick(&mut schedule, &mut world);

        let (spawned, links) = (world.query::<&Vel>(), world.query::<(Entity, &Vel, &Link)>());
        assert_eq!((spawned.count(), links.count()), (200_000, 100_000));
        for (row, (second, vel, link)) in (0..).zip(links) {
            assert_eq!((link.0.slot(), second.slot()), (ROWS + 2 * row, ROWS + 2 * row + 1));
            assert_eq!((vel.0, spawned.get(link.0).unwrap().0), (row, row));
        }
    }
}

/// One system despawns what its sibling inserts on. In either order the entity goes and the value drops once.
#[test]
fn insert_after_despawn_is_skipped() {
    for despawn_first in [true, false] {
        for mut schedule in schedules() {
            let (mut world, log) = (World::new(), Log::new());
            let (e, values) = (world.spawn(()), log.clone());
            let mut systems = [
                (move |mut commands: Commands| commands.insert(e, values.traced::<TABLE>(1))).into_system(),
                (move |mut commands: Commands| commands.despawn(e)).into_system(),
            ];
            systems.rotate_left(despawn_first.into());
            systems.into_iter().for_each(|system| _ = schedule.add(system).unwrap());
            tick(&mut schedule, &mut world);

            let life = [Seen::Create(e, 1), Seen::Destroy(e, 1), Seen::Dropped(1)];
            assert_eq!(log.take(), if despawn_first { &life[2..] } else { &life });
            assert_eq!((world.is_alive(e), schedule.skipped_commands()), (false, despawn_first.into()));
        }
    }
}

/// A sibling despawns an entity by its deferred handle. Wherever an unrelated system stands, the entity is gone.
#[test]
fn a_sibling_despawns_a_deferred_entity() {
    for place in 0..3 {
        for mut schedule in schedules() {
            let mut world = World::new();
            world.set_singleton(Handle(None));
            let despawn =
                |mut handle: ResMut<Handle>, mut commands: Commands| commands.despawn(handle.0.take().unwrap());
            schedule.add(spawn_and_tell).unwrap();
            schedule.add(despawn).unwrap();
            schedule.insert(schedule.root(), place, |mut commands: Commands| _ = commands.spawn(Sel)).unwrap();
            for ticks in 1..=50 {
                tick(&mut schedule, &mut world);
                assert_eq!((world.query::<&Pos>().count(), world.len(), schedule.skipped_commands()), (0, ticks, 0));
            }
        }
    }
}

fn remove_and_insert<const P: bool>() {
    for route in routes() {
        let mut world = World::new();
        let [e, f] = [(); 2].map(|()| world.spawn(Hp::<P>(1)));
        play!(route, &mut world, remove::<Hp<P>>(e), insert(e, Hp::<P>(2)), insert(f, Hp::<P>(2)), remove::<Hp<P>>(f));
        assert_eq!([e, f].map(|entity| world.get::<Hp<P>>(entity).ok()), [Some(&Hp(2)), None]);
    }
}

/// A removal then an insert leaves the new value; an insert then a removal leaves none.
#[test]
fn remove_and_insert_keep_their_order() {
    remove_and_insert::<TABLE>();
    remove_and_insert::<PACKED>();
}

/// A value with or without hooks that do nothing.
struct Cell<const HOOKS: bool, const P: bool>(u32);

impl<const HOOKS: bool, const P: bool> Component for Cell<HOOKS, P> {
    const STORAGE: Storage = storage(P);
    const ON_CREATE: Option<ComponentHook<Self>> = if HOOKS { Some(|_, _| {}) } else { None };
    const ON_DESTROY: Option<ComponentHook<Self>> = Self::ON_CREATE;
}

/// Every entity in order, with its value, after ticks that each record long runs of like commands.
fn churn<const HOOKS: bool, const P: bool>(threads: usize) -> Vec<(Entity, Option<u32>, bool)> {
    let (mut world, mut schedule) = (World::new(), eager_schedule(threads));
    world.spawn_batch((0..300).map(|n| (Pos(n), Cell::<HOOKS, P>(n))));
    // Each rule acts on one row in so many.
    let rules: [(u32, fn(Entity, u32, &mut Commands<'_>)); 5] = [
        (3, |entity, _, commands| commands.despawn(entity)),
        (2, |_, n, commands| _ = commands.spawn((Pos(n / 2 + 1), Cell::<HOOKS, P>(n)))),
        (4, |entity, _, commands| commands.remove::<Cell<HOOKS, P>>(entity)),
        (5, |entity, _, commands| commands.insert(entity, Sel)),
        (7, |entity, n, commands| commands.insert(entity, Cell::<HOOKS, P>(n))),
    ];
    for (period, rule) in rules {
        let system = move |entity: Entity, pos: &Pos, time: Time, mut commands: Commands| {
            let n = pos.0 + time.tick() as u32;
            if n.is_multiple_of(period) {
                rule(entity, n, &mut commands);
            }
        };
        schedule.add(each(system)).unwrap();
    }
    (0..6).for_each(|_| tick(&mut schedule, &mut world));
    let query = world.query::<(Entity, Option<&Cell<HOOKS, P>>, Option<&Sel>)>();
    query.iter().map(|(entity, cell, sel)| (entity, cell.map(|cell| cell.0), sel.is_some())).collect()
}

/// Hooks force commands to replay one by one. The ids, order and values are those of the bulk replay without them.
#[test]
fn an_idle_hook_changes_no_id_or_order() {
    let (table, packed) = (churn::<true, TABLE>(1), churn::<true, PACKED>(1));
    assert!(table.len() > 100 && table.iter().any(|(entity, ..)| entity.version() > 2));
    for threads in heddle_tests::THREADS {
        assert_eq!([&churn::<false, TABLE>(threads), &churn::<true, TABLE>(threads)], [&table; 2]);
        assert_eq!([&churn::<false, PACKED>(threads), &churn::<true, PACKED>(threads)], [&packed; 2]);
    }
}
