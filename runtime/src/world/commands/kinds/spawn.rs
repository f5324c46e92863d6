//! The commands that spawn, and the two faster ways to apply many of them.

use super::{Command, Despawn};
use crate::base::Error;
use crate::world::commands::Target;
use crate::world::commands::arena::{CommandRun, RunKey, TapeReader};
use crate::world::commands::replay::Replay;
use crate::world::{SpawnOptions, World};
use heddle_storage::{Bundle, Entity};

/// Shorter runs of spawns are faster one at a time.
const SHORTEST_BULK_RUN: usize = 8;

pub(in crate::world::commands) struct SpawnAs<P, B> {
    pub(in crate::world::commands) options: SpawnOptions<P>,
    pub(in crate::world::commands) bundle: B,
}

impl<P: Target, B: Bundle> Command for SpawnAs<P, B> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        replay.spawn(|replay| {
            let parent = replay.resolve(self.options.parent())?;
            replay.world.spawn_as_unsettled(self.options.with_parent(parent), self.bundle)
        })
    }
}

/// `B` is [flat](heddle_storage::flatten), so the bulk paths run no user code to take it apart.
pub(in crate::world::commands) struct Spawn<B> {
    pub(in crate::world::commands) bundle: B,
}

impl<B: Bundle> Command for Spawn<B> {
    #[inline]
    fn apply(self, replay: &mut Replay<'_>) -> Result<(), Error> {
        replay.spawn(|replay| replay.world.spawn_unsettled(self.bundle))
    }

    #[inline]
    fn replay_run(run: CommandRun<'_, Self>, replay: &mut Replay<'_>) {
        if run.len() >= SHORTEST_BULK_RUN && !replay.is_stopped() && replay.world.spawns_in_bulk::<B>() {
            spawn_in_bulk(run, replay);
        } else {
            replay.each(run);
        }
    }

    #[inline]
    fn replay_more(spawns: RunKey<Self>, following: &mut TapeReader<'_>, replay: &mut Replay<'_>) {
        if let Some(despawns) = following.key() {
            turn_over(spawns, despawns, following, replay);
        }
    }
}

/// Applies spawns and despawns, however they alternate, for as long as they stay within `B`'s table.
#[inline(never)]
fn turn_over<B: Bundle>(
    spawns: RunKey<Spawn<B>>,
    despawns: RunKey<Despawn<Entity>>,
    following: &mut TapeReader<'_>,
    replay: &mut Replay<'_>,
) {
    if replay.is_stopped() || replay.world.is_shut_down() {
        return;
    }
    let World { store, side, .. } = &mut *replay.world;
    let Some(mut table) = store.turnover::<B>() else { return };
    // A local reader stays in registers.
    let mut commands = std::mem::take(following);
    let handles = replay.spawned.waiting();
    let mut spawned = 0;
    let mut despawned = 0;
    loop {
        if let Some(Despawn { entity }) = commands.peek(&despawns)
            && !side.holds(entity)
            && table.despawn(entity)
        {
            commands.take(&despawns);
            despawned += 1;
        } else if let Some(entity) = table.spawn(|| commands.take(&spawns).map(|spawn| spawn.bundle)) {
            handles[spawned] = entity;
            spawned += 1;
        } else {
            break;
        }
    }
    replay.spawned.advance(spawned);
    replay.count_applied(spawned + despawned);
    *following = commands;
}

#[inline(never)]
fn spawn_in_bulk<B: Bundle>(mut run: CommandRun<'_, Spawn<B>>, replay: &mut Replay<'_>) {
    // The first goes alone. Whatever refuses it would refuse the rest, and each of those must be reported as usual.
    Spawn::replay_run(run.split_first(), replay);
    let count = run.len();
    if replay.spawned.latest_was_refused() || replay.is_stopped() || !replay.world.store.has_room(count) {
        for _ in 0..count {
            Spawn::replay_run(run.split_first(), replay);
        }
        return;
    }
    replay.attempt(|replay| {
        let handles = replay.spawned.waiting();
        let mut spawned = 0;
        replay.world.spawn_each(run.map(|spawn| spawn.bundle), |entities| {
            handles[spawned..][..entities.len()].copy_from_slice(entities);
            spawned += entities.len();
        })
    });
    replay.spawned.advance(count);
    replay.count_applied(count);
}
