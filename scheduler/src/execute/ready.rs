//! Decides which jobs may start.
//!
//! Each job counts its unfinished predecessors, and enters a heap when the count reaches zero. All of it happens
//! under one lock, so each job is handed out exactly once, and only after its predecessors' writes are visible.

use crate::graph::{Graph, JobId};
use crate::sync::Mutex;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

/// Which threads may run a job; of a thread, the strictest kind of job it may run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Affinity {
    /// Any thread.
    #[default]
    Any,
    /// Only the thread that started the run.
    Owner,
}

pub(super) struct Job {
    pub(super) successors: Vec<JobId>,
    predecessors: usize,
    affinity: Affinity,
    /// The cost of the longest path that starts here.
    pub(super) rank: Duration,
}

pub(super) struct ReadyQueue {
    pub(super) jobs: Vec<Job>,
    state: Mutex<State>,
}

/// Longest path first, then serial order.
type Heap = BinaryHeap<(Duration, Reverse<JobId>)>;

#[derive(Default)]
struct State {
    unmet: Vec<usize>,
    for_any: Heap,
    for_owner: Heap,
    unfinished: usize,
}

/// What a thread does next.
pub(super) struct Turn {
    pub(super) job: Option<JobId>,
    /// If others must hear of this turn: how many jobs it left for helpers.
    pub(super) announce: Option<usize>,
    pub(super) all_finished: bool,
}

impl ReadyQueue {
    pub(super) fn new<K>(graph: &Graph<K>, affinity: impl Fn(JobId) -> Affinity) -> Self {
        let mut jobs: Vec<Job> = Vec::new();
        for id in graph.jobs() {
            graph.waits(id).iter().for_each(|wait| jobs[wait.on.0].successors.push(id));
            let predecessors = graph.waits(id).len();
            jobs.push(Job { successors: Vec::new(), predecessors, affinity: affinity(id), rank: Duration::ZERO });
        }
        Self { jobs, state: Mutex::default() }
    }

    /// Starts a run, and tells how many jobs are ready.
    pub(super) fn reset(&mut self) -> usize {
        let state = self.state.get_mut();
        state.unmet.clear();
        state.unmet.extend(self.jobs.iter().map(|job| job.predecessors));
        state.for_any.clear();
        state.for_owner.clear();
        state.unfinished = self.jobs.len();
        for (id, job) in self.jobs.iter().enumerate().filter(|(_, job)| job.predecessors == 0) {
            state.push(JobId(id), job);
        }
        state.for_any.len() + state.for_owner.len()
    }

    /// Settles the job that `thread` has `finished`, and picks its next.
    pub(super) fn turn(&self, finished: Option<JobId>, thread: Affinity) -> Turn {
        let mut state = self.state.lock();
        let mut released = 0;
        if let Some(finished) = finished {
            state.unfinished -= 1;
            for &next in &self.jobs[finished.0].successors {
                state.unmet[next.0] -= 1;
                if state.unmet[next.0] == 0 {
                    state.push(next, &self.jobs[next.0]);
                    released += 1;
                }
            }
        }
        let bound = if thread == Affinity::Owner { state.for_owner.pop() } else { None };
        let job = bound.or_else(|| state.for_any.pop()).map(|(_, Reverse(job))| job);
        let all_finished = state.unfinished == 0;
        let left_work = released > 0 && !(state.for_any.is_empty() && state.for_owner.is_empty());
        let ended_for_owner = all_finished && finished.is_some() && thread == Affinity::Any;
        Turn { job, announce: (left_work || ended_for_owner).then_some(state.for_any.len()), all_finished }
    }
}

impl State {
    fn push(&mut self, id: JobId, job: &Job) {
        let heap = match job.affinity {
            Affinity::Any => &mut self.for_any,
            Affinity::Owner => &mut self.for_owner,
        };
        heap.push((job.rank, Reverse(id)));
    }
}
