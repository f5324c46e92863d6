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
//!
//! # By topic
//!
//! The manual, in the repository's folder `docs`, has a page for each of these.
//!
//! ## Data
//!
//! | Topic | Start with | Then |
//! |---|---|---|
//! | Entities | [`World`], [`Entity`] | [`EntityMut`], [`SpawnOptions`], [`Mask`], [`SealedEntity`], [`TrackedEntity`] |
//! | Components | [`Component`](trait@Component), [`Bundle`](trait@Bundle) | [`Storage`], [`Requirement`], [`HookContext`], [`Packed`], [`ComponentRef`] |
//! | Queries | [`Query`], [`With`], [`Without`] | [`Or`], [`Has`], [`Filter`], [`InTurn`], [`QueryData`](trait@QueryData) |
//! | Ties between entities | [`World::set_parent`], [`Relation`] | [`Related`], [`EdgesMut`], [`HasTarget`], [`EdgeEvent`], [`ParentEvent`] |
//! | Indexes | [`SpatialIndex`], [`ValueIndex`] | [`Located`], [`Space`], [`Keyed`] |
//! | Templates | [`Prefab`] | [`PrefabBuilder`], [`Instance`], [`MapEntities`](trait@MapEntities) |
//!
//! ## Behaviour
//!
//! | Topic | Start with | Then |
//! |---|---|---|
//! | Systems | [`each`], [`Res`], [`ResMut`], [`Time`], [`Rng`] | [`Entities`], [`Local`], [`System`], [`SystemParam`](trait@SystemParam) |
//! | Order | [`Schedule`], [`Group`] | [`IntoSystem`], [`Rate`], [`Plan`], [`Pass`] |
//! | Deferred changes | [`Commands`] | [`DeferredEntity`], [`CommandBuffer`], [`Inbox`] |
//! | Reacting | [`Events`], [`Added`], [`Changed`], [`Removed`] | [`Mut`], [`Collected`], [`Collector`], [`World::subscribe`] |
//! | Menus and pauses | [`State`], [`in_state`] | [`ScopedTo`] |
//! | Parallel loops | [`Query::par_for_each`], [`Parallel`] | [`Scatter`], [`Claims`], [`Grouped`] |
//! | Several worlds | [`Runtime`] | [`Manager`], [`Provided`], [`Stage`] |
//! | Failure | [`Error`], [`SystemResult`] | [`ErrorKind`], [`Failure`], [`StateError`] |
//!
//! ## State and tools
//!
//! | Topic | Start with | Then |
//! |---|---|---|
//! | Going back in time | [`Registry`], [`Snapshot`] | [`StateReport`], the module [`rollback`] |
//! | Comparing runs | [`StateHash`](trait@StateHash), [`check_determinism`] | [`Difference`], [`check_rollback`] |
//! | Finding what is slow | [`Schedule::profile`], [`TickReport`] | [`CountingAllocator`] |
#![cfg_attr(feature = "serde", doc = "| Files | [`Save`], [`Format`] | [`Merged`], [`Delta`] |")]
#![cfg_attr(feature = "monitor", doc = "| A live view | [`Monitor`], [`Inspector`] | [`World::inspect`] |")]
#![cfg_attr(feature = "sim", doc = "| Agent-based models | The module [`sim`] | |")]
#![cfg_attr(feature = "shard", doc = "| Several machines | The module [`shard`] | |")]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod base;
mod host;
mod inspect;
mod parallel;
mod query;
pub mod rollback;
mod schedule;
#[cfg(feature = "shard")]
pub mod shard;
#[cfg(feature = "sim")]
pub mod sim;
mod state;
mod system;
mod world;

pub use base::{Error, ErrorKind, Failure, SystemResult};
#[cfg(feature = "derive")]
pub use heddle_macros::{Bundle, Component, MapEntities, QueryData, StateHash, SystemParam};
#[cfg(feature = "serde")]
pub use heddle_storage::OutsideReferences;
pub use heddle_storage::{
    Added, Appeared, Bundle, BundleParts, Changed, Component, ComponentHook, ComponentType, Entity, Filter, Has,
    HookContext, InstructionSet, MapEntities, Mask, Mut, Or, Packed, PackedMut, PresenceFilter, QueryData, QueryFilter,
    QueryIter, ReadOnlyData, Requirement, Slices, Storage, With, Without,
};
pub use heddle_storage::{FromFields, QueryFields};
pub use heddle_storage::{HasSource, HasTarget, NoSource, NoTarget, OnTargetGone, Relation, Targets};
pub use host::{Runtime, Stage};
pub use inspect::{PathStep, Profile, ProfileRow, SerialPart, TickReport};
#[cfg(feature = "monitor")]
pub use inspect::{inspector::Inspector, monitor::Monitor};
pub use parallel::probe::CountingAllocator;
pub use parallel::{Dispatch, Grouped, Parallel, SortBuffer};
pub use query::index::{Around, Keyed, Located, Neighbour, Point, Space, SpatialIndex, ValueIndex};
pub use query::{Claims, Emitter, InTurn, Outcome, Outcomes, Query, Scatter};
pub use schedule::program::{Plan, Tiling, Wait};
pub use schedule::states::{ScopedTo, State, in_state};
pub use schedule::{Pass, Schedule};
pub use state::Register;
#[doc(hidden)]
pub use state::derive_support as __private;
pub use state::{DeferredInstance, Instance, Prefab, PrefabBuilder};
#[cfg(feature = "serde")]
pub use state::{Delta, Format, Merged, Save};
pub use state::{Difference, Registered, Registry, Snapshot, StateError, StateHash, StateHasher};
pub use state::{InspectedEntity, RegisteredType, TypeRole};
pub use state::{Mismatch, MismatchKind, OnMismatch, RegisteredState, StateReport};
pub use state::{check_determinism, check_rollback};
pub use system::param::ParamFields;
pub use system::param::{
    Collected, Entities, Events, Local, ManagerMut, ManagerRef, NonSend, Output, Provided, ReadOnlyParam, Removed, Res,
    ResMut, Rng, RowParam, SystemParam, Time, UniformRange,
};
pub use system::{
    Anchor, Condition, Context, Each, Group, IntoSystem, IntoSystems, Manager, Rate, RowFn, SetupHook, System,
    SystemConfig, SystemHook, SystemId, SystemOutput, each,
};
pub use world::changes::collector::{ChangedOn, Collection, Collector, CollectorOptions, Timing};
pub use world::changes::events::{ComponentChange, ComponentEvent, Subscription};
pub use world::changes::removal::Removal;
pub use world::commands::{CommandBuffer, Commands, DeferredEntity, Handles, Inbox, Rejected, Target};
pub use world::tables::ParentEvent;
pub use world::tables::relations::{
    EdgeChange, EdgeEvent, EdgeWalk, Edges, EdgesMut, Related, RelatedEntities, RelatedMut,
};
pub use world::{
    AnyComponentRef, ComponentRef, EntityMut, Origin, SealedEntity, SpawnOptions, TrackedEntity, World, WorldId,
};

/// What nearly every program needs: `use heddle_ecs::prelude::*`.
pub mod prelude {
    #[doc(hidden)]
    pub use crate::system::BareRowFunction as _;
    pub use crate::{
        Added, Changed, Collected, CommandBuffer, Commands, Component, Entities, Entity, Events, Filter, Group,
        IntoSystem, Local, Mask, Or, Parallel, Query, Registry, Removed, Res, ResMut, Rng, Schedule, Storage, System,
        SystemResult, Time, With, Without, World, each,
    };
}
