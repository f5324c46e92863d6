//! Changes to a schedule's tree.
//!
//! The program is rebuilt, and the switches are read, only as a tick begins. So an edit in mid-tick changes the tree
//! at once and the run only later; just removal has to wait.

use super::Schedule;
use crate::base::{Error, SystemResult};
use crate::schedule::tick::TickPhase;
use crate::schedule::tree::Presence;
use crate::system::{IntoSystem, IntoSystems, Runnable, System, SystemConfig, SystemId};
use crate::world::World;
use crate::world::commands::{CommandBuffer, Commands};
use heddle_storage::Mask;
use std::any::Any;

impl World {
    /// Has the schedule that is ticking this world, or that next does, call `edit` as that tick ends.
    ///
    /// This is how a system adds, removes or disables systems. The change shows from the following tick on. A
    /// restore or load drops the edits that still wait, unless they waited when its snapshot was taken.
    pub fn edit_schedule(&mut self, edit: impl FnOnce(&mut Schedule) -> SystemResult + Send + 'static) {
        let erased = |schedule: &mut dyn Any| edit(schedule.downcast_mut().expect("only a schedule takes the edits"));
        if self.edits.get_mut().is_empty() {
            self.lineage.edit_batch += 1;
        }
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

    /// Adds several systems or groups as the root's last members, and returns their ids. If one is refused, none is added.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// # struct Pos(f32);
    /// # impl Component for Pos {}
    /// fn steer() {}
    /// fn travel(pos: &mut Pos) { pos.0 += 1.0 }
    /// fn draw(_: Query<&Pos>) {}
    ///
    /// let mut schedule = Schedule::new();
    /// schedule.add_all((steer, each(travel), draw.named("render")))?;
    /// assert!(schedule.plan()?.order().eq(["steer", "travel", "render"]));
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    pub fn add_all<M>(&mut self, systems: impl IntoSystems<M>) -> Result<Vec<SystemId>, Error> {
        self.add_all_checked(systems.into_systems(), |_, _| Ok(()))
    }

    /// As [`Self::add_all`], but each system must also pass `check` once it is in the tree.
    pub(crate) fn add_all_checked(
        &mut self,
        systems: Vec<SystemConfig>,
        check: impl Fn(&Self, SystemId) -> Result<(), Error>,
    ) -> Result<Vec<SystemId>, Error> {
        let mut added = Vec::new();
        for system in systems {
            let result = self.add(system).and_then(|id| {
                added.push(id);
                check(self, id)
            });
            if let Err(error) = result {
                for &id in added.iter().rev() {
                    self.remove_now(id);
                }
                return Err(error);
            }
        }
        Ok(added)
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
        let moved = self.tree.relocate(id, group, index);
        if self.phase != TickPhase::Ticking {
            self.worlds.follow_moves(&mut self.tree);
        }
        moved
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

    /// As [`remove`](Self::remove), but it gives the struct system `id` back, after its destroy hook has run. It cannot
    /// be done in mid-tick, where a removed system goes on until the tick's end.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// struct Count(u32);
    /// impl System for Count {
    ///     type Params<'w> = ();
    ///
    ///     fn update(&mut self, (): ()) -> SystemResult {
    ///         self.0 += 1;
    ///         Ok(())
    ///     }
    /// }
    ///
    /// let mut schedule = Schedule::new();
    /// let id = schedule.add(Count(0))?;
    /// schedule.tick(&mut World::new(), 1.0)?;
    /// assert_eq!(schedule.take_system::<Count>(id)?.0, 1);
    /// # Ok::<(), heddle_ecs::Error>(())
    /// ```
    pub fn take_system<S: System>(&mut self, id: SystemId) -> Result<S, Error> {
        self.check_instance::<S>(id)?;
        if self.phase == TickPhase::Ticking {
            self.expect(TickPhase::Between, "take a system out")?;
        }
        self.retire(id);
        let instance = self.tree.take(id).and_then(Runnable::into_instance);
        let system = instance.and_then(|instance| instance.downcast().ok()).expect("its type was checked");
        self.report_failures()?;
        Ok(*system)
    }

    pub(super) fn remove_now(&mut self, id: SystemId) {
        if self.tree.get(id).is_ok() {
            self.retire(id);
            self.tree.remove(id);
        }
    }

    /// Runs the destroy hooks at and below `id`, and frees what is kept for those systems on each world.
    fn retire(&mut self, id: SystemId) {
        self.destroy_systems(id);
        for below in self.tree.walk(id) {
            self.worlds.forget_node(below, &self.tree);
        }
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
}
