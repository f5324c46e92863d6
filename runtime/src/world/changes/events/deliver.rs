//! Empties the queue of events into their handlers.

use super::handlers::Handlers;
use super::{Bus, ComponentEvent};
use crate::base::{Error, FirstPanic, PanicPayload};
use crate::world::World;
use heddle_storage::ComponentId;
use std::any::{Any, type_name};

pub(super) enum Queued {
    Component(ComponentId, ComponentEvent),
    /// The first waiting event of some channel, and the function that knows its type.
    Sent {
        name: &'static str,
        finish: fn(&mut World, Fate, &mut FirstPanic),
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Deliver,
    Drop,
}

impl Queued {
    pub(super) fn sent<E: Any>() -> Self {
        Self::Sent { name: type_name::<E>(), finish: finish_sent::<E> }
    }
}

fn finish_sent<E: Any>(world: &mut World, fate: Fate, panic: &mut FirstPanic) {
    let Some(event) = world.bus.channel_mut::<E>().and_then(|channel| channel.waiting.pop_front()) else { return };
    let id = world.id();
    if fate == Fate::Deliver {
        call_handlers(world, &event, |bus| Some(&mut bus.channel_mut::<E>()?.handlers), panic);
    }
    let is_kept = fate == Fate::Deliver && world.id() == id;
    let channel = world.bus.channel_mut::<E>().filter(|_| is_kept);
    panic.guard(|| match channel {
        Some(channel) => channel.log.push(event),
        None => drop(event),
    });
}

/// Calls those that are subscribed now. Each call may add more, so the list is found anew each time.
fn call_handlers<E>(
    world: &mut World,
    event: &E,
    find: impl Fn(&mut Bus) -> Option<&mut Handlers<E>>,
    panic: &mut FirstPanic,
) {
    let id = world.id();
    let Some(handlers) = find(&mut world.bus) else { return };
    panic.guard(|| handlers.sweep());
    for index in 0..handlers.len() {
        // A handler may have put another world in this one's place.
        if world.id() == id
            && let Some(handler) = find(&mut world.bus).and_then(|handlers| handlers.get(index))
        {
            let world = &mut *world;
            panic.guard(move || handler.call(world, event));
        }
    }
}

impl World {
    /// Delivers the queue, unless an outer call is doing so. Then resumes `panic`, or else a handler's.
    pub(crate) fn deliver_events(&mut self, panic: Option<PanicPayload>) -> Result<(), Error> {
        let mut panic = FirstPanic::from(panic);
        let mut result = Ok(());
        if !self.bus.queue.is_empty() && !self.bus.is_delivering() {
            result = self.empty_the_queue(&mut panic);
        }
        panic.resume();
        result
    }

    /// Delivers the events that wait, and as many more as the chain limit allows. Any beyond that are dropped.
    fn empty_the_queue(&mut self, panic: &mut FirstPanic) -> Result<(), Error> {
        let _delivering = self.bus.delivering.clone();
        let id = self.id();
        let limit = self.bus.chain_limit;
        let mut allowance = self.bus.queue.len().saturating_add(limit);
        let mut result = Ok(());
        // A handler may put another world in this one's place, whose queue is not this call's to empty.
        while self.id() == id
            && let Some(queued) = self.bus.queue.pop_front()
        {
            let fate = if allowance == 0 { Fate::Drop } else { Fate::Deliver };
            allowance = allowance.saturating_sub(1);
            if fate == Fate::Drop && result.is_ok() {
                result = Err(Error::EventChain { event: self.name_of(&queued), limit });
            }
            match queued {
                Queued::Sent { finish, .. } => finish(self, fate, panic),
                Queued::Component(id, event) if fate == Fate::Deliver => {
                    call_handlers(self, &event, |bus| Some(&mut bus.components.get_mut(&id)?.handlers), panic);
                }
                Queued::Component(..) => {}
            }
        }
        result
    }

    fn name_of(&self, queued: &Queued) -> &'static str {
        match *queued {
            Queued::Component(id, _) => self.store.component_type(id).name(),
            Queued::Sent { name, .. } => name,
        }
    }
}
