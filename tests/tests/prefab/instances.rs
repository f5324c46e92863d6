//! What an instance is, by every way of making one.

use crate::{Feeds, Hp, Label, Refs, Tank, label, one, registry, turret, turret_by_hand};
use heddle_ecs::prelude::*;
use heddle_ecs::{HookContext, Prefab, PrefabBuilder};
use heddle_tests::{THREADS, eager_schedule};

/// Despawns free slots in between, and a shrink gives the tables other numbers.
#[test]
fn instances_make_the_world_that_spawning_by_hand_does() {
    let registry = registry();
    let prefab = turret(&registry);
    let [mut world, mut model] = [(); 2].map(|()| World::new());
    for world in [&mut world, &mut model] {
        let passing = world.spawn(Tank);
        world.despawn(passing).unwrap();
    }
    for round in 0..100 {
        let instance = world.instantiate(&prefab, ()).unwrap();
        assert_eq!(instance.entities(), turret_by_hand(&mut model));
        for world in [&mut world, &mut model] {
            if round % 3 == 0 {
                world.despawn_tree(instance.root()).unwrap();
            }
            if round % 40 == 7 {
                world.shrink();
            }
        }
    }
    assert_eq!(world.state_hash(&registry).unwrap(), model.state_hash(&registry).unwrap());
}

#[test]
fn more_prefabs_than_a_world_remembers_each_make_their_own_entities() {
    let registry = registry();
    let prefabs: Vec<_> = (0..50).map(|hp| PrefabBuilder::new(&registry, Hp(hp)).unwrap().build().unwrap()).collect();
    let mut world = World::new();
    for prefab in prefabs.iter().chain(&prefabs) {
        world.instantiate(prefab, ()).unwrap();
    }
    assert!(world.query::<&Hp>().iter().map(|hp| hp.0).eq((0..50).chain(0..50)));
}

#[test]
fn overrides_replace_or_join_the_roots_values_and_leave_the_prefab_alone() {
    let prefab = turret(&registry());
    let mut world = World::new();
    let changed = world.instantiate(&prefab, (Hp(99), Tank, label("own"))).unwrap();
    let plain = world.instantiate(&prefab, ()).unwrap();

    assert!(world.has::<Tank>(changed.root()) && !world.has::<Tank>(plain.root()));
    for (entity, hp, text) in
        [(changed.root(), 99, "own"), (changed.part("barrel").unwrap(), 5, "barrel"), (plain.root(), 30, "turret")]
    {
        assert_eq!((world.get(entity).unwrap(), world.get(entity).unwrap()), (&Hp(hp), &label(text)));
    }
    assert_eq!(world.get::<Refs>(changed.root()).unwrap().one, changed.part("barrel"));
}

#[test]
fn nested_prefabs_and_variants_keep_their_own_references_and_edges() {
    let registry = registry();
    let turret = turret(&registry);
    let mut tank = PrefabBuilder::new(&registry, Tank).unwrap();
    tank.add_prefab(tank.root(), "left", &turret).unwrap();
    let right = tank.add_prefab(tank.root(), "right", &turret).unwrap();
    tank.insert(tank.part("left/barrel").unwrap(), one(right)).unwrap();
    let mut heavy = PrefabBuilder::from_prefab(&registry, &tank.build().unwrap());
    heavy.insert(right, Hp(60)).unwrap();
    let mut convoy = PrefabBuilder::new(&registry, ()).unwrap();
    convoy.add_prefab(convoy.root(), "lead", &heavy.build().unwrap()).unwrap();
    let convoy = convoy.build().unwrap();

    let mut world = World::new();
    for _ in 0..2 {
        let instance = world.instantiate(&convoy, ()).unwrap();
        let part = |name: &str| instance.part(&format!("lead/{name}")).unwrap();
        assert!(world.children(instance.part("lead").unwrap()).eq([part("left"), part("right")]));
        for (side, hp) in [("left", 30), ("right", 60)] {
            let barrel = part(&format!("{side}/barrel"));
            assert_eq!((world.get(part(side)).unwrap(), world.get(part(side)).unwrap()), (&one(barrel), &Hp(hp)));
            assert!(world.related::<Feeds>().targets(part(side)).eq([barrel]));
        }
        assert_eq!(world.get::<Refs>(part("left/barrel")).unwrap(), &one(part("right")));
        assert_eq!(instance.part("barrel"), None);
    }
}

#[test]
fn a_captured_prefab_outlives_its_tree_and_serves_any_world() {
    let registry = registry();
    let mut workshop = World::new();
    let [root, barrel] = turret_by_hand(&mut workshop);
    workshop.set_name(barrel, "barrel").unwrap();
    workshop.set_mask(barrel, Mask::new(2)).unwrap();
    workshop.set_enabled(barrel, false).unwrap();
    let prefab = Prefab::capture(&workshop, &registry, root).unwrap();
    drop(workshop);

    let mut world = World::new();
    world.spawn(());
    let instance = world.instantiate(&prefab, ()).unwrap();
    let copy = instance.copy_of(barrel).unwrap();
    assert_eq!((instance.part("barrel"), world.name(copy)), (Some(copy), None));
    assert_eq!((world.mask(copy).unwrap(), world.is_enabled(copy)), (Mask::new(2), false));
    assert_eq!(world.get::<Refs>(instance.root()).unwrap(), &one(copy));
}

#[test]
fn hooks_requirements_and_collectors_treat_an_instance_as_spawns() {
    #[derive(Component, Clone, Debug, Default, PartialEq)]
    #[heddle(packed)]
    struct Fuel(u32);
    #[derive(Component, Clone)]
    #[heddle(on_create = log, requires(Fuel))]
    struct Engine(u32);
    fn log(engine: &mut Engine, context: &mut HookContext<'_>) {
        context.singleton_mut::<Vec<u32>>().unwrap().push(engine.0);
    }
    let mut registry = registry();
    registry.add::<Engine>();
    registry.add::<Fuel>();
    let mut prefab = PrefabBuilder::new(&registry, Engine(1)).unwrap();
    prefab.add_child(prefab.root(), "spare", (Engine(2), Fuel(7))).unwrap();
    let prefab = prefab.build().unwrap();

    let mut world = World::new();
    world.set_singleton(Vec::<u32>::new());
    let collector = world.collector(Filter::new().all_of::<Engine>());
    let instance = world.instantiate(&prefab, Engine(3)).unwrap();

    assert_eq!(world.singleton::<Vec<u32>>().unwrap(), &[3, 2]);
    assert_eq!(collector.flush(&mut world).unwrap().entered(), instance.entities());
    assert!(instance.entities().iter().map(|&part| world.get::<Fuel>(part).unwrap().0).eq([0, 7]));
}

#[test]
fn a_parallel_loop_makes_the_instances_that_direct_calls_in_row_order_do() {
    const FACTORIES: u32 = 1500;
    let registry = registry();
    let prefab = turret(&registry);
    let factories = |world: &mut World| world.spawn_batch((0..FACTORIES).map(|n| (Tank, Hp(n))));
    let mut model = World::new();
    for (n, factory) in (0..).zip(factories(&mut model)) {
        let instance = model.instantiate(&prefab, Hp(n)).unwrap();
        model.insert(instance.part("barrel").unwrap(), one(factory)).unwrap();
        let shell = model.spawn(label("shell"));
        model.set_parent(shell, instance.root()).unwrap();
    }
    eager_schedule(1).tick(&mut model, 1.0).unwrap();

    for threads in THREADS {
        let mut world = World::new();
        factories(&mut world);
        let prefab = prefab.clone();
        let build = move |factory: Entity, hp: &Hp, mut commands: Commands| {
            let instance = commands.instantiate(&prefab, hp.clone());
            commands.insert(instance.part("barrel").unwrap(), one(factory));
            let shell = commands.spawn(label("shell"));
            commands.set_parent(shell, instance.root());
        };
        let mut schedule = eager_schedule(threads);
        schedule.add(each(build)).unwrap();
        schedule.tick(&mut world, 1.0).unwrap();
        assert_eq!(world.query::<&Label>().count(), 3 * FACTORIES as usize);
        assert_eq!(world.state_hash(&registry).unwrap(), model.state_hash(&registry).unwrap(), "{threads} threads");
    }
}
