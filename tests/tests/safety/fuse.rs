//! Makes a chosen call of user code panic. Each thread has its own fuse.

use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// The payload of an injected panic: the number of its call.
#[derive(Debug, PartialEq)]
pub struct Blown(pub usize);

thread_local! {
    static CALLS: Cell<usize> = const { Cell::new(0) };
    static FAILING: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

/// Counts one call of user code, and panics if it is among the chosen.
pub fn user_code() {
    let (call, (start, end)) = (CALLS.replace(CALLS.get() + 1), FAILING.get());
    // Rust itself aborts if a destructor panics while its owner unwinds.
    if (start..end).contains(&call) && !std::thread::panicking() {
        // Unlike `panic!`, this prints nothing.
        resume_unwind(Box::new(Blown(call)));
    }
}

/// Runs `work` while the calls numbered `failing` panic. Returns how many calls it made, and the panic that came out.
pub fn run(failing: Range<usize>, work: impl FnOnce()) -> (usize, Option<Blown>) {
    CALLS.set(0);
    FAILING.set((failing.start, failing.end));
    let result = catch_unwind(AssertUnwindSafe(work));
    FAILING.set((0, 0));
    (CALLS.get(), result.err().map(|payload| *payload.downcast().unwrap_or_else(|other| resume_unwind(other))))
}
