//! Hosts a whole application: several worlds under one tree, managers, and a life from startup to shutdown.

mod lifecycle;
mod rewind;
mod worlds;

pub use lifecycle::Stage;
use lifecycle::{Life, ManagerHook, call_manager};

use crate::base::{Error, SystemResult, short};
use crate::schedule::Schedule;
use crate::schedule::tick::TickPhase;
use crate::system::{Context, IntoSystem, IntoSystems, Manager, SystemId};
use crate::world::{World, WorldId};
use std::any::{Any, type_name};
use worlds::HostedWorlds;

type StageHook = Box<dyn FnMut(&mut Context<'_>) -> SystemResult + Send>;

/// Several worlds under one [`Schedule`], with managers, provided values, and a life from
/// [`start_up`](Self::start_up) to [`shut_down`](Self::shut_down).
///
/// Each system runs on every world in turn, and one that uses no world runs once. A single world needs no runtime.
///
/// ```
/// use heddle_ecs::prelude::*;
/// use heddle_ecs::{Provided, Runtime};
///
/// struct Settings { lives: u32 }
///
/// let mut runtime = Runtime::new(Schedule::new());
/// runtime.provide(Settings { lives: 3 })?;
/// let game = runtime.add_world(World::new())?;
/// runtime.add(|settings: Provided<Settings>, mut commands: Commands| commands.set_singleton(settings.lives))?;
///
/// runtime.start_up()?;
/// runtime.tick(1.0 / 60.0)?;
/// assert_eq!(*runtime.world(game)?.singleton::<u32>()?, 3);
/// runtime.shut_down()?;
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
pub struct Runtime {
    schedule: Schedule,
    worlds: HostedWorlds,
    managers: Vec<(String, fn(ManagerHook, &mut Context<'_>) -> SystemResult)>,
    hooks: Vec<(Stage, StageHook)>,
    life: Life,
}

impl Runtime {
    /// A runtime that will run `schedule`, and has no world yet.
    pub fn new(mut schedule: Schedule) -> Self {
        schedule.become_hosted();
        Self { schedule, worlds: HostedWorlds::default(), managers: Vec::new(), hooks: Vec::new(), life: Life::New }
    }

    /// Makes `value` readable by every system ([`Provided`](crate::Provided)), manager and hook ([`Context`]), and
    /// component hook ([`HookContext`](crate::HookContext)). It must come before startup, and once for each type.
    pub fn provide<T: Any + Send + Sync>(&mut self, value: T) -> Result<(), Error> {
        self.expect(Life::New, "provide a value")?;
        if self.provided::<T>().is_some() {
            return Err(Error::AlreadyProvided { provided: type_name::<T>() });
        }
        self.schedule.host_mut().provide(value);
        for world in self.worlds.iter_mut() {
            world.store.singletons.inherit(self.schedule.host());
        }
        Ok(())
    }

    /// The provided value of type `T`.
    pub fn provided<T: Any>(&self) -> Option<&T> {
        self.schedule.host().provided()
    }

    /// Adds a manager. It must come before startup, and once for each type.
    pub fn add_manager<M: Manager>(&mut self, manager: M) -> Result<(), Error> {
        self.expect(Life::New, "add a manager")?;
        if self.manager::<M>().is_some() {
            return Err(Error::AlreadyProvided { provided: type_name::<M>() });
        }
        self.schedule.host_mut().set(manager);
        self.managers.push((short(type_name::<M>()), call_manager::<M>));
        Ok(())
    }

    /// The manager of type `M`.
    pub fn manager<M: Manager>(&self) -> Option<&M> {
        self.schedule.host().get()
    }

    /// The manager of type `M`, to change.
    pub fn manager_mut<M: Manager>(&mut self) -> Option<&mut M> {
        self.schedule.host_mut().get_mut()
    }

    /// Runs `hook` at `stage`, after the hooks that it already has. A stage that has passed for good is refused.
    pub fn on(
        &mut self,
        stage: Stage,
        hook: impl FnMut(&mut Context<'_>) -> SystemResult + Send + 'static,
    ) -> Result<(), Error> {
        match stage {
            Stage::Build | Stage::Start => self.expect(Life::New, "add a hook for startup")?,
            _ => self.expect_open("add a hook")?,
        }
        self.hooks.push((stage, Box::new(hook)));
        Ok(())
    }

    /// Hosts `world`, after the others. It cannot be done in mid-tick.
    ///
    /// Once the runtime has started, add-world hooks run now. If one fails, the world is hosted all the same, under
    /// its [`World::id`].
    pub fn add_world(&mut self, mut world: World) -> Result<WorldId, Error> {
        self.schedule.expect(TickPhase::Between, "add a world")?;
        world.check_open()?;
        world.store.singletons.inherit(self.schedule.host());
        let id = world.id();
        self.worlds.push(world);
        if self.life == Life::Started {
            self.schedule.set_up_new_world(self.worlds.as_mut_slice());
        }
        self.report_failures()?;
        Ok(id)
    }

    /// Takes a world out, intact. Systems forget what they kept for it. It cannot be done in mid-tick.
    pub fn remove_world(&mut self, id: WorldId) -> Result<World, Error> {
        if self.schedule.is_ticking() {
            self.schedule.expect(TickPhase::Between, "remove a world")?;
        }
        let world = self.worlds.remove(id)?;
        self.schedule.forget_world(id);
        Ok(world)
    }

    /// The hosted world `id`.
    pub fn world(&self, id: WorldId) -> Result<&World, Error> {
        self.worlds.get(id)
    }

    /// The hosted world `id`, to change.
    pub fn world_mut(&mut self, id: WorldId) -> Result<&mut World, Error> {
        self.worlds.get_mut(id)
    }

    /// Every hosted world, in the order they were added.
    pub fn worlds(&self) -> impl ExactSizeIterator<Item = &World> {
        self.worlds.iter()
    }

    /// As [`worlds`](Self::worlds), to change.
    pub fn worlds_mut(&mut self) -> impl ExactSizeIterator<Item = &mut World> {
        self.worlds.iter_mut()
    }

    /// The tree of systems.
    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    /// Lets `edit` change the tree or its settings. Once the runtime has started, systems that it adds between ticks
    /// awaken as soon as it returns. If `edit` fails, what it has done stays, and the next call reports any failures
    /// of those systems.
    pub fn edit_schedule<T>(&mut self, edit: impl FnOnce(&mut Schedule) -> Result<T, Error>) -> Result<T, Error> {
        self.expect_open("edit the schedule")?;
        let result = edit(&mut self.schedule);
        if self.life == Life::Started && !self.schedule.is_ticking() {
            self.schedule.set_up_added(self.worlds.as_mut_slice());
        }
        let value = result?;
        self.report_failures()?;
        Ok(value)
    }

    /// As [`Schedule::add`]. Once the runtime has started, a system that needs what nobody provided is refused.
    /// One whose awake hook fails stays all the same, and [`Schedule::id_by_name`] finds it.
    pub fn add<M>(&mut self, system: impl IntoSystem<M>) -> Result<SystemId, Error> {
        Ok(self.add_all([system])?[0])
    }

    /// As [`Schedule::add_all`], and otherwise as [`add`](Self::add).
    pub fn add_all<M>(&mut self, systems: impl IntoSystems<M>) -> Result<Vec<SystemId>, Error> {
        let has_started = self.life == Life::Started;
        let check = |schedule: &Schedule, id| if has_started { schedule.check_all_provided(id) } else { Ok(()) };
        self.edit_schedule(|schedule| schedule.add_all_checked(systems.into_systems(), check))
    }
}

impl std::fmt::Debug for Runtime {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runtime")
            .field("schedule", &self.schedule)
            .field("worlds", &Vec::from_iter(self.worlds.iter()))
            .finish_non_exhaustive()
    }
}
