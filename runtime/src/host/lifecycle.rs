//! A runtime's life: startup, ticks and shutdown.

use super::Runtime;
use crate::base::{Error, SystemResult};
use crate::schedule::tick::TickPhase;
use crate::schedule::tree::RunSelection;
use crate::system::{Context, Manager};
use heddle_storage::Mask;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Life {
    New,
    Started,
    Over,
}

/// A point in a runtime's life that [hooks](Runtime::on) can run at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// First in startup, before the managers are created.
    Build,
    /// In startup, after the managers have started and before the systems awaken.
    Start,
    /// As each tick begins.
    TickBegin,
    /// Before each run of the systems. [`Time::mask`](crate::Time::mask) is the run's.
    Run,
    /// As each tick ends.
    TickEnd,
    /// First in shutdown.
    Shutdown,
}

pub(super) type ManagerHook = fn(&mut dyn Manager, &mut Context<'_>) -> SystemResult;

/// Runs `hook` on the manager `M`, which leaves the host meanwhile so that the context can lend the others.
pub(super) fn call_manager<M: Manager>(hook: ManagerHook, context: &mut Context<'_>) -> SystemResult {
    let Some(mut manager) = context.host_mut().remove::<M>() else { return Ok(()) };
    let result = catch_unwind(AssertUnwindSafe(|| hook(&mut manager, context)));
    context.host_mut().set(manager);
    result.unwrap_or_else(|payload| resume_unwind(payload))
}

/// When a hook or system fails, the call goes on to its end and then returns [`Error::Systems`]. Any other error
/// means that it did nothing.
impl Runtime {
    /// Runs the build hooks, creates and starts the managers, runs the start hooks, and awakens the systems.
    ///
    /// It is refused if a system needs what nobody provided, or the tree cannot be ordered.
    pub fn start_up(&mut self) -> Result<(), Error> {
        self.expect(Life::New, "start the runtime")?;
        self.schedule.expect(TickPhase::Between, "start the runtime")?;
        self.schedule.check_all_provided(self.schedule.root())?;
        self.schedule.build()?;
        self.life = Life::Started;
        self.run_hooks(Stage::Build, Mask::ALL);
        self.run_managers(|manager, context| manager.created(context));
        self.run_managers(|manager, context| manager.started(context));
        self.run_hooks(Stage::Start, Mask::ALL);
        self.schedule.set_up_all(self.worlds.as_mut_slice());
        self.report_failures()
    }

    /// As [`Schedule::tick`](crate::Schedule::tick), on every world.
    pub fn tick(&mut self, delta: f32) -> Result<(), Error> {
        self.begin(delta)?;
        self.run_systems(Mask::ALL);
        self.end();
        self.report_failures()
    }

    /// As [`Schedule::begin_tick`](crate::Schedule::begin_tick), on every world.
    pub fn begin_tick(&mut self, delta: f32) -> Result<(), Error> {
        self.begin(delta)?;
        self.report_failures()
    }

    /// As [`Schedule::run`](crate::Schedule::run), on every world.
    pub fn run(&mut self, mask: Mask) -> Result<(), Error> {
        self.expect(Life::Started, "run")?;
        self.schedule.expect(TickPhase::Ticking, "run")?;
        self.run_systems(mask);
        self.report_failures()
    }

    /// As [`Schedule::end_tick`](crate::Schedule::end_tick), on every world.
    pub fn end_tick(&mut self) -> Result<(), Error> {
        self.expect(Life::Started, "end a tick")?;
        self.schedule.expect(TickPhase::Ticking, "end a tick")?;
        self.end();
        self.report_failures()
    }

    /// Runs the shutdown hooks and the systems' destroy hooks, [shuts the worlds down](crate::World::shut_down), and
    /// ends and destroys the managers. Dropping a runtime that has started does the same.
    pub fn shut_down(&mut self) -> Result<(), Error> {
        self.expect(Life::Started, "shut down")?;
        self.schedule.expect(TickPhase::Between, "shut down")?;
        self.wind_up();
        self.report_failures()
    }

    fn begin(&mut self, delta: f32) -> Result<(), Error> {
        self.expect(Life::Started, "begin a tick")?;
        self.schedule.begin(self.worlds.as_mut_slice(), delta)?;
        self.run_hooks(Stage::TickBegin, Mask::ALL);
        Ok(())
    }

    fn run_systems(&mut self, mask: Mask) {
        self.run_hooks(Stage::Run, mask);
        self.schedule.run_selected(self.worlds.as_mut_slice(), RunSelection::Mask(mask));
    }

    fn end(&mut self) {
        self.run_hooks(Stage::TickEnd, Mask::ALL);
        self.schedule.end(self.worlds.as_mut_slice());
    }

    fn wind_up(&mut self) {
        self.life = Life::Over;
        self.run_hooks(Stage::Shutdown, Mask::ALL);
        self.schedule.shut_down(self.worlds.as_mut_slice());
        self.run_managers(|manager, context| manager.ended(context));
        self.run_managers(|manager, context| manager.destroyed(context));
    }

    fn run_hooks(&mut self, stage: Stage, mask: Mask) {
        let name = match stage {
            Stage::Build => "the build hook",
            Stage::Start => "the start hook",
            Stage::TickBegin => "the tick-begin hook",
            Stage::Run => "the run hook",
            Stage::TickEnd => "the tick-end hook",
            Stage::Shutdown => "the shutdown hook",
        };
        for (at, hook) in &mut self.hooks {
            if *at == stage {
                self.schedule.run_host_hook(name, self.worlds.as_mut_slice(), Some(mask), hook);
            }
        }
    }

    fn run_managers(&mut self, hook: ManagerHook) {
        for (name, call) in &self.managers {
            self.schedule.run_host_hook(name, self.worlds.as_mut_slice(), None, |context| call(hook, context));
        }
    }

    pub(super) fn report_failures(&mut self) -> Result<(), Error> {
        self.schedule.report_located(|id| self.worlds.place_among_several(id))
    }

    pub(super) fn expect(&self, life: Life, action: &'static str) -> Result<(), Error> {
        let reason = match self.life {
            current if current == life => return Ok(()),
            Life::New => "the runtime has not started; call `start_up` first",
            Life::Started => "the runtime has already started",
            Life::Over => "the runtime has been shut down",
        };
        Err(Error::Lifecycle { action, reason })
    }

    pub(super) fn expect_open(&self, action: &'static str) -> Result<(), Error> {
        if self.life == Life::Over { self.expect(Life::Started, action) } else { Ok(()) }
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if self.life == Life::Started {
            self.wind_up();
        }
    }
}
