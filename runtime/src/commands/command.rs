//! The few kinds of command that every recording method is made of.

use super::Handles;
use super::arena::Queue;
use super::replay::Replay;
use crate::{Bundle, Component, Entity, Error, Target, World};
use std::marker::PhantomData;

/// Shorter runs of spawns are faster one at a time.
const SHORTEST_BULK_RUN: usize = 8;

pub(super) trait Command: Send + Sized + 'static {
    /// Whether it stands for one new entity, which has a deferred handle.
    const SPAWNS: bool = false;

    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error>;

    /// Applies the first `count` commands of `lane`, with the result of applying each in turn.
    #[inline]
    fn replay_run(lane: &mut Queue<Self>, count: usize, replay: &mut Replay<'_>) {
        replay.each(lane, count);
    }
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
    const SPAWNS: bool = true;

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
    const SPAWNS: bool = true;

    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        CallSpawn((), |world: &mut World, ()| world.spawn_unsettled(self.0)).apply(replay)
    }

    #[inline]
    fn replay_run(lane: &mut Queue<Self>, count: usize, replay: &mut Replay<'_>) {
        let bulk = count >= SHORTEST_BULK_RUN && replay.world.spawns_in_bulk::<B>();
        replay.each(lane, if bulk { 1 } else { count });
        if bulk {
            spawn_rest(lane, count - 1, replay);
        }
    }
}

#[inline(never)]
fn spawn_rest<B: Bundle>(lane: &mut Queue<Spawn<B>>, count: usize, replay: &mut Replay<'_>) {
    // Whatever refused the first spawn refuses the rest, and each is reported as usual.
    if replay.spawned.entities[replay.next_spawn.saturating_sub(1)] == Entity::NULL
        || !replay.world.store.has_room(count)
    {
        return (0..count).for_each(|_| Spawn::replay_run(lane, 1, replay));
    }
    let (handles, next) = (&mut replay.spawned.entities, &mut replay.next_spawn);
    let result = replay.world.spawn_each(lane.take(count).map(|spawn| spawn.0), |entities| {
        handles[*next..][..entities.len()].copy_from_slice(entities);
        *next += entities.len();
    });
    result.expect("the first spawn was accepted, there is room, and no handler runs");
    replay.index += count;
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
