//! Tells whether a side table has changed, without looking at its contents.

use crate::base::Identity;
use std::sync::OnceLock;

/// Stands for the contents of one side table at one moment. Tables with equal revisions have equal contents, in
/// whichever worlds they are. It differs from run to run, so it may save work but must never reach a result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Revision(Identity);

/// The revision of a table. A new one is drawn only when someone asks, so that an edit stays cheap.
#[derive(Default)]
pub(super) struct CurrentRevision(OnceLock<Revision>);

impl CurrentRevision {
    pub(super) const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub(super) fn get(&self) -> Revision {
        *self.0.get_or_init(|| Revision(Identity::fresh()))
    }

    /// Notes that the table has changed.
    #[inline]
    pub(super) fn expire(&mut self) {
        self.0 = OnceLock::new();
    }

    /// Notes that the table again holds what it did at `revision`, if that is known.
    pub(super) fn return_to(&mut self, revision: Option<Revision>) {
        self.0 = revision.map_or_else(OnceLock::new, OnceLock::from);
    }
}
