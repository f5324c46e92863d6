//! What a runtime needs of the schedule that it owns.

use super::Schedule;
use super::tick::TickPhase;
use crate::base::{Error, SystemResult, WorldPlace};
use crate::system::Context;
use crate::system::param::Time;
use crate::world::{World, WorldId};
use heddle_storage::{Mask, Singletons};

impl Schedule {
    /// From now on, every tick is of all the worlds together.
    pub(crate) fn become_hosted(&mut self) {
        self.worlds.share_step_clocks();
    }

    /// The managers and provided values.
    pub(crate) fn host(&self) -> &Singletons {
        &self.host
    }

    pub(crate) fn host_mut(&mut self) -> &mut Singletons {
        &mut self.host
    }

    /// Runs a hook of the runtime or of a manager, and keeps its failure under `name`. It is told `mask`, or else that
    /// of the latest run.
    pub(crate) fn run_host_hook(
        &mut self,
        name: &str,
        worlds: &mut [World],
        mask: Option<Mask>,
        hook: impl FnOnce(&mut Context<'_>) -> SystemResult,
    ) {
        let time = self.clock.time_on(worlds.first());
        let time = Time { mask: mask.unwrap_or(time.mask), ..time };
        let mut context = Context::new(name, worlds, &mut self.host, time);
        self.log.failures.guard(name, || hook(&mut context));
    }

    /// Takes the failures that have gathered, each with the place of its world.
    pub(crate) fn report_located(&mut self, place_of: impl Fn(WorldId) -> Option<WorldPlace>) -> Result<(), Error> {
        self.log.failures.locate(place_of);
        self.report_failures()
    }

    /// Frees all that is kept for a world that leaves.
    pub(crate) fn forget_world(&mut self, id: WorldId) {
        self.worlds.forget_world(id);
    }

    /// Runs the systems' destroy hooks, shuts `worlds` down, and refuses ticks from then on.
    pub(crate) fn shut_down(&mut self, worlds: &mut [World]) {
        self.destroy_systems(self.tree.root());
        self.phase = TickPhase::ShutDown;
        for world in worlds {
            if !world.is_shut_down() {
                self.log.failures.guard_on("the shutdown of a world", Some(world.id()), || Ok(world.shut_down()?));
            }
        }
    }
}
