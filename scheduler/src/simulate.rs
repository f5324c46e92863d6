//! Works out how long measured jobs would take on any number of cores, by list scheduling.
//!
//! The rules are the executor's. A free core takes the ready job with the longest remaining path, or else a range of
//! the oldest open loop. A job keeps its core until it ends, and goes on from a loop once every range is done. Costs
//! stay as measured, a loop's items cost alike, and handing work over is free. On many cores the executor keeps to
//! that order only roughly, so that its threads do not queue for one list.

use crate::execute::{WARM_SAVING, claim_len, grain_len, loop_saving};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::time::Duration;

/// A part of a job.
#[derive(Clone, Copy, Debug)]
pub enum JobPart {
    /// A stretch on the job's own thread.
    Serial(Duration),
    /// A parallel loop.
    Loop {
        /// Its time on all threads together.
        work: Duration,
        /// How many items it has, which is at least one.
        items: usize,
    },
}

impl JobPart {
    /// The time that it takes on one thread.
    pub fn work(&self) -> Duration {
        match *self {
            Self::Serial(work) | Self::Loop { work, .. } => work,
        }
    }
}

/// A job whose cost is known.
#[derive(Debug, Default)]
pub struct MeasuredJob<'a> {
    /// What it does, in order.
    pub phases: &'a [JobPart],
    /// The earlier jobs that it waits for, by their place in the list.
    pub waits: Vec<usize>,
}

#[derive(Default)]
struct JobProgress<'a> {
    /// The parts that have not begun.
    parts_left: &'a [JobPart],
    successors: Vec<usize>,
    unmet_waits: usize,
    /// The cost of the longest path that starts here.
    rank: Duration,
    is_own_core_busy: bool,
    busy_helpers: usize,
    latest_loop: LoopProgress,
}

#[derive(Clone, Copy, Default)]
struct LoopProgress {
    work: Duration,
    items: usize,
    claimed: usize,
}

impl LoopProgress {
    /// The time that the first `items` items take.
    fn time_until(&self, items: usize) -> Duration {
        Duration::from_nanos((self.work.as_nanos() * items as u128 / self.items as u128) as u64)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Core {
    /// The one that began the job.
    Own,
    Helper,
}

#[derive(Default)]
struct Machine<'a> {
    jobs: Vec<JobProgress<'a>>,
    cores: usize,
    idle_cores: usize,
    now: Duration,
    ready: BinaryHeap<(Duration, Reverse<usize>)>,
    /// The jobs whose loop has items left, oldest first.
    open_loops: VecDeque<usize>,
    /// When each busy core ends its piece of work, and whose that is.
    ends: BinaryHeap<Reverse<(Duration, usize, Core)>>,
}

/// When the last of `jobs` ends on `cores` cores, which must be at least one.
pub fn makespan(jobs: Vec<MeasuredJob<'_>>, cores: usize) -> Duration {
    let mut progress = Vec::from_iter(jobs.iter().map(|_| JobProgress::default()));
    let mut ready = BinaryHeap::new();
    for (id, job) in jobs.iter().enumerate().rev() {
        let rest = progress[id].successors.iter().map(|&next| progress[next].rank).max().unwrap_or_default();
        progress[id].rank = rest + job.phases.iter().map(JobPart::work).sum();
        progress[id].parts_left = job.phases;
        progress[id].unmet_waits = job.waits.len();
        for &earlier in &job.waits {
            progress[earlier].successors.push(id);
        }
        if job.waits.is_empty() {
            ready.push((progress[id].rank, Reverse(id)));
        }
    }
    Machine { jobs: progress, cores, idle_cores: cores, ready, ..Machine::default() }.run()
}

impl Machine<'_> {
    fn run(mut self) -> Duration {
        self.employ_idle_cores();
        while let Some(Reverse((now, id, core))) = self.ends.pop() {
            self.now = now;
            match core {
                Core::Own => self.jobs[id].is_own_core_busy = false,
                Core::Helper => {
                    self.jobs[id].busy_helpers -= 1;
                    self.idle_cores += 1;
                }
            }
            self.continue_job(id);
            // All that ends at this moment is settled first, so that free cores choose among all the jobs it releases.
            if self.ends.peek().is_none_or(|Reverse((next, ..))| *next > now) {
                self.employ_idle_cores();
            }
        }
        self.now
    }

    fn employ_idle_cores(&mut self) {
        while self.idle_cores > 0 {
            if let Some((_, Reverse(id))) = self.ready.pop() {
                self.idle_cores -= 1;
                self.continue_job(id);
            } else if let Some(&id) = self.open_loops.front() {
                self.idle_cores -= 1;
                self.claim_range(id, Core::Helper);
            } else {
                return;
            }
        }
    }

    /// Gives the job's own core its next piece of work, if it is free for one.
    fn continue_job(&mut self, id: usize) {
        let job = &mut self.jobs[id];
        if job.is_own_core_busy {
            return;
        }
        if job.latest_loop.claimed < job.latest_loop.items {
            return self.claim_range(id, Core::Own);
        }
        if job.busy_helpers > 0 {
            return;
        }
        match job.parts_left.split_off_first() {
            Some(&JobPart::Loop { work, items }) if loop_saving(work, items, self.cores) >= WARM_SAVING => {
                job.latest_loop = LoopProgress { work, items, claimed: 0 };
                self.open_loops.push_back(id);
                self.claim_range(id, Core::Own);
            }
            Some(part) => self.occupy(id, Core::Own, part.work()),
            None => self.end_job(id),
        }
    }

    fn end_job(&mut self, id: usize) {
        self.idle_cores += 1;
        for next in std::mem::take(&mut self.jobs[id].successors) {
            let job = &mut self.jobs[next];
            job.unmet_waits -= 1;
            if job.unmet_waits == 0 {
                self.ready.push((job.rank, Reverse(next)));
            }
        }
    }

    fn claim_range(&mut self, id: usize, core: Core) {
        let open = self.jobs[id].latest_loop;
        let end = open.claimed + claim_len(open.items - open.claimed, self.cores, grain_len(open.work, open.items));
        self.jobs[id].latest_loop.claimed = end;
        if end == open.items {
            self.open_loops.retain(|&other| other != id);
        }
        self.occupy(id, core, open.time_until(end) - open.time_until(open.claimed));
    }

    fn occupy(&mut self, id: usize, core: Core, time: Duration) {
        match core {
            Core::Own => self.jobs[id].is_own_core_busy = true,
            Core::Helper => self.jobs[id].busy_helpers += 1,
        }
        self.ends.push(Reverse((self.now + time, id, core)));
    }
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
        let jobs = jobs.iter().map(|&(phases, waits)| MeasuredJob { phases, waits: waits.to_vec() });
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
        let two = &[serial(2)][..];
        let three = &[serial(3)][..];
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
