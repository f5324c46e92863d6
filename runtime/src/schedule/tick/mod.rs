//! A tick's three parts: begin, any number of runs, and end.

mod clock;
pub(crate) mod debugger;
mod fixed_steps;
pub(crate) mod observer;
mod setup;
mod skipped_readers;
mod steps;

pub(super) use clock::TickClock;

use super::Schedule;
use super::program::{Program, Tiling};
use super::tree::RunSelection;
use crate::base::{Error, Failures};
use crate::system::SystemId;
use crate::world::{ScheduleEdit, World};
use heddle_storage::Mask;
use std::slice::from_mut;
use steps::StepRunner;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TickPhase {
    Between,
    Ticking,
    ShutDown,
}

/// What a tick gathers as it goes: things to report, and things that must wait for its end.
#[derive(Default)]
pub(super) struct TickLog {
    pub(super) failures: Failures,
    skipped_commands: usize,
    /// Each time that a group dropped steps, with their number.
    dropped_steps: Vec<(SystemId, u64)>,
    edits: Vec<ScheduleEdit>,
    removals: Vec<SystemId>,
}

impl TickLog {
    #[inline]
    fn take_edits(&mut self, world: &mut World) {
        let edits = world.edits.get_mut();
        if !edits.is_empty() {
            self.edits.append(edits);
        }
    }

    pub(super) fn remove_at_end(&mut self, id: SystemId) {
        self.removals.push(id);
    }
}

impl Schedule {
    /// Runs every system once on `world`, for a tick that stands for `delta` seconds.
    ///
    /// If a system returns an error or panics, its commands are dropped, the rest of the tick completes, and
    /// [`Error::Systems`] names it. Any other error means that nothing ran.
    pub fn tick(&mut self, world: &mut World, delta: f32) -> Result<(), Error> {
        self.whole_tick(from_mut(world), delta, RunSelection::Mask(Mask::ALL))
    }

    /// A tick in which only `id` runs, once: a system, or a group with all below it. Its commands are applied.
    ///
    /// It runs even if it is disabled, and without its own run conditions. A fixed-step group takes exactly one
    /// step, whatever `delta` is, and keeps its leftover.
    pub fn tick_only(&mut self, world: &mut World, id: SystemId, delta: f32) -> Result<(), Error> {
        self.tree.get(id)?;
        self.whole_tick(from_mut(world), delta, RunSelection::Only(id))
    }

    /// Has a group with an own clock or a fixed step take exactly `steps` steps, each a
    /// [tick of its own](Self::tick_only). It stops at the first tick that fails.
    pub fn step(&mut self, world: &mut World, group: SystemId, steps: u32) -> Result<(), Error> {
        let delta = self.tree.fixed_step(group)?.seconds();
        for _ in 0..steps {
            self.tick_only(world, group, delta)?;
        }
        Ok(())
    }

    /// Does now what the next tick would do first: checks the order, sets the systems up for `world`, and runs their
    /// awake hooks. From here on their readers and collectors see what happens.
    pub fn prepare(&mut self, world: &mut World) -> Result<(), Error> {
        self.expect(TickPhase::Between, "prepare a schedule")?;
        self.build()?;
        self.set_up_all(from_mut(world));
        self.log.failures.report()
    }

    /// Begins a tick: applies edits and the inbox, and awakens new systems. Follow it with any number of
    /// [`run`](Self::run)s and one [`end_tick`](Self::end_tick), all on the same world.
    ///
    /// After [`Error::Systems`] the tick has begun all the same; after any other error it has not.
    pub fn begin_tick(&mut self, world: &mut World, delta: f32) -> Result<(), Error> {
        self.begin(from_mut(world), delta)?;
        self.log.failures.report()
    }

    /// Runs the systems whose [mask](crate::IntoSystem::mask) shares a layer with `mask`, and applies their commands.
    pub fn run(&mut self, world: &mut World, mask: Mask) -> Result<(), Error> {
        self.expect(TickPhase::Ticking, "run")?;
        self.run_selected(from_mut(world), RunSelection::Mask(mask));
        self.log.failures.report()
    }

    /// Ends the tick: counts it, and removes the systems that were removed during it.
    pub fn end_tick(&mut self, world: &mut World) -> Result<(), Error> {
        self.expect(TickPhase::Ticking, "end a tick")?;
        self.end(from_mut(world));
        self.log.failures.report()
    }

    /// How many commands were skipped in the latest tick, because their entity was gone or never spawned, their
    /// name was taken, the component to edit was absent, or the link would have made a cycle.
    pub fn skipped_commands(&self) -> usize {
        self.log.skipped_commands
    }

    /// How many steps `group` dropped in the latest tick, because they were more than its
    /// [`max_steps`](crate::Group::max_steps).
    pub fn dropped_steps(&self, group: SystemId) -> Result<u64, Error> {
        self.tree.fixed_step(group)?;
        let of_group = self.log.dropped_steps.iter().filter(|&&(id, _)| id == group);
        Ok(of_group.fold(0, |sum, &(_, dropped)| sum.saturating_add(dropped)))
    }

    #[inline]
    fn whole_tick(&mut self, worlds: &mut [World], delta: f32, selection: RunSelection) -> Result<(), Error> {
        self.begin(worlds, delta)?;
        self.run_selected(worlds, selection);
        self.end(worlds);
        self.log.failures.report()
    }

    pub(crate) fn is_ticking(&self) -> bool {
        self.phase == TickPhase::Ticking
    }

    /// Refuses `action` unless the schedule is in `phase`.
    #[inline]
    pub(crate) fn expect(&self, phase: TickPhase, action: &'static str) -> Result<(), Error> {
        let reason = match self.phase {
            current if current == phase => return Ok(()),
            TickPhase::Between => "no tick has begun; call `begin_tick` first",
            TickPhase::Ticking => "a tick is under way; call `end_tick` first",
            TickPhase::ShutDown => "the runtime has been shut down",
        };
        Err(Error::Lifecycle { action, reason })
    }

    /// Brings the program up to date with the tree.
    #[inline]
    pub(crate) fn build(&mut self) -> Result<(), Error> {
        let tiling =
            if self.observer.is_tracing() || self.debugger.follows_this_tick() { Tiling::Off } else { self.tiling };
        self.program.update(&self.tree, tiling)
    }

    #[inline]
    fn runner(&mut self) -> (StepRunner<'_>, &mut Program) {
        let runner = StepRunner {
            tree: &mut self.tree,
            known: &mut self.worlds,
            layout: self.program.layout(),
            host: &mut self.host,
            parallel: &self.parallel,
            observer: self.observer.if_active(),
            debugger: self.debugger.if_following(),
            clock: &mut self.clock,
            log: &mut self.log,
        };
        (runner, &mut self.program)
    }

    /// An error means that the tick has not begun. Failures are left to be reported.
    pub(crate) fn begin(&mut self, worlds: &mut [World], delta: f32) -> Result<(), Error> {
        self.expect(TickPhase::Between, "begin a tick")?;
        for world in &*worlds {
            world.check_open()?;
        }
        if !(delta >= 0.0 && delta.is_finite()) {
            return Err(Error::InvalidDelta { delta });
        }
        self.worlds.forget_dropped_worlds(worlds.len());
        self.consult_debugger(worlds);
        self.observer.begin_tick(&mut self.tree, self.clock.time_on(worlds.first()).tick());
        if self.debugger.follows_this_tick() {
            // The times of such a tick would say nothing of the program.
            self.observer.cancel_tick();
        }
        if let Err(error) = self.build() {
            self.observer.cancel_tick();
            return Err(error);
        }

        self.phase = TickPhase::Ticking;
        self.log.skipped_commands = 0;
        self.log.dropped_steps.clear();
        self.clock.begin_tick(delta);
        for world in &mut *worlds {
            world.clock.begun = world.clock.ticks + 1;
            world.clock.elapsed += f64::from(delta);
            self.log.failures.guard_on("a dropped event or handler", Some(world.id()), || {
                world.sweep();
                world.bus.trim();
                Ok(())
            });
        }
        self.set_up_all(worlds);
        self.tree.latch_switches();
        for world in worlds {
            self.send_due_events(world);
            self.open_inbox(world);
            if let Some(debugger) = self.debugger.if_following() {
                debugger.after(debugger::Actor::TickStart, world);
            }
        }
        Ok(())
    }

    #[inline]
    fn send_due_events(&mut self, world: &mut World) {
        while let Some(event) = world.bus.later.take_due(world.clock.ticks) {
            self.log.failures.guard_on("a handler of an event that was sent for this tick", Some(world.id()), || {
                Ok(event.send(world)?)
            });
        }
    }

    #[inline]
    fn open_inbox(&mut self, world: &mut World) {
        let Some(inbox) = world.inbox.get().cloned() else { return };
        let tick = world.clock.ticks;
        inbox.set_next_tick(tick + 1);
        while let Some((key, mut buffer)) = inbox.take_due(tick) {
            if let Err(cause) =
                buffer.arena.replay_skipping(world, &mut Default::default(), &mut self.log.skipped_commands)
            {
                self.log.failures.push(&format!("inbox buffer {key}"), Some(world.id()), cause);
            }
        }
    }

    pub(crate) fn run_selected(&mut self, worlds: &mut [World], selection: RunSelection) {
        self.tree.select(selection);
        self.clock.begin_run(selection.mask());
        if let Some(observer) = self.observer.if_active() {
            observer.begin_round(self.tree.root());
        }
        let (mut runner, program) = self.runner();
        runner.run_steps(program.steps_mut(), worlds);
    }

    pub(crate) fn end(&mut self, worlds: &mut [World]) {
        for world in &mut *worlds {
            if self.tree.dropping_events().len() > 0 {
                self.drop_events_of_skipped(world);
            }
            world.clock.ticks += 1;
            self.log.take_edits(world);
        }
        self.clock.end_tick();
        if self.observer.if_active().is_some() {
            self.observer.end_tick(&self.tree, &self.program, worlds.len(), self.parallel.threads());
        }
        for edit in std::mem::take(&mut self.log.edits) {
            // The edit gets the whole schedule, so the tick's failures are kept out of its reach.
            let mut failures = std::mem::take(&mut self.log.failures);
            failures.guard("a schedule edit", || edit(self));
            self.log.failures = failures;
        }
        if self.phase == TickPhase::Ticking {
            self.phase = TickPhase::Between;
        }
        self.worlds.follow_moves(&mut self.tree);
        for id in std::mem::take(&mut self.log.removals) {
            self.remove_now(id);
        }
    }
}
