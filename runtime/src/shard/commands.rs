//! What a system can ask of other shards. Each command only makes a note in its world's outbox.

use super::reduction::Reduction;
use super::{Shard, ShardId};
use crate::base::{BoxError, Error};
use crate::world::World;
use crate::world::commands::{Commands, Target};
use heddle_storage::Entity;
use std::any::Any;

/// With the feature `shard`. What these send arrives before the next tick. A shard that the run lacks, or a type that
/// it cannot send, ends the run when the tick does. In a world that is no shard, the system fails.
impl Commands<'_> {
    /// Moves `entity` to shard `to`, as it is when this tick ends. It gets a new handle there, and keeps its
    /// [global id](Shard::global_id).
    ///
    /// Its saved components, name, mask and enabled flag go with it. Parent links, edges and `Entity` fields hold
    /// among entities that make the same move in the same tick. Other links and edges are removed, with their events
    /// but no cascade, and other fields become [`Entity::NULL`]. Of several moves in one tick the last counts, and a
    /// move to its own shard is none.
    pub fn migrate(&mut self, entity: impl Target, to: ShardId) {
        self.call(entity, move |world, entity| {
            post_entity(world, entity, to, |shard| shard.outbox.moves.push((entity, to)))
        });
    }

    /// Gives shard `to` a copy of `entity`, as it is when this tick ends, for the next tick only. The copy is marked
    /// [`Ghost`](super::Ghost), and holds what a [move](Self::migrate) would carry. Asking twice makes one copy.
    pub fn mirror(&mut self, entity: impl Target, to: ShardId) {
        self.call(entity, move |world, entity| {
            post_entity(world, entity, to, |shard| shard.outbox.mirrors.push((entity, to)))
        });
    }

    /// Has shard `to` [send](World::send) `event`, whose type must be registered as saved.
    pub fn send_to<E: Any + Send + Sync>(&mut self, to: ShardId, event: E) {
        self.push(move |world| {
            post(world, |shard| {
                check_addressee(shard, to)?;
                post_event(shard, Some(to), &event)
            })
        });
    }

    /// As [`send_to`](Self::send_to), for every shard, this one included.
    pub fn broadcast<E: Any + Send + Sync>(&mut self, event: E) {
        self.push(move |world| post(world, |shard| post_event(shard, None, &event)));
    }

    /// Adds `value` to the [total](Shard::total) of its type, which must be
    /// [declared](super::Sharding::reduction).
    pub fn contribute<T: Any + Send + Sync>(&mut self, value: T) {
        self.push(move |world| {
            post(world, |shard| Reduction::add(&shard.types.reductions, &mut shard.outbox.contributions, value))
        });
    }
}

/// Has `note` write to the outbox. Its error is kept there, and ends the run when the tick does.
fn post(world: &mut World, note: impl FnOnce(&mut Shard) -> Result<(), BoxError>) -> Result<(), Error> {
    let shard = world.singleton_mut::<Shard>()?;
    if let Err(error) = note(shard) {
        shard.outbox.failure.get_or_insert(error);
    }
    Ok(())
}

fn post_entity(world: &mut World, entity: Entity, to: ShardId, note: impl FnOnce(&mut Shard)) -> Result<(), Error> {
    world.check_alive(entity)?;
    post(world, |shard| {
        if shard.directory.ghosts.contains(entity) {
            return Err(
                format!("cannot send entity {entity} on, as it is a ghost; filter with `Without<Ghost>`").into()
            );
        }
        check_addressee(shard, to)?;
        note(shard);
        Ok(())
    })
}

fn post_event<E: Any>(shard: &mut Shard, to: Option<ShardId>, event: &E) -> Result<(), BoxError> {
    let mut bytes = Vec::new();
    shard.types.registry.encode_event(event, &mut bytes)?;
    shard.outbox.events.push((to, bytes.into()));
    Ok(())
}

fn check_addressee(shard: &Shard, to: ShardId) -> Result<(), BoxError> {
    let last = shard.count() - 1;
    if to.index() <= last { Ok(()) } else { Err(format!("cannot reach {to}: the shards are 0 to {last}").into()) }
}
