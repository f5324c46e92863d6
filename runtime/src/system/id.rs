//! How a schedule's systems and groups are referred to.

use crate::base::Identity;

/// Names a system or group of one schedule.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SystemId(Identity);

impl SystemId {
    pub(crate) fn fresh() -> Self {
        Self(Identity::fresh())
    }
}

crate::base::opaque_debug!(SystemId);
