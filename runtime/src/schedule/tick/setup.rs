//! Sets systems up for their worlds: binds them, and runs their awake and add-world hooks.

use super::steps::StepRunner;
use crate::base::Error;
use crate::schedule::Schedule;
use crate::schedule::tree::{Presence, Tree};
use crate::system::{CallPoint, SystemId};
use crate::world::World;
use heddle_storage::Singletons;

/// The first thing that the node `id` needs and `host` lacks.
fn check_provided(tree: &Tree, id: SystemId, host: &Singletons) -> Result<(), Error> {
    for runnable in tree[id].runnables() {
        let access = tree.runnables()[runnable].access();
        let value = access.provided().iter().find(|ty| !host.provides(ty.id));
        let manager = access.managers().iter().find(|ty| !host.contains(ty.id));
        if let Some(ty) = value.or(manager) {
            return Err(Error::NotProvided { system: tree[id].name.clone(), needed: ty.name });
        }
    }
    Ok(())
}

impl Schedule {
    /// The first thing that a system at or below `id` needs and the host lacks.
    pub(crate) fn check_all_provided(&self, id: SystemId) -> Result<(), Error> {
        for below in self.tree.walk(id) {
            check_provided(&self.tree, below, &self.host)?;
        }
        Ok(())
    }

    /// Lets new nodes in, binds every system to `worlds`, and runs the hooks that are due, in tree order.
    #[inline]
    pub(crate) fn set_up_all(&mut self, worlds: &mut [World]) {
        self.tree.admit_newcomers();
        let layout = self.program.layout();
        for place in 0..worlds.len().max(1) {
            let index = self.worlds.enter(worlds.get_mut(place), &self.tree, layout);
            self.worlds.get_mut(index).expire_deferred();
        }
        if self.worlds.take_need_for_setup() {
            let nodes: Vec<_> = self.tree.walk(self.tree.root()).collect();
            self.setup_runner().run_setup_hooks(&nodes, worlds);
        }
    }

    /// Sets up only the nodes that were added since the last tick ended. Everything else waits for the next tick, so
    /// that an edit between two ticks changes nothing that it does not name.
    pub(crate) fn set_up_added(&mut self, worlds: &mut [World]) {
        let nodes = self.tree.take_added_between_ticks();
        self.set_up(&nodes, worlds);
    }

    /// Sets the systems up for the last of `worlds`, which is new.
    pub(crate) fn set_up_new_world(&mut self, worlds: &mut [World]) {
        // With no world, systems that use one could not awaken. Any other sleeper waits for the next tick.
        let awakens_sleepers = worlds.len() == 1;
        let is_due = |&id: &SystemId| match self.tree[id].presence {
            Presence::Awake => true,
            Presence::Asleep => awakens_sleepers,
            Presence::Arriving | Presence::Dormant => false,
        };
        let nodes: Vec<_> = self.tree.walk(self.tree.root()).filter(is_due).collect();
        let last = worlds.len() - 1;
        self.set_up(&nodes, &mut worlds[last..]);
    }

    /// Binds `nodes` to `worlds`, and then runs their hooks that are due. So a reader hears what an earlier hook sends.
    pub(crate) fn set_up(&mut self, nodes: &[SystemId], worlds: &mut [World]) {
        for &id in nodes {
            if self.tree[id].presence == Presence::Arriving {
                self.tree.set_presence(id, Presence::Asleep);
            }
            for place in 0..worlds.len().max(1) {
                self.worlds.bind_node(id, worlds.get_mut(place), &self.tree);
            }
        }
        self.setup_runner().run_setup_hooks(nodes, worlds);
    }

    /// Set-up hooks are no part of a tick's profile.
    fn setup_runner(&mut self) -> StepRunner<'_> {
        StepRunner { observer: None, ..self.runner().0 }
    }
}

impl StepRunner<'_> {
    fn run_setup_hooks(&mut self, nodes: &[SystemId], worlds: &mut [World]) {
        for &id in nodes {
            if self.tree[id].presence == Presence::Asleep {
                self.awaken(id, worlds.first_mut());
            }
            if self.tree[id].presence != Presence::Awake {
                continue;
            }
            for world in &mut *worlds {
                let index = self.known.index_of(Some(world));
                if self.known.note_set_up(id, index) {
                    self.run_setup_hook(id, CallPoint::AddWorld, Some(world));
                }
            }
        }
    }

    /// A system that uses a world stays asleep until there is one.
    fn awaken(&mut self, id: SystemId, world: Option<&mut World>) {
        let uses_world = self.tree[id].system().is_some_and(|system| self.tree.runnables()[system].uses_world());
        if let Err(error) = check_provided(self.tree, id, self.host) {
            self.tree.set_presence(id, Presence::Dormant);
            self.log.failures.guard(&self.tree[id].name, || Err(error.into()));
        } else if world.is_some() || !uses_world {
            self.tree.set_presence(id, Presence::Awake);
            self.run_setup_hook(id, CallPoint::Awake, world);
        }
    }

    /// Runs a system's hook for `point`, if it has one, and applies its commands.
    fn run_setup_hook(&mut self, id: SystemId, point: CallPoint, mut world: Option<&mut World>) {
        let Some(system) = self.tree[id].system() else { return };
        if !self.tree.instance(id).is_some_and(|instance| instance.has_setup(point)) {
            return;
        }
        // An earlier hook may have put another world in this one's place.
        self.known.bind(system, world.as_deref_mut(), self.tree);
        let index = self.known.index_of(world.as_deref());
        self.clock.begin_step();
        self.call_alone(system, point, world.as_deref_mut(), index);
        if let Some(world) = world {
            self.replay(&[system], world, index);
        }
    }
}
