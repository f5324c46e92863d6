//! Works out how long measured jobs would take on any number of cores, by list scheduling.
//!
//! The rules are the executor's. A free core takes the ready job with the longest remaining path, or else a range of
//! the oldest open loop. A job keeps its core until it ends, and goes on from a loop once every range is done. Costs
//! stay as measured, a loop's items cost alike, and handing work over is free.

use crate::parallel::probe::JobPart;
use heddle_scheduler::{CLAIMS_PER_SHARE, GRAIN, WARM_SAVING};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::time::Duration;

#[derive(Default)]
pub(super) struct Job<'a> {
    /// Those that have not begun.
    pub(super) phases: &'a [JobPart],
    /// Earlier jobs, by their place.
    pub(super) waits: Vec<usize>,
}

#[derive(Default)]
struct Progress {
    successors: Vec<usize>,
    unmet_waits: usize,
    rank: Duration,
    is_own_core_busy: bool,
    helpers: usize,
    work: Duration,
    items: usize,
    claimed: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Core {
    /// The one that began the job.
    Own,
    Helper,
}

struct Machine<'a> {
    jobs: Vec<Job<'a>>,
    progress: Vec<Progress>,
    cores: usize,
    idle: usize,
    now: Duration,
    ready: BinaryHeap<(Duration, Reverse<usize>)>,
    /// The jobs whose loop has items left, oldest first.
    open: VecDeque<usize>,
    ends: BinaryHeap<Reverse<(Duration, usize, Core)>>,
}

/// When the last of `jobs` ends on `cores` cores, which must be at least one.
pub(super) fn makespan(jobs: Vec<Job<'_>>, cores: usize) -> Duration {
    let mut progress = Vec::from_iter(jobs.iter().map(|_| Progress::default()));
    let mut ready = BinaryHeap::new();
    for (id, job) in jobs.iter().enumerate().rev() {
        let rest = progress[id].successors.iter().map(|&next| progress[next].rank).max().unwrap_or_default();
        progress[id].rank = rest + job.phases.iter().map(JobPart::work).sum();
        progress[id].unmet_waits = job.waits.len();
        job.waits.iter().for_each(|&earlier| progress[earlier].successors.push(id));
        ready.extend(job.waits.is_empty().then_some((progress[id].rank, Reverse(id))));
    }
    let (open, ends) = Default::default();
    Machine { jobs, progress, cores, idle: cores, now: Duration::ZERO, ready, open, ends }.run()
}

impl Machine<'_> {
    fn run(mut self) -> Duration {
        self.employ_idle_cores();
        while let Some(Reverse((now, id, core))) = self.ends.pop() {
            self.now = now;
            match core {
                Core::Own => self.progress[id].is_own_core_busy = false,
                Core::Helper => (self.progress[id].helpers, self.idle) = (self.progress[id].helpers - 1, self.idle + 1),
            }
            self.go_on(id);
            if self.ends.peek().is_none_or(|Reverse((next, ..))| *next > now) {
                self.employ_idle_cores();
            }
        }
        self.now
    }

    fn employ_idle_cores(&mut self) {
        while self.idle > 0 {
            if let Some((_, Reverse(id))) = self.ready.pop() {
                self.idle -= 1;
                self.go_on(id);
            } else if let Some(&id) = self.open.front() {
                self.idle -= 1;
                self.claim(id, Core::Helper);
            } else {
                return;
            }
        }
    }

    /// Gives the job's own core its next piece of work, if it is free for one.
    fn go_on(&mut self, id: usize) {
        let job = &mut self.progress[id];
        if job.is_own_core_busy || job.claimed == job.items && job.helpers > 0 {
            return;
        }
        if job.claimed < job.items {
            return self.claim(id, Core::Own);
        }
        match self.jobs[id].phases.split_off_first() {
            Some(&JobPart::Loop { work, items }) if work - part(work, 1, self.cores.min(items)) >= WARM_SAVING => {
                (job.work, job.items, job.claimed) = (work, items, 0);
                self.open.push_back(id);
                self.claim(id, Core::Own);
            }
            Some(phase) => self.occupy(id, Core::Own, phase.work()),
            None => {
                self.idle += 1;
                for next in std::mem::take(&mut job.successors) {
                    let job = &mut self.progress[next];
                    job.unmet_waits -= 1;
                    self.ready.extend((job.unmet_waits == 0).then_some((job.rank, Reverse(next))));
                }
            }
        }
    }

    fn claim(&mut self, id: usize, core: Core) {
        let Progress { work, items, claimed, .. } = self.progress[id];
        let (left, grain) = (items - claimed, (items as f64 * GRAIN.div_duration_f64(work)).ceil() as usize);
        let end = claimed + (left / self.cores / CLAIMS_PER_SHARE).max(grain).min(left);
        self.progress[id].claimed = end;
        if end == items {
            self.open.retain(|&other| other != id);
        }
        self.occupy(id, core, part(work, end, items) - part(work, claimed, items));
    }

    fn occupy(&mut self, id: usize, core: Core, time: Duration) {
        match core {
            Core::Own => self.progress[id].is_own_core_busy = true,
            Core::Helper => self.progress[id].helpers += 1,
        }
        self.ends.push(Reverse((self.now + time, id, core)));
    }
}

/// The time that the first `some` of `all` items take.
fn part(work: Duration, some: usize, all: usize) -> Duration {
    Duration::from_nanos((work.as_nanos() * some as u128 / all as u128) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn serial(ms: u64) -> JobPart {
        JobPart::Serial(Duration::from_millis(ms))
    }

    fn spread(ms: u64, items: usize) -> JobPart {
        JobPart::Loop { work: Duration::from_millis(ms), items }
    }

    fn millis(jobs: &[(&[JobPart], &[usize])], cores: usize) -> f64 {
        let jobs = jobs.iter().map(|&(phases, waits)| Job { phases, waits: waits.to_vec() });
        makespan(jobs.collect(), cores).as_nanos() as f64 / 1e6
    }

    #[test]
    fn a_serial_part_and_a_fine_loop_follow_amdahls_law() {
        for cores in [1, 2, 8, 64] {
            let time = millis(&[(&[serial(100), spread(900, 1_000_000)], &[])], cores);
            assert!((time - (100.0 + 900.0 / cores as f64)).abs() < 0.01, "{time} ms on {cores}");
        }
    }

    #[test]
    fn a_loop_is_split_no_finer_than_its_items() {
        let times = [1, 2, 3, 64, usize::MAX].map(|cores| millis(&[(&[spread(30, 3), serial(1)], &[])], cores));
        assert_eq!(times, [31.0, 21.0, 11.0, 11.0, 11.0]);
    }

    #[test]
    fn a_loop_too_small_to_repay_sharing_stays_whole() {
        let small = JobPart::Loop { work: Duration::from_micros(14), items: 1000 };
        assert_eq!(millis(&[(&[small], &[])], 64), 0.014);
    }

    /// Graham's worst case for longest-first on two machines: 7 where 6 is possible. A bound would say 6.
    #[test]
    fn jobs_are_list_scheduled_longest_first() {
        let (two, three) = (&[serial(2)][..], &[serial(3)][..]);
        assert_eq!(millis(&[(two, &[]), (two, &[]), (two, &[]), (three, &[]), (three, &[])], 2), 7.0);
    }

    #[test]
    fn a_short_job_goes_first_if_a_long_one_waits_for_it() {
        let jobs: [(&[_], &[_]); 4] =
            [(&[serial(5)], &[]), (&[serial(5)], &[]), (&[serial(1)], &[]), (&[serial(9)], &[2])];
        assert_eq!([1, 2, 64].map(|cores| millis(&jobs, cores)), [20.0, 10.0, 10.0]);
    }

    #[test]
    fn a_job_that_did_not_run_still_passes_its_waits_on() {
        assert_eq!(millis(&[(&[serial(4)], &[]), (&[], &[0]), (&[serial(4)], &[1])], 8), 8.0);
    }

    #[test]
    fn a_core_that_ends_its_job_helps_with_a_loop() {
        let time = millis(&[(&[spread(100, 100_000)], &[]), (&[serial(20)], &[])], 2);
        assert!((time - 60.0).abs() < 0.01, "{time} ms");
    }
}
