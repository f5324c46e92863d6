//! Defaults of required components, and the clones and drops around them, that panic at every possible call.

use crate::fuse::{self, user_code};
use crate::ledger::{self, Owned};
use heddle_ecs::prelude::*;
use heddle_ecs::{Format, Requirement};
use serde::{Deserialize, Serialize};

/// Even numbers are kept in tables, and odd ones packed.
struct Needed<const N: u32>(Owned);

impl<const N: u32> Component for Needed<N> {
    const STORAGE: Storage = if N.is_multiple_of(2) { Storage::Table } else { Storage::Packed };
}

impl<const N: u32> Default for Needed<N> {
    fn default() -> Self {
        user_code();
        Self(Owned::new(N))
    }
}

impl<const N: u32> Clone for Needed<N> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Unit;

impl Component for Unit {
    const REQUIRES: &[Requirement] = &[
        Requirement::of::<Needed<0>>(),
        Requirement::of::<Needed<1>>(),
        Requirement::of::<Needed<2>>(),
        Requirement::of::<Needed<3>>(),
    ];
}

/// Snapshots hold the first two needed types and leave the others out. Saves hold none.
fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Unit>("unit").saved();
    registry.component::<Needed<0>>("zero").unsaved();
    registry.component::<Needed<1>>("one").unsaved();
    registry.leave_out::<Needed<2>>().leave_out::<Needed<3>>();
    registry
}

/// Reads every value, and tells how many there are.
fn count_values(world: &World) -> usize {
    fn count<const N: u32>(world: &World) -> usize {
        assert!(world.query::<&Needed<N>>().iter().all(|needed| needed.0.get() == N));
        assert_eq!(world.query::<(&Unit, &Needed<N>)>().count(), world.query::<&Unit>().count());
        world.query::<&Needed<N>>().count()
    }
    count::<0>(world) + count::<1>(world) + count::<2>(world) + count::<3>(world)
}

/// Runs `operation` on a world of three units and one other entity, with each of its calls of user code failing in turn.
fn survives_every_panic<S>(prepare: impl Fn(&mut World) -> S, operation: impl Fn(&mut World, &S)) {
    for failing in 0.. {
        let mut world = World::new();
        world.spawn(Needed::<2>::default());
        world.spawn_batch([Unit, Unit, Unit]);
        let prepared = prepare(&mut world);
        let elsewhere = ledger::live() - count_values(&world);

        let (calls, panic) = fuse::run(failing..failing + 1, || operation(&mut world, &prepared));

        assert_eq!(panic.is_some(), failing < calls);
        assert_eq!(ledger::live(), elsewhere + count_values(&world), "call {failing} failed");
        drop((world, prepared));
        assert_eq!(ledger::live(), 0);
        if failing >= calls {
            assert!(calls > 0);
            return;
        }
    }
}

#[test]
fn a_spawn_or_insert_survives_a_default_that_panics() {
    survives_every_panic(|_| (), |world, ()| drop(world.spawn_batch([Unit, Unit])));
    survives_every_panic(|world| world.entities().next().unwrap(), |world, &other| world.insert(other, Unit).unwrap());
}

#[test]
fn removing_a_bundle_survives_a_drop_that_panics() {
    type Most = (Unit, Needed<0>, Needed<1>, Needed<3>);
    let first_unit = |world: &mut World| world.entities().nth(1).unwrap();
    survives_every_panic(first_unit, |world, &unit| assert_eq!(world.remove_bundle::<Most>(unit).unwrap(), 4));
    survives_every_panic(first_unit, |world, &unit| drop(world.take_bundle::<Most>(unit).unwrap()));
}

#[test]
fn a_load_or_merge_survives_a_default_that_panics() {
    let save = |world: &mut World| world.save(&registry(), Format::Binary).unwrap();
    survives_every_panic(save, |world, save| world.load(&registry(), save).unwrap());
    survives_every_panic(save, |world, save| drop(world.merge(&registry(), save).unwrap()));
}

#[test]
fn a_restore_survives_a_default_clone_or_drop_that_panics() {
    for (despawns, spawns) in [(1, 1), (2, 0), (1, 4)] {
        let diverge = |world: &mut World| {
            let snapshot = world.snapshot(&registry()).unwrap();
            for entity in Vec::from_iter(world.entities().skip(1).take(despawns)) {
                world.despawn(entity).unwrap();
            }
            world.spawn_batch((0..spawns).map(|_| Unit));
            snapshot
        };
        survives_every_panic(diverge, |world, snapshot| world.restore(&registry(), snapshot).unwrap());
    }
}
