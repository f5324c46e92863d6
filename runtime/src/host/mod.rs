//! Hosts a whole application: several worlds under one tree, managers, and a life from startup to shutdown.

mod lifecycle;
mod rewind;

pub use lifecycle::Stage;
use lifecycle::{Life, ManagerHook, call_manager};

use crate::base::{Error, SystemResult, short};
use crate::schedule::Schedule;
use crate::schedule::tick::Phase;
use crate::system::{Context, IntoSystem, Manager, SystemId};
use crate::world::{World, WorldId};
use std::any::{Any, type_name};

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
    worlds: Vec<World>,
    managers: Vec<(String, fn(ManagerHook, &mut Context<'_>) -> SystemResult)>,
    hooks: Vec<(Stage, StageHook)>,
    life: Life,
}

impl Runtime {
    /// A runtime that will run `schedule`, and has no world yet.
    pub fn new(schedule: Schedule) -> Self {
        Self { schedule, worlds: Vec::new(), managers: Vec::new(), hooks: Vec::new(), life: Life::New }
    }

    /// Makes `value` readable by every system ([`Provided`](crate::Provided)), manager and hook ([`Context`]), and
    /// component hook ([`HookContext`](crate::HookContext)). It must come before startup, and once for each type.
    pub fn provide<T: Any + Send + Sync>(&mut self, value: T) -> Result<(), Error> {
        self.expect(Life::New, "provide a value")?;
        if self.provided::<T>().is_some() {
            return Err(Error::AlreadyProvided { provided: type_name::<T>() });
        }
        self.schedule.host.provide(value);
        self.worlds.iter_mut().for_each(|world| world.store.singletons.inherit(&self.schedule.host));
        Ok(())
    }

    /// The provided value of type `T`.
    pub fn provided<T: Any>(&self) -> Option<&T> {
        self.schedule.host.provided()
    }

    /// Adds a manager. It must come before startup, and once for each type.
    pub fn add_manager<M: Manager>(&mut self, manager: M) -> Result<(), Error> {
        self.expect(Life::New, "add a manager")?;
        if self.manager::<M>().is_some() {
            return Err(Error::AlreadyProvided { provided: type_name::<M>() });
        }
        self.schedule.host.set(manager);
        self.managers.push((short(type_name::<M>()), call_manager::<M>));
        Ok(())
    }

    /// The manager of type `M`.
    pub fn manager<M: Manager>(&self) -> Option<&M> {
        self.schedule.host.get()
    }

    /// The manager of type `M`, to change.
    pub fn manager_mut<M: Manager>(&mut self) -> Option<&mut M> {
        self.schedule.host.get_mut()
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
        self.schedule.expect(Phase::Between, "add a world")?;
        world.check_open()?;
        world.store.singletons.inherit(&self.schedule.host);
        let id = world.id();
        self.worlds.push(world);
        self.settle().map(|()| id)
    }

    /// Takes a world out, intact. Systems forget what they kept for it. It cannot be done in mid-tick.
    pub fn remove_world(&mut self, id: WorldId) -> Result<World, Error> {
        if self.schedule.is_ticking() {
            self.schedule.expect(Phase::Between, "remove a world")?;
        }
        let index = self.index_of(id)?;
        self.schedule.detach(Some(id));
        Ok(self.worlds.remove(index))
    }

    fn index_of(&self, id: WorldId) -> Result<usize, Error> {
        self.worlds.iter().position(|world| world.id() == id).ok_or(Error::UnknownWorld)
    }

    /// The hosted world `id`.
    pub fn world(&self, id: WorldId) -> Result<&World, Error> {
        self.index_of(id).map(|index| &self.worlds[index])
    }

    /// The hosted world `id`, to change.
    pub fn world_mut(&mut self, id: WorldId) -> Result<&mut World, Error> {
        self.index_of(id).map(|index| &mut self.worlds[index])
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
        self.awaken();
        let value = result?;
        self.schedule.failures.report().map(|()| value)
    }

    /// As [`Schedule::add`]. Once the runtime has started, a system that needs what nobody provided is refused.
    /// One whose awake hook fails stays all the same, and [`Schedule::id_by_name`] finds it.
    pub fn add<M>(&mut self, system: impl IntoSystem<M>) -> Result<SystemId, Error> {
        let has_started = self.life == Life::Started;
        self.edit_schedule(|schedule| {
            let id = schedule.add(system)?;
            let checked = if has_started { schedule.check_all_provided(id) } else { Ok(()) };
            checked.map(|()| id).inspect_err(|_| schedule.remove_now(id))
        })
    }

    fn settle(&mut self) -> Result<(), Error> {
        self.awaken();
        self.schedule.failures.report()
    }

    /// Awakens what is new, unless it must wait for startup or for the next tick.
    fn awaken(&mut self) {
        if self.life == Life::Started && !self.schedule.is_ticking() {
            self.schedule.awaken(&mut self.worlds);
        }
    }
}

impl std::fmt::Debug for Runtime {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Runtime")
            .field("schedule", &self.schedule)
            .field("worlds", &self.worlds)
            .finish_non_exhaustive()
    }
}
