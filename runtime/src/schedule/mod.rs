//! A tree of systems, and the ticks that run it.

mod edit;
pub(crate) mod program;
pub(crate) mod tick;
pub(crate) mod tree;

use crate::base::{Error, Failures};
use crate::parallel::{Dispatch, Parallel};
use crate::schedule::program::{Program, Tiling};
use crate::schedule::tick::{Attachment, Latched, Phase, Selection};
use crate::schedule::tree::Tree;
use crate::system::SystemId;
use crate::system::param::Time;
use crate::world::{Clock, ScheduleEdit};
use heddle_storage::{Mask, Singletons};
use tick::observer::Observer;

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
    pub(crate) tree: Tree,
    parallel: Parallel,
    tiling: Tiling,
    program: Program,
    /// The tree's revision and the tiling that `program` was built for.
    built_for: Option<(u64, Tiling)>,
    /// By slot.
    attachments: Vec<Attachment>,
    /// An awake or add-world hook may be due.
    has_sleepers: bool,
    /// The managers and provided values of the runtime that owns this schedule.
    pub(crate) host: Singletons,
    pub(crate) observer: Observer,
    is_observed: bool,
    phase: Phase,
    /// What the nodes' `active` flags were last worked out for.
    selected: Option<Selection>,
    /// The time of the current run. Each world has its own tick number, and its own elapsed time outside fixed steps.
    time: Time,
    in_fixed_step: bool,
    /// Stands in for a world's when there is none.
    clock: Clock,
    /// Counts the steps that have run.
    step: u64,
    /// What `step` was when the current run began.
    run_start: u64,
    skipped: usize,
    pub(crate) failures: Failures,
    /// Put off until the tick ends.
    edits: Vec<ScheduleEdit>,
    leaving: Vec<SystemId>,
    /// The tree's nodes and switches as they were when the tick began, in tree order.
    latched: Vec<Latched>,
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
            parallel,
            tiling: Tiling::default(),
            program: Program::default(),
            built_for: None,
            attachments: vec![Attachment::vacant()],
            has_sleepers: true,
            host: Singletons::default(),
            observer: Observer::default(),
            is_observed: false,
            phase: Phase::Between,
            selected: None,
            time: Time { delta: 0.0, leftover: 0.0, elapsed: 0.0, tick: 0, mask: Mask::ALL },
            in_fixed_step: false,
            clock: Clock::default(),
            step: 0,
            run_start: 0,
            skipped: 0,
            failures: Failures::default(),
            edits: Vec::new(),
            leaving: Vec::new(),
            latched: Vec::new(),
        }
    }

    pub(crate) fn observer(&self) -> &Observer {
        &self.observer
    }

    pub(crate) fn observer_mut(&mut self) -> &mut Observer {
        &mut self.observer
    }

    /// The schedule's threads, for parallel loops outside its systems.
    pub fn parallel(&self) -> &Parallel {
        &self.parallel
    }

    /// Runs on other threads from now on, such as those of another schedule. No result changes.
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

    /// How many commands were skipped in the latest tick, because their entity was gone or never spawned, their
    /// name was taken, the component to edit was absent, or the link would have made a cycle.
    pub fn skipped_commands(&self) -> usize {
        self.skipped
    }
}

impl Default for Schedule {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Schedule {
    fn drop(&mut self) {
        self.destroy_systems(self.tree.root);
    }
}

impl std::fmt::Debug for Schedule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let names: Vec<_> = self.tree.walk(self.tree.root).skip(1).map(|id| &self.tree[id].name).collect();
        f.debug_struct("Schedule")
            .field("threads", &self.parallel.threads())
            .field("tree", &names)
            .finish_non_exhaustive()
    }
}
