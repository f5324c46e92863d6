//! Catches what user code returns or throws, so that the rest of a call can go on.

use super::error::Error;
use super::text::printable;
use parking_lot::Mutex;
use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What a system or hook that can fail returns. `?` works in it on any error.
pub type SystemResult = Result<(), Box<dyn std::error::Error + Send + Sync>>;

pub(crate) type BoxError = Box<dyn std::error::Error + Send + Sync>;
pub(crate) type Payload = Box<dyn Any + Send>;

/// How user code failed.
pub(crate) enum Cause {
    Error(BoxError),
    /// The mutex only makes errors `Sync`.
    Panic(Mutex<Payload>),
}

impl Cause {
    pub(crate) fn panic(payload: Payload) -> Self {
        Self::Panic(Mutex::new(payload))
    }

    /// Runs user code that may fail either way.
    #[inline]
    pub(crate) fn catch<T>(user_code: impl FnOnce() -> Result<T, BoxError>) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(user_code)).map_err(Self::panic)?.map_err(Self::Error)
    }
}

fn text_of(payload: &Payload) -> &str {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
    text.unwrap_or("the payload is not text")
}

/// The text of a panic that goes no further.
pub(crate) fn panic_message(payload: Payload) -> String {
    let message = text_of(&payload).to_owned();
    discard(payload);
    message
}

/// Drops a value whose destructor is user code, where a panic has nobody to go to.
pub(crate) fn discard<T>(value: T) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(|| drop(value))) {
        // The payload's own destructor may panic too.
        std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
    }
}

/// Keeps the first panic of user code while the rest of an operation goes on.
#[derive(Default)]
pub(crate) struct FirstPanic(pub(crate) Option<Payload>);

impl FirstPanic {
    pub(crate) fn guard(&mut self, user_code: impl FnOnce()) {
        match catch_unwind(AssertUnwindSafe(user_code)) {
            Err(payload) if self.0.is_none() => self.0 = Some(payload),
            later => discard(later),
        }
    }

    pub(crate) fn resume(self) {
        if let Some(payload) = self.0 {
            std::panic::resume_unwind(payload);
        }
    }
}

/// One system or hook that returned an error or panicked.
pub struct Failure {
    pub(crate) system: String,
    pub(crate) cause: Cause,
}

impl Failure {
    /// The name of the system, or of the group, manager or hook.
    pub fn system(&self) -> &str {
        &self.system
    }

    /// The error that it returned, or that one of its parameters or commands met. `None` if it panicked.
    pub fn error(&self) -> Option<&(dyn std::error::Error + Send + Sync + 'static)> {
        match &self.cause {
            Cause::Error(error) => Some(&**error),
            Cause::Panic(_) => None,
        }
    }

    /// The payload of its panic, fit for [`std::panic::resume_unwind`]. `None` if it returned an error.
    pub fn into_panic(self) -> Option<Box<dyn Any + Send>> {
        match self.cause {
            Cause::Error(_) => None,
            Cause::Panic(payload) => Some(payload.into_inner()),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let system = printable(&self.system);
        match &self.cause {
            Cause::Error(error) => write!(f, "`{system}` failed: {}", printable(error)),
            Cause::Panic(payload) => write!(f, "`{system}` panicked: {}", printable(text_of(&payload.lock()))),
        }
    }
}

impl std::error::Error for Failure {}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The failures of one call, gathered while the rest of it goes on.
#[derive(Default)]
pub(crate) struct Failures(Vec<Failure>);

impl Failures {
    pub(crate) fn push(&mut self, system: &str, cause: Cause) {
        self.0.push(Failure { system: system.to_owned(), cause });
    }

    /// Runs user code, and keeps its failure under the name `system`.
    #[inline]
    pub(crate) fn guard(&mut self, system: &str, user_code: impl FnOnce() -> Result<(), BoxError>) {
        if let Err(cause) = Cause::catch(user_code) {
            self.push(system, cause);
        }
    }

    #[inline]
    pub(crate) fn report(&mut self) -> Result<(), Error> {
        if self.0.is_empty() { Ok(()) } else { Err(Error::Systems { failures: std::mem::take(&mut self.0) }) }
    }
}
