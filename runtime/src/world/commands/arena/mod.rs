//! Where recorded commands wait.
//!
//! An arena keeps its own commands on a [`Tape`]. A parallel loop records into arenas of its own, and leaves a gap on
//! the tape for each, in row order.

#[allow(unsafe_code)]
mod reader;
#[allow(unsafe_code)]
mod tape;

pub(super) use reader::{CommandRun, RunKey, TapeReader};

use super::DeferredEntity;
use super::kinds::Command;
use super::replay::Replay;
use crate::base::Identity;
use heddle_scheduler::{Exchange, FreeListId};
use tape::Tape;

/// A list of commands.
#[derive(Default)]
pub struct Arena {
    tape: Tape,
    /// Given to deferred handles. It is renewed at the first spawn, and means nothing before.
    identity: Identity,
    spawns: usize,
    /// One for each gap on the tape, with the list that it returns to once it is empty.
    loop_arenas: Vec<(FreeListId, Arena)>,
    /// Lends arenas to the ranges of parallel loops. It is made by the first such loop.
    exchange: Option<Box<Exchange<Arena>>>,
}

impl Arena {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.tape.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.tape.len() + self.loop_arenas.iter().map(|(_, arena)| arena.len()).sum::<usize>()
    }

    /// Whether `handle` stands for one of the spawns that wait here.
    pub(super) fn made(&self, handle: DeferredEntity) -> bool {
        self.spawns > 0 && self.identity == handle.buffer
            || self.loop_arenas.iter().any(|(_, arena)| arena.made(handle))
    }

    #[inline(always)]
    pub(super) fn push<C: Command>(&mut self, command: C) {
        self.tape.push(command);
    }

    /// Records a command that spawns one entity.
    #[inline(always)]
    pub(super) fn push_spawn<C: Command>(&mut self, command: C) -> DeferredEntity {
        self.push_spawns(1, command)
    }

    /// Records a command that spawns `count` entities, and returns the handle of the first.
    #[inline(always)]
    pub(super) fn push_spawns<C: Command>(&mut self, count: usize, command: C) -> DeferredEntity {
        if self.spawns == 0 {
            self.renew_identity();
        }
        let handle = DeferredEntity::new(self.identity, self.spawns);
        self.spawns += count;
        self.push(command);
        handle
    }

    #[cold]
    fn renew_identity(&mut self) {
        self.identity = Identity::fresh();
    }

    /// Begins a parallel loop, whose ranges take their arenas from the result.
    pub(crate) fn begin_loop(&mut self, threads: usize) -> &Exchange<Arena> {
        self.exchange.get_or_insert_with(|| Box::new(Exchange::new(threads)))
    }

    /// Appends what the ranges of a parallel loop recorded.
    pub(crate) fn end_loop(&mut self) {
        let Some(exchange) = &mut self.exchange else { return };
        let first = self.loop_arenas.len();
        self.loop_arenas.extend(exchange.finish());
        self.tape.push_gaps(self.loop_arenas.len() - first);
    }

    /// Moves the commands of `other` to the end of this arena, and leaves an empty arena in its place.
    pub(crate) fn append(&mut self, other: &mut Arena) {
        if !other.is_empty() {
            let free_list = FreeListId::current();
            let spare = self.begin_loop(1).take(free_list);
            self.loop_arenas.push((free_list, std::mem::replace(other, spare)));
            self.tape.push_gaps(1);
        }
    }

    /// Applies the commands in order, and drops those that are left if `replay` stops.
    pub(super) fn replay(&mut self, replay: &mut Replay<'_>) {
        if self.spawns == 0 {
            return self.drain(Some(replay));
        }
        // A loop's arena is replayed in the middle of the arena that ran the loop, whose spawns then go on.
        let outer = replay.spawned.begin(self.identity, self.spawns);
        self.drain(Some(replay));
        replay.spawned.return_to(outer);
    }

    /// Drops the commands, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        self.drain(None);
    }

    fn drain(&mut self, replay: Option<&mut Replay<'_>>) {
        self.spawns = 0;
        let mut loop_arenas = self.loop_arenas.drain(..);
        self.tape.drain(replay, |replay| {
            let (free_list, mut arena) = loop_arenas.next().expect("each gap stands for an arena");
            match replay {
                Some(replay) => arena.replay(replay),
                None => arena.clear(),
            }
            self.exchange.as_mut().expect("the arena came from it").recycle(free_list, arena);
        });
    }
}

/// The arena of one range of a parallel loop. It is handed back even if the range panics.
pub(crate) struct RangeArena<'a> {
    pub(crate) arena: Arena,
    exchange: &'a Exchange<Arena>,
    first_row: usize,
    free_list: FreeListId,
}

impl<'a> RangeArena<'a> {
    pub(crate) fn take(exchange: &'a Exchange<Arena>, first_row: usize) -> Self {
        let free_list = FreeListId::current();
        Self { arena: exchange.take(free_list), exchange, first_row, free_list }
    }
}

impl Drop for RangeArena<'_> {
    fn drop(&mut self) {
        self.exchange.hand_back(self.first_row, self.free_list, std::mem::take(&mut self.arena));
    }
}
