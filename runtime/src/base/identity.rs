//! The only state that is global to the process: a counter that tells worlds, buffers and systems apart.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Unique within the process. Its value depends on timing, so it is never ordered, shown or saved.
/// The default is never given out.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Identity(u64);

impl Identity {
    pub(crate) fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

/// Tells one world from every other of the process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WorldId(Identity);

super::opaque_debug!(WorldId);

impl WorldId {
    pub(crate) fn fresh() -> Self {
        Self(Identity::fresh())
    }
}
