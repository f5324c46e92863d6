//! Makes real worlds, and reads their facts.

use super::orders::{record, spawn};
use super::types::*;
use crate::program::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{ComponentChange, Error, Scatter, Space};
use std::sync::Arc;

/// Returns the world with its founders, whose ids are the same in every world.
pub fn populated(program: &Program, number: usize) -> Result<(World, Arc<[Entity]>), Error> {
    let mut world = World::with_seed(Program::seed(number));
    world.set_singleton(Shared::<0>(0));
    world.set_singleton(Shared::<1>(0));
    world.set_singleton(Scatter::<f32>::default());
    if program.is_wrapped {
        world.set_singleton(Space::<Value<2>>::wrapped([0.0; 2], [SIDE; 2])?);
    }
    let (mut buffer, mut handles) = (CommandBuffer::new(), Vec::new());
    for &(bundle, count) in &program.population {
        handles
            .extend((0..count).map(|row| spawn(&mut buffer.commands(), bundle, Program::founding_value(number, row))));
    }
    buffer.flush(&mut world)?;
    let founders = Arc::from_iter(handles.into_iter().map(|handle| buffer.resolve(handle).unwrap()));
    for order in decorations(&founders) {
        record(&mut buffer.commands(), order);
    }
    buffer.flush(&mut world)?;
    equip(&mut world, program, Baton(None));
    Ok((world, founders))
}

/// Gives a world all that no save holds.
pub fn equip(world: &mut World, program: &Program, baton: Baton) {
    world.set_singleton(baton);
    world.set_singleton(Notes::default());
    world.set_write_tracking(program.trial.tracks_writes);
    if !program.has_handlers {
        return;
    }
    let note = |world: &World, seen| world.singleton::<Notes>().unwrap().add("handler", seen);
    world.subscribe(move |world, event: &Event| note(world, vec![event.0])).keep();
    let changes = [ComponentChange::Added, ComponentChange::Changed, ComponentChange::Removed];
    let subscription = world.subscribe_component::<Value<0>>(move |world, event| {
        let change = changes.iter().position(|&change| change == event.change).unwrap();
        note(world, vec![event.entity.to_raw(), change as u64]);
    });
    subscription.keep();
}

/// The facts of the world's own state.
pub fn facts(world: &World) -> Result<Vec<Fact>, Error> {
    let singletons = [world.singleton::<Shared<0>>()?.0, world.singleton::<Shared<1>>()?.0];
    let mut facts = vec![Fact::Singletons(singletons), Fact::Phase(world.state::<Phase>()?.0)];
    for entity in world.entities() {
        facts.push(Fact::Entity {
            id: entity.to_raw(),
            values: std::array::from_fn(|kind| with_kind!(kind, T => world.get::<T>(entity).ok().map(T::bits))),
            enabled: world.is_enabled(entity),
            mask: world.mask(entity)?.bits(),
            children: world.children(entity).map(Entity::to_raw).collect(),
        });
    }
    for tie in 0..TIES {
        with_tie!(tie, T => for (source, target, weight) in world.related::<T>().iter() {
            facts.push(Fact::Edge { tie, source: source.to_raw(), target: target.to_raw(), weight: weight.0.to_bits() });
        });
    }
    Ok(facts)
}
