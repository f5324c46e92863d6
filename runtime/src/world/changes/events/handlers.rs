//! The handlers of one event type, and the tokens that keep them subscribed.

use crate::world::World;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

/// Keeps a handler subscribed. Once it is dropped, the handler is not called again.
#[derive(Debug)]
#[must_use = "the subscription ends when this is dropped; store it, or call `keep`"]
pub struct Subscription {
    ended: Option<Arc<AtomicBool>>,
}

impl Subscription {
    /// Leaves the handler subscribed for as long as its world lives.
    pub fn keep(mut self) {
        self.ended = None;
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        if let Some(ended) = &self.ended {
            ended.store(true, Release);
        }
    }
}

pub(super) struct Handler<E> {
    ended: Arc<AtomicBool>,
    /// The mutex is never contended. It lends `&mut` to the closure while the world is lent too.
    call: Mutex<Box<dyn FnMut(&mut World, &E) + Send>>,
}

impl<E> Handler<E> {
    pub(super) fn call(&self, world: &mut World, event: &E) {
        if !self.ended.load(Acquire) {
            (self.call.lock())(world, event);
        }
    }
}

/// The handlers of one type, in the order they subscribed.
pub(super) struct Handlers<E>(Vec<Arc<Handler<E>>>);

impl<E> Default for Handlers<E> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<E> Handlers<E> {
    pub(super) fn add(&mut self, call: impl FnMut(&mut World, &E) + Send + 'static) -> Subscription {
        let ended = Arc::<AtomicBool>::default();
        self.0.push(Arc::new(Handler { ended: ended.clone(), call: Mutex::new(Box::new(call)) }));
        Subscription { ended: Some(ended) }
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// A handle of its own to one handler, which can then be called with the world that holds this list.
    pub(super) fn get(&self, index: usize) -> Option<Arc<Handler<E>>> {
        self.0.get(index).cloned()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Frees those whose subscriptions have ended.
    pub(super) fn sweep(&mut self) {
        self.0.retain(|handler| !handler.ended.load(Acquire));
    }
}
