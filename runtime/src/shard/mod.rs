//! One simulation as many worlds, in one process or spread over several.
//!
//! A run is a fixed number of *shards*, each an ordinary [`World`](crate::World) and [`Schedule`](crate::Schedule).
//! Systems reach other shards through [`Commands`](crate::Commands): they `migrate` or `mirror` an entity, `send_to`
//! one shard or `broadcast` to all, and `contribute` to a total. All of it arrives before the next tick, in a fixed
//! order, so the result is the same to the bit on any number of processes and threads.
//!
//! Nothing is authenticated or encrypted: **the network must be trusted**.
//!
//! ```
//! use heddle_ecs::prelude::*;
//! use heddle_ecs::shard::{Shard, ShardId, Sharding};
//!
//! #[derive(Clone, serde::Serialize, serde::Deserialize)]
//! struct Baton;
//! impl Component for Baton {}
//!
//! fn pass_on(entity: Entity, _: &Baton, shard: Res<Shard>, mut commands: Commands) {
//!     commands.migrate(entity, ShardId::new((shard.id().index() + 1) % shard.count()));
//! }
//!
//! let mut registry = Registry::new();
//! registry.component::<Baton>("baton").saved();
//!
//! let mut run = Sharding::new(3, &registry).start(|shard, world, schedule| {
//!     if shard.index() == 0 {
//!         world.spawn(Baton);
//!     }
//!     schedule.add(each(pass_on))?;
//!     Ok(())
//! })?;
//! run.tick(1.0)?;
//! assert_eq!(run.gather(World::len)?, [0, 1, 0]);
//! # Ok::<(), heddle_ecs::shard::ShardError>(())
//! ```

mod checkpoint;
mod commands;
mod error;
mod exchange;
#[cfg(heddle_fuzz)]
#[doc(hidden)]
pub mod fuzzing;
mod identity;
mod local;
mod mail;
mod net;
mod outbox;
mod reduction;
mod settings;
mod simulation;
mod view;

pub use error::{ShardError, ShardErrorKind};
pub use identity::{Ghost, GlobalId, ShardId};
pub use settings::Sharding;
pub use simulation::Simulation;
pub use view::Shard;
