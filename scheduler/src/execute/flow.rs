//! Runs a graph of jobs: in serial order when that is faster, else through the ready queue.

use super::cost::{SAMPLE_PERIOD, blend};
use super::ready::{Affinity, ReadyQueue};
use super::{Dispatch, Executor, FirstPanic, Team};
use crate::graph::{Graph, JobId};
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

/// What one job costs to pass through the ready queue while another thread uses it too.
const JOB_OVERHEAD: Duration = Duration::from_nanos(400);
/// Jobs that cost this much on average are timed on every run: the clock is lost in them.
const ALWAYS_TIMED: Duration = Duration::from_micros(5);
/// The first runs are slowed by cold caches, so several are timed.
const EARLY_RUNS: u64 = 4;

/// A graph made ready to run, with the measured cost of its jobs.
pub struct Flow {
    queue: ReadyQueue,
    /// Nanoseconds, by job. Only a hint, so outside the `sync` facade.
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

    /// Ranks the jobs by their longest remaining path, and estimates what `threads` threads would save.
    fn reckon(&mut self, threads: usize) {
        let (jobs, mut total, mut critical) = (&mut self.queue.jobs, Duration::ZERO, Duration::ZERO);
        for id in (0..jobs.len()).rev() {
            let cost = Duration::from_nanos(*self.costs[id].get_mut());
            let rest = jobs[id].successors.iter().map(|next| jobs[next.0].rank).max().unwrap_or_default();
            jobs[id].rank = cost + rest;
            total += cost;
            critical = critical.max(cost + rest);
        }
        let parallel = critical.max(total / threads as u32) + JOB_OVERHEAD * jobs.len() as u32;
        (self.total, self.saving) = (total, Some(total.saturating_sub(parallel)));
    }
}

impl Executor {
    /// Calls `job` once for each job of `flow`, after those it waits for have returned.
    ///
    /// # Panics
    /// If jobs panic, the rest still run, and then the panic of the earliest is resumed.
    #[inline]
    pub fn run(&self, flow: &mut Flow, job: impl Fn(JobId) + Sync) {
        let panic = FirstPanic::default();
        let job = |id: JobId| panic.catch(id.0, || job(id));
        let jobs = flow.costs.len();
        let serial = || (0..jobs).map(JobId).for_each(job);
        match self.team.as_deref().filter(|_| jobs > 1) {
            None => serial(),
            Some(team) if self.dispatch == Dispatch::Always => share(team, &mut flow.queue, &job),
            Some(team) => {
                flow.runs += 1;
                let sample = flow.runs <= EARLY_RUNS
                    || flow.runs.is_multiple_of(SAMPLE_PERIOD)
                    || flow.total > ALWAYS_TIMED * jobs as u32;
                let timed = |id: JobId| {
                    let start = Instant::now();
                    job(id);
                    blend(&flow.costs[id.0], start.elapsed().as_nanos() as u64);
                };
                match (flow.saving.is_none_or(|saving| team.costs.repays(saving)), sample) {
                    (true, true) => share(team, &mut flow.queue, &timed),
                    (true, false) => share(team, &mut flow.queue, &job),
                    (false, true) => (0..jobs).map(JobId).for_each(timed),
                    (false, false) => serial(),
                }
                if sample {
                    flow.reckon(self.threads());
                }
            }
        }
        panic.resume();
    }
}

/// Runs the jobs on the calling thread and the crew. `job` does not unwind.
fn share(team: &Team, queue: &mut ReadyQueue, job: &(dyn Fn(JobId) + Sync)) {
    let (ready, crew) = (queue.reset(), &team.crew);
    let queue = &*queue;
    let drain = |thread: Affinity| {
        let mut finished = None;
        loop {
            let turn = queue.turn(finished, thread);
            if let Some(spare) = turn.announce {
                crew.announce(spare);
            }
            let Some(next) = turn.job else { return turn.all_finished };
            job(next);
            finished = Some(next);
        }
    };
    crew.lend(&|| _ = drain(Affinity::Any), |ticket| {
        crew.announce(ready - 1);
        loop {
            let seen = crew.news();
            if drain(Affinity::Owner) {
                return;
            }
            crew.idle(ticket, seen);
        }
    });
}
