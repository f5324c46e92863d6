//! Where recorded commands wait.
//!
//! Each type of command has a *lane*, a queue of unboxed values, and a list of *runs* remembers the order across
//! lanes. So recording is two pushes, and like commands lie side by side for bulk replay. A parallel loop records
//! into arenas of its own, which take their place in that list in row order.

use super::DeferredEntity;
use super::command::Command;
use super::replay::Replay;
use crate::error::discard;
use crate::identity::Identity;
use heddle_scheduler::{Exchange, Seat};
use rustc_hash::FxHashMap;
use std::any::{Any, TypeId};
use std::collections::VecDeque;

trait Lane: Any + Send {
    fn replay(&mut self, count: usize, replay: &mut Replay<'_>);
    fn discard_all(&mut self);
}

impl<C: Command> Lane for VecDeque<C> {
    fn replay(&mut self, count: usize, replay: &mut Replay<'_>) {
        C::replay_run(self, count, replay);
    }

    fn discard_all(&mut self) {
        while let Some(command) = self.pop_front() {
            discard(command);
        }
        // Starts the queue at the front of its memory again.
        self.clear();
    }
}

/// Consecutive commands of one lane, or consecutive arenas of a parallel loop.
#[derive(Clone, Copy)]
struct Run {
    lane: u32,
    count: u32,
}

const LOOP: u32 = u32::MAX;

/// A list of commands.
#[derive(Default)]
pub struct Arena {
    runs: Vec<Run>,
    lanes: Vec<(TypeId, Box<dyn Lane>)>,
    lane_of: FxHashMap<TypeId, u32>,
    /// The lanes that were looked up last, since commands tend to repeat or alternate.
    recent: [u32; 2],
    /// Given to deferred handles, and given up when the arena is emptied.
    identity: Option<Identity>,
    spawns: usize,
    loop_arenas: Vec<(Seat, Arena)>,
    exchange: Option<Box<Exchange<Arena>>>,
}

impl Arena {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        let own = self.runs.iter().filter(|run| run.lane != LOOP).map(|run| run.count as usize);
        own.chain(self.loop_arenas.iter().map(|(_, arena)| arena.len())).sum()
    }

    /// Whether `handle` stands for one of the spawns that wait here.
    pub(super) fn made(&self, handle: DeferredEntity) -> bool {
        self.identity == Some(handle.buffer) || self.loop_arenas.iter().any(|(_, arena)| arena.made(handle))
    }

    #[inline]
    pub(super) fn push<C: Command>(&mut self, command: C) {
        let is_mine = |&lane: &u32| self.lanes.get(lane as usize).is_some_and(|(ty, _)| *ty == TypeId::of::<C>());
        let lane = match self.recent.into_iter().find(is_mine) {
            Some(lane) => lane,
            None => self.find_lane(TypeId::of::<C>(), || Box::new(VecDeque::<C>::new())),
        };
        let queue: &mut dyn Any = &mut *self.lanes[lane as usize].1;
        queue.downcast_mut::<VecDeque<C>>().expect("a lane holds the type it is listed under").push_back(command);
        self.extend_run(lane);
    }

    /// Records a command that spawns one entity.
    #[inline]
    pub(super) fn push_spawn<C: Command>(&mut self, command: C) -> DeferredEntity {
        self.push(command);
        self.spawns += 1;
        DeferredEntity { buffer: *self.identity.get_or_insert_with(Identity::fresh), index: self.spawns - 1 }
    }

    fn find_lane(&mut self, ty: TypeId, make: fn() -> Box<dyn Lane>) -> u32 {
        let lane = *self.lane_of.entry(ty).or_insert_with(|| {
            self.lanes.push((ty, make()));
            self.lanes.len() as u32 - 1
        });
        self.recent = [lane, self.recent[0]];
        lane
    }

    #[inline]
    fn extend_run(&mut self, lane: u32) {
        match self.runs.last_mut() {
            Some(run) if run.lane == lane && run.count < u32::MAX => run.count += 1,
            _ => self.runs.push(Run { lane, count: 1 }),
        }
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
        (first..self.loop_arenas.len()).for_each(|_| self.extend_run(LOOP));
    }

    /// Applies the commands in order, until `replay` stops. The arena must be cleared afterwards.
    pub(super) fn replay(&mut self, replay: &mut Replay<'_>) {
        let outer = replay.next_spawn;
        if let Some(identity) = self.identity {
            replay.next_spawn = replay.spawned.begin(identity, self.spawns);
        }
        let mut loop_arenas = self.loop_arenas.iter_mut();
        for &Run { lane, count } in &self.runs {
            if replay.is_stopped() {
                break;
            }
            match lane {
                LOOP => loop_arenas.by_ref().take(count as usize).for_each(|(_, arena)| arena.replay(replay)),
                lane => self.lanes[lane as usize].1.replay(count as usize, replay),
            }
        }
        replay.next_spawn = outer;
    }

    /// Drops whatever is not applied, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        self.runs.clear();
        self.lanes.iter_mut().for_each(|(_, lane)| lane.discard_all());
        (self.identity, self.spawns) = (None, 0);
        if let Some(exchange) = &mut self.exchange {
            for (seat, mut arena) in self.loop_arenas.drain(..) {
                arena.clear();
                exchange.recycle(seat, arena);
            }
        }
    }
}

/// The arena of one range of a parallel loop. It is handed back even if the range panics.
pub(crate) struct RangeArena<'a> {
    pub(crate) arena: Arena,
    exchange: &'a Exchange<Arena>,
    first_row: usize,
    seat: Seat,
}

impl<'a> RangeArena<'a> {
    pub(crate) fn take(exchange: &'a Exchange<Arena>, first_row: usize) -> Self {
        let seat = Seat::current();
        Self { arena: exchange.take(seat), exchange, first_row, seat }
    }
}

impl Drop for RangeArena<'_> {
    fn drop(&mut self) {
        self.exchange.hand_back(self.first_row, self.seat, std::mem::take(&mut self.arena));
    }
}
