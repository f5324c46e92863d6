//! A parallel entity-component-system runtime for games and simulations.
//!
//! Write systems as if they ran one after another. Heddle runs them on every core, and the result is the same to
//! the bit at any thread count: values, entity ids, iteration order and events.
//!
//! ```
//! use heddle_ecs::prelude::*;
//!
//! struct Pos(f32);
//! struct Vel(f32);
//! impl Component for Pos {}
//! impl Component for Vel {}
//!
//! fn travel(pos: &mut Pos, vel: &Vel, time: Time) {
//!     pos.0 += vel.0 * time.delta();
//! }
//!
//! let mut world = World::new();
//! let ship = world.spawn((Pos(0.0), Vel(2.0)));
//!
//! let mut schedule = Schedule::new();
//! schedule.add(each(travel))?;
//! schedule.tick(&mut world, 0.5)?;
//!
//! assert_eq!(world.get::<Pos>(ship)?.0, 1.0);
//! # Ok::<(), heddle_ecs::Error>(())
//! ```
//!
//! A [`World`] holds entities, their [`Component`]s and singletons. A [`Schedule`] is a tree of systems: functions
//! whose [parameters](SystemParam) say what they read and write. Systems change the world's structure through
//! [`Commands`]. A [`Runtime`] hosts several worlds under one tree.

#![cfg_attr(docsrs, feature(doc_cfg))]

#[allow(unsafe_code)]
mod borrow;
mod collector;
mod commands;
mod error;
mod events;
mod failure;
mod host;
mod identity;
#[cfg(feature = "monitor")]
mod monitor;
mod observe;
mod parallel;
mod query;
mod schedule;
#[cfg(feature = "shard")]
pub mod shard;
mod state;
mod system;
mod type_name;
mod world;

pub use borrow::{ReadOnlyParam, RowParam, SystemParam, Tiling};
pub use collector::{ChangedOn, Collected, Collection, Collector, CollectorOptions, Timing};
pub use commands::{CommandBuffer, Commands, DeferredEntity, Handles, Inbox, Rejected, Target};
pub use error::Error;
pub use events::{ComponentChange, ComponentEvent, Events, Removed, Subscription};
pub use failure::Failure;
pub use heddle_storage::{
    Added, Bundle, Changed, Component, ComponentHook, ComponentType, Entity, Filter, HookContext, InstructionSet, Mask,
    Or, Packed, PackedMut, PresenceFilter, QueryData, QueryFilter, QueryIter, ReadOnlyData, Slices, Storage, With,
    Without,
};
pub use host::{Runtime, Stage};
#[cfg(feature = "monitor")]
pub use monitor::Monitor;
pub use observe::{CountingAllocator, PathStep, Profile, ProfileRow, SerialPart, TickReport, Wait};
pub use parallel::{Dispatch, Grouped, Parallel, SortBuffer};
pub use query::{Emitter, InTurn, Query, Scatter};
pub use schedule::{Plan, Schedule};
pub use state::{Difference, Registered, Registry, Snapshot, StateError, StateHash, StateHasher, check_determinism};
#[cfg(feature = "serde")]
pub use state::{Format, Merged, Save};
pub use system::{
    Anchor, Condition, Context, Each, Entities, Group, IntoSystem, Local, Manager, ManagerMut, ManagerRef, NonSend,
    Provided, Res, ResMut, Rng, RowFn, SetupHook, System, SystemConfig, SystemHook, SystemId, SystemOutput,
    SystemResult, Time, UniformRange, each,
};
pub use world::{AnyComponentRef, ComponentRef, EntityMut, Origin, SealedEntity, World, WorldId};

/// What nearly every program needs: `use heddle_ecs::prelude::*`.
pub mod prelude {
    pub use crate::{
        Added, Changed, Collected, CommandBuffer, Commands, Component, Entities, Entity, Events, Filter, Group,
        IntoSystem, Local, Mask, Or, Parallel, Query, Registry, Removed, Res, ResMut, Rng, Schedule, Storage, System,
        SystemResult, Time, With, Without, World, each,
    };
}

/// Implements `Debug` as the type's name alone, for types whose contents are opaque or borrowed.
macro_rules! opaque_debug {
    ($([$($generics:tt)*])? $name:ident $(<$($argument:tt),*>)?) => {
        impl<$($($generics)*)?> std::fmt::Debug for $name $(<$($argument),*>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use opaque_debug;
