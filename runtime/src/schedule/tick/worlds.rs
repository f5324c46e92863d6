//! The worlds that a schedule has met, and the setting up of its systems for each.

use crate::base::Error;
use crate::schedule::Schedule;
use crate::schedule::program::run_alone;
use crate::schedule::tree::Presence;
use crate::system::{CallPoint, Gates, RunnableId, SystemId, WorldIndex, WorldUse};
use crate::world::commands::Spawned;
use crate::world::{World, WorldId};
use std::sync::{Arc, Weak};

pub(crate) struct Attachment {
    /// `None` in the slot of no world, and in a slot that is free.
    pub(crate) world: Option<(WorldId, Weak<()>)>,
    /// The revision of the tree that is bound to it.
    revision: u64,
    pub(crate) gates: Gates,
    pub(crate) spawned: Spawned,
}

impl Attachment {
    pub(crate) fn vacant() -> Self {
        Self { world: None, revision: 0, gates: Gates::default(), spawned: Spawned::default() }
    }
}

impl Schedule {
    /// The slot of `world`, to which every system is then bound.
    ///
    /// It is asked for anew at each step, since user code with `&mut World` can swap one world for another.
    #[inline]
    pub(crate) fn attach(&mut self, world: Option<&mut World>) -> WorldIndex {
        let id = world.as_ref().map(|world| world.id());
        let slot = self.attachments.iter().position(|known| known.world.as_ref().map(|world| world.0) == id);
        match slot {
            Some(slot) if self.attachments[slot].revision == self.tree.revision => WorldIndex(slot),
            _ => self.bind(slot, world),
        }
    }

    #[cold]
    fn bind(&mut self, slot: Option<usize>, mut world: Option<&mut World>) -> WorldIndex {
        let slot = slot.unwrap_or_else(|| {
            let free = (1..self.attachments.len()).find(|&slot| self.attachments[slot].world.is_none());
            let slot = free.unwrap_or(self.attachments.len());
            self.attachments.resize_with(self.attachments.len().max(slot + 1), Attachment::vacant);
            self.attachments[slot].world = world.as_ref().map(|world| (world.id(), Arc::downgrade(&world.alive)));
            slot
        });
        for id in self.tree.walk(self.tree.root).collect::<Vec<_>>() {
            for unit in self.tree[id].units().collect::<Vec<_>>() {
                unit.of_mut(&mut self.tree.units).bind(WorldIndex(slot), world.as_deref_mut());
            }
        }
        self.attachments[slot].revision = self.tree.revision;
        self.attachments[slot].gates.fit(self.program.gates);
        self.has_sleepers = true;
        WorldIndex(slot)
    }

    /// The slot of `world`, if the schedule has met it.
    pub(crate) fn slot_of(&self, world: &World) -> Option<WorldIndex> {
        let is_world = |known: &Attachment| known.world.as_ref().is_some_and(|(id, _)| *id == world.id());
        self.attachments.iter().position(is_world).map(WorldIndex)
    }

    /// Ends the life of the deferred handles that systems were given on the world of `slot`.
    pub(crate) fn expire_deferred(&mut self, slot: WorldIndex) {
        self.attachments[slot.0].spawned.clear();
    }

    /// Frees what is kept for the world `leaving`, and for worlds that were dropped.
    #[inline]
    pub(crate) fn detach(&mut self, leaving: Option<WorldId>) {
        for slot in 1..self.attachments.len() {
            if self.attachments[slot]
                .world
                .as_ref()
                .is_some_and(|(id, alive)| Some(*id) == leaving || alive.strong_count() == 0)
            {
                self.attachments[slot] = Attachment::vacant();
                self.tree.units.iter_mut().flatten().for_each(|unit| unit.unbind(WorldIndex(slot)));
                self.tree
                    .nodes
                    .values_mut()
                    .for_each(|node| node.set_up_for.retain(|&other| other != WorldIndex(slot)));
                // The program caches tables by slot.
                self.tree.revision += 1;
            }
        }
    }

    /// The first thing that a system at or below `id` needs and the host lacks.
    pub(crate) fn check_all_provided(&self, id: SystemId) -> Result<(), Error> {
        self.tree.walk(id).try_for_each(|id| self.check_provided(id))
    }

    fn check_provided(&self, id: SystemId) -> Result<(), Error> {
        let node = &self.tree[id];
        for needs in node.units().map(|unit| &unit.of(&self.tree.units).needs) {
            let provided = needs.provided.iter().filter(|ty| !self.host.provides(ty.id));
            if let Some(ty) = provided.chain(needs.managers.iter().filter(|ty| !self.host.contains(ty.id))).next() {
                return Err(Error::NotProvided { system: node.name.clone(), needed: ty.name });
            }
        }
        Ok(())
    }

    /// Binds every system to `worlds`, and runs the awake and add-world hooks that are due, in tree order.
    #[inline]
    pub(crate) fn awaken(&mut self, worlds: &mut [World]) {
        if worlds.is_empty() {
            self.attach(None);
        }
        worlds.iter_mut().for_each(|world| _ = self.attach(Some(world)));
        if std::mem::take(&mut self.has_sleepers) {
            for id in self.tree.walk(self.tree.root).collect::<Vec<_>>() {
                self.awaken_node(id, worlds);
            }
        }
    }

    pub(crate) fn awaken_node(&mut self, id: SystemId, worlds: &mut [World]) {
        if self.tree[id].presence == Presence::Asleep {
            let is_worldless = |unit: RunnableId| unit.of(&self.tree.units).needs.reach == WorldUse::Nothing;
            if let Err(error) = self.check_provided(id) {
                self.tree[id].presence = Presence::Dormant;
                self.failures.guard(&self.tree[id].name, || Err(error.into()));
            } else if !worlds.is_empty() || self.tree[id].system().is_none_or(is_worldless) {
                self.tree[id].presence = Presence::Awake;
                self.set_up(id, CallPoint::Awake, worlds.first_mut());
            }
            self.tree.touch_switches();
        }
        for world in worlds {
            let slot = self.attach(Some(world));
            let node = &mut self.tree[id];
            if node.presence == Presence::Awake && !node.set_up_for.contains(&slot) {
                node.set_up_for.push(slot);
                self.set_up(id, CallPoint::AddWorld, Some(world));
            }
        }
    }

    /// Runs a system's hook for `point`, if it has one, and applies its commands.
    fn set_up(&mut self, id: SystemId, point: CallPoint, mut world: Option<&mut World>) {
        let Some(unit) = self.tree[id].system() else { return };
        if self.tree.instance(id).is_some_and(|system| system.has_setup(point)) {
            self.step += 1;
            let slot = self.attach(world.as_deref_mut());
            let pass = super::pass!(self, slot, self.time_on(world.as_deref()), None);
            run_alone(unit.of_mut(&mut self.tree.units), point, world.as_deref_mut(), pass, &mut self.failures);
            world.into_iter().for_each(|world| self.replay(None, &[unit], world, slot));
        }
    }
}
