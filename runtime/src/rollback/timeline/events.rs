//! Reports each event of a timeline once as predicted, and once more with its verdict.
//!
//! A tick may be run many times. An event is the same as one from an earlier run of its tick if the two are equal.
//! Verdicts wait until the tick is confirmed, since an event that one correction takes away the next may bring back.

use crate::world::World;
use crate::world::changes::events::Subscription;
use parking_lot::Mutex;
use std::any::Any;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

/// What is known of an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EventStatus {
    /// A tick has sent it for the first time. Play its sound now.
    Predicted,
    /// Its tick is final, and did send it. Award the prize now.
    Confirmed,
    /// Its tick is final, and did not send it after all.
    Cancelled,
}

/// Tells an event from the others of its feed. Its prediction and its verdict have the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventId(u64);

/// News of one event.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TimelineEvent<E> {
    /// Which event it is.
    pub id: EventId,
    /// The tick that sent it.
    pub tick: u64,
    /// What is now known of it.
    pub status: EventStatus,
    /// The event.
    pub event: E,
}

/// The events of one type that a [`Timeline`](super::Timeline) has sent, from [`watch`](super::Timeline::watch).
///
/// Each comes once as predicted, however often its tick is run. When that tick is confirmed, it comes once more.
pub struct EventFeed<E> {
    ledger: Arc<Mutex<Ledger<E>>>,
    _subscription: Subscription,
}

struct Ledger<E> {
    /// What the present tick has sent so far.
    sent: Vec<E>,
    /// What each unconfirmed tick has sent in any of its runs.
    by_tick: BTreeMap<u64, Vec<Announced<E>>>,
    news: Vec<TimelineEvent<E>>,
    next_id: EventId,
}

struct Announced<E> {
    id: EventId,
    event: E,
    is_in_latest_run: bool,
}

/// A feed of any type, as its timeline sees it.
pub(super) trait AnyFeed: Send + Sync {
    /// Whether the user still holds the feed.
    fn is_read(&self) -> bool;
    fn begin_tick(&self);
    fn end_tick(&self, tick: u64);
    fn confirm(&self, tick: u64);
}

impl<E: Any + Clone + PartialEq + Send + Sync> EventFeed<E> {
    pub(super) fn new(world: &mut World) -> (Self, Box<dyn AnyFeed>) {
        let ledger = Ledger { sent: Vec::new(), by_tick: BTreeMap::new(), news: Vec::new(), next_id: EventId(0) };
        let ledger = Arc::new(Mutex::new(ledger));
        let written = Arc::downgrade(&ledger);
        let subscription = world.subscribe(move |_, event: &E| {
            if let Some(ledger) = written.upgrade() {
                ledger.lock().sent.push(event.clone());
            }
        });
        let source = Box::new(Arc::downgrade(&ledger));
        (Self { ledger, _subscription: subscription }, source)
    }

    /// The news since the last call, in the order it arose.
    pub fn take(&mut self) -> Vec<TimelineEvent<E>> {
        std::mem::take(&mut self.ledger.lock().news)
    }
}

impl<E: Clone + PartialEq + Send> AnyFeed for Weak<Mutex<Ledger<E>>> {
    fn is_read(&self) -> bool {
        self.strong_count() > 0
    }

    fn begin_tick(&self) {
        if let Some(ledger) = self.upgrade() {
            ledger.lock().sent.clear();
        }
    }

    fn end_tick(&self, tick: u64) {
        if let Some(ledger) = self.upgrade() {
            ledger.lock().end_tick(tick);
        }
    }

    fn confirm(&self, tick: u64) {
        let Some(ledger) = self.upgrade() else { return };
        let mut ledger = ledger.lock();
        for Announced { id, event, is_in_latest_run } in ledger.by_tick.remove(&tick).unwrap_or_default() {
            let status = if is_in_latest_run { EventStatus::Confirmed } else { EventStatus::Cancelled };
            ledger.news.push(TimelineEvent { id, tick, status, event });
        }
    }
}

impl<E: Clone + PartialEq> Ledger<E> {
    fn end_tick(&mut self, tick: u64) {
        let announced = self.by_tick.entry(tick).or_default();
        for earlier in announced.iter_mut() {
            earlier.is_in_latest_run = false;
        }
        // Events mostly come in the same order again, so each search starts after the last match.
        let earlier_count = announced.len();
        let mut start = 0;
        for event in self.sent.drain(..) {
            let mut candidates = (start..earlier_count).chain(0..start);
            match candidates.find(|&index| !announced[index].is_in_latest_run && announced[index].event == event) {
                Some(index) => {
                    announced[index].is_in_latest_run = true;
                    start = index + 1;
                }
                None => {
                    let id = self.next_id;
                    self.next_id.0 += 1;
                    self.news.push(TimelineEvent { id, tick, status: EventStatus::Predicted, event: event.clone() });
                    announced.push(Announced { id, event, is_in_latest_run: true });
                }
            }
        }
    }
}

crate::base::opaque_debug!([E] EventFeed<E>);
