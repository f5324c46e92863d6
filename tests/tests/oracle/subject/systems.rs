//! Turns a script into a real system.

use super::features;
use super::orders::{record, spawn};
use super::types::*;
use super::witness::Sensor;
use crate::program::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Collected, HasSource, HasTarget, QueryFilter, SystemConfig};
use std::panic::resume_unwind;
use std::sync::Arc;

pub type IsTied = Or<(HasTarget<Weight<PLAIN>>, HasSource<Weight<CASCADING>>)>;

/// All that a system captures.
pub struct Actor {
    pub name: String,
    pub script: Script,
    pub founders: Arc<[Entity]>,
    pub sensor: Sensor,
}

impl Actor {
    pub fn visit(&self, entity: Entity, own: u64, input: u64) -> u64 {
        self.sensor.visit(entity.slot());
        self.script.value(entity.to_raw(), own, input)
    }

    fn record(&self, commands: &mut Commands, entity: Entity, value: u64) {
        self.script.order(value, entity, &self.founders).into_iter().for_each(|order| record(commands, order));
    }

    pub fn write<const KIND: Kind>(&self, entity: Entity, own: &mut Value<KIND>, input: u64) -> Result<(), String> {
        own.0 = self.visit(entity, own.0, input);
        self.row_result(entity, own.0)
    }

    pub fn row_result(&self, entity: Entity, value: u64) -> Result<(), String> {
        if self.script.fails(value) { Err(entity.to_raw().to_string()) } else { Ok(()) }
    }

    /// Turns an error into a panic if the script says so, without the panic hook's noise.
    fn escalate(&self, result: Result<(), String>) -> Result<(), String> {
        result.map_err(|cause| if self.script.panics { resume_unwind(Box::new(cause)) } else { cause })
    }

    pub fn finish(&self, time: Time) -> Result<(), String> {
        self.escalate(if self.script.fails_in(time.tick()) { Err(time.tick().to_string()) } else { Ok(()) })
    }

    pub fn filter(&self) -> Filter {
        let Narrowing { none_of, mask, includes_disabled } = self.script.narrowing;
        let filter = none_of.map_or_else(Filter::new, |kind| with_kind!(kind, T => Filter::new().none_of::<T>()));
        let filter = mask.into_iter().fold(filter, |filter, mask| filter.mask(Mask::new(mask)));
        if includes_disabled { filter.include_disabled() } else { filter }
    }
}

pub fn build(actor: Actor) -> SystemConfig {
    match (actor.script.form, actor.script.signature) {
        (Form::Observer, signature) => with_value!(SIGNATURES[signature].own, T => observer::<T>(actor)),
        (Form::Relay, _) => relay(actor),
        (Form::WholeWorld, _) => whole_world(actor),
        (Form::Feature(feature), _) => features::build(feature, actor),
        (_, 0) => over_rows::<0, 1, 2, 0, ()>(actor),
        (_, 1) => over_rows::<1, 0, 3, 1, ()>(actor),
        (_, 2) => over_rows::<0, 2, 1, 1, With<Tag<4>>>(actor),
        (_, 3) => over_rows::<0, 3, 1, 0, Without<Tag<4>>>(actor),
        (_, 4) => over_rows::<2, 1, 0, 0, Changed<Value<1>>>(actor),
        (_, 5) => over_rows::<3, 0, 2, 0, With<Tag<5>>>(actor),
        (_, 6) => over_rows::<3, 1, 0, 1, Without<Tag<5>>>(actor),
        (_, 7) => over_rows::<1, 2, 0, 1, Or<(Changed<Value<3>>, Added<Value<0>>)>>(actor),
        (_, 8) => over_rows::<2, 0, 3, 1, (Changed<Value<2>>, Without<Tag<5>>)>(actor),
        (_, 9) => over_rows::<0, 3, 2, 0, Or<(With<Tag<4>>, Without<Value<2>>)>>(actor),
        _ => over_rows::<1, 2, 0, 1, IsTied>(actor),
    }
}

fn over_rows<const OWN: Kind, const OTHER: Kind, const LOOKED_UP: Kind, const SHARED: usize, F: QueryFilter>(
    actor: Actor,
) -> SystemConfig {
    let filter = actor.filter();
    match actor.script.form {
        Form::Row => {
            let row =
                move |entity: Entity, own: &mut Value<OWN>, other: &Value<OTHER>| actor.write(entity, own, other.0);
            each(row).filter::<F>().matching(filter).into_system()
        }
        Form::RecordingRow => {
            let row = move |entity: Entity,
                            own: &mut Value<OWN>,
                            other: Option<&Value<OTHER>>,
                            lookup: Query<&Value<LOOKED_UP>>,
                            shared: Res<Shared<SHARED>>,
                            mut commands: Commands| {
                let found = lookup.get(pick(&actor.founders, own.0)).map_or(0, Value::bits);
                own.0 = actor.visit(entity, own.0, mix(other.map_or(0, Value::bits) ^ shared.0, found));
                actor.record(&mut commands, entity, own.0);
                actor.row_result(entity, own.0)
            };
            each(row).filter::<F>().matching(filter).into_system()
        }
        Form::ReadingRow => {
            let row = move |entity: Entity, own: &Value<OWN>, mut commands: Commands| {
                let value = actor.visit(entity, own.0, 0);
                actor.record(&mut commands, entity, value);
                actor.escalate(actor.row_result(entity, value))
            };
            each(row).filter::<F>().matching(filter).into_system()
        }
        Form::Loop { is_parallel } => IntoSystem::into_system(
            move |mut rows: Query<(Entity, &mut Value<OWN>, Option<&Value<OTHER>>), F>,
                  shared: Res<Shared<SHARED>>,
                  mut commands: Commands,
                  time: Time| {
                let visit = |(entity, own, other): (_, &mut Value<OWN>, Option<&_>), commands: &mut Commands| {
                    own.0 = actor.visit(entity, own.0, other.map_or(0, Value::<OTHER>::bits) ^ shared.0);
                    actor.record(commands, entity, own.0);
                };
                let mut rows = rows.reborrow().matching(&filter);
                if is_parallel {
                    rows.par_for_each_with(&mut commands, visit);
                } else {
                    rows.iter_mut().for_each(|row| visit(row, &mut commands));
                }
                actor.finish(time)
            },
        ),
        _ => IntoSystem::into_system(
            move |rows: Query<(Entity, &Value<OWN>), F>, mut shared: ResMut<Shared<SHARED>>, notes: Res<Notes>| {
                let mut gathered = Vec::new();
                rows.read_only().matching(&filter).par_collect(&mut gathered, |(entity, own)| {
                    let value = actor.visit(entity, own.0, 0);
                    _ = actor.escalate(actor.row_result(entity, value));
                    Some(value)
                });
                shared.0 = gathered.iter().copied().fold(shared.0, mix);
                notes.add(&actor.name, vec![gathered.len() as u64, shared.0]);
            },
        ),
    }
}

fn observer<T: Component>(actor: Actor) -> SystemConfig {
    IntoSystem::into_system(
        move |mut events: Events<Event>,
              mut removed: Removed<T>,
              mut collected: Collected<(With<T>, Without<Tag<4>>)>,
              notes: Res<Notes>,
              time: Time| {
            notes.add(&actor.name, events.read().map(|event| event.0).collect());
            notes.add(&actor.name, removed.read().map(Entity::to_raw).collect());
            let lists = collected.flush();
            for list in [lists.members(), lists.entered(), lists.left(), lists.changed()] {
                let mut ids = Vec::from_iter(list.iter().map(|entity| entity.to_raw()));
                notes.add_unmodelled(&actor.name, ids.clone());
                ids.sort_unstable();
                notes.add(&actor.name, ids);
            }
            actor.finish(time)
        },
    )
}

fn relay(actor: Actor) -> SystemConfig {
    IntoSystem::into_system(move |mut baton: ResMut<Baton>, mut commands: Commands, time: Time| {
        baton.0.into_iter().for_each(|found| commands.insert(found, Value::<2>(time.tick())));
        baton.0 = Some(spawn(&mut commands, 0, time.tick()));
        actor.finish(time)
    })
}

fn whole_world(actor: Actor) -> SystemConfig {
    IntoSystem::into_system(move |world: &mut World, time: Time| {
        let mut buffer = CommandBuffer::new();
        for order in actor.script.direct_orders(world.len(), &actor.founders) {
            record(&mut buffer.commands(), order);
            // An order may well miss its target; the model expects it to change nothing then.
            _ = buffer.flush(world);
        }
        actor.finish(time)
    })
}
