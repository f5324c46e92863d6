//! Spawning with a mask or a parent, removing bundles, and the other ways to change a world's structure.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, SpawnOptions};
use std::collections::BTreeSet;
use std::path::Path;

const AIR: Mask = Mask::new(0b10);
const GROUND: Mask = Mask::new(0b01);

#[test]
fn handlers_and_collectors_see_the_mask_from_the_start() {
    for route in routes() {
        let mut world = World::new();
        let masks = Log::new();
        let log = masks.clone();
        world.subscribe_component::<Pos>(move |world, event| log.push(world.mask(event.entity).unwrap())).keep();
        let mut ground = Watch::settled(&route, &mut world, Filter::new().mask(GROUND));
        let mut air = Watch::settled(&route, &mut world, Filter::new().mask(AIR));

        let spawn: Step = Box::new(|sink| match sink {
            Sink::World(world) => _ = world.spawn_as(SpawnOptions::new().mask(AIR), Pos(1)).unwrap(),
            Sink::Commands(commands) => _ = commands.spawn_as(SpawnOptions::new().mask(AIR), Pos(1)),
        });
        route.play(&mut world, vec![spawn]);

        assert_eq!(masks.take(), [AIR]);
        assert_eq!(ground.flush(&mut world), Lists::default());
        assert_eq!(air.flush(&mut world).entered, Vec::from_iter(world.entities()));
    }
}

#[test]
fn a_handler_sees_every_option_of_a_spawn() {
    for route in routes() {
        let mut world = World::new();
        let tank = world.spawn(());
        let seen = Log::new();
        let log = seen.clone();
        let _handler = world.subscribe_component::<Pos>(move |world, event| {
            let entity = event.entity;
            let is_named = world.name(entity) == Some("bar");
            log.push((world.mask(entity).unwrap(), world.is_enabled(entity), world.parent(entity), is_named));
        });
        let options = SpawnOptions::new().mask(AIR).enabled(false).named("bar").child_of(tank);
        play!(route, &mut world, spawn_as(options, Pos(1)));
        assert_eq!(seen.take(), [(AIR, false, Some(tank), true)]);
    }
}

#[test]
fn a_child_of_an_entity_that_dies_in_that_tick_does_not_live_on() {
    for route in skipping_routes() {
        let mut world = World::new();
        let [first, second, third] = [(); 3].map(|()| world.spawn(()));
        assert_eq!(play!(route, &mut world, despawn(first), spawn_child(first, Pos(1))), 1);
        assert_eq!(play!(route, &mut world, despawn_tree(second), spawn_child(second, Pos(2))), 1);
        assert_eq!(play!(route, &mut world, spawn_child(third, Pos(3)), despawn_tree(third)), 0);
        assert!(world.is_empty());
    }
}

#[test]
fn a_refused_spawn_uses_no_id_and_links_nothing() {
    let mut world = World::new();
    let parent = world.spawn_named("taken", ()).unwrap();
    assert_fails!(world.spawn_child(Entity::NULL, Pos(1)), Error::NotAlive { .. });
    assert_fails!(world.spawn_child(parent, (Pos(1), Pos(2))), Error::DuplicateType { .. });
    let options = SpawnOptions::new().child_of(parent).named("taken");
    assert_fails!(world.spawn_as(options, Pos(1)), Error::DuplicateName { .. });

    let mut untried = World::new();
    untried.spawn(());
    assert_eq!((world.children(parent).count(), world.spawn(())), (0, untried.spawn(())));
}

#[test]
fn a_tree_is_built_from_deferred_parents() {
    let mut buffer = CommandBuffer::new();
    let ship = buffer.spawn(Pos(0));
    let turret = buffer.spawn_child(ship, Pos(1)).unwrap();
    buffer.spawn_as(SpawnOptions::new().child_of(turret), Pos(2)).unwrap();
    buffer.spawn_child(ship, Pos(3)).unwrap();
    assert_fails!(CommandBuffer::new().spawn_child(ship, Pos(9)), Error::InvalidDeferred);

    let mut world = World::new();
    buffer.flush(&mut world).unwrap();
    let below = world.descendants(buffer.resolve(ship).unwrap());
    assert_eq!(Vec::from_iter(below.map(|entity| world.get::<Pos>(entity).unwrap().0)), [1, 2, 3]);
}

#[test]
fn removing_a_bundle_drops_what_the_entity_has_of_it() {
    for route in routes() {
        let seen = Log::new();
        let mut world = World::new();
        let entity = world.spawn((Pos(1), Sel, Fly, seen.traced::<TABLE>(5)));
        seen.listen::<Traced<TABLE>>(&mut world);
        seen.take();

        let skipped = play!(route, &mut world, remove_bundle::<(Pos, Vel, Fly, Traced<TABLE>)>(entity));

        assert_eq!((skipped, world.components(entity).unwrap().len(), world.has::<Sel>(entity)), (0, 1, true));
        let removed = Seen::Event(entity, heddle_ecs::ComponentChange::Removed);
        assert_eq!(seen.take(), [Seen::Destroy(entity, 5), Seen::Dropped(5), removed]);
    }
}

#[test]
fn taking_a_bundle_is_all_or_nothing() {
    let mut world = World::new();
    let entity = world.spawn((Pos(1), Hp::<PACKED>(2), Sel));
    assert_fails!(world.take_bundle::<(Pos, Vel)>(entity), Error::MissingComponent { .. }, "has no `Vel`");
    assert_eq!(world.take_bundle::<(Hp<PACKED>, Pos)>(entity).unwrap(), (Hp(2), Pos(1)));
    assert_eq!(world.components(entity).unwrap().len(), 1);
    assert_fails!(world.remove_bundle::<Pos>(Entity::NULL), Error::NotAlive { .. });
}

#[test]
fn extending_a_world_is_spawning_each_bundle() {
    let mut extended = World::new();
    extended.extend((0..100).map(|n| (Pos(n), Sel)));
    let mut spawned = World::new();
    let expected = Vec::from_iter((0..100).map(|n| (spawned.spawn((Pos(n), Sel)), Pos(n))));
    assert_eq!(Vec::from_iter(extended.query::<(Entity, &Pos)>().iter().map(|(id, pos)| (id, *pos))), expected);
}

/// The name and parameters of each public method in the `impl` blocks for `ty`, in the sources under `folder`.
fn methods(folder: &Path, ty: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(methods(&path, ty));
            continue;
        }
        let source = std::fs::read_to_string(path).unwrap().replace('\r', "");
        for block in source.split("\nimpl").skip(1) {
            let Some((header, body)) = block.split_once('{') else { continue };
            let is_for_ty = header.split([' ', '<', '>']).any(|word| word == ty) && !header.contains(" for ");
            for method in body.split("\n}").next().unwrap().split("\n    pub fn ").skip(1).filter(|_| is_for_ty) {
                let name = method.split(['<', '(']).next().unwrap();
                let signature = method.split('{').next().unwrap();
                found.push((name.to_owned(), signature.split_whitespace().collect()));
            }
        }
    }
    found
}

/// A method is about one entity if an `Entity` is its first parameter after `self` and any registry.
#[test]
#[cfg_attr(miri, ignore = "it reads the sources")]
fn an_entity_view_has_every_world_method_that_is_about_one_entity() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtime/src");
    let of_view: BTreeSet<_> = methods(&sources, "EntityMut").into_iter().map(|(name, _)| name).collect();
    let mut about_one = BTreeSet::new();
    for (name, signature) in methods(&sources, "World") {
        let signature = signature.replace("registry:&Registry,", "");
        let first = signature.split_once("self,").and_then(|(_, rest)| rest.split([',', ')']).next());
        if first.is_some_and(|parameter| parameter.ends_with(":Entity")) && name != "entity_mut" {
            about_one.insert(name);
        }
    }
    assert!(about_one.contains("insert") && about_one.contains("children"), "{about_one:?}");
    assert_eq!(Vec::from_iter(about_one.difference(&of_view)), [""; 0]);
}

#[test]
fn an_entity_view_acts_on_its_own_entity() {
    let mut world = World::new();
    let [other, tank] = [(); 2].map(|()| world.spawn((Pos(1), Vel(2), Sel)));
    let mut view = world.entity_mut(tank).unwrap();
    let turret = view.spawn_child(Pos(7)).unwrap();
    view.set_mask(AIR).unwrap().set_parent(other).unwrap().remove_bundle::<(Sel, Fly)>().unwrap();
    assert_eq!(view.take_bundle::<Vel>().unwrap(), Vel(2));
    assert_eq!(view.get_or_insert_with(Hp::<TABLE>::default).unwrap().1.0, 100);
    assert_eq!((view.mask().unwrap(), view.is_enabled(), view.parent()), (AIR, true, Some(other)));
    assert!(view.children().eq([turret]) && view.descendants().eq([turret]) && view.ancestors().eq([other]));
    assert_eq!((view.components().unwrap().len(), world.components(other).unwrap().len()), (2, 3));
}
