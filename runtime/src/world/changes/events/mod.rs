//! A world's event bus: handlers that run at once, and logs that systems read.
//!
//! Events are delivered on the owning thread, one at a time. Those that handlers raise wait in a queue, so no
//! handler is ever re-entered.

mod deliver;
mod handlers;
mod later;
mod log;

use deliver::Queued;
use handlers::Handlers;
pub use handlers::Subscription;
use later::LaterEvents;
pub(crate) use later::{AnyEvent, CloneEvent, clone_event};
pub(crate) use log::{AnyLog, EventLog, Position};

use crate::base::Error;
use crate::world::World;
use heddle_storage::{Change, Component, ComponentId, ComponentType, Entity, Interest, Note, Topic};
use rustc_hash::FxHashMap;
use std::any::{Any, TypeId};
use std::collections::VecDeque;
use std::sync::Arc;

const DEFAULT_LIMIT: usize = 1 << 20;

/// What happened to a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ComponentChange {
    /// The entity got one, and had none before.
    Added,
    /// It was replaced, or [announced](World::announce).
    Changed,
    /// It was removed, or its entity despawned.
    Removed,
}

/// What a handler of [`World::subscribe_component`] is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComponentEvent {
    /// The component's owner.
    pub entity: Entity,
    /// What happened.
    pub change: ComponentChange,
}

/// The handlers and log of one of the user's event types.
pub(crate) struct Channel<E> {
    handlers: Handlers<E>,
    /// The events that were sent and are not yet delivered.
    waiting: VecDeque<E>,
    pub(crate) log: EventLog<E>,
}

/// A [`Channel`] of any type.
pub(crate) trait AnyChannel: Any + Send + Sync {
    fn log(&self) -> &dyn AnyLog;
    fn log_mut(&mut self) -> &mut dyn AnyLog;
    fn trim(&mut self, limit: usize);
    fn sweep(&mut self);
    fn shrink(&mut self);
}

impl<E: Any + Send + Sync> AnyChannel for Channel<E> {
    fn log(&self) -> &dyn AnyLog {
        &self.log
    }

    fn log_mut(&mut self) -> &mut dyn AnyLog {
        &mut self.log
    }

    fn trim(&mut self, limit: usize) {
        self.log.trim(limit);
    }

    fn sweep(&mut self) {
        self.handlers.sweep();
    }

    fn shrink(&mut self) {
        self.waiting.shrink_to_fit();
        self.log.shrink();
    }
}

/// The handlers and removal log of one component type.
pub(crate) struct ComponentChannel {
    handlers: Handlers<ComponentEvent>,
    pub(crate) removals: EventLog<Entity>,
    _notes: Interest,
}

pub(crate) struct Bus {
    pub(crate) channels: FxHashMap<TypeId, Box<dyn AnyChannel>>,
    pub(crate) components: FxHashMap<ComponentId, ComponentChannel>,
    pub(crate) later: LaterEvents,
    queue: VecDeque<Queued>,
    /// The call that is delivering holds a clone, so even a world that a handler swaps out is released.
    delivering: Arc<()>,
    chain_limit: usize,
    backlog: usize,
}

impl Default for Bus {
    fn default() -> Self {
        Self {
            channels: FxHashMap::default(),
            components: FxHashMap::default(),
            later: LaterEvents::default(),
            queue: VecDeque::new(),
            delivering: Arc::default(),
            chain_limit: DEFAULT_LIMIT,
            backlog: DEFAULT_LIMIT,
        }
    }
}

impl Bus {
    fn is_delivering(&self) -> bool {
        Arc::strong_count(&self.delivering) > 1
    }

    pub(crate) fn channel<E: Any>(&self) -> Option<&Channel<E>> {
        (&**self.channels.get(&TypeId::of::<E>())? as &dyn Any).downcast_ref()
    }

    pub(crate) fn channel_mut<E: Any>(&mut self) -> Option<&mut Channel<E>> {
        (&mut **self.channels.get_mut(&TypeId::of::<E>())? as &mut dyn Any).downcast_mut()
    }

    /// The log of `E`, if sending an `E` now would do nothing but add it there.
    #[inline]
    pub(crate) fn log_without_handlers<E: Any>(&mut self) -> Option<&mut EventLog<E>> {
        // During a delivery, an event must wait for those that were sent before it.
        if self.is_delivering() {
            return None;
        }
        let channel = self.channel_mut::<E>()?;
        (channel.handlers.is_empty() && channel.log.has_readers()).then_some(&mut channel.log)
    }

    pub(crate) fn open<E: Any + Send + Sync>(&mut self) -> &mut Channel<E> {
        self.channels.entry(TypeId::of::<E>()).or_insert_with(|| {
            Box::new(Channel::<E> { handlers: Handlers::default(), waiting: VecDeque::new(), log: EventLog::default() })
        });
        self.channel_mut().expect("just opened")
    }

    /// Whether an `E` would reach a handler or a system.
    pub(crate) fn is_heard<E: Any>(&self) -> bool {
        self.channel::<E>().is_some_and(|channel| !channel.handlers.is_empty() || channel.log.has_readers())
    }

    #[inline]
    pub(crate) fn has_channels(&self) -> bool {
        !self.channels.is_empty()
    }

    /// Takes `event` without running a handler. Returns whether it now waits in the queue, to be delivered.
    #[inline]
    pub(crate) fn enqueue<E: Any + Send + Sync>(&mut self, event: E) -> bool {
        let delivering = self.is_delivering();
        let Some(channel) = self.channel_mut::<E>() else { return false };
        if channel.handlers.is_empty() && !delivering {
            channel.log.push(event);
            return false;
        }
        channel.waiting.push_back(event);
        self.queue.push_back(Queued::sent::<E>());
        true
    }

    pub(crate) fn has_component_handlers(&self) -> bool {
        self.components.values().any(|channel| !channel.handlers.is_empty())
    }

    pub(crate) fn handles(&self, id: ComponentId) -> bool {
        self.components.get(&id).is_some_and(|channel| !channel.handlers.is_empty())
    }

    /// Logs the removals among `notes`, and queues an event for each note that has a handler.
    pub(crate) fn raise(&mut self, notes: &[Note]) {
        for &Note { entity, change } in notes {
            let (id, change) = match change {
                Change::Added(id) => (id, ComponentChange::Added),
                Change::Replaced(id) => (id, ComponentChange::Changed),
                Change::Removed(id) => (id, ComponentChange::Removed),
                Change::Standing => continue,
            };
            let Some(channel) = self.components.get_mut(&id) else { continue };
            if change == ComponentChange::Removed {
                channel.removals.push(entity);
            }
            if !channel.handlers.is_empty() {
                self.queue.push_back(Queued::Component(id, ComponentEvent { entity, change }));
            }
        }
    }

    /// Has `reader` pass over all that it has not read, whichever log that is in.
    pub(crate) fn skip_unread(&self, reader: &Position) {
        let events = self.channels.values().map(|channel| channel.log());
        let removals = self.components.values().map(|channel| &channel.removals as &dyn AnyLog);
        if let Some(lag) = events.chain(removals).find_map(|log| log.lag(reader)) {
            reader.set(reader.get() + lag);
        }
    }

    /// Frees what every reader has seen, and what is past the limit. Called as each tick begins.
    #[inline]
    pub(crate) fn trim(&mut self) {
        for channel in self.channels.values_mut() {
            channel.trim(self.backlog);
        }
        for channel in self.components.values_mut() {
            channel.removals.trim(self.backlog);
        }
    }

    /// Frees ended subscriptions.
    #[inline]
    pub(crate) fn sweep(&mut self) {
        // A delivery walks its handlers by index.
        if !self.is_delivering() {
            for channel in self.channels.values_mut() {
                channel.sweep();
            }
            self.components.retain(|_, channel| {
                channel.handlers.sweep();
                !channel.handlers.is_empty() || channel.removals.has_readers()
            });
        }
    }

    pub(crate) fn shrink(&mut self) {
        for channel in self.channels.values_mut() {
            channel.shrink();
        }
        for channel in self.components.values_mut() {
            channel.removals.shrink();
        }
        self.queue.shrink_to_fit();
    }
}

impl World {
    /// Calls `handler` for each `E` that is sent from now on, until the subscription is dropped.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// struct Scored(u32);
    /// struct Total(u32);
    ///
    /// let mut world = World::new();
    /// world.set_singleton(Total(0));
    /// let _scoring = world.subscribe(|world, scored: &Scored| world.singleton_mut::<Total>().unwrap().0 += scored.0);
    /// world.send(Scored(42))?;
    /// assert_eq!(world.singleton::<Total>()?.0, 42);
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    pub fn subscribe<E: Any + Send + Sync>(
        &mut self,
        handler: impl FnMut(&mut World, &E) + Send + 'static,
    ) -> Subscription {
        self.bus.open().handlers.add(handler)
    }

    /// Calls `handler` each time a `T` is added, replaced, announced or removed, until the subscription is dropped.
    ///
    /// By then the operation and its hooks are done. An entity's components are announced in type-name order.
    pub fn subscribe_component<T: Component>(
        &mut self,
        mut handler: impl FnMut(&mut World, ComponentEvent) + Send + 'static,
    ) -> Subscription {
        self.component_channel(ComponentType::of::<T>()).1.handlers.add(move |world, &event| handler(world, event))
    }

    pub(crate) fn component_channel(&mut self, ty: ComponentType) -> (ComponentId, &mut ComponentChannel) {
        let id = self.store.register(ty);
        let open = || {
            let _notes = self.store.take_interest(Topic::Notes(Some(id)));
            ComponentChannel { handlers: Handlers::default(), removals: EventLog::default(), _notes }
        };
        (id, self.bus.components.entry(id).or_insert_with(open))
    }

    /// Gives `event` to its handlers, in the order they subscribed, and keeps it for systems that read
    /// [`Events`](crate::Events).
    ///
    /// With neither, it is dropped; a system starts to read at its first tick, or at
    /// [`Schedule::prepare`](crate::Schedule::prepare). Sent from a handler, it waits until earlier events are
    /// delivered.
    pub fn send<E: Any + Send + Sync>(&mut self, event: E) -> Result<(), Error> {
        if self.bus.enqueue(event) { self.deliver_events(None) } else { Ok(()) }
    }

    /// Sets how many events the handlers of one call may raise before it fails with [`Error::EventChain`]. At first,
    /// 1,048,576.
    pub fn set_event_chain_limit(&mut self, limit: usize) {
        self.bus.chain_limit = limit;
    }

    /// Sets how many events of each type, sent before the previous tick, are kept for readers that have not run. At
    /// first, 1,048,576. Removals have the same bound.
    pub fn set_event_backlog(&mut self, limit: usize) {
        self.bus.backlog = limit;
    }
}
