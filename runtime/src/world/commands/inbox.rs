//! How other threads hand commands to a world that is ticking.

use super::buffer::CommandBuffer;
use crate::base::Error;
use crate::world::World;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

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
pub struct Inbox(Arc<Mutex<State>>);

struct State {
    /// The first tick that has not begun; `None` once the world is gone.
    next_tick: Option<u64>,
    /// By tick, then key.
    waiting: BTreeMap<(u64, u64), CommandBuffer>,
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
            Inbox(Arc::new(Mutex::new(State { next_tick, waiting: BTreeMap::new() })))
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
        // Their values' destructors are user code, so they run outside the lock.
        let waiting = std::mem::take(&mut self.0.lock().waiting);
        drop(waiting);
    }

    fn accept(&self, tick: Option<u64>, key: u64, buffer: CommandBuffer) -> Result<(), Rejected> {
        let mut state = self.0.lock();
        let error = match state.next_tick.map(|next| (tick.unwrap_or(next), next)) {
            None => Error::ShutDown,
            Some((tick, next)) if tick < next => Error::TickPassed { tick, next },
            Some((tick, _)) if state.waiting.contains_key(&(tick, key)) => Error::DuplicateKey { key, tick },
            Some((tick, _)) => {
                state.waiting.insert((tick, key), buffer);
                return Ok(());
            }
        };
        Err(Rejected { error, buffer: Box::new(buffer) })
    }

    /// Takes no more buffers for ticks before `next`. A restore may move that back.
    pub(crate) fn set_next_tick(&self, next: u64) {
        if let Some(next_tick) = &mut self.0.lock().next_tick {
            *next_tick = next;
        }
    }

    /// The next buffer that is due by `tick`, with its key.
    pub(crate) fn take_due(&self, tick: u64) -> Option<(u64, CommandBuffer)> {
        let mut state = self.0.lock();
        let ((_, key), buffer) = state.waiting.first_entry().filter(|first| first.key().0 <= tick)?.remove_entry();
        Some((key, buffer))
    }

    pub(crate) fn close(&self) {
        self.0.lock().next_tick = None;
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
