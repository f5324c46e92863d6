//! A log with its type erased, as snapshots see it.

use super::Channel;
use super::log::{Log, Position};
use crate::base::FirstPanic;
use heddle_storage::Entity;
use heddle_storage::snapshot::{AnySlice, Values};
use std::any::{Any, type_name};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A log of any type.
pub(crate) trait AnyLog {
    fn item_name(&self) -> &'static str;
    /// How far `reader` is behind, if it reads this log.
    fn lag(&self, reader: &Position) -> Option<u64>;
    /// Appends clones of the last `count` items to `target`, and tells how many of them are recent.
    fn copy_last(&self, count: u64, target: &mut Values) -> u64;
    /// Drops the items, and has every reader wait for the next.
    fn skip_all(&mut self);
    /// Fills an empty log, which is numbered so that a reader can be `lag` behind. Returns its end.
    fn fill(&mut self, items: &Values, recent: u64, lag: u64) -> u64;
}

/// What holds a log.
trait HasLog {
    type Item: Any;
    fn log(&self) -> &Log<Self::Item>;
    fn log_mut(&mut self) -> &mut Log<Self::Item>;
}

impl<E: Any> HasLog for Channel<E> {
    type Item = E;

    fn log(&self) -> &Log<E> {
        &self.log
    }

    fn log_mut(&mut self) -> &mut Log<E> {
        &mut self.log
    }
}

impl HasLog for Log<Entity> {
    type Item = Entity;

    fn log(&self) -> &Self {
        self
    }

    fn log_mut(&mut self) -> &mut Self {
        self
    }
}

impl<H: HasLog> AnyLog for H {
    fn item_name(&self) -> &'static str {
        type_name::<H::Item>()
    }

    fn lag(&self, reader: &Position) -> Option<u64> {
        let is_reader = self.log().readers.iter().any(|known| known.as_ptr() == Arc::as_ptr(&reader.0));
        is_reader.then(|| self.log().end() - reader.get())
    }

    fn copy_last(&self, count: u64, target: &mut Values) -> u64 {
        let log = self.log();
        let count = count.min(log.items.len() as u64);
        let (skipped, (front, back)) = (log.items.len() - count as usize, log.items.as_slices());
        target.extend(AnySlice::of(&front[skipped.min(front.len())..]));
        target.extend(AnySlice::of(&back[skipped.saturating_sub(front.len())..]));
        (log.end() - log.recent).min(count)
    }

    fn skip_all(&mut self) {
        let log = self.log_mut();
        let end = log.end();
        (log.first, log.recent) = (end, end);
        log.readers.iter().filter_map(|reader| reader.upgrade()).for_each(|position| position.store(end, Relaxed));
        log.items.clear();
    }

    fn fill(&mut self, items: &Values, recent: u64, lag: u64) -> u64 {
        let log = self.log_mut();
        log.first = log.first.max(lag);
        let mut panic = FirstPanic::default();
        panic.guard(|| items.clone_onto_queue(&mut log.items));
        let end = log.end();
        log.recent = end.saturating_sub(recent);
        log.readers.iter().filter_map(|reader| reader.upgrade()).for_each(|position| position.store(end, Relaxed));
        panic.resume();
        end
    }
}
