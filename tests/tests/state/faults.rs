//! Panics in users' code, and awkward layouts.

use crate::components;
use heddle_ecs::Format;
use heddle_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

thread_local! {
    static LIVE: RefCell<BTreeSet<u64>> = const { RefCell::new(BTreeSet::new()) };
    static NEXT: Cell<u64> = const { Cell::new(0) };
    static DOUBLE_DROPS: Cell<u32> = const { Cell::new(0) };
    /// How many more calls pass before one panics.
    static FUSE: Cell<Option<u32>> = const { Cell::new(None) };
}

fn burn_fuse() {
    if FUSE.replace(FUSE.get().and_then(|left| left.checked_sub(1))) == Some(0) {
        resume_unwind(Box::new("planned"));
    }
}

/// Its clone, destructor and deserializer all burn the fuse.
#[derive(Serialize, Deserialize)]
#[serde(from = "u64")]
struct Tracked<const KIND: u8>(u64);

impl<const KIND: u8> From<u64> for Tracked<KIND> {
    fn from(_: u64) -> Self {
        burn_fuse();
        let id = NEXT.replace(NEXT.get() + 1);
        LIVE.with_borrow_mut(|live| live.insert(id));
        Self(id)
    }
}

impl<const KIND: u8> Clone for Tracked<KIND> {
    fn clone(&self) -> Self {
        0.into()
    }
}

impl<const KIND: u8> Drop for Tracked<KIND> {
    fn drop(&mut self) {
        DOUBLE_DROPS.set(DOUBLE_DROPS.get() + u32::from(!LIVE.with_borrow_mut(|live| live.remove(&self.0))));
        burn_fuse();
    }
}

impl<const KIND: u8> Component for Tracked<KIND> {
    const STORAGE: Storage = if KIND == 2 { Storage::Packed } else { Storage::Table };
}

fn new<const KIND: u8>() -> Tracked<KIND> {
    0.into()
}

fn assert_consistent(world: &World) {
    assert_eq!(world.entities().filter(|&entity| world.is_alive(entity)).count(), world.len());
    let ids = world.entities().flat_map(|e| {
        let (a, b) = (world.get::<Tracked<0>>(e).map(|t| t.0), world.get::<Tracked<1>>(e).map(|t| t.0));
        [a, b, world.get::<Tracked<2>>(e).map(|t| t.0), world.get::<Tracked<3>>(e).map(|t| t.0)]
    });
    assert!(ids.flatten().all(|id| LIVE.with_borrow(|live| live.contains(&id))));
    assert!(world.find("named").ok().is_none_or(|entity| world.is_alive(entity)));
}

#[test]
fn a_panic_at_any_call_leaves_a_consistent_world() {
    let mut registry = Registry::new();
    registry.component::<Tracked<0>>("a").saved();
    registry.component::<Tracked<1>>("b").saved();
    registry.component::<Tracked<2>>("packed").saved();
    registry.singleton::<Tracked<0>>("single").saved();
    registry.leave_out::<Tracked<3>>();
    for operation in ["snapshot", "restore", "load", "merge"] {
        let calls = (0..).take_while(|&fuse| {
            let mut world = World::new();
            world.set_singleton(new::<0>());
            world.spawn_batch((0..3).map(|_| (new::<0>(), new::<1>(), new::<2>())));
            world.spawn_named("named", (new::<0>(), new::<3>())).unwrap();
            let (mut snapshot, mut spare) = (world.snapshot(&registry).unwrap(), world.snapshot(&registry).unwrap());
            let save = world.save(&registry, Format::Binary).unwrap();
            world.spawn((new::<1>(), new::<2>(), new::<3>()));

            FUSE.set(Some(fuse));
            let result = catch_unwind(AssertUnwindSafe(|| match operation {
                "snapshot" => world.snapshot_into(&registry, &mut spare).unwrap(),
                "restore" => world.restore(&registry, &snapshot).unwrap(),
                "load" => world.load(&registry, &save).unwrap(),
                _ => _ = world.merge(&registry, &save).unwrap(),
            }));
            assert_eq!(FUSE.take().is_none(), result.is_err(), "{operation} {fuse}");

            assert_consistent(&world);
            world.spawn((new::<0>(), new::<1>(), new::<2>()));
            world.restore(&registry, &snapshot).unwrap();
            assert_consistent(&world);
            assert_eq!(world.len(), 4);
            world.snapshot_into(&registry, &mut snapshot).unwrap();
            drop((world, snapshot, spare));
            assert_eq!((DOUBLE_DROPS.get(), LIVE.take().len()), (0, 0), "{operation} {fuse}");
            result.is_err()
        });
        assert!(calls.count() >= 11, "{operation}");
    }
}

/// A 256-aligned type, and a 32-aligned empty one with a destructor, go through a snapshot and a restore.
#[test]
fn restored_values_are_aligned_and_dropped_once() {
    thread_local!(static TAGS: Cell<i32> = const { Cell::new(0) });
    #[derive(Clone)]
    #[repr(align(256))]
    struct Wide(u8);
    #[repr(align(32))]
    struct Tag;
    components!(Wide, Tag);
    impl Clone for Tag {
        fn clone(&self) -> Self {
            TAGS.set(TAGS.get() + 1);
            Self
        }
    }
    impl Drop for Tag {
        fn drop(&mut self) {
            assert!(std::ptr::from_ref(self).is_aligned());
            TAGS.set(TAGS.get() - 1);
        }
    }
    let (mut world, mut other, mut registry, model) = (World::new(), World::new(), Registry::new(), Tag);
    registry.component::<Wide>("wide");
    registry.component::<Tag>("tag");
    let entities = world.spawn_batch((0..50).map(|n| (Wide(n), model.clone())));
    let snapshot = world.snapshot(&registry).unwrap();
    entities[..20].iter().for_each(|&entity| _ = world.remove::<Wide>(entity));

    for world in [&mut world, &mut other] {
        world.restore(&registry, &snapshot).unwrap();
        for (n, &entity) in (0..).zip(&entities) {
            let (wide, tag) = (world.get::<Wide>(entity).unwrap(), world.get::<Tag>(entity).unwrap());
            assert_eq!((wide.0, std::ptr::from_ref(wide).addr() % 256, std::ptr::from_ref(tag).addr() % 32), (n, 0, 0));
        }
    }
    assert_eq!(TAGS.get(), 150);
    drop((world, other, snapshot));
    assert_eq!(TAGS.get(), 0);
}
