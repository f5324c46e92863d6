//! Snapshots in memory.

use crate::sim::{Burning, Hit, Hp, Label, Pos, Sim, Target, describe, registry};
use crate::{components, fails_with};
use heddle_ecs::prelude::*;
use heddle_ecs::{Collected, ComponentHook, Runtime, Snapshot};
use std::sync::Arc;

/// Ticks 10 to 14 run with a wrong input, are taken back, and run again with the right one.
#[test]
fn a_wrong_input_is_rolled_back() {
    let registry = registry();
    let run = |sim: &mut Sim, ticks: std::ops::Range<u32>, spawns: u32| {
        for tick in ticks {
            (0..spawns).for_each(|_| sim.act(0, tick));
            sim.tick();
        }
    };
    let (mut a, mut b) = (Sim::new(1), Sim::new(3));
    run(&mut a, 0..20, 1);
    run(&mut b, 0..10, 1);
    let snapshot = b.schedule.snapshot(&b.world, &registry).unwrap();
    run(&mut b, 10..15, 4);
    b.schedule.restore(&mut b.world, &registry, &snapshot).unwrap();
    run(&mut b, 10..20, 1);

    assert_eq!(a.describe(), b.describe());
    assert_eq!(a.world.state_hash(&registry).unwrap(), b.world.state_hash(&registry).unwrap());
}

/// An entity that another refers to is despawned and restored, twice from one snapshot.
#[test]
fn a_despawned_entity_comes_back() {
    #[derive(Clone)]
    struct Counted(#[allow(dead_code)] Arc<()>);
    components!(Counted);
    let (mut world, mut registry, count) = (World::new(), registry(), Arc::new(()));
    registry.component::<Counted>("counted");
    let y = world.spawn((Label("y".to_owned()), Counted(count.clone())));
    let x = world.spawn(Target(y));
    let (sealed, snapshot) = (world.seal(y), world.snapshot(&registry).unwrap());

    for _ in 0..2 {
        world.despawn(y).unwrap();
        world.restore(&registry, &snapshot).unwrap();
        assert_eq!(world.get::<Label>(world.get::<Target>(x).unwrap().0).unwrap().0, "y");
        assert_eq!((world.unseal(sealed), Arc::strong_count(&count)), (Some(y), 3));
    }
    drop((world, snapshot));
    assert_eq!(Arc::strong_count(&count), 1);
}

/// A marker that nobody registered is an error that names it, until it is left out on purpose.
#[test]
fn an_unregistered_marker_is_named() {
    struct Marker;
    components!(Marker);
    let (mut world, mut registry, mut snapshot) = (World::new(), Registry::new(), Snapshot::new());
    let marked = world.spawn(Marker);
    fails_with(world.snapshot_into(&registry, &mut snapshot), "component `Marker`");
    fails_with(world.restore(&registry, &snapshot), "snapshot is empty");

    registry.leave_out::<Marker>();
    world.restore(&registry, &world.snapshot(&registry).unwrap()).unwrap();
    assert!(world.has::<Marker>(marked));
}

#[test]
fn unregistered_singletons_and_unread_events_are_named() {
    let (mut world, mut schedule, mut registry) = (World::new(), Schedule::new(), Registry::new());
    schedule.add(|_: Events<Hit>| {}).unwrap();
    schedule.prepare(&mut world).unwrap();
    let snapshot = schedule.snapshot(&world, &registry).unwrap();
    world.send(Hit(1)).unwrap();
    fails_with(schedule.snapshot(&world, &registry), "event `Hit`");

    world.set_non_send(std::rc::Rc::new(1u8));
    fails_with(schedule.restore(&mut world, &registry, &snapshot), "Rc<u8>");
    registry.leave_out::<std::rc::Rc<u8>>();
    schedule.restore(&mut world, &registry, &snapshot).unwrap();
    assert_eq!(**world.non_send::<std::rc::Rc<u8>>().unwrap(), 1);
}

#[test]
fn left_out_values_stay_with_the_entities_that_survive() {
    struct Sprite(u32, #[allow(dead_code)] Arc<()>);
    struct Selected(u32, #[allow(dead_code)] Arc<()>);
    components!(Sprite);
    impl Component for Selected {
        const STORAGE: Storage = Storage::Packed;
    }
    let (mut world, mut registry, count) = (World::new(), registry(), Arc::new(()));
    registry.leave_out::<Sprite>().leave_out::<Selected>();
    let spawn = |world: &mut World, n| world.spawn((Hp(n), Sprite(n, count.clone()), Selected(n, count.clone())));
    let old = [0, 1, 2, 3].map(|n| spawn(&mut world, n));
    let snapshot = world.snapshot(&registry).unwrap();
    world.despawn(old[1]).unwrap();
    let newcomer = spawn(&mut world, 9);
    world.get_mut::<Sprite>(old[3]).unwrap().0 = 30;
    world.insert(old[2], Label(String::new())).unwrap();

    world.restore(&registry, &snapshot).unwrap();

    assert_eq!(old.map(|e| world.get::<Hp>(e).unwrap().0), [0, 1, 2, 3]);
    assert_eq!(old.map(|e| world.get::<Sprite>(e).ok().map(|s| s.0)), [Some(0), None, Some(2), Some(30)]);
    assert_eq!(old.map(|e| world.get::<Selected>(e).ok().map(|s| s.0)), [Some(0), None, Some(2), Some(3)]);
    assert_eq!((world.is_alive(newcomer), Arc::strong_count(&count)), (false, 7));
}

#[test]
fn a_restore_runs_no_hook_and_raises_no_event() {
    #[derive(Clone)]
    struct Hooked;
    impl Component for Hooked {
        const ON_CREATE: Option<ComponentHook<Self>> = Some(|_, context| *context.singleton_mut::<u32>().unwrap() += 1);
        const ON_DESTROY: Option<ComponentHook<Self>> = Self::ON_CREATE;
    }
    let (mut world, mut registry) = (World::new(), Registry::new());
    registry.leave_out::<u32>().component::<Hooked>("hooked");
    world.set_singleton(0u32);
    world.subscribe_component::<Hooked>(|world, _| *world.singleton_mut::<u32>().unwrap() += 10).keep();
    world.spawn(Hooked);
    let snapshot = world.snapshot(&registry).unwrap();
    world.spawn(Hooked);
    world.restore(&registry, &snapshot).unwrap();
    assert_eq!((world.len(), *world.singleton::<u32>().unwrap()), (1, 22));
}

#[test]
fn a_snapshot_before_the_first_tick_has_the_systems_awaken_again() {
    let (registry, mut sim, mut straight) = (registry(), Sim::new(1), Sim::new(1));
    let snapshot = sim.schedule.snapshot(&sim.world, &registry).unwrap();
    (0..5).for_each(|_| sim.tick());
    sim.schedule.restore(&mut sim.world, &registry, &snapshot).unwrap();
    for sim in [&mut sim, &mut straight] {
        sim.world.send(Hit(1)).unwrap();
        sim.tick();
    }
    assert_eq!(sim.describe(), straight.describe());
    assert!(sim.describe().contains("founder"));
}

#[test]
fn watchers_that_came_after_the_snapshot_start_anew() {
    let (mut world, mut schedule, mut registry) = (World::new(), Schedule::new(), registry());
    registry.leave_out::<Vec<Entity>>();
    world.set_singleton(Vec::<Entity>::new());
    let old = world.spawn(Label(String::new()));
    let gone = schedule.add(|_: Events<Hit>| {}).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    let snapshot = schedule.snapshot(&world, &registry).unwrap();

    schedule.remove(gone).unwrap();
    let collector = world.collector(Filter::new().all_of::<Label>());
    let look = |changed: Query<Entity, Changed<Label>>, mut seen: ResMut<Vec<Entity>>| *seen = changed.iter().collect();
    schedule.add(look).unwrap();
    world.spawn(Label(String::new()));
    schedule.tick(&mut world, 1.0).unwrap();
    collector.flush(&mut world).unwrap();
    schedule.restore(&mut world, &registry, &snapshot).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();

    assert_eq!(*world.singleton::<Vec<Entity>>().unwrap(), [old]);
    assert_eq!(collector.flush(&mut world).unwrap().members(), [old]);
}

#[test]
fn a_world_alone_draws_the_same_numbers_and_reopens_its_inbox() {
    let (mut world, mut schedule, registry) = (World::new(), Schedule::new(), registry());
    schedule.add(each(|hp: &mut Hp, mut rng: Rng| hp.0 = rng.range(0..u32::MAX))).unwrap();
    world.spawn(Hp(0));
    let (inbox, snapshot) = (world.inbox(), world.snapshot(&registry).unwrap());
    let results = [(); 2].map(|()| {
        let mut input = CommandBuffer::new();
        input.spawn(Hp(1));
        inbox.submit_for(0, 0, input).unwrap();
        schedule.tick(&mut world, 1.0).unwrap();
        let result = describe(&world);
        world.restore(&registry, &snapshot).unwrap();
        result
    });
    assert_eq!(results[0], results[1]);
}

#[test]
fn a_snapshot_in_mid_tick_is_refused() {
    let (mut sim, registry) = (Sim::new(1), registry());
    let snapshot = sim.schedule.snapshot(&sim.world, &registry).unwrap();
    sim.schedule.begin_tick(&mut sim.world, 1.0).unwrap();
    fails_with(sim.schedule.snapshot(&sim.world, &registry), "end_tick");
    fails_with(sim.schedule.restore(&mut sim.world, &registry, &snapshot), "end_tick");
}

#[test]
fn a_runtime_rewinds_each_of_its_worlds() {
    let (mut runtime, registry) = (Runtime::new(Schedule::new()), registry());
    let ids = [1, 2].map(|seed| runtime.add_world(World::with_seed(seed)).unwrap());
    runtime.add(|mut commands: Commands, mut rng: Rng| _ = commands.spawn(Hp(rng.range(0..99)))).unwrap();
    runtime.start_up().unwrap();
    let mut snapshots = [Snapshot::new(), Snapshot::new()];
    (0..2).for_each(|n| runtime.snapshot_world_into(ids[n], &registry, &mut snapshots[n]).unwrap());
    let results = [(); 2].map(|()| {
        runtime.tick(1.0).unwrap();
        let result = Vec::from_iter(runtime.worlds().map(describe));
        (0..2).for_each(|n| runtime.restore_world(ids[n], &registry, &snapshots[n]).unwrap());
        result
    });
    assert_eq!(results[0], results[1]);
}

#[test]
fn a_warm_ring_allocates_nothing() {
    let (mut world, mut schedule, mut registry) = (World::new(), Schedule::with_threads(1).unwrap(), registry());
    registry.singleton::<Vec<u8>>("bytes");
    world.set_singleton(vec![0u8; 100]);
    let root = world.spawn_named("root", ()).unwrap();
    for entity in world.spawn_batch((0..3000).map(|n| (Pos { x: 0.0, y: 0.0 }, Hp(n), Burning(0)))) {
        world.set_parent(entity, root).unwrap();
    }
    let churn = |query: Query<Entity, With<Hp>>, mut commands: Commands| {
        commands.despawn(query.iter().next().unwrap());
        commands.spawn((Pos { x: 0.0, y: 0.0 }, Hp(0), Burning(0)));
        commands.send(Hit(1));
    };
    let read = |mut hits: Events<Hit>, mut lost: Removed<Hp>, mut living: Collected<With<Hp>>| {
        _ = (hits.read(), lost.read(), living.flush());
    };
    schedule.add(churn).unwrap();
    schedule.add(read).unwrap();
    schedule.add(crate::sim::Spawner { spawned: 0 }.run_if(|| false)).unwrap();
    schedule.tick(&mut world, 1.0).unwrap();
    let founder = world.entities().find(|&entity| world.has::<Label>(entity)).unwrap();
    world.despawn(founder).unwrap();

    let mut ring = [(); 3].map(|()| Snapshot::new());
    let allocations = [(); 6].map(|()| {
        let mut count = 0;
        for snapshot in &mut ring {
            schedule.tick(&mut world, 1.0).unwrap();
            count += allocation_counter::measure(|| schedule.snapshot_into(&world, &registry, snapshot).unwrap())
                .count_total;
        }
        count + allocation_counter::measure(|| schedule.restore(&mut world, &registry, &ring[0]).unwrap()).count_total
    });
    assert!(allocations[0] > 0);
    assert_eq!(allocations[3..], [0; 3]);
}

/// Enough rows for several blocks of the bulk copy and of the comparison of handles, and a ragged last one.
#[test]
fn a_large_table_is_restored_row_for_row() {
    let (mut world, registry) = (World::new(), registry());
    let entities = world.spawn_batch((0..2500).map(|n| (Hp(n), Pos { x: n as f32, y: 1.0 })));
    let (before, snapshot) = (describe(&world), world.snapshot(&registry).unwrap());
    entities.iter().for_each(|&entity| world.get_mut::<Hp>(entity).unwrap().0 = 0);
    world.despawn(entities[1500]).unwrap();
    world.spawn((Hp(0), Pos { x: 0.0, y: 0.0 }));
    for world in [&mut world, &mut World::new()] {
        world.restore(&registry, &snapshot).unwrap();
        assert!(describe(world) == before);
    }
}

#[test]
fn left_out_table_components_that_alternate_by_row_all_stay() {
    #[derive(Component, Clone)]
    struct Number(Box<usize>);
    #[derive(Component)]
    struct Sprite(Box<usize>);
    #[derive(Component)]
    struct Highlight;
    let mut registry = Registry::new();
    registry.add::<Number>();
    registry.leave_out::<Sprite>().leave_out::<Highlight>();
    let mut world = World::new();
    let all = world.spawn_batch((0..200).map(|number| (Number(number.into()), Sprite(number.into()))));
    let snapshot = world.snapshot(&registry).unwrap();
    for &entity in all.iter().step_by(2) {
        world.insert(entity, (Highlight, Number(Box::new(0)))).unwrap();
    }

    world.restore(&registry, &snapshot).unwrap();

    for (number, &entity) in all.iter().enumerate() {
        assert_eq!(*world.get::<Number>(entity).unwrap().0, number);
        assert_eq!(*world.get::<Sprite>(entity).unwrap().0, number);
        assert_eq!(world.has::<Highlight>(entity), number % 2 == 0);
    }
}
