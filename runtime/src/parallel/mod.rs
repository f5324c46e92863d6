//! Heddle's threads, and parallel loops over things that are not queries.

mod blocks;
#[allow(unsafe_code)]
mod dealt;
mod group;
mod plan;
pub(crate) mod probe;
mod sort;

pub(crate) use dealt::Dealt;
use dealt::split_slice;
pub use group::Grouped;
pub(crate) use plan::{LoopPlan, SharedLoop};
pub use sort::SortBuffer;

use crate::base::Error;
use heddle_scheduler::{Executor, LoopSite};
use std::fmt;
use std::num::NonZeroUsize;
use std::ops::Range;

/// More threads than this are a mistake in the input, not a machine.
pub(crate) const MAX_THREADS: usize = 4096;

/// When work goes to other threads. No result depends on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dispatch {
    /// When its measured cost repays the hand-over. Small work stays on the calling thread.
    #[default]
    Measured,
    /// Always, and in small pieces. It is slower, and lets a test reach the parallel paths with a small world.
    Always,
}

/// A set of threads: the caller and the workers of a rayon pool. Clones share the pool.
///
/// As a system parameter it is the schedule's threads. Outside a system, get one from
/// [`Schedule::parallel`](crate::Schedule::parallel) or make one, and give it to [`Query::on`](crate::Query::on).
///
/// If the body of a loop panics, the panic of the lowest item continues on the caller once the loop has ended.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// let mut squares = vec![0; 10_000];
/// Parallel::new().for_each(&mut squares, |index, square| *square = index * index);
/// assert_eq!(squares[100], 10_000);
/// ```
#[derive(Clone)]
pub struct Parallel {
    pub(crate) executor: Executor,
}

impl Parallel {
    /// One thread for each core; only the caller's, if no others can be started.
    ///
    /// The first call starts the workers, and every later one shares them. They last as long as the process.
    pub fn new() -> Self {
        #[cfg(feature = "parallel")]
        if let Ok(executor) = Executor::on_every_core() {
            return Self { executor };
        }
        Self::caller_only()
    }

    /// No thread but the caller's.
    pub(crate) fn caller_only() -> Self {
        Self { executor: Executor::default() }
    }

    /// The caller and `threads - 1` workers of its own, up to 4,096 in all. One thread means no pool.
    ///
    /// Without the feature `parallel`, everything runs on the caller whatever the number.
    pub fn with_threads(threads: usize) -> Result<Self, Error> {
        Self::start(threads, None)
    }

    /// The caller and `threads - 1` workers of its own, each with `stack_size` bytes of stack.
    ///
    /// Other constructors give a worker 8 MiB, as a main thread has on Linux, or `RUST_MIN_STACK` bytes if that is
    /// more. The caller takes its share of the work, so deep recursion needs as much stack on its thread too.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// let mut schedule = Schedule::new();
    /// schedule.set_parallel(Parallel::with_stack_size(4, 64 << 20)?);
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    pub fn with_stack_size(threads: usize, stack_size: usize) -> Result<Self, Error> {
        Self::start(threads, Some(stack_size))
    }

    #[cfg_attr(not(feature = "parallel"), expect(unused_variables))]
    fn start(threads: usize, stack_size: Option<usize>) -> Result<Self, Error> {
        let refuse = |reason: String| Error::Threads { threads, reason };
        let count = NonZeroUsize::new(threads).filter(|count| count.get() <= MAX_THREADS);
        let count = count.ok_or_else(|| refuse(format!("the number must be from 1 to {MAX_THREADS}")))?;
        #[cfg(feature = "parallel")]
        let executor = match stack_size {
            None => Executor::with_threads(count).map_err(|error| refuse(error.to_string()))?,
            Some(bytes) => Executor::with_stack_size(count, bytes).map_err(|error| {
                refuse(format!("{error}; ask for fewer, or for less stack than {bytes} bytes each"))
            })?,
        };
        #[cfg(not(feature = "parallel"))]
        let executor = Executor::default();
        Ok(Self { executor })
    }

    /// The caller and the workers of `pool`. No loop waits for a worker that is busy elsewhere.
    #[cfg(feature = "parallel")]
    pub fn with_pool(pool: std::sync::Arc<rayon::ThreadPool>) -> Self {
        Self { executor: Executor::with_pool(pool) }
    }

    /// How many threads work, the caller included.
    pub fn threads(&self) -> usize {
        self.executor.threads()
    }

    /// Chooses when this handle gives work to other threads.
    pub fn set_dispatch(&mut self, dispatch: Dispatch) {
        self.executor.set_dispatch(match dispatch {
            Dispatch::Measured => heddle_scheduler::DispatchPolicy::Measured,
            Dispatch::Always => heddle_scheduler::DispatchPolicy::Always,
        });
    }

    /// Calls `visit` once for each of `items`, with its index.
    #[track_caller]
    pub fn for_each<T: Send, V: Fn(usize, &mut T) + Sync>(&self, items: &mut [T], visit: V) {
        let visit = |first: usize, items: &mut [T]| {
            for (offset, item) in items.iter_mut().enumerate() {
                visit(first + offset, item);
            }
        };
        match LoopPlan::new(Some(self), LoopSite::of::<V>(), items.len()) {
            LoopPlan::Inline(_timing) => visit(0, items),
            LoopPlan::Shared(sharing) => split_slice(sharing, items, visit),
        }
    }

    /// Calls `visit` once for each index in `range`.
    #[track_caller]
    pub fn for_range<V: Fn(usize) + Sync>(&self, range: Range<usize>, visit: V) {
        let visit = |offsets: Range<usize>| {
            for offset in offsets {
                visit(range.start + offset);
            }
        };
        match LoopPlan::new(Some(self), LoopSite::of::<V>(), range.len()) {
            LoopPlan::Inline(_timing) => visit(0..range.len()),
            LoopPlan::Shared(sharing) => sharing.run(|| (), |(), offsets| visit(offsets)),
        }
    }
}

impl Default for Parallel {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Parallel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parallel").field("threads", &self.threads()).finish()
    }
}
