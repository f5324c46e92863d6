//! Runs jobs and loops on the calling thread and its helpers.
//!
//! Timing decides which thread does what, never what is done. One thread means no pool and no clock.

mod cost;
mod exchange;
mod flow;
#[allow(unsafe_code)]
mod lend;
mod ready;
mod split;

pub use cost::{CostHistory, LoopSite, Stopwatch, WARM_SAVING};
pub use exchange::{Exchange, FreeListId};
pub use flow::Flow;
pub use lend::Helper;
pub use ready::Affinity;
pub use split::{CLAIMS_PER_SHARE, GRAIN, Loop, Split};

use crate::sync::Mutex;
use cost::Costs;
use lend::Crew;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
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

struct Team {
    crew: Crew,
    costs: Costs,
}

impl Executor {
    /// The caller and up to `helpers` more threads. `start` must arrange for [`Helper::run`] to be called on
    /// another thread, and return without waiting for it. It must not panic: its caller may hold a job.
    pub fn with_helpers(helpers: usize, start: impl Fn(Helper) + Send + Sync + 'static) -> Self {
        let team = (helpers > 0).then(|| Team { crew: Crew::new(helpers, Box::new(start)), costs: Costs::new() });
        Self { team: team.map(Arc::new), dispatch: DispatchPolicy::default() }
    }

    /// The caller and the workers of `pool`.
    #[cfg(all(feature = "parallel", not(heddle_loom)))]
    pub fn with_pool(pool: Arc<rayon::ThreadPool>) -> Self {
        Self::with_helpers(pool.current_num_threads(), move |helper| pool.spawn(|| helper.run()))
    }

    /// The caller and `threads - 1` workers in a new pool.
    #[cfg(all(feature = "parallel", not(heddle_loom)))]
    pub fn with_threads(threads: std::num::NonZeroUsize) -> Result<Self, rayon::ThreadPoolBuildError> {
        let workers = threads.get() - 1;
        if workers == 0 {
            return Ok(Self::default());
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).thread_name(|n| format!("heddle-{}", n + 1));
        Ok(Self::with_pool(Arc::new(pool.build()?)))
    }

    /// How many threads work, the caller included.
    #[inline]
    pub fn threads(&self) -> usize {
        self.team.as_ref().map_or(1, |team| team.crew.size() + 1)
    }

    /// Chooses when this handle gives work to other threads.
    pub fn set_dispatch(&mut self, dispatch: DispatchPolicy) {
        self.dispatch = dispatch;
    }
}

/// Keeps the panic that a serial run would have met first.
#[derive(Default)]
struct FirstPanic(Mutex<Option<(usize, Box<dyn Any + Send>)>>);

impl FirstPanic {
    #[inline]
    fn catch(&self, position: usize, work: impl FnOnce()) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(work)) {
            self.keep(position, payload);
        }
    }

    #[cold]
    fn keep(&self, position: usize, payload: Box<dyn Any + Send>) {
        let mut first = self.0.lock();
        let loser = match &*first {
            Some((earlier, _)) if *earlier <= position => Some((position, payload)),
            _ => first.replace((position, payload)),
        };
        drop(first);
        // A payload's destructor is user code too.
        if let Err(again) = catch_unwind(AssertUnwindSafe(|| drop(loser))) {
            std::mem::forget(again);
        }
    }

    #[inline]
    fn resume(mut self) {
        if let Some((_, payload)) = self.0.get_mut().take() {
            resume_unwind(payload);
        }
    }
}
