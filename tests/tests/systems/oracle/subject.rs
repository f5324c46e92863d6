//! Runs a program on Heddle.

use super::program::*;
use super::systems::{self, Actor, Baton, Bits, Event, Notes, Shared, Value};
use super::witness::{Paths, Witness};
use heddle_ecs::prelude::*;
use heddle_ecs::{ComponentChange, Error, Subscription, SystemConfig};
use std::sync::Arc;

pub struct Report {
    pub facts: Vec<Fact>,
    /// Collectors' lists as they came, which no thread count may change.
    pub list_orders: Vec<Fact>,
}

struct Builder {
    founders: Arc<[Entity]>,
    notes: Notes,
    list_orders: Notes,
    witness: Arc<Witness>,
    systems: usize,
    /// Nodes, each with the tick that it sits out.
    pauses: Vec<(String, u64)>,
}

impl Builder {
    fn members(&mut self, path: &str, members: &[Node], repeats: bool) -> Vec<SystemConfig> {
        let label = |rank: u8| format!("rank {rank} of {path}");
        let configure = |(index, node): (usize, &Node)| {
            let name = format!("{path}.{index}");
            self.pauses.extend(node.disabled_in_tick.map(|tick| (name.clone(), tick)));
            let config = self.body(&name, &node.body, repeats).named(name);
            let config = config.label(label(node.rank)).mask(Mask::new(node.mask));
            let config = node.after.into_iter().fold(config, |config, rank| config.after(label(rank)));
            let config = node.before.into_iter().fold(config, |config, rank| config.before(label(rank)));
            node.condition.into_iter().fold(config, guard)
        };
        members.iter().enumerate().map(configure).collect()
    }

    fn body(&mut self, name: &str, body: &Body, repeats: bool) -> SystemConfig {
        let (name, notes) = (name.to_owned(), self.notes.clone());
        match *body {
            Body::System(ref script) => {
                self.systems += 1;
                let sensor = self.witness.sensor(self.systems, script.form, repeats);
                let (founders, list_orders) = (self.founders.clone(), self.list_orders.clone());
                systems::build(Actor { name, script: script.clone(), founders, notes, list_orders, sensor })
            }
            Body::Group { ref members, is_fixed, has_end_hook } => {
                let members = self.members(&name, members, repeats || is_fixed);
                let mut group = members.into_iter().fold(Group::new(&name), Group::add);
                if is_fixed {
                    group = group.fixed_step(FIXED_STEP);
                }
                if has_end_hook {
                    group = group.on_end(move |context| {
                        notes.add(&name, vec![context.world()?.len() as u64]);
                        Ok(())
                    });
                }
                group.into_system()
            }
        }
    }
}

fn guard(config: SystemConfig, condition: Condition) -> SystemConfig {
    match condition {
        Condition::Singleton => config.run_if(|shared: Res<Shared<0>>| !shared.0.is_multiple_of(3)),
        Condition::Column => {
            config.run_if(|all: Query<&Value<1>>| !all.iter().fold(0, |a, b| a ^ b.bits()).is_multiple_of(3))
        }
        Condition::EvenTick => config.run_if(|time: Time| time.tick().is_multiple_of(2)),
    }
}

fn populate(world: &mut World, program: &Program) -> Result<Arc<[Entity]>, Error> {
    world.set_singleton(Shared::<0>(0));
    world.set_singleton(Shared::<1>(0));
    world.set_singleton(Baton(None));
    let (mut buffer, mut handles) = (CommandBuffer::new(), Vec::new());
    for &(bundle, count) in &program.population {
        handles.extend((0..count).map(|bits| systems::spawn(&mut buffer.commands(), bundle, bits)));
    }
    buffer.flush(world)?;
    let founders = Arc::from_iter(handles.into_iter().map(|handle| buffer.resolve(handle).unwrap()));
    decorations(&founders).for_each(|order| systems::record(&mut buffer.commands(), order));
    buffer.flush(world).map(|()| founders)
}

fn subscribe(world: &mut World, notes: &Notes) -> [Subscription; 2] {
    let (of_events, of_components) = (notes.clone(), notes.clone());
    let changes = [ComponentChange::Added, ComponentChange::Changed, ComponentChange::Removed];
    [
        world.subscribe(move |_, event: &Event| of_events.add("handler", vec![event.0])),
        world.subscribe_component::<Value<0>>(move |_, event| {
            let change = changes.iter().position(|&change| change == event.change).unwrap();
            of_components.add("handler", vec![event.entity.to_raw(), change as u64]);
        }),
    ]
}

/// Systems that overlap take notes in any order, but each one's own are in order.
fn by_name(notes: &Notes) -> impl Iterator<Item = Fact> {
    let mut notes = std::mem::take(&mut *notes.0.lock().unwrap());
    notes.sort_by(|a, b| a.0.cmp(&b.0));
    notes.into_iter().map(|(name, seen)| Fact::Note(name, seen))
}

pub fn run(program: &Program, mut schedule: Schedule, paths: &mut Paths) -> Result<Report, Error> {
    let (mut world, mut facts) = (World::new(), Vec::new());
    let (founders, witness) = (populate(&mut world, program)?, Witness::new(schedule.parallel().threads()));
    let (notes, list_orders, systems, pauses) = Default::default();
    let mut builder = Builder { founders, notes, list_orders, witness, systems, pauses };
    world.set_singleton(builder.notes.clone());
    let _handlers = program.has_handlers.then(|| subscribe(&mut world, &builder.notes));
    builder.members("root", &program.root, false).into_iter().try_for_each(|member| schedule.add(member).map(drop))?;

    for (number, tick) in (0..).zip(&program.ticks) {
        for (name, pause) in &builder.pauses {
            schedule.set_enabled(schedule.id_by_name(name).unwrap(), *pause != number)?;
        }
        facts.push(Fact::Tick(number));
        schedule.begin_tick(&mut world, tick.delta)?;
        for &mask in &tick.runs {
            match schedule.run(&mut world, Mask::new(mask)) {
                Err(Error::Systems { failures, .. }) => {
                    facts.extend(failures.iter().map(|failure| Fact::Failure(failure.to_string())));
                }
                other => other?,
            }
            builder.witness.testify(paths);
        }
        schedule.end_tick(&mut world)?;

        facts.extend(by_name(&builder.notes));
        facts.push(Fact::Singletons([world.singleton::<Shared<0>>()?.0, world.singleton::<Shared<1>>()?.0]));
        facts.push(Fact::SkippedCommands(schedule.skipped_commands()));
        for entity in world.entities() {
            let values = std::array::from_fn(|kind| systems::read(&world, entity, kind));
            let (enabled, mask) = (world.is_enabled(entity), world.mask(entity)?.bits());
            facts.push(Fact::Entity { id: entity.to_raw(), values, enabled, mask });
        }
    }
    Ok(Report { facts, list_orders: by_name(&builder.list_orders).collect() })
}
