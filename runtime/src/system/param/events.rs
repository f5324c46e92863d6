//! The system parameters that read events and removals.

use super::{ReadOnlyParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::system::access::{DeclaredAccess, ReadLog, TypeKey};
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use crate::world::changes::events::{EventLog, Position};
use heddle_storage::Entity;
use heddle_storage::{Component, ComponentId, ComponentType};
use std::any::Any;
use std::marker::PhantomData;

/// A system parameter that gets each event of type `E` once, in the order they were delivered.
///
/// A system starts to collect events when it first meets its world: at its first tick, or at
/// [`Schedule::prepare`](crate::Schedule::prepare). Events wait until it reads them, however rarely it runs, up to
/// [a limit](crate::World::set_event_backlog). Those that a system sends arrive when its group's commands are replayed.
/// A system can also [drop those that come while it is skipped](crate::IntoSystem::drop_events_while_skipped).
///
/// ```
/// # use heddle_ecs::prelude::*;
/// struct Hit(u32);
///
/// fn tally(mut hits: Events<Hit>, mut total: ResMut<u32>) {
///     *total += hits.read().map(|hit| hit.0).sum::<u32>();
/// }
///
/// let mut world = World::new();
/// let mut schedule = Schedule::new();
/// world.set_singleton(0u32);
/// schedule.add(Group::new("fight").add(|mut commands: Commands| commands.send(Hit(3))))?;
/// schedule.add(tally)?;
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!(*world.singleton::<u32>()?, 3);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct Events<'w, E> {
    log: &'w EventLog<E>,
    position: &'w Position,
    missed: u64,
}

impl<'w, E> Events<'w, E> {
    fn new(log: &'w EventLog<E>, position: &'w Position) -> Self {
        Self { log, position, missed: log.missed_by(position) }
    }

    /// The unread events. All of them count as read at once, however far the iterator is taken; to leave some, use
    /// [`read_up_to`](Self::read_up_to) or [`read_next`](Self::read_next).
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = &'w E> + use<'w, E> {
        self.read_up_to(usize::MAX)
    }

    /// At most `limit` of the unread events. The rest wait for a later call or run.
    pub fn read_up_to(&mut self, limit: usize) -> impl ExactSizeIterator<Item = &'w E> + use<'w, E> {
        self.log.read(self.position, limit)
    }

    /// The next unread event. The rest wait for a later call or run.
    pub fn read_next(&mut self) -> Option<&'w E> {
        self.read_up_to(1).next()
    }

    /// The unread events, which stay unread.
    pub fn peek(&self) -> impl ExactSizeIterator<Item = &'w E> + use<'w, E> {
        self.log.unread(self.position)
    }

    /// Counts every event as read.
    pub fn clear(&mut self) {
        _ = self.read();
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
///
/// ```
/// # use heddle_ecs::prelude::*;
/// #[derive(Component)]
/// struct Shield;
/// struct Exposed(Vec<Entity>);
///
/// let (mut world, mut schedule) = (World::new(), Schedule::new());
/// world.set_singleton(Exposed(Vec::new()));
/// let knight = world.spawn(Shield);
/// schedule.add(|mut lost: Removed<Shield>, mut exposed: ResMut<Exposed>| exposed.0.extend(lost.read()))?;
/// schedule.tick(&mut world, 1.0)?;
///
/// world.remove::<Shield>(knight)?;
/// schedule.tick(&mut world, 1.0)?;
/// assert_eq!(world.singleton::<Exposed>()?.0, [knight]);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct Removed<'w, T>(Events<'w, Entity>, PhantomData<fn() -> T>);

impl<'w, T> Removed<'w, T> {
    /// The unread entities. All of them count as read at once, however far the iterator is taken.
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = Entity> + use<'w, T> {
        self.0.read().copied()
    }

    /// At most `limit` of the unread entities. The rest wait for a later call or run.
    pub fn read_up_to(&mut self, limit: usize) -> impl ExactSizeIterator<Item = Entity> + use<'w, T> {
        self.0.read_up_to(limit).copied()
    }

    /// The next unread entity. The rest wait for a later call or run.
    pub fn read_next(&mut self) -> Option<Entity> {
        self.0.read_next().copied()
    }

    /// The unread entities, which stay unread.
    pub fn peek(&self) -> impl ExactSizeIterator<Item = Entity> + use<'w, T> {
        self.0.peek().copied()
    }

    /// Counts every removal as read.
    pub fn clear(&mut self) {
        self.0.clear();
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

impl<E: Any + Send + Sync> SealedParam for Events<'_, E> {}
impl<E: Any + Send + Sync> ReadOnlyParam for Events<'_, E> {}

impl<E: Any + Send + Sync> SystemParam for Events<'_, E> {
    type Item<'w> = Events<'w, E>;
    type State = Position;

    fn declare(access: &mut DeclaredAccess) {
        access.add_reader(ReadLog::Events(TypeKey::of::<E>()));
    }

    fn init(setup: &mut Setup<'_>) -> Position {
        let position = setup.world().bus.open::<E>().log.add_reader();
        setup.keep_position(position)
    }

    #[inline]
    unsafe fn fetch<'w>(
        position: &'w mut Position,
        run: SystemRun<'w>,
        _: &mut SpareArena<'w>,
    ) -> Result<Events<'w, E>, Error> {
        let channel = run.world().bus().channel().expect("channels stay open");
        Ok(Events::new(&channel.log, position))
    }
}

impl<T: Component> SealedParam for Removed<'_, T> {}
impl<T: Component> ReadOnlyParam for Removed<'_, T> {}

impl<T: Component> SystemParam for Removed<'_, T> {
    type Item<'w> = Removed<'w, T>;
    type State = (ComponentId, Position);

    fn declare(access: &mut DeclaredAccess) {
        access.add_reader(ReadLog::Removals(ComponentType::of::<T>()));
    }

    fn init(setup: &mut Setup<'_>) -> (ComponentId, Position) {
        let (id, channel) = setup.world().component_channel(ComponentType::of::<T>());
        let position = channel.removals.add_reader();
        (id, setup.keep_position(position))
    }

    #[inline]
    unsafe fn fetch<'w>(
        (id, position): &'w mut (ComponentId, Position),
        run: SystemRun<'w>,
        _: &mut SpareArena<'w>,
    ) -> Result<Removed<'w, T>, Error> {
        let removals = &run.world().bus().components[id].removals;
        Ok(Removed(Events::new(removals, position), PhantomData))
    }
}
