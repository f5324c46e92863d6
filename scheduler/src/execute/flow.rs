//! Runs a graph of jobs: in serial order when that is faster, else through the ready queue.

use super::cost::{SAMPLE_PERIOD, blend};
use super::crew::Crew;
use super::lend::ThreadNumber;
use super::panics::EarliestPanic;
use super::ready::{Affinity, ReadyQueue};
use super::{DispatchPolicy, Executor, Team};
use crate::graph::{Graph, JobId};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// What one job costs to pass through the ready queue while another thread uses it too.
const JOB_OVERHEAD: Duration = Duration::from_nanos(400);
/// Jobs that cost this much on average are timed on every run: the clock is lost in them.
const ALWAYS_TIMED: Duration = Duration::from_micros(25);
/// The first runs are slowed by cold caches, so several are timed.
const EARLY_RUNS: u64 = 4;

/// A graph made ready to run, with the measured cost of its jobs.
pub struct Flow {
    queue: ReadyQueue,
    /// The nanoseconds that each job takes. They are only a hint, so they are outside the `sync` facade.
    costs: Vec<AtomicU64>,
    runs: u64,
    total: Duration,
    /// What a parallel run should save; unknown until a run was timed.
    saving: Option<Duration>,
}

impl Flow {
    /// Prepares `graph`.
    pub fn new<K>(graph: &Graph<K>, affinity: impl Fn(JobId) -> Affinity) -> Self {
        let costs = graph.jobs().map(|_| AtomicU64::new(0)).collect();
        Self { queue: ReadyQueue::new(graph, affinity), costs, runs: 0, total: Duration::ZERO, saving: None }
    }

    /// Counts a run, and tells whether to time it.
    #[inline]
    fn sample_due(&mut self) -> bool {
        self.runs += 1;
        self.runs <= EARLY_RUNS
            || self.runs.is_multiple_of(SAMPLE_PERIOD)
            || self.total > ALWAYS_TIMED * self.costs.len() as u32
    }

    /// Ranks the jobs by their longest remaining path, and estimates what `threads` threads would save.
    fn estimate_saving(&mut self, threads: usize) {
        let cost = |job: JobId| Duration::from_nanos(self.costs[job.0].load(Relaxed));
        let longest_path = self.queue.rank_jobs(cost);
        self.total = (0..self.costs.len()).map(JobId).map(cost).sum();
        let parallel = longest_path.max(self.total / threads as u32) + JOB_OVERHEAD * self.costs.len() as u32;
        self.saving = Some(self.total.saturating_sub(parallel));
    }

    /// Shares the jobs if that has paid so far, and times them now and then. `job` does not unwind.
    #[inline]
    fn run_measured(&mut self, team: &Team, job: impl Fn(JobId) + Sync) {
        let is_timed = self.sample_due();
        let is_shared = self.saving.is_none_or(|saving| team.costs.repays(saving));
        let timed_job = |id: JobId| {
            let start = Instant::now();
            job(id);
            blend(&self.costs[id.0], start.elapsed().as_nanos() as u64);
        };
        match (is_shared, is_timed) {
            (true, true) => run_shared(&team.crew, &mut self.queue, &timed_job),
            (true, false) => run_shared(&team.crew, &mut self.queue, &job),
            (false, true) => run_in_order(self.costs.len(), timed_job),
            (false, false) => run_in_order(self.costs.len(), &job),
        }
        if is_timed {
            self.estimate_saving(team.crew.threads());
        }
    }
}

impl Executor {
    /// Calls `job` once for each job of `flow`, after those it waits for have returned.
    ///
    /// # Panics
    /// If jobs panic, the rest still run, and then the panic of the earliest is resumed.
    #[inline]
    pub fn run(&self, flow: &mut Flow, job: impl Fn(JobId) + Sync) {
        let panic = EarliestPanic::default();
        let job = |id: JobId| panic.catch(id.0, || job(id));
        let jobs = flow.costs.len();
        match self.team.as_deref().filter(|_| jobs > 1) {
            None => run_in_order(jobs, job),
            Some(team) if self.dispatch == DispatchPolicy::Always => run_shared(&team.crew, &mut flow.queue, &job),
            Some(team) => flow.run_measured(team, job),
        }
        panic.resume();
    }
}

#[inline]
fn run_in_order(jobs: usize, job: impl Fn(JobId)) {
    for id in 0..jobs {
        job(JobId(id));
    }
}

/// Runs the jobs on the calling thread and the crew. `job` does not unwind.
fn run_shared(crew: &Crew, queue: &mut ReadyQueue, job: &(dyn Fn(JobId) + Sync)) {
    let spare = queue.reset(crew.threads());
    let queue = &*queue;
    let announce = |wanted| crew.announce(wanted);
    let help = |thread| {
        queue.drain(Affinity::Any, thread, job, announce);
    };
    crew.lend(&help, |ticket| {
        announce(spare);
        loop {
            let seen = crew.news_count();
            let has_ended = queue.drain(Affinity::Owner, ThreadNumber::LENDER, job, announce);
            if has_ended {
                return;
            }
            crew.idle(ticket, seen);
        }
    });
}

#[cfg(test)]
#[cfg(not(heddle_loom))]
mod tests {
    use super::*;
    use crate::graph::{Access, Mode};
    use std::sync::atomic::AtomicBool;
    use std::sync::{Arc, Mutex};

    /// Jobs, each with the key it writes and its cost in microseconds.
    fn flow(jobs: &[(char, u64)]) -> Flow {
        let mut accesses = vec![Access::default(); jobs.len()];
        for (access, job) in accesses.iter_mut().zip(jobs) {
            access.claim(job.0, Mode::Write);
        }
        let costs = jobs.iter().map(|job| AtomicU64::new(job.1 * 1000)).collect();
        Flow { costs, ..Flow::new(&Graph::new(&accesses), |_| Affinity::Any) }
    }

    #[test]
    fn the_longest_remaining_path_goes_first_then_serial_order() {
        let mut flow = flow(&[('a', 30), ('b', 10), ('c', 30), ('b', 25), ('d', 31)]);
        flow.estimate_saving(2);
        let mut executor = Executor::with_helpers(1, drop);
        executor.set_dispatch(DispatchPolicy::Always);
        let order = Mutex::new(Vec::new());
        executor.run(&mut flow, |job| order.lock().unwrap().push(job.0));
        assert_eq!(order.into_inner().unwrap(), [1, 4, 0, 2, 3]);
    }

    #[test]
    fn the_saving_is_bounded_by_the_threads_and_by_the_longest_path() {
        let mut flow = flow(&[('a', 100), ('a', 200), ('b', 250), ('c', 250), ('d', 200)]);
        let savings = [1, 2, 8].map(|threads| {
            flow.estimate_saving(threads);
            flow.saving.unwrap().as_micros()
        });
        assert_eq!(savings, [0, 1000 - 500 - 2, 1000 - 300 - 2]);
    }

    #[test]
    fn cheap_jobs_are_timed_early_and_then_rarely_and_dear_ones_always() {
        let timed_runs = |micros| {
            let mut flow = flow(&[('a', micros), ('b', micros)]);
            flow.estimate_saving(2);
            Vec::from_iter((1..70).filter(|_| flow.sample_due()))
        };
        assert_eq!(timed_runs(25), [1, 2, 3, 4, 31, 62]);
        assert_eq!(timed_runs(26), Vec::from_iter(1..70));
    }

    #[test]
    fn a_run_is_shared_if_that_pays_or_nothing_is_known() {
        for (saving, shared) in [(None, true), (Some(Duration::ZERO), false), (Some(Duration::from_secs(1)), true)] {
            for (runs, timed) in [(0, true), (EARLY_RUNS, false)] {
                let asked = Arc::new(AtomicBool::new(false));
                let flag = asked.clone();
                let executor = Executor::with_helpers(1, move |_| flag.store(true, Relaxed));
                let mut flow = Flow { saving, runs, ..flow(&[('a', 0), ('b', 0)]) };
                let calls = AtomicU64::new(0);
                executor.run(&mut flow, |_| _ = calls.fetch_add(1, Relaxed));
                assert_eq!((calls.into_inner(), asked.load(Relaxed), !flow.total.is_zero()), (2, shared, timed));
            }
        }
    }

    #[test]
    fn a_lone_job_is_never_timed() {
        let mut flow = flow(&[('a', 0)]);
        Executor::with_helpers(1, drop).run(&mut flow, |_| {});
        assert_eq!(flow.saving, None);
    }
}
