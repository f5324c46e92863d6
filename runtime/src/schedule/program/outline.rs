//! A program as a plain graph with names, which outlives the tree that it was planned from.
//!
//! The printed plan, the Graphviz graph and the report on a tick are all made from this.

use super::{Program, ProgramStep, Segment};
use crate::schedule::tick::observer::Activity;
use crate::schedule::tree::Tree;
use crate::system::{AccessKey, HookPoint};
use heddle_scheduler::Affinity;
use rustc_hash::FxHashMap;
use std::fmt;
use std::ops::{Index, Range};

/// How the name of the barrier that opens a fixed-step group begins.
pub(super) const FIXED_STEP_OPENING: &str = "each fixed step of";

/// Why a step of a tick could not start before the previous one had ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wait {
    /// One of the two writes the component, singleton or manager of this name, and the other uses it.
    Type(String),
    /// The previous step is its run condition.
    Condition,
    /// One of the two runs alone: a replay, a hook, a system that takes the whole world, or a fixed step's edge.
    Barrier,
    /// The two are row systems that take turns on the same rows, as one job. See [`Tiling`](crate::Tiling).
    Tile,
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Type(name) => name,
            Self::Condition => "run condition",
            Self::Barrier => "barrier",
            Self::Tile => "same tile",
        })
    }
}

/// A task's place in serial order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TaskId(pub(crate) usize);

pub(crate) struct Task {
    pub(crate) name: String,
    /// `None` for the edge of a fixed-step group, which takes no time.
    pub(crate) activity: Option<Activity>,
    /// The tasks of its own stage that it waits for.
    pub(crate) waits: Vec<(TaskId, Wait)>,
    /// What each of `waits` is over. It can be a type even where the other task is this one's run condition.
    /// Waits within a tile are left out.
    pub(super) contested: Vec<AccessKey>,
    /// How many fixed-step groups are around it.
    pub(super) depth: usize,
    pub(crate) is_barrier: bool,
    pub(crate) needs_owning_thread: bool,
    /// The tasks that run as one job with it: those of its tile, or itself alone.
    #[cfg_attr(not(feature = "monitor"), expect(dead_code))]
    pub(crate) job: Range<usize>,
    /// The tasks that it can overlap are among these.
    pub(crate) stage: Range<usize>,
}

/// Stages that run one after another. Of two neighbouring stages, at least one is a lone barrier.
#[derive(Default)]
pub(crate) struct TaskGraph {
    pub(crate) tasks: Vec<Task>,
    by_activity: FxHashMap<Activity, TaskId>,
}

impl TaskGraph {
    /// Each system of a tile is a task that waits for the one before it. The first has the waits of the whole tile, and
    /// what waits for the tile waits for the last.
    pub(crate) fn new(tree: &Tree, program: &Program) -> Self {
        let mut graph = Self::default();
        graph.add_steps(tree, &program.steps, 0);
        graph.by_activity = graph.ids().filter_map(|id| Some((graph[id].activity?, id))).collect();
        graph
    }

    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = TaskId> + use<> {
        (0..self.tasks.len()).map(TaskId)
    }

    pub(crate) fn task_of(&self, activity: Activity) -> TaskId {
        self.by_activity[&activity]
    }

    pub(crate) fn stages(&self) -> impl Iterator<Item = Range<usize>> {
        self.tasks.chunk_by(|a, b| a.stage == b.stage).map(|tasks| tasks[0].stage.clone())
    }

    fn add_steps(&mut self, tree: &Tree, steps: &[ProgramStep], depth: usize) {
        for step in steps {
            match *step {
                ProgramStep::Jobs(ref segment) => self.add_segment(tree, segment, depth),
                ProgramStep::Alone(entry) => {
                    let runnable = &tree.runnables()[entry.runnable];
                    self.add_barrier(runnable.name().to_owned(), Some(entry.activity(runnable)), depth);
                }
                ProgramStep::Hook { node, point, .. } => {
                    let which = if point == HookPoint::Begin { "begin" } else { "end" };
                    self.add_barrier(
                        format!("{which} hook of {}", tree[node].name),
                        Some(Activity::Hook(node, point)),
                        depth,
                    );
                }
                ProgramStep::Replay { group, .. } => {
                    self.add_barrier(format!("replay of {}", tree[group].name), Some(Activity::Replay(group)), depth);
                }
                ProgramStep::Fixed { group, ref steps, .. } => {
                    self.add_barrier(format!("{FIXED_STEP_OPENING} {}", tree[group].name), None, depth);
                    self.add_steps(tree, steps, depth + 1);
                    self.add_barrier(format!("end of {}", tree[group].name), None, depth);
                }
            }
        }
    }

    fn add_segment(&mut self, tree: &Tree, segment: &Segment, depth: usize) {
        let first = self.tasks.len();
        let entries = segment.entries();
        let jobs = segment.jobs();
        let claims = |place: usize| tree.runnables()[entries[place].runnable].access().claims();
        for (id, job) in segment.graph().jobs().zip(jobs) {
            for place in job.places() {
                let entry = &entries[place];
                let mut waits = Vec::new();
                let mut contested = Vec::new();
                if place == job.places().start {
                    for wait in segment.graph().waits(id) {
                        let on = jobs[wait.on.0].places().end - 1;
                        let is_its_condition = entry.behind.is_some() && entries[on].opens == entry.behind;
                        let reason = if is_its_condition { Wait::Condition } else { Wait::Type(wait.key.to_string()) };
                        waits.push((TaskId(first + on), reason));
                        contested.push(wait.key);
                    }
                } else {
                    let conflict = claims(place - 1).conflict(claims(place));
                    waits.push((
                        TaskId(first + place - 1),
                        conflict.map_or(Wait::Tile, |key| Wait::Type(key.to_string())),
                    ));
                }
                let runnable = &tree.runnables()[entry.runnable];
                self.tasks.push(Task {
                    name: runnable.name().to_owned(),
                    activity: Some(entry.activity(runnable)),
                    waits,
                    contested,
                    depth,
                    is_barrier: false,
                    needs_owning_thread: runnable.access().affinity() == Affinity::Owner,
                    job: first + job.places().start..first + job.places().end,
                    stage: first..first + entries.len(),
                });
            }
        }
    }

    fn add_barrier(&mut self, name: String, activity: Option<Activity>, depth: usize) {
        let stage = self.tasks.len()..self.tasks.len() + 1;
        self.tasks.push(Task {
            name,
            activity,
            waits: Vec::new(),
            contested: Vec::new(),
            depth,
            is_barrier: true,
            needs_owning_thread: true,
            job: stage.clone(),
            stage,
        });
    }
}

impl Index<TaskId> for TaskGraph {
    type Output = Task;

    fn index(&self, id: TaskId) -> &Task {
        &self.tasks[id.0]
    }
}
