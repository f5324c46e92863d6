//! Exact loads, old saves and fixtures.

use crate::sim::{Hp, Label, Pos, Sim, describe, registry};
use crate::{FORMATS, components, fails_with};
use heddle_ecs::Format;
use heddle_ecs::prelude::*;
use serde::{Deserialize, Serialize};

/// Two of ten entities are despawned before a save. Five spawns then get the same ids in both worlds.
#[test]
fn a_loaded_world_gives_out_the_same_ids() {
    for format in FORMATS {
        let (mut world, mut loaded, registry) = (World::new(), World::new(), registry());
        let ten = world.spawn_batch((0..10).map(Hp));
        [2, 6].into_iter().for_each(|n| world.despawn(ten[n]).unwrap());
        loaded.load(&registry, &world.save(&registry, format).unwrap()).unwrap();

        for world in [&mut world, &mut loaded] {
            assert_eq!(format!("{:?}", world.spawn_batch((10..15).map(Hp))), "[6v2, 2v2, 10v1, 11v1, 12v1]");
        }
        assert_eq!(describe(&world), describe(&loaded));
    }
}

#[test]
fn old_saves_load_after_a_new_field_a_rename_and_an_upgrade() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Place {
        y: f32,
        #[serde(default)]
        z: f32,
        x: f32,
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Health {
        now: u32,
        max: u32,
    }
    components!(Place, Health);
    for format in FORMATS {
        let (mut world, mut newer) = (World::new(), Registry::new());
        let entity = world.spawn((Pos { x: 1.0, y: 2.0 }, Hp(3), Label("gone".to_owned())));
        let save = world.save(&registry(), format).unwrap();
        newer.component::<Place>("place").saved().renamed_from("pos");
        newer.component::<Health>("health").saved().upgraded_from("hp", |Hp(now)| Health { now, max: now });
        fails_with(world.load(&newer, &save), "component `label`, which is not registered");
        assert!(world.has::<Label>(entity));

        world.load(newer.ignore_saved("label"), &save).unwrap();
        assert_eq!(*world.get::<Place>(entity).unwrap(), Place { x: 1.0, y: 2.0, z: 0.0 });
        assert_eq!(*world.get::<Health>(entity).unwrap(), Health { now: 3, max: 3 });
    }
}

#[test]
fn json_refuses_floats_that_it_would_lose() {
    let (mut world, mut registry) = (World::new(), registry());
    registry.singleton::<Option<f64>>("best").saved();
    world.set_singleton(None::<f64>);
    world.save(&registry, Format::Json).unwrap();
    world.set_singleton(Some(f64::INFINITY));
    fails_with(world.save(&registry, Format::Json), "cannot save `best`");
    let entity = world.spawn(Pos { x: f32::NAN, y: 0.0 });
    fails_with(world.save(&registry, Format::Json), "cannot save `pos`");

    world.load(&registry, &world.save(&registry, Format::Binary).unwrap()).unwrap();
    assert!(world.get::<Pos>(entity).unwrap().x.is_nan());
}

#[test]
fn state_for_a_missing_system_is_an_error() {
    let (sim, mut world, registry) = (Sim::after(30), World::new(), registry());
    let save = sim.schedule.save(&sim.world, &registry, Format::Binary).unwrap();
    fails_with(Schedule::new().load(&mut world, &registry, &save), "system `Spawner`");
    assert!(world.is_empty());
    world.load(&registry, &save).unwrap();
    assert_eq!(describe(&world), describe(&sim.world));
}

#[test]
fn a_retired_slot_stays_retired() {
    let (mut world, registry) = (World::new(), registry());
    world.spawn(Hp(1));
    let json = String::from_utf8(world.save(&registry, Format::Json).unwrap().into_bytes()).unwrap();
    world.load(&registry, json.replace("0v1", "0v4294967295").as_bytes()).unwrap();
    world.clear().unwrap();
    world.restore(&registry, &world.snapshot(&registry).unwrap()).unwrap();
    world.load(&registry, &world.save(&registry, Format::Binary).unwrap()).unwrap();
    assert_eq!((world.len(), world.spawn(()).to_string()), (0, "1v1".to_owned()));
}

/// The fixtures hold `Sim::after(90)`, as version 1 wrote it.
#[test]
fn version_1_fixtures_load_and_go_on() {
    for file in [&include_bytes!("../../fixtures/world-v1.bin")[..], include_bytes!("../../fixtures/world-v1.json")] {
        let (mut loaded, mut straight) = (Sim::new(1), Sim::after(90));
        loaded.schedule.load(&mut loaded.world, &registry(), file).unwrap();
        for _ in 0..10 {
            assert_eq!(loaded.describe(), straight.describe());
            loaded.tick();
            straight.tick();
        }
    }
    let mut world = World::new();
    let merged = world.merge(&registry(), include_bytes!("../../fixtures/entities-v1.json")).unwrap();
    assert_eq!(merged.iter().len(), Sim::after(90).world.len());
}

/// The saved world's third collector took the place of its first, which was dropped.
#[test]
fn collectors_are_paired_in_the_order_they_were_made() {
    let (mut world, mut loaded, registry) = (World::new(), World::new(), registry());
    let collector = |world: &mut World| world.collector(Filter::new().all_of::<Hp>());
    let (dropped, older) = (collector(&mut world), collector(&mut world));
    drop(dropped);
    let (_newer, entity) = (collector(&mut world), world.spawn(Hp(1)));
    older.flush(&mut world).unwrap();

    let [older, newer] = [(); 2].map(|()| collector(&mut loaded));
    loaded.load(&registry, &world.save(&registry, Format::Binary).unwrap()).unwrap();
    assert_eq!(older.flush(&mut loaded).unwrap().entered(), []);
    assert_eq!(newer.flush(&mut loaded).unwrap().entered(), [entity]);
}
