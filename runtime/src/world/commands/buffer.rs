//! A command buffer that stands alone.

use super::Commands;
use super::deferred::{DeferredEntity, Spawned};
use super::replay::{CommandFailure, OnFailure, Replay};
use crate::base::Error;
use crate::world::World;
use crate::world::commands::arena::Arena;
use heddle_storage::Entity;
use std::fmt;

/// Commands that belong to no world or system. Fill it on any thread, then [flush](Self::flush) it, or submit it to
/// a world's [`Inbox`](crate::Inbox).
///
/// It has the methods of [`Commands`]. Those that take handles return [`Error::InvalidDeferred`], and record
/// nothing, for a deferred handle of another buffer or an earlier flush.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # struct Hull;
/// # struct MountedOn(Entity);
/// # impl Component for Hull {}
/// # impl Component for MountedOn {}
/// let mut buffer = CommandBuffer::new();
/// let hull = buffer.spawn(Hull);
/// let turret = buffer.spawn_with(hull, MountedOn)?;
///
/// let mut world = World::new();
/// buffer.flush(&mut world)?;
/// let turret = buffer.resolve(turret).unwrap();
/// assert_eq!(Some(world.get::<MountedOn>(turret)?.0), buffer.resolve(hull));
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Default)]
pub struct CommandBuffer {
    pub(crate) arena: Arena,
    spawned: Spawned,
}

impl CommandBuffer {
    /// An empty buffer.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many commands wait for a flush.
    pub fn pending(&self) -> usize {
        self.arena.len()
    }

    /// Drops the pending commands.
    pub fn clear(&mut self) {
        self.arena.clear();
    }

    /// This buffer as [`Commands`], for parallel loops and for code shared with systems. Handles that are recorded
    /// this way are checked at the flush.
    pub fn commands(&mut self) -> Commands<'_> {
        Commands { arena: &mut self.arena }
    }

    /// Applies the commands in order, and leaves the buffer empty and ready for more.
    ///
    /// The first that fails ends the flush with [`Error::Command`]; the rest are dropped, with no hook. A world that
    /// is shut down is [`Error::ShutDown`], and the commands stay pending.
    ///
    /// # Panics
    /// If user code that a command runs panics. The rest are dropped then too.
    pub fn flush(&mut self, world: &mut World) -> Result<(), Error> {
        world.check_open()?;
        if self.arena.is_empty() {
            return Ok(());
        }
        self.spawned.clear();
        match Replay::run(&mut self.arena, world, &mut self.spawned, OnFailure::Stop).into_failure() {
            None => Ok(()),
            Some((index, CommandFailure::Error(cause))) => Err(Error::Command { index, cause: cause.into() }),
            Some((_, CommandFailure::Panic(payload))) => std::panic::resume_unwind(payload),
        }
    }

    /// The entity that `handle` became in the latest flush that had commands, if its spawn was applied.
    pub fn resolve(&self, handle: DeferredEntity) -> Option<Entity> {
        self.spawned.get(handle)
    }
}

impl fmt::Debug for CommandBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CommandBuffer").field("pending", &self.pending()).finish()
    }
}
