//! Builds and edits the tree of a real schedule.

use super::systems::{self, Actor};
use super::types::*;
use super::witness::Witness;
use crate::program::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, Rate, SystemConfig, SystemId, in_state};
use std::sync::Arc;

pub struct Builder {
    pub founders: Arc<[Entity]>,
    pub witness: Arc<Witness>,
    pub systems: usize,
}

pub fn id_of(schedule: &Schedule, name: &str) -> SystemId {
    if name == ROOT { schedule.root() } else { schedule.id_by_name(name).unwrap() }
}

/// The group of states is the root's first member, and the model does not count it.
fn place(group: &str, index: usize) -> usize {
    index + usize::from(group == ROOT)
}

impl Builder {
    pub fn fill(&mut self, schedule: &mut Schedule, root: &[Node]) -> Result<(), Error> {
        schedule.add_state(Phase(0))?;
        for (index, node) in root.iter().enumerate() {
            schedule.add(self.node(&member_name(ROOT, index), node, ROOT, false))?;
        }
        Ok(())
    }

    pub fn change(&mut self, schedule: &mut Schedule, change: &TreeChange<'_>) -> Result<(), Error> {
        match change {
            TreeChange::Add { name, node, group, index } => {
                let node = self.node(name, node, group, true);
                schedule.insert(id_of(schedule, group), place(group, *index), node).map(drop)
            }
            TreeChange::Remove { name } => schedule.remove(id_of(schedule, name)),
            TreeChange::Move { name, group, index } => {
                schedule.move_to(id_of(schedule, name), id_of(schedule, group), place(group, *index))
            }
        }
    }

    fn node(&mut self, name: &str, node: &Node, group: &str, repeats: bool) -> SystemConfig {
        let label = |rank: u8| format!("rank {rank} of {group}");
        let mut config = self.body(name, &node.body, repeats).named(name.to_owned()).mask(Mask::new(node.mask));
        if let Some(rank) = node.rank {
            config = config.label(label(rank));
        }
        if let Some(rank) = node.after {
            config = config.after(label(rank));
        }
        if let Some(rank) = node.before {
            config = config.before(label(rank));
        }
        match node.condition {
            None => config,
            Some(Condition::Singleton) => config.run_if(|shared: Res<Shared<0>>| !shared.0.is_multiple_of(3)),
            Some(Condition::Column) => {
                config.run_if(|all: Query<&Value<1>>| !all.iter().fold(0, |a, b| a ^ b.0).is_multiple_of(3))
            }
            Some(Condition::EvenTick) => config.run_if(|time: Time| time.tick().is_multiple_of(2)),
            Some(Condition::InFirstPhase) => config.run_if(in_state(Phase(0))),
        }
    }

    fn body(&mut self, name: &str, body: &Body, repeats: bool) -> SystemConfig {
        let name = name.to_owned();
        match *body {
            Body::System(ref script) => {
                self.systems += 1;
                let sensor = self.witness.sensor(self.systems, script.form, repeats);
                systems::build(Actor { name, script: script.clone(), founders: self.founders.clone(), sensor })
            }
            Body::Group { ref members, pace, has_end_hook } => {
                let mut group = match pace {
                    Pace::Once => Group::new(&name),
                    Pace::FixedStep => Group::new(&name).fixed_step(FIXED_STEP),
                    Pace::OwnClock => Group::new(&name).own_clock(Rate::per_second(4)),
                };
                for (index, member) in members.iter().enumerate() {
                    group =
                        group.add(self.node(&member_name(&name, index), member, &name, repeats || pace != Pace::Once));
                }
                if has_end_hook {
                    group = group.on_end(move |context| {
                        for world in context.worlds_mut() {
                            world.singleton::<Notes>()?.add(&name, vec![world.len() as u64]);
                        }
                        Ok(())
                    });
                }
                group.into_system()
            }
        }
    }
}
