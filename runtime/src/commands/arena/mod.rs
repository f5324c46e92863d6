//! Where recorded commands wait.
//!
//! Each type of command has a *lane*, a queue of unboxed values, and a list of *runs* remembers the order across
//! lanes. So recording is two pushes, and like commands lie side by side for bulk replay. A parallel loop records
//! into arenas of its own, which take their place in that list in row order.

mod queue;

pub(super) use queue::Queue;

use super::DeferredEntity;
use super::command::Command;
use super::replay::Replay;
use crate::identity::Identity;
use heddle_scheduler::{Exchange, Seat};
use rustc_hash::FxHashMap;
use std::any::TypeId;
use std::mem::MaybeUninit;

trait Lane: Send {
    fn replay(&mut self, count: usize, replay: &mut Replay<'_>);
    fn discard_all(&mut self);
}

impl<C: Command> Lane for Queue<C> {
    fn replay(&mut self, count: usize, replay: &mut Replay<'_>) {
        C::replay_run(self, count, replay);
    }

    fn discard_all(&mut self) {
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
    /// Given to deferred handles. It is renewed at the first spawn, and means nothing before.
    identity: Identity,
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
        self.spawns > 0 && self.identity == handle.buffer
            || self.loop_arenas.iter().any(|(_, arena)| arena.made(handle))
    }

    // The pushes are a call and a store, so that a row system which records stays small enough to be inlined into
    // its loop, and the value is built where it is kept.

    #[inline(always)]
    pub(super) fn push<C: Command>(&mut self, command: C) {
        // SAFETY: the place is written at once.
        unsafe { self.next_place() }.write(command);
    }

    /// Records a command that spawns one entity.
    #[inline(always)]
    pub(super) fn push_spawn<C: Command>(&mut self, command: C) -> DeferredEntity {
        self.push(command);
        self.last_spawn()
    }

    /// As [`Self::push_spawn`] with no call, for a loop that does little but record.
    #[inline(always)]
    pub(super) fn push_spawn_inline<C: Command>(&mut self, command: C) -> DeferredEntity {
        // SAFETY: the place is written at once.
        unsafe { self.next_place_inline() }.write(command);
        self.last_spawn()
    }

    #[inline(always)]
    fn last_spawn(&self) -> DeferredEntity {
        DeferredEntity { buffer: self.identity, index: self.spawns.wrapping_sub(1) }
    }

    /// # Safety
    /// As [`Queue::grow`].
    #[inline(never)]
    unsafe fn next_place<C: Command>(&mut self) -> &mut MaybeUninit<C> {
        // SAFETY: the caller's guarantee.
        unsafe { self.next_place_inline() }
    }

    /// Counts one more `C`, and returns its place.
    ///
    /// # Safety
    /// As [`Queue::grow`].
    #[inline(always)]
    unsafe fn next_place_inline<C: Command>(&mut self) -> &mut MaybeUninit<C> {
        if C::SPAWNS {
            if self.spawns == 0 {
                self.identity = Identity::fresh();
            }
            self.spawns += 1;
        }
        let is_mine = |lane: u32| self.lanes.get(lane as usize).is_some_and(|(ty, _)| *ty == TypeId::of::<C>());
        let lane = match self.recent {
            [lane, _] if is_mine(lane) => lane,
            [_, lane] if is_mine(lane) => lane,
            _ => self.find_lane(TypeId::of::<C>(), || Box::new(Queue::<C>::new())),
        };
        self.extend_run(lane);
        let queue: *mut dyn Lane = &mut *self.lanes[lane as usize].1;
        // SAFETY: the lane is listed under `C`'s id, and only `find_lane` lists lanes, here with a `Queue<C>`.
        // The caller writes the place.
        unsafe { (*queue.cast::<Queue<C>>()).grow() }
    }

    #[cold]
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
        if self.spawns > 0 {
            replay.next_spawn = replay.spawned.begin(self.identity, self.spawns);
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
        self.spawns = 0;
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
