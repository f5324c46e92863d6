//! What the test binaries share, and the manual's pages, whose Rust blocks run as doc tests.

use heddle_ecs::{Dispatch, Schedule};

/// The thread counts that results are compared across.
pub const THREADS: [usize; 4] = [1, 2, 3, 8];

/// A schedule that takes the parallel paths however small the work is.
pub fn eager_schedule(threads: usize) -> Schedule {
    let mut schedule = Schedule::with_threads(threads).expect("the threads start");
    schedule.set_dispatch(Dispatch::Always);
    schedule
}

/// Makes one page of the manual a doc test.
#[cfg(doctest)]
macro_rules! page {
    ($name:ident, $path:literal) => {
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    };
}

#[cfg(doctest)]
mod manual {
    // Getting started
    page!(readme, "README.md");
    page!(tutorial, "docs/tutorial.md");

    // Worlds and queries
    page!(entities, "docs/entities.md");
    page!(components, "docs/components.md");
    page!(derives, "docs/derives.md");
    page!(queries, "docs/queries.md");
    page!(indexes, "docs/indexes.md");
    page!(commands, "docs/commands.md");
    page!(relations, "docs/relations.md");

    // Reacting
    page!(events, "docs/events.md");
    page!(changes, "docs/changes.md");

    // Applications
    page!(systems, "docs/systems.md");
    page!(schedules, "docs/schedules.md");
    page!(clocks, "docs/clocks.md");
    page!(states, "docs/states.md");
    page!(parallel, "docs/parallel.md");
    #[cfg(feature = "rand")]
    page!(randomness, "docs/randomness.md");
    page!(hierarchy, "docs/hierarchy.md");
    page!(runtime, "docs/runtime.md");

    // Observing
    page!(profiling, "docs/profiling.md");
    #[cfg(feature = "monitor")]
    page!(monitor, "docs/monitor.md");
    #[cfg(feature = "monitor")]
    page!(inspector, "docs/inspector.md");

    // State
    page!(snapshots, "docs/snapshots.md");
    #[cfg(feature = "ggrs")]
    page!(rollback, "docs/rollback.md");
    page!(deltas, "docs/deltas.md");
    page!(mirrors, "docs/mirrors.md");
    page!(saving, "docs/saving.md");
    page!(prefabs, "docs/prefabs.md");

    // Models
    #[cfg(feature = "sim")]
    page!(agents, "docs/agents.md");
    #[cfg(feature = "sim")]
    page!(sweeps, "docs/sweeps.md");

    // Sharding
    #[cfg(feature = "shard")]
    page!(sharding, "docs/sharding.md");
}
