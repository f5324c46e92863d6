//! Inserting, reading and removing components and tags.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{ComponentChange, ComponentType, Error};
use std::any::{TypeId, type_name};

fn insert_edit_remove<const P: bool>() {
    for route in routes() {
        let mut world = World::new();
        let e = world.spawn(Pos(0));
        play!(route, &mut world, insert(e, Hp::<P>(10)), edit::<Hp<P>>(e, |hp| hp.0 -= 2));
        assert_eq!(world.get::<Hp<P>>(e).unwrap().0, 8);

        play!(route, &mut world, remove::<Hp<P>>(e));
        assert!(!world.has::<Hp<P>>(e) && world.has::<Pos>(e));
        assert_fails!(world.get::<Hp<P>>(e), Error::MissingComponent { entity, .. } if *entity == e, "Hp");
        assert_fails!(world.get_mut::<Hp<P>>(e), Error::MissingComponent { .. });
        assert_fails!(world.remove::<Hp<P>>(e), Error::MissingComponent { .. }, "Hp");
    }
}

/// A component is inserted, edited in place and removed, after which reads and removals report not-found.
#[test]
fn insert_edit_remove_in_tables() {
    insert_edit_remove::<TABLE>();
}

/// So is a packed one.
#[test]
fn insert_edit_remove_packed() {
    insert_edit_remove::<PACKED>();
}

fn default_value<const P: bool>() {
    let mut world = World::new();
    let e = world.spawn(());
    let (_, hp) = world.get_or_insert_with(e, Hp::<P>::default).unwrap();
    assert_eq!(hp.0, 100);
    hp.0 += 1;
    assert_eq!(world.remove::<Hp<P>>(e).unwrap().0, 101);

    for route in routes() {
        let e = world.spawn(());
        play!(route, &mut world, insert(e, Hp::<P>::default()), edit::<Hp<P>>(e, |hp| hp.0 += 2));
        assert_eq!(world.get::<Hp<P>>(e).unwrap().0, 102);
    }
}

/// A component that is added without a value holds its default, and can be edited at once.
#[test]
fn a_component_without_a_value_holds_its_default() {
    default_value::<TABLE>();
}

/// So does a packed one.
#[test]
fn a_packed_component_without_a_value_holds_its_default() {
    default_value::<PACKED>();
}

fn tag_twice<T: Component>(tag: fn() -> T) {
    for route in routes() {
        let (mut world, log) = (World::new(), Log::new());
        log.listen::<T>(&mut world);
        let e = world.spawn(Pos(0));
        let tagged = world.collector(Filter::new().all_of::<T>());
        play!(route, &mut world, insert(e, tag()));
        assert!(world.has::<T>(e));
        assert_eq!(log.take(), [Seen::Event(e, ComponentChange::Added)]);
        tagged.flush(&mut world).unwrap();

        play!(route, &mut world, insert(e, tag()));
        assert!(world.has::<T>(e) && tagged.flush(&mut world).unwrap().changed().is_empty());
        assert_eq!(log.take(), []);

        play!(route, &mut world, remove::<T>(e));
        assert!(!world.has::<T>(e));
    }
}

/// Tagging a second time does nothing, so one untagging is enough.
#[test]
fn tagging_twice_does_nothing() {
    tag_twice(|| Sel);
    tag_twice(|| Fly);
}

/// Tagging 100,000 entities takes less memory than giving them one byte each, by at least that byte.
#[test]
fn a_tag_takes_no_value_storage() {
    struct Byte(#[allow(dead_code)] u8);
    impl Component for Byte {}

    fn bytes_held<T: Component>(value: fn() -> T) -> i64 {
        let mut world = World::new();
        let measured = allocation_counter::measure(|| {
            for entity in world.spawn_batch((0..100_000).map(Pos)) {
                world.insert(entity, value()).unwrap();
            }
            world.shrink();
        });
        assert_eq!(world.query::<&T>().count(), 100_000);
        measured.bytes_current
    }

    let (untagged, tagged, with_byte) = (bytes_held(|| Pos(0)), bytes_held(|| Sel), bytes_held(|| Byte(0)));
    assert!(tagged - untagged < 4096, "{tagged} bytes with the tag, {untagged} without");
    assert!(with_byte - tagged >= 100_000, "{with_byte} bytes with a value, {tagged} with the tag");
}

/// One of 300 types: `B + 1` words of value, and packed for the last ten.
struct Numbered<const A: usize, const B: usize>([u32; B], u32);

impl<const A: usize, const B: usize> Component for Numbered<A, B> {
    const STORAGE: Storage = storage(A == 29);
}

/// What the test needs of one of those types.
struct Kind {
    ty: ComponentType,
    expected: (TypeId, &'static str, usize),
    insert: fn(&mut World, Entity, u32),
    get: fn(&World, Entity) -> Option<u32>,
}

fn kind<const A: usize, const B: usize>() -> Kind {
    Kind {
        ty: ComponentType::of::<Numbered<A, B>>(),
        expected: (TypeId::of::<Numbered<A, B>>(), type_name::<Numbered<A, B>>(), 4 * (B + 1)),
        insert: |world, entity, value| world.insert(entity, Numbered::<A, B>([value; B], value)).unwrap(),
        get: |world, entity| world.get::<Numbered<A, B>>(entity).ok().map(|it| it.1),
    }
}

/// 300 types each store and filter on their own entity and on one that has all, and the world lists them.
#[test]
fn three_hundred_component_types() {
    macro_rules! kinds {
        ($($a:literal)*) => { [$(kinds!(@ $a: 0 1 2 3 4 5 6 7 8 9)),*] };
        (@ $a:literal: $($b:literal)*) => { [$(kind::<$a, $b>()),*] };
    }
    let kinds = kinds!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29);
    let kinds = kinds.as_flattened();
    let mut world = World::new();
    let all = world.spawn(());
    let owners = world.spawn_batch([(); 300]);
    for (n, (kind, &owner)) in (0..).zip(kinds.iter().zip(&owners)) {
        (kind.insert)(&mut world, owner, n);
        (kind.insert)(&mut world, all, 1000 + n);
    }

    for (n, (kind, &owner)) in (0..).zip(kinds.iter().zip(&owners)) {
        let neighbour = owners[(n as usize + 1) % 300];
        assert_eq!([owner, all, neighbour].map(|entity| (kind.get)(&world, entity)), [Some(n), Some(1000 + n), None]);
        let (with, without) = (Filter::new().all_of_types([kind.ty]), Filter::new().none_of_types([kind.ty]));
        assert_eq!(sorted(world.query::<Entity>().matching(&with)), [all, owner]);
        assert_eq!(world.query::<Entity>().matching(&without).count(), 299);
    }
    let both = world.query::<(Entity, &Numbered<28, 2>, &Numbered<29, 9>)>().filter::<With<Numbered<0, 0>>>();
    assert_eq!(Vec::from_iter(both.iter().map(|(e, a, b)| (e, a.0, b.0))), [(all, [1282; 2], [1299; 9])]);

    let listed: Vec<_> = world.component_types().iter().map(|ty| (ty.id(), ty.name(), ty.size())).collect();
    let mut expected: Vec<_> = kinds.iter().map(|kind| kind.expected).collect();
    expected.sort_by_key(|&(_, name, _)| name);
    assert_eq!((listed.len(), listed), (300, expected));
}

/// A bundle with one type twice is refused by name, directly and by command; each value drops once, with no hook.
#[test]
fn a_type_twice_in_a_bundle_is_refused() {
    let (mut world, log) = (World::new(), Log::new());
    let twice = |log: &Log<Seen>| (log.traced::<TABLE>(1), (Pos(0), log.traced::<TABLE>(2)));
    let e = world.spawn(());
    let assert_untouched = |world: &World| {
        assert_eq!((world.len(), world.components(e).unwrap().len()), (1, 0));
        assert_eq!(log.take(), [Seen::Dropped(1), Seen::Dropped(2)]);
    };

    assert_fails!(world.try_spawn(twice(&log)), Error::DuplicateType { .. }, "Traced");
    assert_untouched(&world);
    assert_fails!(world.insert(e, twice(&log)), Error::DuplicateType { .. }, "Traced");
    assert_untouched(&world);
    assert!(panic_of(|| world.spawn(twice(&log))).contains("Traced"));
    assert_untouched(&world);
    assert!(panic_of(|| world.spawn_batch([twice(&log)])).contains("Traced"));
    assert_untouched(&world);
    assert_fails!(world.try_spawn((Hp::<PACKED>(1), Hp::<PACKED>(2))), Error::DuplicateType { .. }, "Hp");

    let mut buffer = CommandBuffer::new();
    buffer.spawn(twice(&log));
    assert_fails!(buffer.flush(&mut world), Error::Command { index: 0, .. }, "Traced");
    assert_untouched(&world);

    for mut schedule in schedules() {
        let log = log.clone();
        schedule.add((move |mut commands: Commands| _ = commands.spawn(twice(&log))).named("builder")).unwrap();
        assert_fails!(schedule.tick(&mut world, 1.0), Error::Systems { .. }, "builder", "Traced");
        assert_untouched(&world);
    }
    assert_eq!(world.spawn(()).slot(), 1, "no id was used up");
}
