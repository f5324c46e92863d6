//! The system parameters that read events and removals.

use crate::world::changes::events::{Log, Position};
use heddle_storage::Entity;
use std::marker::PhantomData;

/// A system parameter that gets each event of type `E` once, in the order they were delivered.
///
/// A system starts to collect events when it first meets its world: at its first tick, or at
/// [`Schedule::prepare`](crate::Schedule::prepare). Events wait until it reads them, however rarely it runs, up to
/// [a limit](crate::World::set_event_backlog). Those that a system sends arrive when its group's commands are replayed.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// struct Hit(u32);
///
/// fn tally(mut hits: Events<Hit>, mut total: ResMut<u32>) {
///     *total += hits.read().map(|hit| hit.0).sum::<u32>();
/// }
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// world.set_singleton(0u32);
/// schedule.add(Group::new("fight").add(|mut commands: Commands| commands.send(Hit(3))))?;
/// schedule.add(tally)?;
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!(*world.singleton::<u32>()?, 3);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct Events<'w, E> {
    log: &'w Log<E>,
    position: &'w Position,
    missed: u64,
}

impl<'w, E> Events<'w, E> {
    pub(crate) fn new(log: &'w Log<E>, position: &'w Position) -> Self {
        Self { log, position, missed: log.first.saturating_sub(position.get()) }
    }

    /// The unread events. All of them count as read at once.
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = &'w E> + use<'w, E> {
        let unread = self.log.unread(self.position);
        self.position.set(self.log.end());
        unread
    }

    /// How many events are unread.
    pub fn len(&self) -> usize {
        self.log.unread(self.position).len()
    }

    /// Whether no event is unread.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many events were dropped unread, for being past the limit, since an earlier run last read.
    pub fn missed(&self) -> u64 {
        self.missed
    }
}

/// A system parameter that gets each entity that lost its `T`, by removal or despawn, once and in order.
///
/// It starts and keeps its entities as [`Events`] does.
pub struct Removed<'w, T>(pub(crate) Events<'w, Entity>, pub(crate) PhantomData<fn() -> T>);

impl<'w, T> Removed<'w, T> {
    /// The unread entities. All of them count as read at once.
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = Entity> + use<'w, T> {
        self.0.read().copied()
    }

    /// How many removals are unread.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether no removal is unread.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// As [`Events::missed`].
    pub fn missed(&self) -> u64 {
        self.0.missed()
    }
}

crate::base::opaque_debug!([E] Events<'_, E>);
crate::base::opaque_debug!([T] Removed<'_, T>);
