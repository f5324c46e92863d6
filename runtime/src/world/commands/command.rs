//! The few kinds of command that every recording method is made of.

use super::deferred::{Handles, Target};
use super::replay::Replay;
use crate::base::Error;
use crate::world::World;
use crate::world::commands::arena::{Key, Reader, Run};
use heddle_storage::{Bundle, Component, Entity};
use std::marker::PhantomData;

/// Shorter runs of spawns are faster one at a time.
const SHORTEST_BULK_RUN: usize = 8;

pub(super) trait Command: Send + Sized + 'static {
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error>;

    /// Applies `run`, with the result of applying each command in turn.
    #[inline]
    fn replay_run(run: Run<'_, Self>, replay: &mut Replay<'_>) {
        replay.each(run);
    }

    /// After a run of this type, applies any of the `following` commands that it has a faster way for.
    #[inline]
    fn replay_more(_: Key<Self>, _following: &mut Reader<'_>, _: &mut Replay<'_>) {}
}

/// Calls a function with the real ids of some handles.
pub(super) struct Call<H, F>(pub(super) H, pub(super) F);

impl<H, F> Command for Call<H, F>
where
    H: Handles,
    F: FnOnce(&mut World, H::Resolved) -> Result<(), Error> + Send + 'static,
{
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        let entities = replay.resolve(self.0)?;
        self.1(replay.world, entities)
    }
}

/// As [`Call`], for a function that spawns one entity and leaves the world unsettled.
pub(super) struct CallSpawn<H, F>(pub(super) H, pub(super) F);

impl<H, F> Command for CallSpawn<H, F>
where
    H: Handles,
    F: FnOnce(&mut World, H::Resolved) -> Result<Entity, Error> + Send + 'static,
{
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        let slot = replay.next_spawn;
        replay.next_spawn += 1;
        let entities = replay.resolve(self.0)?;
        // Noted before settling, so that the handle works even if a hook panicked.
        replay.spawned.entities[slot] = self.1(replay.world, entities)?;
        replay.world.settle()
    }
}

pub(super) struct Spawn<B>(pub(super) B);

impl<B: Bundle> Command for Spawn<B> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        CallSpawn((), |world: &mut World, ()| world.spawn_unsettled(self.0)).apply(replay)
    }

    #[inline]
    fn replay_run(run: Run<'_, Self>, replay: &mut Replay<'_>) {
        if run.len() >= SHORTEST_BULK_RUN && !replay.is_stopped() && replay.world.spawns_in_bulk::<B>() {
            spawn_in_bulk(run, replay);
        } else {
            replay.each(run);
        }
    }

    #[inline]
    fn replay_more(spawns: Key<Self>, following: &mut Reader<'_>, replay: &mut Replay<'_>) {
        if let Some(despawns) = following.key() {
            turn_over(spawns, despawns, following, replay);
        }
    }
}

/// Applies spawns and despawns, however they alternate, for as long as they stay within `B`'s table.
#[inline(never)]
fn turn_over<B: Bundle>(
    spawns: Key<Spawn<B>>,
    despawns: Key<Despawn<Entity>>,
    following: &mut Reader<'_>,
    replay: &mut Replay<'_>,
) {
    if replay.is_stopped() || replay.world.is_shut_down() {
        return;
    }
    let World { store, side, .. } = &mut *replay.world;
    let Some(mut table) = store.turnover::<B>() else { return };
    // A local reader stays in registers.
    let mut commands = std::mem::take(following);
    let (handles, mut spawned, mut despawned) = (&mut replay.spawned.entities[replay.next_spawn..], 0, 0);
    loop {
        if let Some(Despawn(entity)) = commands.peek(&despawns)
            && !side.holds(entity)
            && table.despawn(entity)
        {
            commands.take(&despawns);
            despawned += 1;
        } else if let Some(entity) = table.spawn(|| commands.take(&spawns).map(|spawn| spawn.0)) {
            handles[spawned] = entity;
            spawned += 1;
        } else {
            break;
        }
    }
    replay.next_spawn += spawned;
    replay.index += spawned + despawned;
    *following = commands;
}

#[inline(never)]
fn spawn_in_bulk<B: Bundle>(mut run: Run<'_, Spawn<B>>, replay: &mut Replay<'_>) {
    Spawn::replay_run(run.split_first(), replay);
    let count = run.len();
    // Whatever refused the first spawn refuses the rest, and each is reported as usual.
    let was_refused = replay.spawned.entities[replay.next_spawn - 1] == Entity::NULL;
    if was_refused || replay.is_stopped() || !replay.world.store.has_room(count) {
        return (0..count).for_each(|_| Spawn::replay_run(run.split_first(), replay));
    }
    let (first, mut spawned) = (replay.next_spawn, 0);
    replay.attempt(|replay| {
        let handles = &mut replay.spawned.entities[first..];
        replay.world.spawn_each(run.map(|spawn| spawn.0), |entities| {
            handles[spawned..][..entities.len()].copy_from_slice(entities);
            spawned += entities.len();
        })
    });
    replay.next_spawn += count;
    replay.index += count;
}

#[derive(Clone, Copy)]
pub(super) struct Despawn<H>(pub(super) H);

impl<H: Target> Command for Despawn<H> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        let entity = replay.resolve(self.0)?;
        replay.world.despawn(entity)
    }
}

pub(super) struct Remove<H, T>(pub(super) H, pub(super) PhantomData<fn() -> T>);

impl<H: Target, T: Component> Command for Remove<H, T> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        let entity = replay.resolve(self.0)?;
        match replay.world.remove::<T>(entity) {
            // What was asked for already holds.
            Err(Error::MissingComponent { .. }) if replay.skips() => Ok(()),
            result => result.map(drop),
        }
    }
}
