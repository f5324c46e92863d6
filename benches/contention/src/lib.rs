//! The graphs that the executor is measured on.

use heddle_scheduler::{Access, Affinity, DispatchPolicy, Executor, Flow, Graph, Loop, LoopSite, Mode};

pub const JOBS: usize = 256;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// No job waits for another.
    Wide,
    /// 16 chains, whose jobs take turns in serial order.
    Chains,
    /// One job releases 31, which all release the next one.
    Fans,
    /// One job releases two, which both release the next one. It has no use for more than two threads.
    Diamonds,
    /// One parallel loop, with an item for each job.
    Loop,
}

pub const SHAPES: [Shape; 5] = [Shape::Wide, Shape::Chains, Shape::Fans, Shape::Diamonds, Shape::Loop];

/// Jobs that always go through the executor's queue, however cheap they are.
pub struct Workload {
    executor: Executor,
    flow: Option<Flow>,
}

impl Workload {
    pub fn new(shape: Shape, executor: &Executor) -> Self {
        let mut executor = executor.clone();
        executor.set_dispatch(DispatchPolicy::Always);
        let write_every = |period: usize, job: usize| if job.is_multiple_of(period) { Mode::Write } else { Mode::Read };
        let mut jobs = vec![Access::default(); JOBS];
        for (job, access) in jobs.iter_mut().enumerate() {
            match shape {
                Shape::Wide => {}
                Shape::Chains => access.claim(job % 16, Mode::Write),
                Shape::Fans => access.claim(0, write_every(32, job)),
                Shape::Diamonds => access.claim(0, write_every(3, job)),
                Shape::Loop => return Self { executor, flow: None },
            }
        }
        Self { executor, flow: Some(Flow::new(&Graph::new(&jobs), |_| Affinity::Any)) }
    }

    /// Calls `job` [`JOBS`] times.
    pub fn tick(&mut self, job: impl Fn() + Sync) {
        if let Some(flow) = &mut self.flow {
            return self.executor.run(flow, |_| job());
        }
        let Loop::Split(split) = self.executor.plan_loop(LoopSite::at(0), JOBS) else { panic!("it needs two threads") };
        split.run(
            || (),
            |(), items| {
                for _ in items {
                    job();
                }
            },
        );
    }
}
