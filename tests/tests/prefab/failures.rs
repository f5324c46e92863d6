//! A copy that fails leaves nothing behind.

use crate::{Feeds, Hp, fails_with, label, registry, turret_by_hand};
use heddle_ecs::prelude::*;
use heddle_ecs::{PrefabBuilder, Relation};
use std::cell::Cell;

thread_local! {
    /// How many more clones pass before one panics.
    static FUSE: Cell<Option<u32>> = const { Cell::new(None) };
    static LIVE: Cell<i32> = const { Cell::new(0) };
}

/// A table component, a packed one, or an edge's data.
struct Fragile<const KIND: u8>(#[allow(dead_code, reason = "it gives Miri memory to check")] Box<u8>);

fn fragile<const KIND: u8>() -> Fragile<KIND> {
    LIVE.set(LIVE.get() + 1);
    Fragile(Box::new(KIND))
}

impl<const KIND: u8> Clone for Fragile<KIND> {
    fn clone(&self) -> Self {
        if FUSE.replace(FUSE.get().and_then(|left| left.checked_sub(1))) == Some(0) {
            std::panic::resume_unwind(Box::new("planned"));
        }
        fragile()
    }
}

impl<const KIND: u8> Drop for Fragile<KIND> {
    fn drop(&mut self) {
        LIVE.set(LIVE.get() - 1);
    }
}

impl<const KIND: u8> Component for Fragile<KIND> {
    const STORAGE: Storage = if KIND == 1 { Storage::Packed } else { Storage::Table };
}

impl Relation for Fragile<2> {}

fn fragile_registry() -> Registry {
    let mut registry = registry();
    registry.component::<Fragile<0>>("table").unmapped().unhashed();
    registry.component::<Fragile<1>>("packed").unmapped().unhashed();
    registry.relation::<Fragile<2>>("edge").unmapped().unhashed();
    registry
}

#[test]
fn a_panic_in_any_clone_is_an_error_that_names_the_type_and_changes_nothing() {
    let registry = fragile_registry();
    let mut world = World::new();
    let [root, a, b, gone] = [(); 4].map(|()| world.spawn((fragile::<0>(), fragile::<1>(), label("text"))));
    world.despawn(gone).unwrap();
    world.set_parent(a, root).unwrap();
    world.set_parent(b, root).unwrap();
    world.relate(a, b, fragile::<2>()).unwrap();
    // The hash covers the handles that spawns will get.
    let before = world.state_hash(&registry).unwrap();

    // Each of the seven values is cloned into the prefab, and then out of it.
    for fuse in 0..14 {
        FUSE.set(Some(fuse));
        let message = world.clone_tree(&registry, root).unwrap_err().to_string();
        assert!(message.contains("`Fragile<") && message.contains("planned"), "{message}");
        assert_eq!((world.state_hash(&registry).unwrap(), LIVE.get()), (before, 7), "fuse {fuse}");
    }
    assert_eq!(world.clone_tree(&registry, root).unwrap().slot(), gone.slot());
    assert_eq!(LIVE.get(), 14);
    drop(world);
    assert_eq!(LIVE.get(), 0);
}

#[test]
fn a_failed_command_drops_its_overrides_and_spawns_nothing() {
    let registry = fragile_registry();
    let prefab = PrefabBuilder::new(&registry, (fragile::<0>(), fragile::<1>())).unwrap().build().unwrap();
    let mut world = World::new();
    let mut buffer = CommandBuffer::new();
    buffer.instantiate(&prefab, fragile::<0>());
    FUSE.set(Some(0));
    fails_with(buffer.flush(&mut world), "`Fragile<1>`");
    assert_eq!((world.len(), LIVE.get()), (0, 2));
}

#[test]
fn an_unregistered_type_on_the_last_leaf_is_an_error_unless_it_is_left_out() {
    #[derive(Component)]
    struct Sound;
    let mut registry = registry();
    let mut world = World::new();
    let [root, barrel] = turret_by_hand(&mut world);
    world.insert(barrel, Sound).unwrap();

    fails_with(world.clone_tree(&registry, root), "`Sound` is not in the registry");
    assert_eq!((world.len(), world.spawn(()).to_string()), (2, "2v1".to_owned()));

    world.clone_tree(registry.leave_out::<Sound>(), root).unwrap();
    assert_eq!((world.len(), world.query::<&Sound>().count()), (5, 1));
    fails_with(PrefabBuilder::new(&registry, Sound), "`Sound` is left out");
}

#[test]
fn a_builder_refuses_what_no_world_could_hold() {
    let registry = registry();
    fails_with(PrefabBuilder::new(&registry, (Hp(1), Hp(2))), "`Hp`");
    let mut builder = PrefabBuilder::new(&registry, ()).unwrap();
    let child = builder.add_child(builder.root(), "a", ()).unwrap();
    fails_with(builder.add_child(child, "a", ()), "two parts are named `a`");
    fails_with(builder.insert(World::new().spawn(()), Hp(1)), "0v1 is not one of its parts");
    builder.relate(child, child, Feeds { rate: 1 }).unwrap();
    fails_with(builder.build(), "`a` is on a cycle");
}
