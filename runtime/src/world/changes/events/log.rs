//! Keeps events until every reader has seen them.
//!
//! Events are numbered from the log's start. A log changes only under `&mut World`, so readers need no lock and
//! wait for no other system.

use std::collections::VecDeque;
use std::collections::vec_deque::Iter;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// The number of the next event that one reader will get. The reader stays registered while this lives.
#[derive(Clone)]
pub struct Position(pub(crate) Arc<AtomicU64>);

impl Position {
    pub(crate) fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub(crate) fn set(&self, next: u64) {
        self.0.store(next, Relaxed);
    }
}

pub(crate) struct Log<E> {
    pub(crate) items: VecDeque<E>,
    /// The number of `items[0]`.
    pub(crate) first: u64,
    /// The number of the first event since the latest tick began.
    pub(crate) recent: u64,
    pub(crate) readers: Vec<Weak<AtomicU64>>,
}

impl<E> Default for Log<E> {
    fn default() -> Self {
        Self { items: VecDeque::new(), first: 0, recent: 0, readers: Vec::new() }
    }
}

impl<E> Log<E> {
    pub(crate) fn end(&self) -> u64 {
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

    pub(crate) fn push(&mut self, event: E) {
        if self.has_readers() {
            self.items.push_back(event);
        }
    }

    /// Adds `events` to a log that [has readers](Self::has_readers).
    #[inline]
    pub(crate) fn append(&mut self, events: impl Iterator<Item = E>) {
        self.items.extend(events);
    }

    /// The events that the reader at `position` has not seen.
    pub(crate) fn unread(&self, position: &Position) -> Iter<'_, E> {
        self.items.range(position.get().saturating_sub(self.first).min(self.items.len() as u64) as usize..)
    }

    /// Drops what every reader has seen, and all but `limit` of the events from before the last tick.
    pub(crate) fn trim(&mut self, limit: usize) {
        self.readers.retain(|reader| reader.strong_count() > 0);
        let slowest = self.readers.iter().filter_map(Weak::upgrade).map(|position| position.load(Relaxed)).min();
        let (end, overflow) = (self.end(), self.recent.saturating_sub(limit as u64));
        let first = slowest.unwrap_or(end).max(overflow).clamp(self.first, end);
        let dropped = (first - self.first) as usize;
        (self.first, self.recent) = (first, end);
        self.items.drain(..dropped);
    }
}
