//! How other threads hand commands to a world that is ticking.
//!
//! Producers share no mutex, with each other or with the tick. Each holds a read guard on its own shard of a lock while
//! it claims its key in a concurrent map and pushes its buffer on a queue. A tick begins by taking that lock for
//! writing, just long enough to raise the tick number and take the queue. So every submission lies wholly before that
//! moment, and is in the queue, or wholly after it, and sees that the tick has begun.

use super::buffer::CommandBuffer;
use crate::base::Error;
use crate::world::World;
use crossbeam_queue::SegQueue;
use crossbeam_utils::sync::{ShardedLock, ShardedLockWriteGuard};
use dashmap::DashMap;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, PoisonError};

/// A fixed number keeps an inbox small on a machine with many cores. A shard is held for one lookup at a time.
const KEY_SHARDS: usize = 16;

/// A world's letter box, which any thread can submit [`CommandBuffer`]s to. Also a system parameter.
///
/// As a tick begins, its buffers are applied in the order of their keys, whichever arrived first. Commands whose
/// entity is gone are skipped, as a system's are.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// let inbox = world.inbox();
/// std::thread::spawn(move || {
///     let mut buffer = CommandBuffer::new();
///     buffer.spawn(());
///     inbox.submit(1, buffer).unwrap();
/// })
/// .join()
/// .unwrap();
///
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!(world.len(), 1);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Clone)]
pub struct Inbox(Arc<InboxState>);

/// The locks are taken in the order of the fields. No user code runs under one, so none is ever poisoned.
struct InboxState {
    /// Buffers that have left the queue, in order. Producers never come here.
    waiting: Mutex<BTreeMap<Turn, Box<CommandBuffer>>>,
    intake: ShardedLock<Intake>,
    /// The turn of every buffer that is queued or waiting. It is never iterated, so its order reaches no result.
    taken_turns: DashMap<Turn, ()>,
}

struct Intake {
    /// The first tick that has not begun; `None` once the world is gone.
    next_tick: Option<u64>,
    /// A buffer is large, and is moved several times while the tick sorts these, so it is boxed.
    arrivals: SegQueue<(Turn, Box<CommandBuffer>)>,
}

/// When a buffer is applied: by tick, then by key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Turn {
    tick: u64,
    key: u64,
}

/// A buffer that an [`Inbox`] did not take, and why.
pub struct Rejected {
    error: Error,
    buffer: Box<CommandBuffer>,
}

impl World {
    /// A handle to this world's inbox.
    pub fn inbox(&self) -> Inbox {
        let open = || {
            let next_tick = (!self.is_shut_down()).then_some(self.clock.begun.max(self.clock.ticks));
            Inbox(Arc::new(InboxState {
                waiting: Mutex::default(),
                intake: ShardedLock::new(Intake { next_tick, arrivals: SegQueue::new() }),
                taken_turns: DashMap::with_shard_amount(KEY_SHARDS),
            }))
        };
        self.inbox.get_or_init(open).clone()
    }
}

impl Inbox {
    /// Submits `buffer` for the next tick to begin. Which tick that is depends on timing, like a key press.
    pub fn submit(&self, key: u64, buffer: CommandBuffer) -> Result<(), Rejected> {
        self.accept(None, key, buffer)
    }

    /// Submits `buffer` for the tick whose [number](World::tick_count) is `tick`, which must not have begun.
    pub fn submit_for(&self, tick: u64, key: u64, buffer: CommandBuffer) -> Result<(), Rejected> {
        self.accept(Some(tick), key, buffer)
    }

    /// Drops every waiting buffer, as after a restore that abandons the ticks they were meant for.
    pub fn clear(&self) {
        let mut waiting = self.0.waiting.lock();
        let mut intake = self.pause_producers();
        let buffers = (std::mem::take(&mut *waiting), std::mem::take(&mut intake.arrivals));
        self.0.taken_turns.clear();
        // Their values' destructors are user code, so they run outside the locks.
        drop(intake);
        drop(waiting);
        drop(buffers);
    }

    fn accept(&self, tick: Option<u64>, key: u64, buffer: CommandBuffer) -> Result<(), Rejected> {
        let buffer = Box::new(buffer);
        let intake = self.0.intake.read().unwrap_or_else(PoisonError::into_inner);
        match self.claim_turn(intake.next_tick, tick, key) {
            Ok(turn) => {
                intake.arrivals.push((turn, buffer));
                Ok(())
            }
            Err(error) => Err(Rejected { error, buffer }),
        }
    }

    fn claim_turn(&self, next_tick: Option<u64>, tick: Option<u64>, key: u64) -> Result<Turn, Error> {
        let next = next_tick.ok_or(Error::ShutDown)?;
        let tick = tick.unwrap_or(next);
        if tick < next {
            return Err(Error::TickPassed { tick, next });
        }
        let turn = Turn { tick, key };
        match self.0.taken_turns.insert(turn, ()) {
            None => Ok(turn),
            Some(()) => Err(Error::DuplicateKey { key, tick }),
        }
    }

    /// Waits for the submissions that are under way, and holds back others while the result lives.
    fn pause_producers(&self) -> ShardedLockWriteGuard<'_, Intake> {
        self.0.intake.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes no more buffers for ticks before `next`, and puts those that have arrived in order. A restore may move
    /// `next` back.
    pub(crate) fn set_next_tick(&self, next: u64) {
        let mut waiting = self.0.waiting.lock();
        let mut intake = self.pause_producers();
        if let Some(next_tick) = &mut intake.next_tick {
            *next_tick = next;
        }
        let arrivals = std::mem::take(&mut intake.arrivals);
        drop(intake);
        if waiting.is_empty() {
            // Building a map whole is quicker than inserting into it.
            *waiting = BTreeMap::from_iter(arrivals);
        } else {
            waiting.extend(arrivals);
        }
    }

    /// The next buffer that is due by `tick`, with its key. [`Self::set_next_tick`] must have passed `tick`.
    pub(crate) fn take_due(&self, tick: u64) -> Option<(u64, CommandBuffer)> {
        let mut waiting = self.0.waiting.lock();
        let (turn, buffer) = waiting.first_entry().filter(|first| first.key().tick <= tick)?.remove_entry();
        self.0.taken_turns.remove(&turn);
        Some((turn.key, *buffer))
    }

    pub(crate) fn close(&self) {
        self.pause_producers().next_tick = None;
        self.clear();
    }
}

impl Rejected {
    /// Why the buffer was not taken.
    pub fn error(&self) -> &Error {
        &self.error
    }

    /// The buffer, with its commands.
    pub fn into_buffer(self) -> CommandBuffer {
        *self.buffer
    }
}

impl From<Rejected> for Error {
    fn from(rejected: Rejected) -> Self {
        rejected.error
    }
}

impl std::error::Error for Rejected {}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl fmt::Debug for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

crate::base::opaque_debug!(Inbox);
