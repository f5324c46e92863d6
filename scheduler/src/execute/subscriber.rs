//! Takes a lender's `tracing` subscriber along to the threads that help it.
//!
//! A scoped subscriber belongs to one thread. Without this, whether an event arrived would depend on which thread
//! happened to run the code that logs it.

use tracing::Dispatch;
use tracing::dispatcher::{self, DefaultGuard};
use tracing::level_filters::LevelFilter;

/// The subscriber, and the address at which the lender found it. It is `None` if nobody in the process listens.
pub(super) struct LendersSubscriber(Option<(Dispatch, usize)>);

impl LendersSubscriber {
    #[inline]
    pub(super) fn capture() -> Self {
        if LevelFilter::current() == LevelFilter::OFF {
            return Self(None);
        }
        Self(Some(dispatcher::get_default(|dispatch| (dispatch.clone(), address(dispatch)))))
    }

    /// Makes it this thread's subscriber while the result lives.
    #[inline]
    pub(super) fn adopt(&self) -> Option<DefaultGuard> {
        let (dispatch, lenders_address) = self.0.as_ref()?;
        // Two threads find theirs at one address only if both use the global subscriber. Setting a scoped one then
        // would change nothing, but would slow down every event in the process.
        if dispatcher::get_default(address) == *lenders_address {
            return None;
        }
        Some(dispatcher::set_default(dispatch))
    }
}

fn address(dispatch: &Dispatch) -> usize {
    std::ptr::from_ref(dispatch).addr()
}
