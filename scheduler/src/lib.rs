//! The scheduler inside [`heddle-ecs`](https://docs.rs/heddle-ecs). **Not a public API**: any release may change it.
//!
//! It knows jobs and opaque keys, never components. [`Graph`] turns the [`Access`] of jobs in serial order into
//! waits, and an [`Executor`] runs a [`Flow`] of jobs, or the items of a [`Loop`], on its threads. [`makespan`] works out
//! what that would take on any number of cores.

mod execute;
mod graph;
mod simulate;
mod sync;

pub use execute::{
    Affinity, CostHistory, DispatchPolicy, Exchange, Executor, Flow, FreeListId, Helper, Loop, LoopSite, Split,
    Stopwatch,
};
pub use graph::{Access, Claim, Cycle, Dependency, Graph, JobId, Mode, Ordering, Scope};
pub use simulate::{JobPart, MeasuredJob, makespan};
