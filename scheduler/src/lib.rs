//! The scheduler inside [`heddle-ecs`](https://docs.rs/heddle-ecs). **Not a public API**: any release may change it.
//!
//! It knows jobs and opaque keys, never components. [`Graph`] turns the [`Access`] of jobs in serial order into
//! waits, and an [`Executor`] runs a [`Flow`] of jobs, or the items of a [`Loop`], on its threads.

mod execute;
mod graph;
mod sync;

pub use execute::{
    Affinity, CLAIMS_PER_SHARE, CostHistory, DispatchPolicy, Exchange, Executor, Flow, FreeListId, GRAIN, Helper, Loop,
    LoopSite, Split, Stopwatch, WARM_SAVING,
};
pub use graph::{Access, Claim, Cycle, Dependency, Graph, JobId, Mode, Ordering, Scope};
