//! Applies an arena's commands to a world, and decides what a failed one means.

use super::command::Command;
use super::deferred::{Handles, Spawned};
use crate::base::{Cause, Error, Payload, discard};
use crate::world::World;
use crate::world::commands::arena::Arena;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What a replay does about a command that fails.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnFailure {
    /// Stops: the author of a free-standing buffer is there to hear why.
    Stop,
    /// Goes on: systems record independently, so one's target may well be another's victim.
    Skip,
}

pub(super) enum Fault {
    Error(Error),
    Panic(Payload),
}

pub(super) struct Replay<'a> {
    pub(super) world: &'a mut World,
    pub(super) spawned: &'a mut Spawned,
    /// Where in `spawned` the next spawn of the current arena goes.
    pub(super) next_spawn: usize,
    /// How many commands came before the next.
    pub(super) index: usize,
    on_failure: OnFailure,
    skipped: usize,
    /// The first failure that is not merely skipped, and its command's index.
    pub(super) fault: Option<(usize, Fault)>,
}

impl<'a> Replay<'a> {
    /// Applies and empties `arena`.
    pub(super) fn run(
        arena: &mut Arena,
        world: &'a mut World,
        spawned: &'a mut Spawned,
        on_failure: OnFailure,
    ) -> Self {
        let mut replay = Self { world, spawned, next_spawn: 0, index: 0, on_failure, skipped: 0, fault: None };
        arena.replay(&mut replay);
        replay
    }

    #[inline]
    pub(super) fn skips(&self) -> bool {
        self.on_failure == OnFailure::Skip
    }

    #[inline]
    pub(super) fn is_stopped(&self) -> bool {
        self.fault.is_some() && !self.skips()
    }

    #[inline]
    pub(super) fn resolve<H: Handles>(&self, handles: H) -> Result<H::Resolved, Error> {
        match handles.resolve(self.spawned) {
            Some(entities) => Ok(entities),
            None => Err(Error::InvalidDeferred),
        }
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
                self.fail(Fault::Error(error));
            }
        };
        if let Err(payload) = catch_unwind(AssertUnwindSafe(work)) {
            self.fail(Fault::Panic(payload));
        }
    }

    #[cold]
    fn fail(&mut self, fault: Fault) {
        use Error::{DuplicateName, HierarchyCycle, InvalidDeferred, MissingComponent, NotAlive, RelationCycle};
        match fault {
            Fault::Error(
                NotAlive { .. }
                | MissingComponent { .. }
                | InvalidDeferred
                | DuplicateName { .. }
                | HierarchyCycle { .. }
                | RelationCycle { .. },
            ) if self.skips() => {
                self.skipped += 1;
            }
            fault if self.fault.is_none() => self.fault = Some((self.index, fault)),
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
        match replay.fault {
            None => Ok(()),
            Some((index, Fault::Error(cause))) => {
                Err(Cause::Error(Error::Command { index, cause: cause.into() }.into()))
            }
            Some((_, Fault::Panic(payload))) => Err(Cause::panic(payload)),
        }
    }
}
