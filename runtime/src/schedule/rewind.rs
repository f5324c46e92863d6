//! What snapshots read from a schedule and put back.

use super::Schedule;
use super::tree::{Presence, StepClock, Tree};
use super::worlds::KnownWorld;
use crate::system::{Hooked, RunnableId, SystemId};
use crate::world::World;
use heddle_storage::Stamp;

/// How far a system or group had got on one world.
#[derive(Clone, Copy)]
pub(crate) struct NodeProgress<'a> {
    pub(crate) is_awake: bool,
    /// Whether it had had its chance to run an add-world hook.
    pub(crate) has_met_world: bool,
    /// One for each of its [`Tree::recorded_runnables`]. `None` stands for one that was not bound to the world.
    pub(crate) last_runs: &'a [Option<Stamp>],
}

impl Tree {
    /// The runnables of `id` in the order that records list them. The system is first, so that a new run condition does
    /// not take its place.
    pub(crate) fn recorded_runnables(&self, id: SystemId) -> impl Iterator<Item = RunnableId> {
        self[id].system().into_iter().chain(self[id].conditions.iter().copied())
    }
}

impl Schedule {
    /// What is kept for `world`, if the schedule has met it.
    pub(crate) fn known_world(&self, world: &World) -> Option<&KnownWorld> {
        self.worlds.find(world)
    }

    /// The user's struct, if `id` is such a system.
    pub(crate) fn instance_mut(&mut self, id: SystemId) -> Option<&mut dyn Hooked> {
        self.tree.instance_mut(id)
    }

    /// The clock of `group` on `world`, if it is a fixed-step group. With no world, it is that of the latest tick.
    pub(crate) fn step_clock(&self, group: SystemId, world: Option<&World>) -> Option<StepClock> {
        self.tree[group].fixed_step()?;
        Some(self.worlds.step_clock(group, &self.tree, world))
    }

    /// Sets the clock of `group` on `world`, if it is a fixed-step group. With no world, it sets that of every world.
    pub(crate) fn set_step_clock(&mut self, group: SystemId, world: Option<&World>, clock: StepClock) {
        if self.tree[group].fixed_step().is_some() {
            self.worlds.set_step_clock(group, &mut self.tree, world, clock);
        }
    }

    /// Ends the life of the deferred handles that systems were given on `world`.
    pub(crate) fn expire_deferred(&mut self, world: &World) {
        let index = self.worlds.index_of(Some(world));
        self.worlds.get_mut(index).expire_deferred();
    }

    /// Sets the parameters of `runnable` up for `world`, unless that is done.
    pub(crate) fn bind_runnable(&mut self, runnable: RunnableId, world: &mut World) {
        self.worlds.bind(runnable, Some(world), &self.tree);
    }

    /// Puts `id` back to where it stood on `world`. The world's side of its set-up hooks is undone too, so those that
    /// had not run will run again at the next tick.
    pub(crate) fn rewind_node(&mut self, id: SystemId, world: &mut World, progress: NodeProgress<'_>) {
        let index = self.worlds.index_of(Some(world));
        for (place, runnable) in self.tree.recorded_runnables(id).enumerate() {
            match progress.last_runs.get(place).copied().flatten() {
                Some(last_run) => {
                    self.worlds.bind(runnable, Some(world), &self.tree);
                    if let Some(state) = self.worlds.get_mut(index).states_mut().get_mut(runnable) {
                        state.set_last_run(last_run);
                    }
                }
                None => self.worlds.unbind(runnable, index),
            }
        }
        let is_undone = !progress.has_met_world && self.worlds.undo_set_up(id, index);
        if is_undone
            && !progress.is_awake
            && self.tree[id].presence == Presence::Awake
            && !self.worlds.is_set_up_anywhere(id)
        {
            self.tree.set_presence(id, Presence::Asleep);
        }
    }
}
