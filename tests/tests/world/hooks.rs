//! Create and destroy hooks.

use crate::support::Seen::{Create, Destroy, Dropped};
use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{ComponentHook, Origin};

fn replace<const P: bool>() {
    for route in routes() {
        let (mut world, log) = (World::new(), Log::new());
        let e = world.spawn(());
        let (first, second) = (log.traced::<P>(1), log.traced::<P>(2));
        play!(route, &mut world, insert(e, first), insert(e, second));

        assert_eq!(Vec::from_iter(world.query::<&Traced<P>>().iter().map(|it| it.0)), [2]);
        assert_eq!(log.take(), [Create(e, 1), Destroy(e, 1), Dropped(1), Create(e, 2)]);
    }
}

/// A second insert destroys the first value and creates the second.
#[test]
fn inserting_again_replaces() {
    replace::<TABLE>();
}

/// So it does for a packed type.
#[test]
fn inserting_again_replaces_packed() {
    replace::<PACKED>();
}

fn get_or_insert<const P: bool>() {
    let (mut world, log) = (World::new(), Log::new());
    let e = world.spawn(());
    let (origin, value) = world.get_or_insert_with(e, || log.traced::<P>(100)).unwrap();
    assert_eq!((origin, value.0), (Origin::Created, 100));
    value.0 = 7;
    let (origin, value) = world.get_or_insert_with(e, || log.traced::<P>(100)).unwrap();
    assert_eq!((origin, value.0), (Origin::Existed, 7));
    assert_eq!(log.take(), [Create(e, 100)]);
}

/// Get-or-insert creates the first time, and finds the edited value the second.
#[test]
fn get_or_insert_creates_once() {
    get_or_insert::<TABLE>();
}

/// So it does for a packed type.
#[test]
fn get_or_insert_creates_once_packed() {
    get_or_insert::<PACKED>();
}

struct Doubled<const P: bool>(u32);

impl<const P: bool> Component for Doubled<P> {
    const STORAGE: Storage = storage(P);
    const ON_CREATE: Option<ComponentHook<Self>> = Some(|value, hook| {
        let seen = Create(hook.entity(), value.0);
        hook.singleton_mut::<Vec<Seen>>().unwrap().push(seen);
        value.0 *= 2;
    });
}

fn create_hook_edits<const P: bool>() {
    for route in routes() {
        let mut world = World::new();
        world.set_singleton(Vec::<Seen>::new());
        let e = world.spawn(());
        play!(route, &mut world, insert(e, Doubled::<P>(5)));
        let f = route.spawn(&mut world, (Pos(0), Doubled::<P>(6)));
        assert_eq!([e, f].map(|entity| world.get::<Doubled<P>>(entity).unwrap().0), [10, 12]);

        play!(route, &mut world, edit::<Doubled<P>>(e, |value| *value = Doubled(3)));
        assert_eq!(world.get::<Doubled<P>>(e).unwrap().0, 3);
        assert_eq!(world.singleton::<Vec<Seen>>().unwrap(), &[Create(e, 5), Create(f, 6)]);
    }
}

/// A create hook is given the entity and the value, and its edit is stored. Assigning in place runs no hook.
#[test]
fn a_create_hook_edits_the_value() {
    create_hook_edits::<TABLE>();
}

/// So it is for a packed type.
#[test]
fn a_create_hook_edits_the_packed_value() {
    create_hook_edits::<PACKED>();
}

fn destroy_once<const P: bool>() {
    let endings: [fn(&Route, &mut World, Entity); 5] = [
        |route, world, e| _ = play!(route, world, remove::<Traced<P>>(e)),
        |route, world, e| _ = play!(route, world, despawn(e)),
        |_, world, _| world.clear().unwrap(),
        |_, world, _| world.shut_down().unwrap(),
        |_, world, _| *world = World::new(),
    ];
    for route in routes() {
        for ending in endings {
            let (mut world, log) = (World::new(), Log::new());
            let e = world.spawn((Pos(0), log.traced::<P>(1)));
            world.get_mut::<Traced<P>>(e).unwrap().0 = 2;
            ending(&route, &mut world, e);
            assert_eq!(log.take(), [Create(e, 1), Destroy(e, 2), Dropped(2)]);
            drop(world);
            assert_eq!(log.take(), []);
        }
    }
}

/// Removal, despawn, clear, shutdown and dropping the world each destroy the last value once and drop it once.
#[test]
fn every_ending_destroys_and_drops_once() {
    destroy_once::<TABLE>();
}

/// So they do for a packed type.
#[test]
fn every_ending_destroys_and_drops_once_packed() {
    destroy_once::<PACKED>();
}

/// An entity's hooks run in type-name order, whatever the order of the bundle and of first use.
#[test]
fn hooks_run_in_type_name_order() {
    let (mut world, log) = (World::new(), Log::new());
    // `Traced<false>` sorts before `Traced<true>`.
    let e = world.spawn((log.traced::<PACKED>(2), log.traced::<TABLE>(1)));
    world.despawn(e).unwrap();
    assert_eq!(log.take(), [Create(e, 1), Create(e, 2), Destroy(e, 1), Dropped(1), Destroy(e, 2), Dropped(2)]);
}
