//! A tree of systems, and the ticks that run it.
//!
//! The [`tree`] is what the user arranged. It is flattened into a [`program`] of steps, which each [`tick`] runs on its
//! [`worlds`].

mod edit;
mod hosting;
mod lookup;
mod pass;
pub(crate) mod program;
mod rewind;
pub(crate) mod states;
pub(crate) mod tick;
pub(crate) mod tree;
pub(crate) mod worlds;

pub use pass::Pass;
pub(crate) use rewind::NodeProgress;

use crate::base::Error;
use crate::parallel::{Dispatch, Parallel};
use heddle_storage::Singletons;
use program::{Program, Tiling};
use tick::observer::Observer;
use tick::{TickClock, TickLog, TickPhase};
use tree::Tree;
use worlds::KnownWorlds;

/// A tree of systems, and the threads that run them.
///
/// The result of a tick is that of running the systems one after another in *serial order*: the order of the tree,
/// adjusted by [`before`](crate::IntoSystem::before) and [`after`](crate::IntoSystem::after). In fact a system
/// starts as soon as the earlier ones that it conflicts with have ended. [`plan`](Self::plan) shows both.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// let mut world = World::new();
/// world.set_singleton(1);
///
/// let mut schedule = Schedule::with_threads(4)?;
/// schedule.add(|mut x: ResMut<i32>| *x += 1)?;
/// schedule.add(|mut x: ResMut<i32>| *x *= 2)?;
/// schedule.tick(&mut world, 1.0 / 60.0)?;
/// assert_eq!(*world.singleton::<i32>()?, 4);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct Schedule {
    tree: Tree,
    program: Program,
    worlds: KnownWorlds,
    parallel: Parallel,
    tiling: Tiling,
    /// The managers and provided values of the runtime that owns this schedule.
    host: Singletons,
    observer: Observer,
    debugger: tick::debugger::DebuggerSlot,
    phase: TickPhase,
    clock: TickClock,
    log: TickLog,
}

impl Schedule {
    /// An empty schedule that runs on every core.
    pub fn new() -> Self {
        Self::with_parallel(Parallel::new())
    }

    /// An empty schedule that runs on the caller and `threads - 1` workers. One thread means no pool at all.
    pub fn with_threads(threads: usize) -> Result<Self, Error> {
        Parallel::with_threads(threads).map(Self::with_parallel)
    }

    /// An empty schedule that runs on the caller and the workers of `pool`.
    #[cfg(feature = "parallel")]
    pub fn with_pool(pool: std::sync::Arc<rayon::ThreadPool>) -> Self {
        Self::with_parallel(Parallel::with_pool(pool))
    }

    pub(crate) fn with_parallel(parallel: Parallel) -> Self {
        Self {
            tree: Tree::new(),
            program: Program::default(),
            worlds: KnownWorlds::new(),
            parallel,
            tiling: Tiling::default(),
            host: Singletons::default(),
            observer: Observer::default(),
            debugger: Default::default(),
            phase: TickPhase::Between,
            clock: TickClock::new(),
            log: TickLog::default(),
        }
    }

    pub(crate) fn tree(&self) -> &Tree {
        &self.tree
    }

    pub(crate) fn observer(&self) -> &Observer {
        &self.observer
    }

    pub(crate) fn observer_mut(&mut self) -> &mut Observer {
        &mut self.observer
    }

    /// Takes the failures that have gathered since the last report.
    pub(crate) fn report_failures(&mut self) -> Result<(), Error> {
        self.log.failures.report()
    }

    /// The schedule's threads, for parallel loops outside its systems.
    pub fn parallel(&self) -> &Parallel {
        &self.parallel
    }

    /// Runs on other threads from now on, such as those of another schedule, with their setting of [`Dispatch`]. No
    /// result changes.
    pub fn set_parallel(&mut self, parallel: Parallel) {
        self.parallel = parallel;
    }

    /// Chooses when work goes to other threads. No result changes.
    pub fn set_dispatch(&mut self, dispatch: Dispatch) {
        self.parallel.set_dispatch(dispatch);
    }

    /// Turns tiling on or off, from the next tick on. No result changes.
    pub fn set_tiling(&mut self, tiling: Tiling) {
        self.tiling = tiling;
    }
}

impl Default for Schedule {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Schedule {
    fn drop(&mut self) {
        self.destroy_systems(self.tree.root());
    }
}

impl std::fmt::Debug for Schedule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names: Vec<_> = self.tree.walk(self.tree.root()).skip(1).map(|id| &self.tree[id].name).collect();
        f.debug_struct("Schedule")
            .field("threads", &self.parallel.threads())
            .field("tree", &names)
            .finish_non_exhaustive()
    }
}
