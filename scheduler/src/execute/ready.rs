//! Decides which jobs may start.
//!
//! Each job counts its unfinished predecessors. The thread that brings a count to zero *releases* that job: it keeps
//! the job for itself, or puts it in a set from which only one thread can take it. So each job is handed out exactly
//! once, and only after its predecessors' writes are visible. There is no lock, and a thread that goes down a chain of
//! jobs writes nothing that another thread reads.

use super::lend::ThreadNumber;
use super::ready_set::{ReadyBit, ReadySet, SearchStart};
use crate::graph::{Graph, JobId};
use crate::sync::{AtomicU64, edit};
use crossbeam_utils::CachePadded;
use std::cmp::Reverse;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::time::Duration;

/// How many threads look first in the same word of ready jobs. The models have few threads, and need several lanes.
const THREADS_PER_LANE: usize = if cfg!(heddle_loom) { 2 } else { 4 };

/// Which threads may run a job; of a thread, the strictest kind of job it may run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Affinity {
    /// Any thread.
    #[default]
    Any,
    /// Only the thread that started the run.
    Owner,
}

#[derive(Default)]
struct QueuedJob {
    successors: Vec<JobId>,
    predecessors: u64,
    affinity: Affinity,
    /// The cost of the longest path that starts here.
    rank: Duration,
    bit: ReadyBit,
}

pub(super) struct ReadyQueue {
    jobs: Vec<QueuedJob>,
    /// For each job, how many of its predecessors have not finished. These are apart from `jobs`, which every thread
    /// keeps in its cache.
    unmet: Vec<AtomicU64>,
    for_any: ReadySet,
    for_owner: ReadySet,
    /// The jobs, most urgent first.
    order: Vec<JobId>,
    /// The number of threads that the sets are arranged for, unless the ranks have changed since.
    arranged_for: Option<usize>,
    /// A thread subtracts its jobs only when it finds no more.
    unfinished: Box<CachePadded<AtomicU64>>,
}

/// What a thread keeps while it takes job after job.
struct Taker {
    affinity: Affinity,
    among_any: SearchStart,
    among_owners: SearchStart,
}

impl ReadyQueue {
    pub(super) fn new<K>(graph: &Graph<K>, affinity: impl Fn(JobId) -> Affinity) -> Self {
        let mut jobs: Vec<QueuedJob> = Vec::new();
        for id in graph.jobs() {
            for wait in graph.waits(id) {
                jobs[wait.on.0].successors.push(id);
            }
            let predecessors = graph.waits(id).len() as u64;
            jobs.push(QueuedJob { predecessors, affinity: affinity(id), ..QueuedJob::default() });
        }
        Self {
            jobs,
            unmet: graph.jobs().map(|_| AtomicU64::new(0)).collect(),
            for_any: ReadySet::default(),
            for_owner: ReadySet::default(),
            order: graph.jobs().collect(),
            arranged_for: None,
            unfinished: Box::default(),
        }
    }

    /// Ranks each job by the longest path that starts at it, and returns the longest of all.
    pub(super) fn rank_jobs(&mut self, cost: impl Fn(JobId) -> Duration) -> Duration {
        let mut longest = Duration::ZERO;
        for id in (0..self.jobs.len()).rev() {
            let rest = self.jobs[id].successors.iter().map(|next| self.jobs[next.0].rank).max().unwrap_or_default();
            self.jobs[id].rank = cost(JobId(id)) + rest;
            longest = longest.max(self.jobs[id].rank);
        }
        self.arranged_for = None;
        longest
    }

    /// Gives each job its bit, in the order of urgency.
    fn arrange(&mut self, threads: usize) {
        self.order.sort_unstable_by_key(|&id| urgency(&self.jobs, id));
        let bound = self.jobs.iter().filter(|job| job.affinity == Affinity::Owner).count();
        self.for_any.rearrange(self.jobs.len() - bound, threads.div_ceil(THREADS_PER_LANE));
        self.for_owner.rearrange(bound, 1);
        for &id in &self.order {
            let job = &mut self.jobs[id.0];
            job.bit = match job.affinity {
                Affinity::Any => self.for_any.deal(id),
                Affinity::Owner => self.for_owner.deal(id),
            };
        }
        self.arranged_for = Some(threads);
    }

    /// Starts a run on `threads` threads, and tells how many ready jobs the owner leaves for helpers.
    pub(super) fn reset(&mut self, threads: usize) -> usize {
        if self.arranged_for != Some(threads) {
            self.arrange(threads);
        }
        self.for_any.clear();
        self.for_owner.clear();
        edit(&mut self.unfinished, |unfinished| *unfinished = self.jobs.len() as u64);
        let mut ready_for_any: usize = 0;
        let mut owner_has_its_own = false;
        for (job, unmet) in self.jobs.iter().zip(&mut self.unmet) {
            if job.predecessors > 0 {
                edit(unmet, |unmet| *unmet = job.predecessors);
            } else if job.affinity == Affinity::Any {
                self.for_any.insert_unshared(job.bit);
                ready_for_any += 1;
            } else {
                self.for_owner.insert_unshared(job.bit);
                owner_has_its_own = true;
            }
        }
        if owner_has_its_own { ready_for_any } else { ready_for_any.saturating_sub(1) }
    }

    /// Runs jobs until this thread finds none that it may take, and tells whether the whole run has ended.
    ///
    /// `run` must not unwind. `announce` is called whenever other threads must look again, with the number of jobs
    /// that this thread leaves for helpers.
    pub(super) fn drain(
        &self,
        affinity: Affinity,
        ThreadNumber(thread): ThreadNumber,
        run: impl Fn(JobId),
        announce: impl Fn(usize),
    ) -> bool {
        let mut taker = Taker {
            affinity,
            among_any: self.for_any.search_start(thread),
            among_owners: self.for_owner.search_start(0),
        };
        let mut finished = 0;
        let mut kept = None;
        while let Some(job) = kept.or_else(|| self.take(&mut taker)) {
            run(job);
            finished += 1;
            kept = self.release_successors(job, &mut taker, &announce);
        }
        if finished == 0 {
            return affinity == Affinity::Owner && self.unfinished.load(Acquire) == 0;
        }
        let has_ended = self.unfinished.fetch_sub(finished, AcqRel) == finished;
        if has_ended && affinity == Affinity::Any {
            announce(0);
        }
        has_ended
    }

    /// The owner takes its own jobs first, since nobody else can.
    fn take(&self, taker: &mut Taker) -> Option<JobId> {
        if taker.affinity == Affinity::Owner
            && let Some(job) = self.for_owner.take(&mut taker.among_owners)
        {
            return Some(job);
        }
        self.for_any.take(&mut taker.among_any)
    }

    /// Releases the jobs that waited only for `finished`. Returns one of them if this thread should run it next.
    fn release_successors(&self, finished: JobId, taker: &mut Taker, announce: impl Fn(usize)) -> Option<JobId> {
        let mut most_urgent = None;
        let mut offered = 0;
        let mut must_tell_owner = false;
        for &id in &self.jobs[finished.0].successors {
            let job = &self.jobs[id.0];
            let was_last = job.predecessors == 1 || self.unmet[id.0].fetch_sub(1, AcqRel) == 1;
            if !was_last {
                continue;
            }
            if job.affinity == Affinity::Owner {
                self.for_owner.insert(job.bit, &mut taker.among_owners);
                must_tell_owner = taker.affinity == Affinity::Any;
            } else if let Some(rival) = most_urgent {
                let (more, less) = if self.is_more_urgent(id, rival) { (id, rival) } else { (rival, id) };
                most_urgent = Some(more);
                self.for_any.insert(self.jobs[less.0].bit, &mut taker.among_any);
                offered += 1;
            } else {
                most_urgent = Some(id);
            }
        }

        let mut must_announce = must_tell_owner || offered > 0;
        let mut kept = None;
        if let Some(id) = most_urgent {
            let has_bound_job = taker.affinity == Affinity::Owner && !self.for_owner.is_empty();
            if has_bound_job || self.for_any.peek(&taker.among_any).is_some_and(|rival| self.is_more_urgent(rival, id))
            {
                self.for_any.insert(self.jobs[id.0].bit, &mut taker.among_any);
                // If this thread takes a rival instead, no more helpers are needed than before. But one that is on
                // its way to the rival may have passed this job's word already, so it must hear of the change.
                offered += usize::from(has_bound_job);
                must_announce = true;
            } else {
                kept = Some(id);
            }
        }
        if must_announce {
            announce(offered);
        }
        kept
    }

    fn is_more_urgent(&self, job: JobId, other: JobId) -> bool {
        urgency(&self.jobs, job) < urgency(&self.jobs, other)
    }
}

/// Sorts the longest remaining path first, and equal ones in serial order.
fn urgency(jobs: &[QueuedJob], id: JobId) -> (Reverse<Duration>, JobId) {
    (Reverse(jobs[id.0].rank), id)
}

#[cfg(test)]
#[cfg(not(heddle_loom))]
mod tests {
    use super::*;
    use crate::graph::{Access, Mode};
    use Affinity::{Any, Owner};
    use Mode::{Read, Write};
    use Seen::{Announced, Ran};
    use std::cell::RefCell;

    #[derive(Debug, PartialEq)]
    enum Seen {
        Ran(usize),
        Announced(usize),
    }

    /// Jobs that all use one key, and how many of them are spare at the start.
    fn started(jobs: &[(Mode, Affinity)]) -> (ReadyQueue, usize) {
        let mut accesses = vec![Access::default(); jobs.len()];
        for (access, job) in accesses.iter_mut().zip(jobs) {
            access.claim((), job.0);
        }
        let mut queue = ReadyQueue::new(&Graph::new(&accesses), |job| jobs[job.0].1);
        let spare = queue.reset(2);
        (queue, spare)
    }

    fn drain(queue: &ReadyQueue, affinity: Affinity) -> Vec<Seen> {
        let seen = RefCell::new(Vec::new());
        let run = |job: JobId| seen.borrow_mut().push(Ran(job.0));
        queue.drain(affinity, ThreadNumber(0), run, |spare| seen.borrow_mut().push(Announced(spare)));
        seen.into_inner()
    }

    #[test]
    fn only_jobs_that_a_helper_could_take_are_spare() {
        assert_eq!(started(&[(Read, Any); 3]).1, 2);
        assert_eq!(started(&[(Read, Owner); 3]).1, 0);
        assert_eq!(started(&[(Read, Owner), (Read, Owner), (Read, Any)]).1, 1);
    }

    #[test]
    fn a_chain_disturbs_nobody_until_a_helper_ends_it() {
        assert_eq!(drain(&started(&[(Write, Any); 2]).0, Owner), [Ran(0), Ran(1)]);
        let (queue, _) = started(&[(Write, Any); 2]);
        assert_eq!(drain(&queue, Any), [Ran(0), Ran(1), Announced(0)]);
        assert_eq!(drain(&queue, Any), []);
    }

    #[test]
    fn released_jobs_are_announced_once_and_the_owner_takes_its_own_first() {
        let jobs = [(Write, Any), (Read, Any), (Read, Any), (Read, Any), (Read, Owner)];
        assert_eq!(drain(&started(&jobs).0, Any), [Ran(0), Announced(2), Ran(1), Ran(2), Ran(3)]);
        assert_eq!(drain(&started(&jobs).0, Owner), [Ran(0), Announced(3), Ran(4), Ran(1), Ran(2), Ran(3)]);
    }

    #[test]
    fn a_helper_leaves_a_bound_job_and_tells_the_owner() {
        let (queue, _) = started(&[(Write, Any), (Write, Owner)]);
        assert_eq!(drain(&queue, Any), [Ran(0), Announced(0)]);
        assert_eq!(drain(&queue, Owner), [Ran(1)]);
    }
}
