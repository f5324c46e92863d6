//! Where a schedule reports what it does.

use crate::borrow::HookPoint;
use crate::schedule::{Gate, Program, SystemId, Tree};

/// Something that a tick spends time on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Activity {
    /// One update of a system on one world.
    Update(SystemId),
    /// One run condition of a system or group.
    Condition(SystemId, Gate),
    /// The begin or end hook of a system or group.
    Hook(SystemId, HookPoint),
    /// The replay of a group's commands on one world.
    Replay(SystemId),
}

#[derive(Default)]
pub(crate) struct Observer {}

impl Observer {
    /// Called first in a tick, before enabled flags are read. While it returns true, systems are not tiled.
    pub(crate) fn begin_tick(&mut self, _tree: &mut Tree, _number: u64) -> bool {
        false
    }

    /// Called instead of [`Self::end_tick`] if the tick cannot begin after all.
    pub(crate) fn cancel_tick(&mut self) {}

    /// Called in an observed tick as a run of the root, or a step of a fixed-step group, begins.
    pub(crate) fn begin_round(&mut self, _group: SystemId) {}

    /// Called in an observed tick before a segment runs on one world.
    pub(crate) fn begin_pass(&self) {}

    /// Called, on the thread that does it, around each activity of an observed tick. `work` does not unwind.
    pub(crate) fn scope<R>(&self, _activity: Activity, work: impl FnOnce() -> R) -> R {
        work()
    }

    /// Called before each update in an observed tick, for a system that has a query.
    pub(crate) fn matched(&self, _system: SystemId, _entities: usize) {}

    /// Called last in an observed tick.
    pub(crate) fn end_tick(&mut self, _tree: &Tree, _program: &Program, _worlds: usize, _threads: usize) {}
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
