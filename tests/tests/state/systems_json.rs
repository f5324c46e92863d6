//! A schedule's systems as JSON.

use crate::fails_with;
use crate::sim::{Sim, Spawner, registry};
use heddle_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Serialize, Deserialize)]
struct Counter {
    count: u32,
}

impl System for Counter {
    type Params<'w> = ();

    fn update(&mut self, (): ()) -> SystemResult {
        self.count += 1;
        Ok(())
    }
}

fn idle() {}

/// A tree after `ticks` ticks, with `idle` disabled if there were any.
fn tree(ticks: u32) -> (Schedule, Registry) {
    let (mut schedule, mut registry) = (Schedule::new(), Registry::new());
    registry.system::<Counter>("counter").saved();
    schedule.add(Group::new("steps").fixed_step(1.0).add(Counter { count: 0 })).unwrap();
    let idle = schedule.add(idle).unwrap();
    schedule.set_enabled(idle, ticks == 0).unwrap();
    (0..ticks).for_each(|_| schedule.tick(&mut World::new(), 0.75).unwrap());
    (schedule, registry)
}

fn after_three_ticks() -> Value {
    let counter = json!({"name": "Counter", "enabled": true, "fields": {"type": "counter", "value": {"count": 2}}});
    let steps =
        json!({"name": "steps", "enabled": true, "fixed_step": {"remainder": 0.25, "steps": 2}, "members": [counter]});
    let root = json!({"name": "root", "enabled": true, "members": [steps, {"name": "idle", "enabled": false}]});
    json!({"format": "heddle-systems", "version": 1, "root": root})
}

/// The JSON has the names, nesting, order, enabled flags and registered fields.
#[test]
fn the_tree_is_saved_as_json() {
    let (schedule, registry) = tree(3);
    assert_eq!(
        serde_json::from_slice::<Value>(&schedule.save_systems(&registry).unwrap()).unwrap(),
        after_three_ticks()
    );
}

/// A fresh tree goes on as the original would, however an editor saved the file.
#[test]
fn a_fresh_tree_goes_on_from_the_json() {
    let (original, registry) = tree(3);
    let sorted_keys = format!("{:#}\n", after_three_ticks());
    let windows = format!("\u{feff}{}", sorted_keys.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [original.save_systems(&registry).unwrap().into_bytes(), sorted_keys.into(), windows.into(), utf16] {
        let mut fresh = tree(0).0;
        fresh.load_systems(&registry, &file).unwrap();
        fresh.tick(&mut World::new(), 0.75).unwrap();
        assert_eq!(fresh.system::<Counter>().unwrap().count, 3);
        assert!(!fresh.is_enabled(fresh.id_by_name("idle").unwrap()));
    }
}

/// Broken JSON, an unknown system and a wrong field type are errors that change no system.
#[test]
fn a_bad_file_changes_no_system() {
    let ((mut fresh, registry), good) = (tree(0), after_three_ticks().to_string());
    let before = fresh.save_systems(&registry).unwrap();
    for (from, to, words) in [
        ("\"root\":", "\"root\";", "damaged"),
        ("\"idle\"", "\"stranger\"", "system `stranger`"),
        ("\"count\":2", "\"count\":\"two\"", "cannot load `Counter`"),
        ("false", "0", "cannot load `idle`"),
        ("0.25", "-1", "cannot load `steps`"),
        ("\"version\":1", "\"version\":3", "format version 3"),
        ("heddle-systems", "heddle-world", "not a file of saved systems"),
    ] {
        fails_with(fresh.load_systems(&registry, good.replace(from, to).as_bytes()), words);
        assert_eq!(fresh.save_systems(&registry).unwrap(), before);
    }
}

/// The fixture holds the systems of `Sim::after(90)`, as version 1 wrote them.
#[test]
fn the_version_1_fixture_loads() {
    let (mut loaded, straight, registry) = (Sim::new(1).schedule, Sim::after(90).schedule, registry());
    loaded.load_systems(&registry, include_bytes!("../../fixtures/systems-v1.json")).unwrap();
    assert!(loaded.system::<Spawner>().unwrap().spawned > 100);
    assert_eq!(loaded.save_systems(&registry).unwrap(), straight.save_systems(&registry).unwrap());
}

/// Two crates each have a system called `Stats`. Each gets its own fields back, whichever is added first.
#[test]
fn namesakes_get_their_own_fields() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Stats<const CRATE: u8>(u32);
    impl<const CRATE: u8> System for Stats<CRATE> {
        type Params<'w> = ();
    }
    let mut registry = Registry::new();
    registry.system::<Stats<1>>("one.stats").saved();
    registry.system::<Stats<2>>("two.stats").saved();
    let (mut saved, mut loaded) = (Schedule::with_threads(1).unwrap(), Schedule::with_threads(1).unwrap());
    saved.add(Stats::<1>(10).named("Stats")).unwrap();
    saved.add(Stats::<2>(20).named("Stats")).unwrap();
    loaded.add(Stats::<2>(0).named("Stats")).unwrap();
    loaded.add(Stats::<1>(0).named("Stats")).unwrap();

    loaded.load_systems(&registry, &saved.save_systems(&registry).unwrap()).unwrap();

    assert_eq!((loaded.system::<Stats<1>>().unwrap().0, loaded.system::<Stats<2>>().unwrap().0), (10, 20));
}
