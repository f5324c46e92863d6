//! Catches what user code returns or throws, so that the rest of a call can go on.

use super::error::Error;
use super::identity::WorldId;
use super::text::printable;
use heddle_storage::{PanicPayload, discard};
use parking_lot::Mutex;
use std::any::Any;
use std::fmt;
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// What a system or hook that can fail returns. `?` works in it on any error.
pub type SystemResult = Result<(), Box<dyn std::error::Error + Send + Sync>>;

pub(crate) type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// How user code failed.
pub(crate) enum Cause {
    Error(BoxError),
    Panic(PanicPayload),
}

impl Cause {
    /// Runs user code that may fail either way.
    #[inline]
    pub(crate) fn catch<T>(user_code: impl FnOnce() -> Result<T, BoxError>) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(user_code)).map_err(Self::Panic)?.map_err(Self::Error)
    }
}

fn text_of(payload: &PanicPayload) -> &str {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
    text.unwrap_or("the payload is not text")
}

/// The text of a panic that goes no further.
pub(crate) fn panic_message(payload: PanicPayload) -> String {
    let message = text_of(&payload).to_owned();
    discard(payload);
    message
}

/// An error that user code returned. Both its [`Failure`] and the [`Error`] that lists that failure lead to it.
#[derive(Clone)]
pub struct SharedError(Arc<dyn std::error::Error + Send + Sync>);

/// It is no error itself, so that `source` leads past it to the user's own type.
impl Deref for SharedError {
    type Target = dyn std::error::Error + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

/// A [`Cause`] in the form that an error can hold.
enum KeptCause {
    Error(SharedError),
    /// The mutex only makes errors `Sync`.
    Panic(Mutex<PanicPayload>),
}

/// Which of a runtime's several worlds something happened on.
#[derive(Clone, Copy)]
pub(crate) struct WorldPlace {
    /// It counts from 0, in the order that the worlds were added.
    pub(crate) place: usize,
    pub(crate) worlds: usize,
}

/// One system or hook that returned an error or panicked.
pub struct Failure {
    system: String,
    cause: KeptCause,
    world: Option<WorldId>,
    place: Option<WorldPlace>,
}

impl Failure {
    /// The name of the system, or of the group, manager or hook.
    pub fn system(&self) -> &str {
        &self.system
    }

    /// The world that it failed on. `None` for what runs once for all worlds, such as a begin hook.
    ///
    /// If a runtime has several worlds, the failure's message also tells which of them it was.
    pub fn world(&self) -> Option<WorldId> {
        self.world
    }

    /// The error that it returned, or that one of its parameters or commands met. `None` if it panicked.
    pub fn error(&self) -> Option<&(dyn std::error::Error + Send + Sync + 'static)> {
        self.shared_error().map(Deref::deref)
    }

    fn shared_error(&self) -> Option<&SharedError> {
        match &self.cause {
            KeptCause::Error(error) => Some(error),
            KeptCause::Panic(_) => None,
        }
    }

    /// The payload of its panic, fit for [`std::panic::resume_unwind`]. `None` if it returned an error.
    pub fn into_panic(self) -> Option<Box<dyn Any + Send>> {
        match self.cause {
            KeptCause::Error(_) => None,
            KeptCause::Panic(payload) => Some(payload.into_inner()),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let system = printable(&self.system);
        match &self.cause {
            KeptCause::Error(error) => write!(f, "`{system}` failed: {}", printable(&**error))?,
            KeptCause::Panic(payload) => write!(f, "`{system}` panicked: {}", printable(text_of(&payload.lock())))?,
        }
        match self.place {
            Some(WorldPlace { place, worlds }) => write!(f, " (on world {} of {worlds})", place + 1),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Failure {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.error()?)
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The failures of one call, gathered while the rest of it goes on.
#[derive(Default)]
pub(crate) struct Failures(Vec<Failure>);

impl Failures {
    #[cold]
    pub(crate) fn push(&mut self, system: &str, world: Option<WorldId>, cause: Cause) {
        let cause = match cause {
            Cause::Error(error) => KeptCause::Error(SharedError(error.into())),
            Cause::Panic(payload) => KeptCause::Panic(Mutex::new(payload)),
        };
        self.0.push(Failure { system: system.to_owned(), cause, world, place: None });
    }

    /// Runs user code that belongs to no one world, and keeps its failure under the name `system`.
    #[inline]
    pub(crate) fn guard(&mut self, system: &str, user_code: impl FnOnce() -> Result<(), BoxError>) {
        self.guard_on(system, None, user_code);
    }

    /// Runs user code on `world`, and keeps its failure under the name `system`.
    #[inline]
    pub(crate) fn guard_on(
        &mut self,
        system: &str,
        world: Option<WorldId>,
        user_code: impl FnOnce() -> Result<(), BoxError>,
    ) {
        if let Err(cause) = Cause::catch(user_code) {
            self.push(system, world, cause);
        }
    }

    /// Has each message say which world it is about.
    pub(crate) fn locate(&mut self, place_of: impl Fn(WorldId) -> Option<WorldPlace>) {
        for failure in &mut self.0 {
            failure.place = failure.world.and_then(&place_of);
        }
    }

    #[inline]
    pub(crate) fn report(&mut self) -> Result<(), Error> {
        if self.0.is_empty() {
            return Ok(());
        }
        let first_error = self.0.iter().find_map(Failure::shared_error).cloned();
        Err(Error::Systems { failures: std::mem::take(&mut self.0), first_error })
    }
}
