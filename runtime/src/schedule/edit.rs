//! Changes to a schedule's tree, and lookups in it.
//!
//! The program is rebuilt, and the switches are read, only as a tick begins. So an edit in mid-tick changes the tree
//! at once and the run only later; just removal has to wait.

use super::Schedule;
use crate::base::{Error, SystemResult};
use crate::schedule::tick::TickPhase;
use crate::schedule::tree::Presence;
use crate::system::{IntoSystem, System, SystemId};
use crate::world::World;
use crate::world::commands::{CommandBuffer, Commands};
use heddle_storage::Mask;
use std::any::Any;

impl World {
    /// Has the schedule that is ticking this world, or that next does, call `edit` as that tick ends.
    ///
    /// This is how a system adds, removes or disables systems. The change shows from the following tick on.
    pub fn edit_schedule(&mut self, edit: impl FnOnce(&mut Schedule) -> SystemResult + Send + 'static) {
        let erased = |schedule: &mut dyn Any| edit(schedule.downcast_mut().expect("only a schedule takes the edits"));
        self.edits.get_mut().push(Box::new(erased));
    }
}

impl Commands<'_> {
    /// Records [`World::edit_schedule`].
    pub fn edit_schedule(&mut self, edit: impl FnOnce(&mut Schedule) -> SystemResult + Send + 'static) {
        self.run(move |world| world.edit_schedule(edit));
    }
}

impl CommandBuffer {
    /// Records [`World::edit_schedule`].
    pub fn edit_schedule(&mut self, edit: impl FnOnce(&mut Schedule) -> SystemResult + Send + 'static) {
        self.commands().edit_schedule(edit);
    }
}

/// Between [`begin_tick`](Self::begin_tick) and [`end_tick`](Self::end_tick), an edit is checked at once, and takes
/// effect after that tick.
impl Schedule {
    /// The group that holds everything else. Its commands are applied at the end of each run.
    pub fn root(&self) -> SystemId {
        self.tree.root()
    }

    /// Adds a system or group as the root's last member.
    ///
    /// It is refused, and dropped, if its own parameters conflict, or if its `before` and `after` close a cycle.
    pub fn add<M>(&mut self, system: impl IntoSystem<M>) -> Result<SystemId, Error> {
        self.add_to(self.root(), system)
    }

    /// As [`add`](Self::add), to `group`.
    pub fn add_to<M>(&mut self, group: SystemId, system: impl IntoSystem<M>) -> Result<SystemId, Error> {
        self.insert(group, self.tree.get(group)?.members().len(), system)
    }

    /// As [`add`](Self::add), at the place `index` of `group`.
    pub fn insert<M>(&mut self, group: SystemId, index: usize, system: impl IntoSystem<M>) -> Result<SystemId, Error> {
        let presence = match self.phase {
            TickPhase::Between => Presence::Asleep,
            TickPhase::Ticking => Presence::Arriving,
            TickPhase::ShutDown => {
                return Err(Error::Lifecycle { action: "add a system", reason: "the runtime has been shut down" });
            }
        };
        self.tree.insert(group, index, system.into_system(), presence)
    }

    /// Moves a system or group to the place `index` of `group`, with its state.
    pub fn move_to(&mut self, id: SystemId, group: SystemId, index: usize) -> Result<(), Error> {
        self.tree.relocate(id, group, index)
    }

    /// Has `then` run after `first`, as if it had been added with `.after(first)`. Both must be in one group.
    pub fn order(&mut self, first: SystemId, then: SystemId) -> Result<(), Error> {
        self.tree.order(first, then)
    }

    /// Removes a system, or a group with all below it, running their destroy hooks in tree order.
    pub fn remove(&mut self, id: SystemId) -> Result<(), Error> {
        if self.tree.get(id)?.parent.is_none() {
            return Err(Error::WrongNode {
                node: self.tree[id].name.clone(),
                reason: "is the root, which cannot be removed",
            });
        }
        if self.phase == TickPhase::Ticking {
            self.log.remove_at_end(id);
            return Ok(());
        }
        self.remove_now(id);
        self.report_failures()
    }

    pub(crate) fn remove_now(&mut self, id: SystemId) {
        if self.tree.get(id).is_err() {
            return;
        }
        self.destroy_systems(id);
        for below in self.tree.walk(id) {
            self.worlds.forget_node(below, &self.tree);
        }
        self.tree.remove(id);
    }

    /// Runs the destroy hook of each system at or below `id` that has awakened.
    pub(super) fn destroy_systems(&mut self, id: SystemId) {
        for id in self.tree.walk(id).collect::<Vec<_>>() {
            let was_awake = self.tree[id].presence == Presence::Awake;
            self.tree.set_presence(id, Presence::Dormant);
            if was_awake && self.tree.instance(id).is_some() {
                let name = self.tree[id].name.clone();
                self.log.failures.guard(&name, || {
                    self.tree.instance_mut(id).expect("it is a struct system").destroy();
                    Ok(())
                });
            }
        }
    }

    /// Enables or disables a system, or a group with all below it. A disabled system keeps its place and state.
    pub fn set_enabled(&mut self, id: SystemId, enabled: bool) -> Result<(), Error> {
        self.tree.set_enabled(id, enabled)
    }

    /// Whether `id` is in the tree and is itself enabled, whatever its groups are.
    pub fn is_enabled(&self, id: SystemId) -> bool {
        self.tree.get(id).is_ok_and(|node| node.enabled)
    }

    /// Changes the [mask](IntoSystem::mask) of a system or group.
    pub fn set_mask(&mut self, id: SystemId, mask: Mask) -> Result<(), Error> {
        self.tree.set_mask(id, mask)
    }

    /// The name of a system or group.
    pub fn name(&self, id: SystemId) -> Result<&str, Error> {
        Ok(&self.tree.get(id)?.name)
    }

    /// The members of `group`, in tree order. A system has none.
    pub fn members(&self, group: SystemId) -> Result<&[SystemId], Error> {
        Ok(self.tree.get(group)?.members())
    }

    /// How much of a step, from 0 up to 1, a [fixed-step group](crate::Group::fixed_step) has left over, on the
    /// world that was ticked or restored last.
    pub fn leftover(&self, group: SystemId) -> Result<f32, Error> {
        let fixed = self.tree.fixed_step(group)?;
        Ok(fixed.leftover(fixed.latest()))
    }

    fn visible(&self) -> impl Iterator<Item = SystemId> {
        self.tree.walk(self.root()).filter(|&id| self.tree[id].presence != Presence::Arriving)
    }

    /// The first system or group named `name`, in tree order.
    pub fn id_by_name(&self, name: &str) -> Option<SystemId> {
        self.visible().find(|&id| self.tree[id].name == name)
    }

    /// The first system of type `S`, in tree order.
    pub fn id_by_type<S: System>(&self) -> Option<SystemId> {
        self.visible().find(|&id| self.instance::<S>(id).is_some())
    }

    fn instance<S: System>(&self, id: SystemId) -> Option<&S> {
        (self.tree.instance(id)? as &dyn Any).downcast_ref()
    }

    /// The first system of type `S`, in tree order.
    pub fn system<S: System>(&self) -> Option<&S> {
        self.instance(self.id_by_type::<S>()?)
    }

    /// The first system of type `S`, in tree order, to change.
    pub fn system_mut<S: System>(&mut self) -> Option<&mut S> {
        let id = self.id_by_type::<S>()?;
        (self.tree.instance_mut(id)? as &mut dyn Any).downcast_mut()
    }
}
