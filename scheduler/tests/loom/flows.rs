//! Each job runs once, alone among those it conflicts with, and sees what a serial run would.

use crate::harness::{Datum, data, executor, executor_with, fail, failure, model};
use heddle_scheduler::Mode::{self, Read, Write};
use heddle_scheduler::{Access, Affinity, Executor, Flow, Graph, JobId};
use std::sync::mpsc::channel;

/// The claims of each job.
pub type Shape = &'static [&'static [(usize, Mode)]];

pub const PAIR: Shape = &[&[(0, Write)], &[(1, Write)]];
pub const FAN_OUT: Shape = &[&[(0, Write)], &[(0, Read)], &[(0, Read)]];
const FAN_IN: Shape = &[&[(0, Write)], &[(1, Write)], &[(2, Write)], &[(0, Read), (1, Read), (2, Read)]];
const CHAINS: Shape = &[&[(0, Write)], &[(1, Write)], &[(0, Write)], &[(1, Write)], &[(0, Read)]];
const DIAMOND: Shape = &[&[(0, Write)], &[(0, Read), (1, Write)], &[(0, Read)], &[(0, Write), (1, Read)]];

/// Jobs that really use the data they claim.
pub struct Program {
    shape: Shape,
    bound: &'static [usize],
    flow: Flow,
    keys: [Datum; 3],
    runs: [Datum; 5],
    ticks: usize,
}

impl Program {
    pub fn new(shape: Shape, bound: &'static [usize]) -> Self {
        let mut jobs = vec![Access::default(); shape.len()];
        for (job, claims) in jobs.iter_mut().zip(shape) {
            for &(key, mode) in claims.iter() {
                job.claim(key, mode);
            }
        }
        let affinity = |job: JobId| if bound.contains(&job.0) { Affinity::Owner } else { Affinity::Any };
        Self { shape, bound, flow: Flow::new(&Graph::new(&jobs), affinity), keys: data(), runs: data(), ticks: 0 }
    }

    /// Runs every job, each ending with `extra`.
    pub fn tick(&mut self, executor: &Executor, extra: impl Fn(usize) + Sync) {
        let owner = loom::thread::current().id();
        let shape = self.shape;
        let tick = self.ticks;
        let writes = |key, jobs: usize| shape[..jobs].iter().filter(|job| job.contains(&(key, Write))).count();
        self.ticks += 1;
        executor.run(&mut self.flow, |JobId(job)| {
            assert_eq!(self.runs[job].bump(), tick, "job {job} ran twice");
            assert!(!self.bound.contains(&job) || loom::thread::current().id() == owner, "job {job} left its owner");
            for &(key, mode) in shape[job] {
                let seen = if mode == Write { self.keys[key].bump() } else { self.keys[key].get() };
                assert_eq!(seen, tick * writes(key, shape.len()) + writes(key, job), "job {job} ran out of order");
            }
            extra(job);
        });
        self.assert_all_ran();
    }

    fn assert_all_ran(&self) {
        assert!(self.runs[..self.shape.len()].iter().all(|runs| runs.get() == self.ticks), "a job did not run");
    }
}

fn check(preemptions: usize, helpers: usize, shape: Shape, bound: &'static [usize]) {
    model(preemptions, move || Program::new(shape, bound).tick(&executor(helpers), |_| {}));
}

#[test]
fn two_chains() {
    check(2, 1, CHAINS, &[]);
}

#[test]
fn a_diamond() {
    check(3, 1, DIAMOND, &[]);
}

#[test]
fn a_fan_out_on_three_threads() {
    check(2, 2, &[&[(0, Write)], &[(0, Read)], &[(0, Read)], &[(0, Read)]], &[]);
}

#[test]
fn a_fan_in_on_three_threads() {
    check(1, 2, FAN_IN, &[]);
}

#[test]
fn a_chain_passes_between_a_helper_and_the_owner() {
    check(2, 1, CHAINS, &[1, 2]);
}

#[test]
fn a_diamond_ends_on_the_owner() {
    check(3, 1, DIAMOND, &[3]);
}

#[test]
fn two_ticks_in_a_row() {
    model(2, || {
        let executor = executor(1);
        let mut program = Program::new(FAN_OUT, &[]);
        for _ in 0..2 {
            program.tick(&executor, |_| {});
        }
    });
}

#[test]
fn failing_jobs_release_their_successors_and_the_earliest_is_reported() {
    model(3, || {
        let executor = executor(1);
        let mut program = Program::new(DIAMOND, &[]);
        let fail_in_the_middle = |job| {
            if matches!(job, 1 | 2) {
                fail(job);
            }
        };
        assert_eq!(failure(|| program.tick(&executor, fail_in_the_middle)), 1);
        program.assert_all_ran();
    });
}

#[test]
fn a_helper_may_start_after_its_lender_left() {
    model(2, || {
        let (request, requests) = channel();
        let executor = executor_with(1, move |helper| request.send(helper).unwrap());
        Program::new(PAIR, &[]).tick(&executor, |_| {});
        let late = requests.try_recv().unwrap();
        loom::thread::spawn(|| late.run());
        // It finds nothing, or joins this other run, or outlives the executor.
        Program::new(FAN_OUT, &[]).tick(&executor, |_| {});
    });
}
