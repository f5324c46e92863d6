//! Structural changes that are recorded now and applied later, on the world's own thread.
//!
//! A method in [`methods`] records one of the [`kinds`] of command in an [`arena`]. Later, [`replay`] applies them in
//! order, and [`deferred`] turns the handles of recorded spawns into entities.

mod arena;
mod buffer;
mod deferred;
mod inbox;
mod kinds;
mod methods;
mod relations;
mod replay;

pub(crate) use arena::{Arena, RangeArena};
pub use buffer::CommandBuffer;
pub(crate) use deferred::Spawned;
pub use deferred::{DeferredEntity, Handles, Target};
pub use inbox::{Inbox, Rejected};

/// A system parameter that records changes to the world's structure.
///
/// Nothing changes until the system's group ends. Then each system's commands are applied in serial order, and
/// those of a parallel loop in row order. A command whose entity is gone by then is skipped, and
/// [counted](crate::Schedule::skipped_commands). If the system fails, its commands are dropped.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # struct Hp(u32);
/// # struct Loot;
/// # impl Component for Hp {}
/// # impl Component for Loot {}
/// fn reap(entity: Entity, hp: &Hp, mut commands: Commands) {
///     if hp.0 == 0 {
///         commands.despawn(entity);
///         commands.spawn(Loot);
///     }
/// }
///
/// let mut world = World::new();
/// let mut schedule = Schedule::new();
/// world.spawn_batch([Hp(0), Hp(3)]);
/// schedule.add(each(reap))?;
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!(world.query::<&Loot>().count(), 1);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct Commands<'a> {
    pub(crate) arena: &'a mut Arena,
}

crate::base::opaque_debug!(Commands<'_>);
