//! How a schedule's systems and groups are referred to.

use crate::base::Identity;
use std::fmt;
use std::hash::{Hash, Hasher};

/// An id is `Copy`, so it has room for only this many bytes of a name.
const NAME_BYTES: usize = 35;

/// Names a system or group of one schedule.
///
/// It prints as its name and its number, which counts the systems and groups that the schedule has been given.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// fn heal() {}
///
/// let id = Schedule::new().add(heal)?;
/// assert_eq!(id.to_string(), "heal#1");
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct SystemId {
    identity: Identity,
    number: u32,
    name_len: u8,
    name: [u8; NAME_BYTES],
}

impl SystemId {
    pub(crate) fn fresh(number: u32, full_name: &str) -> Self {
        let mut shown = full_name.to_owned();
        if shown.len() > NAME_BYTES {
            while shown.len() + '…'.len_utf8() > NAME_BYTES {
                shown.pop();
            }
            shown.push('…');
        }
        let mut name = [0; NAME_BYTES];
        name[..shown.len()].copy_from_slice(shown.as_bytes());
        Self { identity: Identity::fresh(), number, name_len: shown.len() as u8, name }
    }
}

impl PartialEq for SystemId {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity
    }
}

impl Eq for SystemId {}

impl Hash for SystemId {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.identity.hash(hasher);
    }
}

impl fmt::Display for SystemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = String::from_utf8_lossy(&self.name[..usize::from(self.name_len)]);
        f.pad(&format!("{}#{}", crate::base::printable(&name), self.number))
    }
}

impl fmt::Debug for SystemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SystemId({self})")
    }
}
