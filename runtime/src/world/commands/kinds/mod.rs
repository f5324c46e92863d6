//! The kinds of command. Each is a plain struct that holds its arguments and implements [`Command`].
//!
//! A kind of its own lets a run of such commands be applied in bulk, or be recognised by its neighbours. A rare command
//! needs none: [`Call`] carries any closure.

mod call;
mod components;
mod entities;
mod events;
mod spawn;

pub(super) use call::{Call, CallAndSpawn, SpawnSeveral};
pub(super) use components::{Edit, Insert, Remove, RemoveBundle};
pub(super) use entities::{Despawn, DespawnTree, SetEnabled, SetMask, SetParent};
pub(super) use events::SendEvent;
pub(super) use spawn::{Spawn, SpawnAs};

use super::arena::{CommandRun, RunKey, TapeReader};
use super::replay::Replay;
use crate::base::Error;

pub(super) trait Command: Send + Sized + 'static {
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error>;

    /// Applies `run`, with the result of applying each command in turn.
    #[inline]
    fn replay_run(run: CommandRun<'_, Self>, replay: &mut Replay<'_>) {
        replay.each(run);
    }

    /// After a run of this type, applies any of the `following` commands that it has a faster way for.
    #[inline]
    fn replay_more(_: RunKey<Self>, _following: &mut TapeReader<'_>, _: &mut Replay<'_>) {}
}
