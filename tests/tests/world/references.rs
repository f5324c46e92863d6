//! Typed and untyped references to one entity's component.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{AnyComponentRef, ComponentChange, Error};
use std::any::{TypeId, type_name};

/// An entity's three components are listed with ids and names, and each can be viewed only as its own type.
#[test]
fn components_are_listed_without_naming_types() {
    fn describe<T: 'static>() -> (TypeId, &'static str) {
        (TypeId::of::<T>(), type_name::<T>())
    }
    let mut world = World::new();
    world.spawn((Vel(0), Fly));
    let e = world.spawn((Sel, Pos(1), Hp::<PACKED>(2)));

    let listed = world.components(e).unwrap();
    let types = listed.iter().map(|it| (it.component_type().id(), it.component_type().name()));
    assert_eq!(Vec::from_iter(types), [describe::<Hp<PACKED>>(), describe::<Pos>(), describe::<Sel>()]);
    assert!(listed.iter().all(|it| it.owner() == e));
    assert_eq!(listed[0].downcast::<Hp<PACKED>>().unwrap().get(&world).unwrap().0, 2);
    assert_eq!(listed[1].downcast::<Pos>().unwrap().get(&world).unwrap().0, 1);
    assert_fails!(listed[1].downcast::<Vel>(), Error::WrongType { .. }, "`Pos`", "`Vel`");
}

/// A reference still reads and writes its component after growth, despawns, a table move, a sort and a replacement.
#[test]
fn a_reference_survives_every_move() {
    let mut world = World::new();
    let others = world.spawn_batch((0..10).map(Pos));
    let e = world.spawn(Pos(50_000));
    let reference = world.reference::<Pos>(e).unwrap();
    let check = |world: &mut World, value: u32| {
        assert_eq!((reference.owner(), reference.get(world).unwrap().0), (e, value));
        reference.get_mut(world).unwrap().0 += 1;
        assert_eq!(world.get::<Pos>(e).unwrap().0, value + 1);
    };

    world.spawn_batch((0..10_000).map(Pos));
    check(&mut world, 50_000);
    others.into_iter().for_each(|other| world.despawn(other).unwrap());
    check(&mut world, 50_001);
    world.insert(e, Vel(0)).unwrap();
    check(&mut world, 50_002);
    world.spawn_batch((0..10).map(|n| (Pos(n), Vel(0))));
    world.sort_rows_by_key(|pos: &Pos| pos.0);
    check(&mut world, 50_003);
    world.insert(e, Pos(7)).unwrap();
    check(&mut world, 7);
}

/// A reference fails while its component is absent, after despawn and in another world, and reads a later value.
#[test]
fn a_reference_names_an_entity_and_a_type() {
    let (mut world, mut other) = (World::new(), World::new());
    let e = world.spawn(Pos(1));
    assert_eq!(other.spawn(Pos(9)), e);
    let reference = world.reference::<Pos>(e).unwrap();
    assert_fails!(reference.get(&other), Error::WrongWorld);
    assert_fails!(reference.get_mut(&mut other), Error::WrongWorld);

    world.remove::<Pos>(e).unwrap();
    assert_fails!(reference.get(&world), Error::MissingComponent { .. }, "`Pos`");
    assert_fails!(reference.get_mut(&mut world), Error::MissingComponent { .. });
    assert_fails!(world.reference::<Pos>(e), Error::MissingComponent { .. });
    world.insert(e, Pos(2)).unwrap();
    assert_eq!(reference.get(&world).unwrap().0, 2);

    world.despawn(e).unwrap();
    world.spawn(Pos(3));
    assert_fails!(reference.get(&world), Error::NotAlive { .. });
    assert_fails!(reference.get_mut(&mut world), Error::NotAlive { .. });
}

fn remove_through<const P: bool, R: Into<AnyComponentRef> + Copy>(refer: fn(&World, Entity) -> R) {
    let (mut world, log) = (World::new(), Log::new());
    let [e, f] = [1, 2].map(|value| world.spawn(log.traced::<P>(value)));
    log.listen::<Traced<P>>(&mut world);
    log.take();
    let reference = refer(&world, e);

    assert_fails!(world.remove_ref(f, reference), Error::WrongOwner { entity, owner, .. } if (*entity, *owner) == (f, e));
    assert_fails!(World::new().remove_ref(e, reference), Error::WrongWorld);
    assert_eq!(log.take(), []);

    world.remove_ref(e, reference).unwrap();
    assert!(!world.has::<Traced<P>>(e) && world.has::<Traced<P>>(f));
    assert_eq!(log.take(), [Seen::Destroy(e, 1), Seen::Dropped(1), Seen::Event(e, ComponentChange::Removed)]);
    assert_fails!(world.remove_ref(e, reference), Error::MissingComponent { .. }, "Traced");
    world.despawn(e).unwrap();
    assert_fails!(world.remove_ref(e, reference), Error::NotAlive { .. });
}

/// Removal through either kind of reference runs the hook and raises the event; a dead or foreign one is refused.
#[test]
fn removal_through_a_reference() {
    remove_through::<TABLE, _>(|world, e| world.reference::<Traced<TABLE>>(e).unwrap());
    remove_through::<PACKED, _>(|world, e| world.reference::<Traced<PACKED>>(e).unwrap());
    remove_through::<TABLE, _>(|world, e| world.components(e).unwrap()[0]);
    remove_through::<PACKED, _>(|world, e| world.components(e).unwrap()[0]);
}
