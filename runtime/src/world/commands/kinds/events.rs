//! The command that sends an event.

use super::Command;
use crate::base::Error;
use crate::world::commands::arena::CommandRun;
use crate::world::commands::replay::Replay;
use std::any::Any;

pub(in crate::world::commands) struct SendEvent<E> {
    pub(in crate::world::commands) event: E,
}

impl<E: Any + Send + Sync> Command for SendEvent<E> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        replay.world.send(self.event)
    }

    /// Where only systems read the events, no user code runs between two of them, so they are appended all at once.
    #[inline]
    fn replay_run(mut run: CommandRun<'_, Self>, replay: &mut Replay<'_>) {
        if !replay.is_stopped()
            && let Some(log) = replay.world.bus.log_without_handlers::<E>()
        {
            let count = run.len();
            // The standard library trusts the length of a range, and then checks the capacity only once.
            log.append((0..count).map(|_| run.next().expect("the run has this many commands").event));
            replay.count_applied(count);
        } else {
            replay.each(run);
        }
    }
}
