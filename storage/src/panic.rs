//! Holds back a panic of user code, so that the operation that called it can finish first.
//!
//! Hooks, destructors, clones and iterators may all panic. An operation runs each under one [`FirstPanic`], leaves its
//! own data whole, and only then lets the panic continue. So nothing is ever poisoned.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

/// What a panic carries.
pub type PanicPayload = Box<dyn Any + Send>;

/// Keeps the first panic of the user code that it runs, and discards any later ones.
#[derive(Default)]
pub struct FirstPanic {
    /// The mutex is never locked. It makes the owner `Sync`, which a payload is not.
    payload: Mutex<Option<PanicPayload>>,
}

impl FirstPanic {
    /// Runs `user_code`, and keeps its panic.
    #[inline]
    pub fn guard(&mut self, user_code: impl FnOnce()) {
        self.catch(user_code);
    }

    /// Runs `user_code` and returns its result, or keeps its panic and returns `None`.
    #[inline]
    pub fn catch<R>(&mut self, user_code: impl FnOnce() -> R) -> Option<R> {
        match catch_unwind(AssertUnwindSafe(user_code)) {
            Ok(result) => Some(result),
            Err(payload) => {
                self.keep(payload);
                None
            }
        }
    }

    /// Keeps a panic that was caught elsewhere, unless one is kept already.
    #[cold]
    pub fn keep(&mut self, payload: PanicPayload) {
        match self.slot() {
            Some(_) => discard(payload),
            empty => *empty = Some(payload),
        }
    }

    /// Takes the panic out, if there was one.
    #[inline]
    pub fn take(&mut self) -> Option<PanicPayload> {
        self.slot().take()
    }

    /// Lets the panic continue, if there was one.
    #[inline]
    pub fn resume(mut self) {
        if let Some(payload) = self.take() {
            resume_unwind(payload);
        }
    }

    #[inline]
    fn slot(&mut self) -> &mut Option<PanicPayload> {
        self.payload.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl From<Option<PanicPayload>> for FirstPanic {
    fn from(payload: Option<PanicPayload>) -> Self {
        Self { payload: Mutex::new(payload) }
    }
}

/// Drops a value whose destructor is user code, where a panic has nobody to go to.
pub fn discard<T>(value: T) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(|| drop(value))) {
        // The payload's own destructor may panic too. Leaking that second payload ends the chain.
        std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
    }
}
