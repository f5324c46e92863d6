//! Where a debugger gets to look at the worlds, and to hold a tick up. The inspector is behind it.

use crate::schedule::Schedule;
use crate::world::World;

/// How closely a debugger follows one tick.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(feature = "monitor"), expect(dead_code))]
pub(crate) enum Attention {
    /// Not at all.
    None,
    /// The systems run one at a time in serial order, which changes no result, and it looks after each.
    EachSystem,
    /// It is done for good.
    Detached,
}

/// What has just had its turn on a world. Each holds the name of a system or group.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "monitor"), expect(dead_code))]
pub(crate) enum Actor<'a> {
    System(&'a str),
    CommandsOf(&'a str),
    HookOf(&'a str),
    /// The set-up of new systems, the events that were due, and the inbox.
    TickStart,
}

pub(crate) trait Debugger: Send + Sync {
    /// Whether it wants [`Self::before_tick`] to be called. This is all that an idle debugger costs.
    fn is_awake(&self) -> bool;

    /// Called between ticks, as one is about to begin. It may block, and may change the worlds and the schedule.
    fn before_tick(&mut self, schedule: &mut Schedule, worlds: &mut [World]) -> Attention;

    /// Called in a tick that it follows. It may block.
    fn after(&mut self, actor: Actor<'_>, world: &World);
}

/// The debugger of a schedule, if it has one.
#[derive(Default)]
pub(crate) struct DebuggerSlot {
    debugger: Option<Box<dyn Debugger>>,
    follows_this_tick: bool,
}

impl DebuggerSlot {
    #[inline]
    pub(crate) fn follows_this_tick(&self) -> bool {
        self.follows_this_tick
    }

    #[inline]
    pub(super) fn if_following(&mut self) -> Option<&mut (dyn Debugger + 'static)> {
        self.debugger.as_deref_mut().filter(|_| self.follows_this_tick)
    }
}

impl Schedule {
    /// Replaces any earlier debugger.
    #[cfg(feature = "monitor")]
    pub(crate) fn set_debugger(&mut self, debugger: Box<dyn Debugger>) {
        self.debugger.debugger = Some(debugger);
    }

    #[inline]
    pub(super) fn consult_debugger(&mut self, worlds: &mut [World]) {
        self.debugger.follows_this_tick = false;
        if let Some(mut debugger) = self.debugger.debugger.take_if(|debugger| debugger.is_awake()) {
            let attention = debugger.before_tick(self, worlds);
            if attention != Attention::Detached {
                self.debugger =
                    DebuggerSlot { debugger: Some(debugger), follows_this_tick: attention == Attention::EachSystem };
            }
        }
    }
}
