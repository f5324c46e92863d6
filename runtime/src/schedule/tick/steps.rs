//! Runs a program's steps. Each step is done on every world before the next begins.

use super::TickLog;
use super::clock::TickClock;
use super::debugger::{Actor, Debugger};
use super::observer::{Activity, Observer, observed};
use crate::parallel::Parallel;
use crate::schedule::program::{ProgramEntry, ProgramStep, Segment, StepResources, run_alone};
use crate::schedule::tree::Tree;
use crate::schedule::worlds::{KnownWorld, KnownWorlds, ProgramLayout, WorldIndex};
use crate::system::{CallPoint, Context, Gate, HookPoint, Participation, RunnableId, StepContext, SystemId};
use crate::world::World;
use heddle_storage::Singletons;

/// Borrows every part of a schedule but its program, and so can run that program's steps.
pub(super) struct StepRunner<'a> {
    pub(super) tree: &'a mut Tree,
    pub(super) known: &'a mut KnownWorlds,
    pub(super) layout: ProgramLayout,
    pub(super) host: &'a mut Singletons,
    pub(super) parallel: &'a Parallel,
    pub(super) observer: Option<&'a Observer>,
    /// Present only in a tick that it follows.
    pub(super) debugger: Option<&'a mut (dyn Debugger + 'static)>,
    pub(super) clock: &'a mut TickClock,
    pub(super) log: &'a mut TickLog,
}

impl StepRunner<'_> {
    pub(super) fn run_steps(&mut self, steps: &mut [ProgramStep], worlds: &mut [World]) {
        for step in steps {
            self.clock.begin_step();
            match step {
                ProgramStep::Jobs(segment) => self.run_segment(segment, worlds),
                ProgramStep::Alone(entry) => self.run_whole_world_system(entry, worlds),
                ProgramStep::Replay { group, recorders } => self.run_replay(*group, recorders, worlds),
                ProgramStep::Hook { node, point, behind } => self.run_hook(*node, *point, *behind, worlds),
                ProgramStep::Fixed { group, behind, steps } => self.run_fixed(*group, *behind, steps, worlds),
            }
        }
    }

    /// What the current step needs to run systems, and what is kept for each world.
    #[inline]
    fn resources(&mut self) -> (StepResources<'_>, &mut [KnownWorld]) {
        let (known, worldless) = self.known.parts();
        let context = StepContext {
            host: self.host,
            parallel: self.parallel,
            number: self.clock.step(),
            tick: self.clock.tick(),
        };
        let runnables = self.tree.runnables_mut();
        (
            StepResources { context, runnables, worldless, observer: self.observer, failures: &mut self.log.failures },
            known,
        )
    }

    /// Calls `work` for each world. With none, it calls it once, for the systems that need none.
    #[inline]
    fn on_each(&mut self, worlds: &mut [World], mut work: impl FnMut(&mut Self, Option<&mut World>, WorldIndex)) {
        for place in 0..worlds.len().max(1) {
            let index = self.known.enter(worlds.get_mut(place), self.tree, self.layout);
            work(self, worlds.get_mut(place), index);
            if let Some(world) = worlds.get_mut(place) {
                // They are taken at once, so that edits from several worlds keep the order in which they were made.
                self.log.take_edits(world);
            }
        }
    }

    #[inline]
    fn run_segment(&mut self, segment: &mut Segment, worlds: &mut [World]) {
        if self.debugger.is_some() {
            return self.run_for_debugger(segment, worlds);
        }
        if segment.prefers_side_by_side(worlds.len(), self.parallel.threads()) && self.observer.is_none() {
            return self.run_side_by_side(segment, worlds);
        }
        self.on_each(worlds, |this, world, index| {
            if let Some(observer) = this.observer {
                observer.begin_pass();
            }
            let time = this.clock.time_on(world.as_deref());
            let (mut resources, known) = this.resources();
            segment.run(&mut resources, &mut known[index.get()], world, time);
        });
    }

    #[cold]
    fn run_for_debugger(&mut self, segment: &mut Segment, worlds: &mut [World]) {
        let Some(debugger) = self.debugger.take() else { return };
        self.on_each(worlds, |this, world, index| {
            let time = this.clock.time_on(world.as_deref());
            let (mut resources, known) = this.resources();
            let mut after = |system: &str, world: &World| debugger.after(Actor::System(system), world);
            segment.run_one_by_one(&mut resources, &mut known[index.get()], world, time, &mut after);
        });
        self.debugger = Some(debugger);
    }

    fn run_side_by_side(&mut self, segment: &mut Segment, worlds: &mut [World]) {
        let mut indices = Vec::with_capacity(worlds.len());
        self.on_each(worlds, |_, _, index| indices.push(index));
        let clock = self.clock.clone();
        let (mut resources, known) = self.resources();
        segment.run_side_by_side(&mut resources, known, &indices, worlds, |world| clock.time_on(Some(world)));
    }

    fn run_whole_world_system(&mut self, entry: &ProgramEntry, worlds: &mut [World]) {
        self.on_each(worlds, |this, mut world, index| {
            let takes_part = this.tree.runnables()[entry.runnable].participation() == Participation::Runs;
            if takes_part && this.known.get_mut(index).gates().is_open(entry.behind) {
                this.call_alone(entry.runnable, CallPoint::Update, world.as_deref_mut(), index);
                if let (Some(debugger), Some(world)) = (&mut this.debugger, world) {
                    debugger.after(Actor::System(this.tree.runnables()[entry.runnable].name()), world);
                }
            }
        });
    }

    pub(super) fn call_alone(
        &mut self,
        system: RunnableId,
        point: CallPoint,
        world: Option<&mut World>,
        index: WorldIndex,
    ) {
        let time = self.clock.time_on(world.as_deref());
        let (mut resources, known) = self.resources();
        run_alone(system, point, &mut resources, &mut known[index.get()], world, time);
    }

    fn run_replay(&mut self, group: SystemId, recorders: &[RunnableId], worlds: &mut [World]) {
        let runs = |&id: &RunnableId| self.tree.runnables()[id].participation() == Participation::Runs;
        let observer = self.observer.filter(|_| recorders.iter().any(runs));
        self.on_each(worlds, |this, world, index| {
            if let Some(world) = world {
                observed(observer, Activity::Replay(group), || this.replay(recorders, world, index));
            }
        });
    }

    /// Applies the commands that `recorders` have recorded on one world.
    #[inline]
    pub(super) fn replay(&mut self, recorders: &[RunnableId], world: &mut World, index: WorldIndex) {
        let known = self.known.get_mut(index);
        for &recorder in recorders {
            let Some((state, spawned)) = known.pending_commands(recorder) else { continue };
            if let Err(cause) = state.arena.replay_skipping(world, spawned, &mut self.log.skipped_commands) {
                self.log.failures.push(self.tree.runnables()[recorder].name(), Some(world.id()), cause);
            }
            if let Some(debugger) = &mut self.debugger {
                debugger.after(Actor::CommandsOf(self.tree.runnables()[recorder].name()), world);
            }
        }
    }

    pub(super) fn is_open_anywhere(&mut self, gate: Option<Gate>, worlds: &mut [World]) -> bool {
        let mut is_open = false;
        self.on_each(worlds, |this, _, index| is_open |= this.known.get_mut(index).gates().is_open(gate));
        is_open
    }

    fn run_hook(&mut self, id: SystemId, point: HookPoint, behind: Option<Gate>, worlds: &mut [World]) {
        if !self.tree[id].active || !self.is_open_anywhere(behind, worlds) {
            return;
        }
        let time = self.clock.time_on(worlds.first());
        let (name, hook) = self.tree.hook(id, point);
        let mut context = Context::new(name, worlds, self.host, time);
        observed(self.observer, Activity::Hook(id, point), || self.log.failures.guard(name, || hook(&mut context)));
        if let Some(debugger) = &mut self.debugger {
            for world in worlds {
                debugger.after(Actor::HookOf(name), world);
            }
        }
    }
}
