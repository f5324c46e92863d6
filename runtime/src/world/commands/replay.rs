//! Applies an arena's commands to a world, and decides what a failed one means.

use super::deferred::{Handles, Spawned};
use super::kinds::Command;
use crate::base::{Cause, Error, PanicPayload, discard};
use crate::world::World;
use crate::world::commands::arena::Arena;
use heddle_storage::Entity;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What a replay does about a command that fails.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnFailure {
    /// Stops: the author of a free-standing buffer is there to hear why.
    Stop,
    /// Goes on: systems record independently, so one's target may well be another's victim.
    Skip,
}

pub(super) enum CommandFailure {
    Error(Error),
    Panic(PanicPayload),
}

/// One pass over the commands of an arena, and of the arenas of its loops.
pub(super) struct Replay<'a> {
    pub(super) world: &'a mut World,
    pub(super) spawned: &'a mut Spawned,
    /// How many commands came before the next.
    index: usize,
    on_failure: OnFailure,
    skipped: usize,
    /// The first failure that is not merely skipped, and its command's index.
    failure: Option<(usize, CommandFailure)>,
}

impl<'a> Replay<'a> {
    /// Applies and empties `arena`.
    pub(super) fn run(
        arena: &mut Arena,
        world: &'a mut World,
        spawned: &'a mut Spawned,
        on_failure: OnFailure,
    ) -> Self {
        let mut replay = Self { world, spawned, index: 0, on_failure, skipped: 0, failure: None };
        arena.replay(&mut replay);
        replay
    }

    #[inline]
    pub(super) fn skips_failures(&self) -> bool {
        self.on_failure == OnFailure::Skip
    }

    #[inline]
    pub(super) fn is_stopped(&self) -> bool {
        self.failure.is_some() && !self.skips_failures()
    }

    #[inline]
    pub(super) fn resolve<H: Handles>(&self, handles: H) -> Result<H::Resolved, Error> {
        match handles.resolve(self.spawned) {
            Some(entities) => Ok(entities),
            None => Err(Error::InvalidDeferred),
        }
    }

    /// The first failure that was not merely skipped, with its command's index.
    pub(super) fn into_failure(self) -> Option<(usize, CommandFailure)> {
        self.failure
    }

    /// Counts commands that were applied in bulk, so that a later failure gets the right index.
    #[inline]
    pub(super) fn count_applied(&mut self, commands: usize) {
        self.index += commands;
    }

    /// Has `spawn` make the entity of the next deferred handle, and then settles the world.
    #[inline(always)]
    pub(super) fn spawn(&mut self, spawn: impl FnOnce(&mut Self) -> Result<Entity, Error>) -> Result<(), Error> {
        // A spawn that fails uses its place up too.
        self.spawned.advance(1);
        let entity = spawn(self)?;
        // This comes before settling, so that the handle works even if a hook panicked.
        self.spawned.set_latest(entity);
        self.world.settle()
    }

    /// Applies `commands` one at a time, and takes no more once the replay has stopped.
    #[inline(always)]
    pub(super) fn each<C: Command>(&mut self, mut commands: impl Iterator<Item = C>) {
        while !self.is_stopped()
            && let Some(command) = commands.next()
        {
            self.attempt(|replay| command.apply(replay));
            self.index += 1;
        }
    }

    /// Does `work`, and counts its error or panic against the next command.
    #[inline(always)]
    pub(super) fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Error>) {
        let work = || {
            if let Err(error) = work(self) {
                self.fail(CommandFailure::Error(error));
            }
        };
        if let Err(payload) = catch_unwind(AssertUnwindSafe(work)) {
            self.fail(CommandFailure::Panic(payload));
        }
    }

    #[cold]
    fn fail(&mut self, failure: CommandFailure) {
        use Error::{DuplicateName, HierarchyCycle, InvalidDeferred, MissingComponent, NotAlive, RelationCycle};
        match failure {
            CommandFailure::Error(
                NotAlive { .. }
                | MissingComponent { .. }
                | InvalidDeferred
                | DuplicateName { .. }
                | HierarchyCycle { .. }
                | RelationCycle { .. },
            ) if self.skips_failures() => {
                self.skipped += 1;
            }
            failure if self.failure.is_none() => self.failure = Some((self.index, failure)),
            later => discard(later),
        }
    }
}

impl Arena {
    /// Applies and empties the arena, adding the commands that no longer fit the world to `skipped`. Any other
    /// failure is the result, and does not stop the rest either.
    pub(crate) fn replay_skipping(
        &mut self,
        world: &mut World,
        spawned: &mut Spawned,
        skipped: &mut usize,
    ) -> Result<(), Cause> {
        let replay = Replay::run(self, world, spawned, OnFailure::Skip);
        *skipped += replay.skipped;
        match replay.failure {
            None => Ok(()),
            Some((index, CommandFailure::Error(cause))) => {
                Err(Cause::Error(Error::Command { index, cause: cause.into() }.into()))
            }
            Some((_, CommandFailure::Panic(payload))) => Err(Cause::Panic(payload)),
        }
    }
}
