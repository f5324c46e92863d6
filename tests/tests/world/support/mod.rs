//! What the topics share: components, a log, and the routes by which a change can reach a world.

/// Asserts that a result is an error of the given shape, and optionally that its message holds some words.
macro_rules! assert_fails {
    ($result:expr, $shape:pat $(if $guard:expr)? $(, $words:expr)* $(,)?) => {
        match $result {
            Ok(_) => panic!("`{}` succeeded", stringify!($result)),
            Err(error) => {
                assert!(matches!(&error, $shape $(if $guard)?), "unexpected error: {error}");
                $(assert!(error.to_string().contains($words), "{:?} is not in: {error}", $words);)*
            }
        }
    };
}

mod parts;
#[macro_use]
mod route;
mod watch;

pub use parts::*;
pub use route::*;
pub use watch::*;

use heddle_ecs::prelude::*;
use heddle_tests::{THREADS, eager_schedule};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

/// A list that hooks, handlers and systems append to. Clones share it.
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn push(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    pub fn extend(&self, entries: impl IntoIterator<Item = T>) {
        self.0.lock().unwrap().extend(entries);
    }

    /// The entries since the last call.
    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl<T> Clone for Log<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// An empty schedule for each thread count. A failing test's output ends with the count that it failed at.
pub fn schedules() -> impl Iterator<Item = Schedule> {
    THREADS.into_iter().inspect(|threads| println!("{threads} threads")).map(eager_schedule)
}

pub fn tick(schedule: &mut Schedule, world: &mut World) {
    schedule.tick(world, 1.0).unwrap();
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

/// The message with which `code` panics.
pub fn panic_of<T>(code: impl FnOnce() -> T) -> String {
    let payload = catch_unwind(AssertUnwindSafe(code)).err().expect("a panic");
    *payload.downcast().expect("a formatted message")
}
