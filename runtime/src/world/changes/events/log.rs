//! Keeps events until every reader has seen them.
//!
//! Events are numbered from the log's start. A log changes only under `&mut World`, so readers need no lock and
//! wait for no other system.

use crate::base::FirstPanic;
use heddle_storage::snapshot::{AnySlice, Values};
use std::any::Any;
use std::collections::VecDeque;
use std::collections::vec_deque::Iter;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// The number of the next event that one reader will get. The reader stays registered while this lives.
#[derive(Clone)]
pub struct Position(Arc<AtomicU64>);

impl Position {
    #[inline]
    pub(crate) fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub(crate) fn set(&self, next: u64) {
        self.0.store(next, Relaxed);
    }
}

pub(crate) struct EventLog<E> {
    items: VecDeque<E>,
    /// The number of `items[0]`.
    first: u64,
    /// The number of the first event since the latest tick began.
    recent: u64,
    readers: Vec<Weak<AtomicU64>>,
}

impl<E> Default for EventLog<E> {
    fn default() -> Self {
        Self { items: VecDeque::new(), first: 0, recent: 0, readers: Vec::new() }
    }
}

impl<E> EventLog<E> {
    /// The number that the next event will get.
    fn end(&self) -> u64 {
        self.first + self.items.len() as u64
    }

    /// A reader of the events from now on.
    pub(crate) fn add_reader(&mut self) -> Position {
        let position = Arc::new(AtomicU64::new(self.end()));
        self.readers.push(Arc::downgrade(&position));
        Position(position)
    }

    pub(crate) fn has_readers(&self) -> bool {
        self.readers.iter().any(|reader| reader.strong_count() > 0)
    }

    /// Adds `event`, or drops it if nobody reads the log.
    pub(super) fn push(&mut self, event: E) {
        if self.has_readers() {
            self.items.push_back(event);
        }
    }

    /// Adds `events` to a log that [has readers](Self::has_readers).
    #[inline]
    pub(crate) fn append(&mut self, events: impl Iterator<Item = E>) {
        self.items.extend(events);
    }

    /// How many events were dropped before `reader` got to them.
    pub(crate) fn missed_by(&self, reader: &Position) -> u64 {
        self.first.saturating_sub(reader.get())
    }

    /// Where in `items` the first event is that `reader` has not seen.
    fn index_of(&self, reader: &Position) -> usize {
        (reader.get().clamp(self.first, self.end()) - self.first) as usize
    }

    /// The events that `reader` has not seen.
    pub(crate) fn unread(&self, reader: &Position) -> Iter<'_, E> {
        self.items.range(self.index_of(reader)..)
    }

    /// Moves `reader` past at most `limit` events, and returns them.
    pub(crate) fn read(&self, reader: &Position, limit: usize) -> Iter<'_, E> {
        let start = self.index_of(reader);
        let end = start.saturating_add(limit).min(self.items.len());
        reader.set(self.first + end as u64);
        self.items.range(start..end)
    }

    /// Drops what every reader has seen, and all but `limit` of the events from before the last tick.
    pub(super) fn trim(&mut self, limit: usize) {
        self.readers.retain(|reader| reader.strong_count() > 0);
        let end = self.end();
        let slowest = self.readers.iter().filter_map(Weak::upgrade).map(|position| position.load(Relaxed)).min();
        let oldest_within_limit = self.recent.saturating_sub(limit as u64);
        let first = slowest.unwrap_or(end).max(oldest_within_limit).clamp(self.first, end);
        let dropped = (first - self.first) as usize;
        // The numbers are set first, since dropping an event may panic.
        self.first = first;
        self.recent = end;
        self.items.drain(..dropped);
    }

    pub(super) fn shrink(&mut self) {
        self.items.shrink_to_fit();
    }

    fn move_readers_to(&self, next: u64) {
        for position in self.readers.iter().filter_map(Weak::upgrade) {
            position.store(next, Relaxed);
        }
    }
}

/// A log with its type erased, as snapshots see it.
pub(crate) trait AnyLog {
    /// The number of the next event to be sent.
    fn end(&self) -> u64;
    /// How far `reader` is behind, if it reads this log.
    fn lag(&self, reader: &Position) -> Option<u64>;
    /// Appends clones of the last `count` items to `target`, and tells how many of them are recent.
    fn copy_last(&self, count: u64, target: &mut Values) -> u64;
    /// Drops the items, and has every reader wait for the next.
    fn skip_all(&mut self);
    /// Fills an empty log, which is numbered so that a reader can be `lag` behind. Returns its end.
    fn fill(&mut self, items: &Values, recent: u64, lag: u64) -> u64;
}

impl<E: Any> AnyLog for EventLog<E> {
    fn end(&self) -> u64 {
        Self::end(self)
    }

    fn lag(&self, reader: &Position) -> Option<u64> {
        let is_reader = self.readers.iter().any(|known| known.as_ptr() == Arc::as_ptr(&reader.0));
        is_reader.then(|| self.end() - reader.get())
    }

    fn copy_last(&self, count: u64, target: &mut Values) -> u64 {
        let count = count.min(self.items.len() as u64);
        let skipped = self.items.len() - count as usize;
        let (front, back) = self.items.as_slices();
        target.extend(AnySlice::of(&front[skipped.min(front.len())..]));
        target.extend(AnySlice::of(&back[skipped.saturating_sub(front.len())..]));
        (self.end() - self.recent).min(count)
    }

    fn skip_all(&mut self) {
        let end = self.end();
        self.first = end;
        self.recent = end;
        self.move_readers_to(end);
        self.items.clear();
    }

    fn fill(&mut self, items: &Values, recent: u64, lag: u64) -> u64 {
        self.first = self.first.max(lag);
        let mut panic = FirstPanic::default();
        panic.guard(|| items.clone_onto_queue(&mut self.items));
        let end = self.end();
        self.recent = end.saturating_sub(recent);
        self.move_readers_to(end);
        panic.resume();
        end
    }
}
