//! Runs jobs and loops on the calling thread and its helpers.
//!
//! Timing decides which thread does what, never what is done. One thread means no pool and no clock.
//!
//! A thread with work to share is a *lender*: it lists a closure on the board (`lend`), announces it to the crew of
//! helpers (`crew`), and does the work along with whoever comes. `flow` shares a graph of jobs that way, and `split`
//! shares a loop.

mod bits;
mod cost;
mod crew;
mod exchange;
mod flow;
#[allow(unsafe_code)]
mod lend;
mod news;
mod panics;
#[cfg(all(feature = "parallel", not(heddle_loom)))]
mod pool;
mod ready;
mod ready_set;
mod split;
mod subscriber;

pub use cost::{CostHistory, LoopSite, Stopwatch};
pub use crew::Helper;
pub use exchange::{Exchange, FreeListId};
pub use flow::Flow;
pub use ready::Affinity;
pub use split::{Loop, Split};

pub(crate) use cost::WARM_SAVING;
pub(crate) use split::{claim_len, grain_len, loop_saving};

use cost::Costs;
use crew::{Crew, ThreadSource};
use std::sync::Arc;

/// When work goes to other threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DispatchPolicy {
    /// When its measured cost repays the hand-over.
    #[default]
    Measured,
    /// Always, in small pieces, with no regard to cost.
    Always,
}

/// The calling thread and any helpers. Clones share the helpers.
#[derive(Clone, Default)]
pub struct Executor {
    team: Option<Arc<Team>>,
    dispatch: DispatchPolicy,
}

/// What only an executor with helpers needs.
struct Team {
    crew: Crew,
    costs: Costs,
}

impl Executor {
    /// The caller and up to `helpers` more threads. `start` must arrange for [`Helper::run`] to be called on
    /// another thread, and return without waiting for it. It must not panic: its caller may hold a job.
    pub fn with_helpers(helpers: usize, start: impl Fn(Helper) + Send + Sync + 'static) -> Self {
        Self::with_source(helpers, Arc::new(start))
    }

    fn with_source(helpers: usize, source: Arc<dyn ThreadSource>) -> Self {
        if helpers == 0 {
            return Self::default();
        }
        let team = Team { crew: Crew::new(helpers, source), costs: Costs::new() };
        Self { team: Some(Arc::new(team)), dispatch: DispatchPolicy::default() }
    }

    /// How many threads work, the caller included.
    #[inline]
    pub fn threads(&self) -> usize {
        self.team.as_ref().map_or(1, |team| team.crew.threads())
    }

    /// Chooses when this handle gives work to other threads.
    pub fn set_dispatch(&mut self, dispatch: DispatchPolicy) {
        self.dispatch = dispatch;
    }
}
