//! Saves from before a requirement, and requirements on what the state leaves out.

use crate::{on_each_storage, storage};
use heddle_ecs::prelude::*;
use heddle_ecs::{Format, Requirement, StateHash};
use serde::{Deserialize, Serialize};

/// `NEW` tells the game's second version, in which it requires a `Shield(50)`, from its first.
#[derive(Clone, StateHash, Serialize, Deserialize)]
struct Unit<const P: bool, const Q: bool, const NEW: bool>(u32);
#[derive(Clone, StateHash, Serialize, Deserialize)]
struct Shield<const Q: bool>(u32);
#[derive(Component, Clone, StateHash, Serialize, Deserialize)]
#[heddle(hashed, saved)]
struct Number(u32);

impl<const P: bool, const Q: bool, const NEW: bool> Component for Unit<P, Q, NEW> {
    const STORAGE: Storage = storage(P);
    const REQUIRES: &[Requirement] = if NEW { &[const { Requirement::with(|| Shield::<Q>(50)) }] } else { &[] };
}

impl<const Q: bool> Component for Shield<Q> {
    const STORAGE: Storage = storage(Q);
}

fn registry<const P: bool, const Q: bool, const NEW: bool>() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Unit<P, Q, NEW>>("unit").hashed().saved();
    registry.component::<Shield<Q>>("shield").hashed().saved();
    registry.add::<Number>();
    registry
}

/// Of every three entities, one is a bare unit, one a unit with a shield of its own, and one no unit.
fn populated<const P: bool, const Q: bool, const NEW: bool>() -> World {
    let mut world = World::new();
    for number in 0..30 {
        match number % 3 {
            0 => world.spawn((Number(number), Unit::<P, Q, NEW>(number))),
            1 => world.spawn((Number(number), Unit::<P, Q, NEW>(number), Shield::<Q>(number))),
            _ => world.spawn(Number(number)),
        };
    }
    world
}

/// Each entity's number and shield, by number.
fn shields<const Q: bool>(world: &World) -> Vec<(u32, Option<u32>)> {
    let query = world.query::<(&Number, Option<&Shield<Q>>)>();
    let mut shields: Vec<_> = query.iter().map(|(number, shield)| (number.0, shield.map(|shield| shield.0))).collect();
    shields.sort();
    shields
}

#[test]
fn an_old_save_gains_what_is_now_required_whether_loaded_or_merged() {
    fn scenario<const P: bool, const Q: bool>() {
        let expected: Vec<_> =
            (0..30).map(|number| (number, [Some(50), Some(number), None][number as usize % 3])).collect();
        for format in [Format::Binary, Format::Json] {
            let save = populated::<P, Q, false>().save(&registry::<P, Q, false>(), format).unwrap();
            let registry = registry::<P, Q, true>();
            let mut loaded = populated::<P, Q, true>();
            let mut merged = World::new();

            loaded.load(&registry, &save).unwrap();
            merged.merge(&registry, &save).unwrap();

            assert_eq!(shields::<Q>(&loaded), expected);
            assert_eq!(shields::<Q>(&merged), expected);
        }
    }
    on_each_storage!(scenario);
}

#[test]
fn a_required_type_that_is_unsaved_comes_back_with_the_order_of_the_saved_world() {
    #[derive(Component, Clone, Default)]
    #[heddle(unhashed, unsaved)]
    struct Path;
    #[derive(Component, Clone, StateHash, Serialize, Deserialize)]
    #[heddle(hashed, saved, requires(Path))]
    struct Walker;
    let mut registry = Registry::new();
    registry.add::<Path>();
    registry.add::<Walker>();
    registry.add::<Number>();
    let mut world = World::new();
    world.spawn_batch((0..5).map(|number| (Walker, Number(number))));
    world.spawn(Number(5));
    let mut loaded = World::new();

    loaded.load(&registry, &world.save(&registry, Format::Binary).unwrap()).unwrap();

    assert_eq!(loaded.query::<&Path>().count(), 5);
    assert_eq!(Vec::from_iter(loaded.entities()), Vec::from_iter(world.entities()));
    assert_eq!(loaded.state_hash(&registry).unwrap(), world.state_hash(&registry).unwrap());
}

#[test]
fn a_restore_keeps_a_left_out_required_value_and_gives_the_revived_its_default() {
    fn scenario<const P: bool, const Q: bool>() {
        let mut registry = Registry::new();
        registry.component::<Unit<P, Q, true>>("unit");
        registry.leave_out::<Shield<Q>>();
        let mut world = World::new();
        let [stays, dies] = [1, 2].map(|number| world.spawn((Unit::<P, Q, true>(0), Shield::<Q>(number))));
        let snapshot = world.snapshot(&registry).unwrap();
        world.despawn(dies).unwrap();
        // It takes the slot of the one that died, and its shield must not pass to that one.
        world.spawn((Unit::<P, Q, true>(0), Shield::<Q>(3)));

        world.restore(&registry, &snapshot).unwrap();

        assert_eq!([stays, dies].map(|entity| world.get::<Shield<Q>>(entity).unwrap().0), [1, 50]);
        assert_eq!(world.query::<&Shield<Q>>().count(), 2);
    }
    on_each_storage!(scenario);
}

#[test]
fn a_restore_drops_a_left_out_value_rather_than_add_state_for_it() {
    fn scenario<const P: bool, const Q: bool>() {
        let mut registry = Registry::new();
        registry.component::<Shield<Q>>("shield").hashed();
        registry.leave_out::<Unit<P, Q, true>>();
        let mut world = World::new();
        let [bare, shielded] = [world.spawn(()), world.spawn(Shield::<Q>(1))];
        let snapshot = world.snapshot(&registry).unwrap();
        for entity in [bare, shielded] {
            world.insert(entity, Unit::<P, Q, true>(0)).unwrap();
        }

        world.restore(&registry, &snapshot).unwrap();

        assert_eq!([bare, shielded].map(|entity| world.has::<Shield<Q>>(entity)), [false, true]);
        assert_eq!([bare, shielded].map(|entity| world.has::<Unit<P, Q, true>>(entity)), [false, true]);
    }
    on_each_storage!(scenario);
}
