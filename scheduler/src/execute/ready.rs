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

    /// Starts a run, and tells how many ready jobs the owner leaves for helpers.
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
        state.for_any.len().saturating_sub(state.for_owner.is_empty().into())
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

#[cfg(test)]
#[cfg(not(heddle_loom))]
mod tests {
    use super::*;
    use crate::graph::{Access, Mode};
    use Affinity::{Any, Owner};
    use Mode::{Read, Write};

    /// Jobs that all use one key, and how many of them are spare at the start.
    fn started(jobs: &[(Mode, Affinity)]) -> (ReadyQueue, usize) {
        let mut accesses = vec![Access::default(); jobs.len()];
        accesses.iter_mut().zip(jobs).for_each(|(access, job)| access.claim((), job.0));
        let mut queue = ReadyQueue::new(&Graph::new(&accesses), |job| jobs[job.0].1);
        let spare = queue.reset();
        (queue, spare)
    }

    /// The next job, and what is announced.
    fn turn(queue: &ReadyQueue, finished: Option<usize>, thread: Affinity) -> (Option<usize>, Option<usize>) {
        let turn = queue.turn(finished.map(JobId), thread);
        (turn.job.map(|job| job.0), turn.announce)
    }

    #[test]
    fn only_jobs_that_a_helper_could_take_are_spare() {
        assert_eq!(started(&[(Read, Any); 3]).1, 2);
        assert_eq!(started(&[(Read, Owner); 3]).1, 0);
        assert_eq!(started(&[(Read, Owner), (Read, Owner), (Read, Any)]).1, 1);
    }

    #[test]
    fn a_chain_disturbs_nobody_until_a_helper_ends_it() {
        for (thread, at_end) in [(Owner, None), (Any, Some(0))] {
            let (queue, _) = started(&[(Write, Any); 2]);
            assert_eq!(turn(&queue, None, thread), (Some(0), None));
            assert_eq!(turn(&queue, Some(0), thread), (Some(1), None));
            assert_eq!(turn(&queue, Some(1), thread), (None, at_end));
            assert_eq!(turn(&queue, None, thread), (None, None));
        }
    }

    #[test]
    fn released_jobs_are_announced_once_and_the_owner_takes_its_own_first() {
        let (queue, _) = started(&[(Write, Any), (Read, Any), (Read, Any), (Read, Any), (Read, Owner)]);
        assert_eq!(turn(&queue, None, Any), (Some(0), None));
        assert_eq!(turn(&queue, Some(0), Any), (Some(1), Some(2)));
        assert_eq!(turn(&queue, None, Owner), (Some(4), None));
        assert_eq!(turn(&queue, Some(1), Any), (Some(2), None));
    }

    #[test]
    fn a_helper_leaves_a_bound_job_and_tells_the_owner() {
        let (queue, _) = started(&[(Write, Any), (Write, Owner)]);
        assert_eq!(turn(&queue, None, Any), (Some(0), None));
        assert_eq!(turn(&queue, Some(0), Any), (None, Some(0)));
    }
}
