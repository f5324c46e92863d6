//! Components that require others.

mod removal;
mod saves;
mod spawning;

use heddle_ecs::Requirement;
use heddle_ecs::prelude::*;

const TABLE: bool = false;
const PACKED: bool = true;

const fn storage(packed: bool) -> Storage {
    if packed { Storage::Packed } else { Storage::Table }
}

// `A` and `B` require each other. `A` requires `C(1)`, and `B` requires `C(2)` and `D(3)`. The first parameter is the
// storage of `A` and `D`, and the second that of `B` and `C`.

#[derive(Default)]
struct A<const P: bool, const Q: bool>;
#[derive(Default)]
struct B<const P: bool, const Q: bool>;
struct C<const Q: bool>(u32);
struct D<const P: bool>(u32);

impl<const P: bool, const Q: bool> Component for A<P, Q> {
    const STORAGE: Storage = storage(P);
    const REQUIRES: &[Requirement] = &[Requirement::of::<B<P, Q>>(), Requirement::with(|| C::<Q>(1))];
}

impl<const P: bool, const Q: bool> Component for B<P, Q> {
    const STORAGE: Storage = storage(Q);
    const REQUIRES: &[Requirement] =
        &[Requirement::of::<A<P, Q>>(), Requirement::with(|| C::<Q>(2)), Requirement::with(|| D::<P>(3))];
}

impl<const Q: bool> Component for C<Q> {
    const STORAGE: Storage = storage(Q);
}

impl<const P: bool> Component for D<P> {
    const STORAGE: Storage = storage(P);
}

/// The values of `C` and `D` of an entity that must have all four types.
#[track_caller]
fn values<const P: bool, const Q: bool>(world: &World, entity: Entity) -> (u32, u32) {
    assert!(world.has::<A<P, Q>>(entity) && world.has::<B<P, Q>>(entity));
    (world.get::<C<Q>>(entity).unwrap().0, world.get::<D<P>>(entity).unwrap().0)
}

/// Runs a scenario on every pair of storage kinds.
macro_rules! on_each_storage {
    ($scenario:ident) => {
        $scenario::<{ crate::TABLE }, { crate::TABLE }>();
        $scenario::<{ crate::TABLE }, { crate::PACKED }>();
        $scenario::<{ crate::PACKED }, { crate::TABLE }>();
        $scenario::<{ crate::PACKED }, { crate::PACKED }>();
    };
}
use on_each_storage;
