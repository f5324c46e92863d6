//! Bounds how deeply values nest, so that neither a value nor a file can overflow the stack.
//!
//! serde recurses once for each level. Ordinary values are handled on the caller's stack, which may be small. A deeper
//! one is handled again on a thread with a large stack, so the limit is the same for every caller and profile.

use super::Fault;
use std::cell::Cell;
use std::thread;

/// The most levels of lists, maps, structs and enum variants that a saved value may have.
pub(super) const MAX_LEVELS: u16 = 2048;

/// As many levels as any caller's stack is taken to have room for.
pub(super) const SHALLOW_LEVELS: u16 = 48;

/// A longer run of options and newtypes counts as a level. They take no byte of a file, so a type such as
/// `struct Chain(Option<Box<Chain>>)` would otherwise recurse without end.
const MAX_WRAPPERS: u16 = 4;

/// The system commits only the part that is used.
const LARGE_STACK: usize = 128 << 20;

/// How far inside a value some part of it is.
#[derive(Clone, Copy, Default)]
pub(super) struct Nesting {
    levels: u16,
    /// The options and newtypes since the last level.
    wrappers: u16,
}

impl Nesting {
    #[inline]
    pub(super) fn inside_container(self) -> Self {
        Self { levels: self.levels + 1, wrappers: 0 }
    }

    #[inline]
    pub(super) fn inside_wrapper(self) -> Self {
        if self.wrappers == MAX_WRAPPERS {
            self.inside_container()
        } else {
            Self { wrappers: self.wrappers + 1, ..self }
        }
    }
}

/// The depth that one attempt may reach. It remembers being passed, since serde's errors carry only text.
pub(super) struct DepthLimit {
    levels: u16,
    was_passed: Cell<bool>,
}

impl DepthLimit {
    pub(super) fn new(levels: u16) -> Self {
        Self { levels, was_passed: Cell::new(false) }
    }

    /// Whether a step `from` one depth `to` another is allowed. Most steps into wrappers need no look at the limit.
    #[inline]
    pub(super) fn admits(&self, from: Nesting, to: Nesting) -> bool {
        if to.levels > from.levels && to.levels > self.levels {
            self.was_passed.set(true);
            return false;
        }
        true
    }

    pub(super) fn was_passed(&self) -> bool {
        self.was_passed.get()
    }
}

pub(super) fn too_deep() -> String {
    format!("a value is nested more than {MAX_LEVELS} levels deep; keep its parts in a flat list, or in entities")
}

/// Calls `attempt` with the number of levels that it may use. If those are too few, calls it again with more.
pub(super) fn with_enough_stack<R: Send>(
    attempt: &mut (dyn FnMut(u16) -> Result<R, Fault> + Send),
) -> Result<R, Fault> {
    match attempt(SHALLOW_LEVELS) {
        Err(Fault::TooDeep) => {}
        result => return result,
    }
    let on_large_stack = thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(LARGE_STACK).spawn_scoped(scope, || attempt(MAX_LEVELS)).ok()?;
        Some(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    // Where there are no threads, as in a browser, the caller's stack is all there is.
    on_large_stack.unwrap_or_else(|| attempt(MAX_LEVELS))
}
