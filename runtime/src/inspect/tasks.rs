//! A program as a plain graph with names, which outlives the tree that it was planned from.

use crate::schedule::program::{Entry, Program, Step};
use crate::schedule::tick::observer::Activity;
use crate::schedule::tree::Tree;
use crate::system::HookPoint;
use heddle_scheduler::Affinity;
use rustc_hash::FxHashMap;
use std::fmt;
use std::ops::{Index, Range};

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
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Type(name) => name,
            Self::Condition => "run condition",
            Self::Barrier => "barrier",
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
    pub(crate) is_barrier: bool,
    pub(super) needs_owning_thread: bool,
    /// The tasks that it can overlap are among these.
    pub(super) stage: Range<usize>,
}

/// Stages that run one after another. Of two neighbouring stages, at least one is a lone barrier.
#[derive(Default)]
pub(crate) struct TaskGraph {
    pub(crate) tasks: Vec<Task>,
    by_activity: FxHashMap<Activity, TaskId>,
}

impl TaskGraph {
    /// `program` must have been planned without tiling.
    pub(super) fn new(tree: &Tree, program: &Program) -> Self {
        let mut graph = Self::default();
        graph.add_steps(tree, &program.steps);
        graph.by_activity = graph.ids().filter_map(|id| Some((graph[id].activity?, id))).collect();
        graph
    }

    pub(crate) fn ids(&self) -> impl DoubleEndedIterator<Item = TaskId> + use<> {
        (0..self.tasks.len()).map(TaskId)
    }

    pub(crate) fn task_of(&self, activity: Activity) -> TaskId {
        self.by_activity[&activity]
    }

    pub(super) fn stages(&self) -> impl Iterator<Item = Range<usize>> {
        self.tasks.chunk_by(|a, b| a.stage == b.stage).map(|tasks| tasks[0].stage.clone())
    }

    fn add_steps(&mut self, tree: &Tree, steps: &[Step]) {
        let describe = |entry: &Entry| {
            let unit = entry.unit.of(&tree.units);
            let activity = entry.opens.map_or(Activity::Update(unit.node), |gate| Activity::Condition(unit.node, gate));
            (unit.name.clone(), Some(activity))
        };
        for step in steps {
            let (name, activity) = match step {
                Step::Jobs(segment) => {
                    let (first, entries) = (self.tasks.len(), &segment.entries);
                    for (job, entry) in segment.graph.jobs().zip(entries) {
                        let waits = segment.graph.waits(job).iter().map(|wait| {
                            let is_gate = entry.behind.is_some() && entries[wait.on.0].opens == entry.behind;
                            let reason = if is_gate { Wait::Condition } else { Wait::Type(wait.key.to_string()) };
                            (TaskId(first + wait.on.0), reason)
                        });
                        let (name, activity) = describe(entry);
                        self.tasks.push(Task {
                            name,
                            activity,
                            waits: waits.collect(),
                            is_barrier: false,
                            needs_owning_thread: entry.unit.of(&tree.units).needs.affinity == Affinity::Owner,
                            stage: first..first + entries.len(),
                        });
                    }
                    continue;
                }
                Step::Alone(entry) => describe(entry),
                &Step::Hook { node, point, .. } => {
                    let which = if point == HookPoint::Begin { "begin" } else { "end" };
                    (format!("{which} hook of {}", tree[node].name), Some(Activity::Hook(node, point)))
                }
                &Step::Replay { group, .. } => {
                    (format!("replay of {}", tree[group].name), Some(Activity::Replay(group)))
                }
                Step::Fixed { group, steps, .. } => {
                    self.add_barrier(format!("each fixed step of {}", tree[*group].name), None);
                    self.add_steps(tree, steps);
                    (format!("end of {}", tree[*group].name), None)
                }
            };
            self.add_barrier(name, activity);
        }
    }

    fn add_barrier(&mut self, name: String, activity: Option<Activity>) {
        let stage = self.tasks.len()..self.tasks.len() + 1;
        self.tasks.push(Task { name, activity, waits: Vec::new(), is_barrier: true, needs_owning_thread: true, stage });
    }
}

impl Index<TaskId> for TaskGraph {
    type Output = Task;

    fn index(&self, id: TaskId) -> &Task {
        &self.tasks[id.0]
    }
}
