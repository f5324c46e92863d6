//! Prefabs and clones.

mod cloning;
mod failures;
mod instances;
mod json;
mod references;

use heddle_ecs::prelude::*;
use heddle_ecs::{Prefab, PrefabBuilder, Relation, StateError, StateHash};
use serde::{Deserialize, Serialize};

#[derive(Component, StateHash, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[heddle(name = "hp", hashed, saved)]
struct Hp(u32);

#[derive(Component, StateHash, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[heddle(name = "tank", hashed, saved)]
struct Tank;

#[derive(Component, StateHash, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[heddle(name = "label", packed, hashed, saved)]
struct Label(String);

#[derive(Component, StateHash, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[heddle(name = "refs", hashed, saved)]
struct Refs {
    one: Option<Entity>,
    #[serde(default)]
    many: Vec<Entity>,
}

#[derive(StateHash, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Feeds {
    rate: u32,
}

impl Relation for Feeds {
    const ACYCLIC: bool = true;
}

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.add::<Hp>();
    registry.add::<Tank>();
    registry.add::<Label>();
    registry.add::<Refs>();
    registry.relation::<Feeds>("feeds").hashed().saved();
    registry
}

fn one(entity: Entity) -> Refs {
    Refs { one: Some(entity), many: Vec::new() }
}

fn label(text: &str) -> Label {
    Label(text.to_owned())
}

/// A root that refers to and feeds its child `barrel`.
fn turret(registry: &Registry) -> Prefab {
    let mut turret = PrefabBuilder::new(registry, (Hp(30), label("turret"))).unwrap();
    let barrel = turret.add_child(turret.root(), "barrel", (Hp(5), label("barrel"))).unwrap();
    turret.insert(turret.root(), one(barrel)).unwrap();
    turret.relate(turret.root(), barrel, Feeds { rate: 1 }).unwrap();
    turret.build().unwrap()
}

/// Spawns and links what an instance of [`turret`] is, and returns the root and the barrel.
fn turret_by_hand(world: &mut World) -> [Entity; 2] {
    let root = world.spawn((Hp(30), label("turret"), Refs::default()));
    let barrel = world.spawn((Hp(5), label("barrel")));
    *world.get_mut(root).unwrap() = one(barrel);
    world.set_parent(barrel, root).unwrap();
    world.relate(root, barrel, Feeds { rate: 1 }).unwrap();
    [root, barrel]
}

#[track_caller]
fn fails_with<T: std::fmt::Debug>(result: Result<T, impl Into<StateError>>, words: &str) {
    let message = result.map_err(Into::into).expect_err(words).to_string();
    assert!(message.contains(words), "`{message}` lacks `{words}`");
}
