//! `#[derive(Component)]` and its options.

use heddle_ecs::prelude::*;
use heddle_ecs::{ComponentType, Format, HookContext, StateHash};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Debug, PartialEq, StateHash, Serialize, Deserialize)]
#[heddle(name = "hp", hashed, saved)]
struct Hp(u32);

#[derive(Component, Clone, Debug, PartialEq, StateHash, Serialize, Deserialize)]
#[heddle(packed)]
#[heddle(hashed, saved)]
enum Mood {
    Calm,
    Angry { at: u8 },
}

#[derive(Component, Clone, Debug, PartialEq, StateHash, Serialize, Deserialize)]
#[heddle(name = format!("stat-{N}"), hashed, saved)]
struct Stat<T, const N: usize>(T);

#[derive(Component, Clone)]
#[heddle(name = "glow", unhashed, unsaved, packed)]
struct Glow;

fn sample_world() -> World {
    let mut world = World::new();
    world.spawn((Hp(3), Mood::Angry { at: 7 }, Stat::<u8, 0>(1), Glow));
    world.spawn((Mood::Calm, Stat::<u8, 1>(2)));
    world
}

#[test]
fn add_registers_a_type_as_the_explicit_calls_would() {
    let mut derived = Registry::new();
    derived.add::<Hp>();
    derived.add::<Mood>();
    derived.add::<Stat<u8, 0>>();
    derived.add::<Stat<u8, 1>>();
    derived.add::<Glow>();
    let mut by_hand = Registry::new();
    by_hand.component::<Hp>("hp").hashed().saved();
    by_hand.component::<Mood>("Mood").hashed().saved();
    by_hand.component::<Stat<u8, 0>>("stat-0").hashed().saved();
    by_hand.component::<Stat<u8, 1>>("stat-1").hashed().saved();
    by_hand.component::<Glow>("glow").unhashed().unsaved();
    let world = sample_world();

    assert_eq!(world.state_hash(&derived).unwrap(), world.state_hash(&by_hand).unwrap());
    let [derived, by_hand] = [derived, by_hand].map(|registry| world.save(&registry, Format::Json).unwrap());
    assert_eq!(derived.into_bytes(), by_hand.into_bytes());
}

#[test]
fn a_component_with_no_options_can_be_added_and_described_further() {
    #[derive(Component, Clone)]
    struct Level(u8);
    let mut registry = Registry::new();
    registry.add::<Level>().hashed_by(|level| level.0);
    let mut world = World::new();
    let entity = world.spawn(Level(1));
    let before = world.state_hash(&registry).unwrap();

    world.get_mut::<Level>(entity).unwrap().0 = 2;

    assert_ne!(world.state_hash(&registry).unwrap(), before);
}

#[test]
fn a_component_need_not_be_clone_and_is_in_a_table_unless_packed() {
    #[derive(Component)]
    struct Unique<T>(T);
    #[derive(Component)]
    struct Tag;

    assert_eq!(ComponentType::of::<Unique<std::fs::File>>().storage(), Storage::Table);
    assert_eq!(ComponentType::of::<Tag>().storage(), Storage::Table);
    assert_eq!(ComponentType::of::<Mood>().storage(), Storage::Packed);
}

#[test]
fn hooks_are_functions_or_closures() {
    #[derive(Component)]
    #[heddle(on_create = |cargo, _| cargo.0 = cargo.0.min(100), on_destroy = unload)]
    struct Cargo(u32);
    fn unload(cargo: &mut Cargo, hook: &mut HookContext) {
        *hook.singleton_mut::<u32>().unwrap() += cargo.0;
    }
    let mut world = World::new();
    world.set_singleton(0u32);

    let truck = world.spawn(Cargo(250));
    world.despawn(truck).unwrap();

    assert_eq!(*world.singleton::<u32>().unwrap(), 100);
}

#[test]
fn a_requirement_is_a_type_a_value_or_both() {
    #[derive(Component, Default, Debug, PartialEq)]
    struct Bar(u8);
    #[derive(Component, Debug, PartialEq)]
    struct Size {
        width: u8,
        height: u8,
    }
    #[derive(Component)]
    #[heddle(requires(Bar, Hp(5), Mood = Mood::Calm, Stat::<u8, 0>(6)), requires(Size { width: 1, height: 2 }))]
    struct Unit;
    let mut world = World::new();

    let unit = world.spawn(Unit);

    assert_eq!(world.get::<Bar>(unit).unwrap(), &Bar(0));
    assert_eq!(world.get::<Hp>(unit).unwrap(), &Hp(5));
    assert_eq!(world.get::<Mood>(unit).unwrap(), &Mood::Calm);
    assert_eq!(world.get::<Stat<u8, 0>>(unit).unwrap().0, 6);
    assert_eq!(world.get::<Size>(unit).unwrap(), &Size { width: 1, height: 2 });
}
