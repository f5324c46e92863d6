//! Where a schedule reports what it does.

use crate::schedule::{Program, SystemId, Tree};

/// Something that a tick spends time on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activity {
    /// One update of a system on one world.
    Update(SystemId),
    /// One run condition of a system or group.
    Condition(SystemId),
    /// The begin or end hook of a system or group.
    Hook(SystemId),
    /// The replay of a group's commands on one world.
    Replay(SystemId),
}

#[derive(Default)]
pub(crate) struct Observer {}

impl Observer {
    /// Called first in a tick, before enabled flags are read. While it returns true, systems are not tiled.
    pub(crate) fn begin_tick(&mut self, _tree: &mut Tree) -> bool {
        false
    }

    /// Called, on the thread that does it, around each activity of an observed tick. `work` does not unwind.
    pub(crate) fn scope<R>(&self, _activity: Activity, work: impl FnOnce() -> R) -> R {
        work()
    }

    /// Called before each update in an observed tick, for a system that has a query.
    pub(crate) fn matched(&self, _system: SystemId, _entities: usize) {}

    /// Called last in an observed tick.
    pub(crate) fn end_tick(&mut self, _tree: &Tree, _program: &Program, _worlds: usize) {}
}

/// Lives on the calling thread for the length of one parallel loop, inline or shared.
pub(crate) struct LoopProbe;

impl LoopProbe {
    #[inline]
    pub(crate) fn start(_items: usize) -> Self {
        Self
    }

    /// Called, on the thread that does it, around each range of a shared loop. `work` may unwind.
    #[inline]
    pub(crate) fn range(&self, work: impl FnOnce()) {
        work();
    }
}
