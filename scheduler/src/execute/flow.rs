//! Runs a graph of jobs: in serial order when that is faster, else through the ready queue.

use super::cost::{SAMPLE_PERIOD, blend};
use super::ready::{Affinity, ReadyQueue};
use super::{DispatchPolicy, Executor, FirstPanic, Team};
use crate::graph::{Graph, JobId};
use std::sync::atomic::AtomicU64;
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

    /// Counts a run, and tells whether to time it.
    #[inline]
    fn sample_due(&mut self) -> bool {
        self.runs += 1;
        self.runs <= EARLY_RUNS
            || self.runs.is_multiple_of(SAMPLE_PERIOD)
            || self.total > ALWAYS_TIMED * self.costs.len() as u32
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
            Some(team) if self.dispatch == DispatchPolicy::Always => share(team, &mut flow.queue, &job),
            Some(team) => {
                let sample = flow.sample_due();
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
    let (spare, crew) = (queue.reset(), &team.crew);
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
        crew.announce(spare);
        loop {
            let seen = crew.news();
            if drain(Affinity::Owner) {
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
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    use std::sync::{Arc, Mutex};

    /// Jobs, each with the key it writes and its cost in microseconds.
    fn flow(jobs: &[(char, u64)]) -> Flow {
        let mut accesses = vec![Access::default(); jobs.len()];
        accesses.iter_mut().zip(jobs).for_each(|(access, job)| access.claim(job.0, Mode::Write));
        let costs = jobs.iter().map(|job| AtomicU64::new(job.1 * 1000)).collect();
        Flow { costs, ..Flow::new(&Graph::new(&accesses), |_| Affinity::Any) }
    }

    #[test]
    fn the_longest_remaining_path_goes_first_then_serial_order() {
        let mut flow = flow(&[('a', 30), ('b', 10), ('c', 30), ('b', 25), ('d', 31)]);
        flow.reckon(2);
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
            flow.reckon(threads);
            flow.saving.unwrap().as_micros()
        });
        assert_eq!(savings, [0, 1000 - 500 - 2, 1000 - 300 - 2]);
    }

    #[test]
    fn cheap_jobs_are_timed_early_and_then_rarely_and_dear_ones_always() {
        let timed_runs = |micros| {
            let mut flow = flow(&[('a', micros), ('b', micros)]);
            flow.reckon(2);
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
