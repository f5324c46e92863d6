//! A tick's three parts: begin, any number of runs, and end.

pub(crate) mod observer;
mod steps;
mod worlds;

pub(crate) use worlds::Attachment;

use crate::base::Error;
use crate::schedule::Schedule;
use crate::schedule::program::{Program, Tiling};
use crate::schedule::tree::Presence;
use crate::system::param::Time;
use crate::system::{Part, SystemId};
use crate::world::World;
use heddle_storage::Mask;
use std::slice::from_mut;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Between,
    Ticking,
    ShutDown,
}

/// Which systems a run is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Selection {
    Mask(Mask),
    /// This node and all below it, whatever its own switches and conditions say.
    Only(SystemId),
}

/// A node's place and switches, fixed for one tick.
#[derive(Clone, Copy)]
pub(crate) struct Latched {
    id: SystemId,
    parent: Option<SystemId>,
    /// No layer if it is disabled.
    mask: Mask,
}

/// The [`Pass`](crate::borrow::Pass) of a schedule. A macro, so that it borrows only the fields that it needs.
macro_rules! pass {
    ($schedule:ident, $slot:expr, $time:expr, $observer:expr) => {
        $crate::system::Pass {
            slot: $slot,
            time: $time,
            host: &$schedule.host,
            parallel: &$schedule.parallel,
            step: $schedule.step,
            tick: $schedule.clock.ticks,
            observer: $observer,
        }
    };
}
pub(crate) use pass;

impl Schedule {
    /// Runs every system once on `world`, for a tick that stands for `delta` seconds.
    ///
    /// If a system returns an error or panics, its commands are dropped, the rest of the tick completes, and
    /// [`Error::Systems`] names it. Any other error means that nothing ran.
    pub fn tick(&mut self, world: &mut World, delta: f32) -> Result<(), Error> {
        self.whole_tick(from_mut(world), delta, Selection::Mask(Mask::ALL))
    }

    /// A tick in which only `id` runs, once: a system, or a group with all below it. Its commands are applied.
    ///
    /// It runs even if it is disabled, and without its own run conditions. A fixed-step group takes exactly one
    /// step, whatever `delta` is, and keeps its leftover.
    pub fn tick_only(&mut self, world: &mut World, id: SystemId, delta: f32) -> Result<(), Error> {
        self.tree.get(id)?;
        self.whole_tick(from_mut(world), delta, Selection::Only(id))
    }

    /// Has a fixed-step group take exactly `steps` steps, each a [tick of its own](Self::tick_only). It stops at the
    /// first tick that fails.
    pub fn step(&mut self, world: &mut World, group: SystemId, steps: u32) -> Result<(), Error> {
        self.leftover(group)?;
        let delta = self.tree.group_mut(group)?.fixed.map_or(0.0, |fixed| fixed.step);
        (0..steps).try_for_each(|_| self.tick_only(world, group, delta))
    }

    /// Does now what the next tick would do first: checks the order, sets the systems up for `world`, and runs their
    /// awake hooks. From here on their readers and collectors see what happens.
    pub fn prepare(&mut self, world: &mut World) -> Result<(), Error> {
        self.expect(Phase::Between, "prepare a schedule")?;
        self.build()?;
        self.awaken(from_mut(world));
        self.failures.report()
    }

    /// Begins a tick: applies edits and the inbox, and awakens new systems. Follow it with any number of
    /// [`run`](Self::run)s and one [`end_tick`](Self::end_tick), all on the same world.
    ///
    /// After [`Error::Systems`] the tick has begun all the same; after any other error it has not.
    pub fn begin_tick(&mut self, world: &mut World, delta: f32) -> Result<(), Error> {
        self.begin(from_mut(world), delta)?;
        self.failures.report()
    }

    /// Runs the systems whose [mask](crate::IntoSystem::mask) shares a layer with `mask`, and applies their commands.
    pub fn run(&mut self, world: &mut World, mask: Mask) -> Result<(), Error> {
        self.expect(Phase::Ticking, "run")?;
        self.run_selected(from_mut(world), Selection::Mask(mask));
        self.failures.report()
    }

    /// Ends the tick: counts it, and removes the systems that were removed during it.
    pub fn end_tick(&mut self, world: &mut World) -> Result<(), Error> {
        self.expect(Phase::Ticking, "end a tick")?;
        self.end(from_mut(world));
        self.failures.report()
    }

    #[inline]
    fn whole_tick(&mut self, worlds: &mut [World], delta: f32, selection: Selection) -> Result<(), Error> {
        self.begin(worlds, delta)?;
        self.run_selected(worlds, selection);
        self.end(worlds);
        self.failures.report()
    }

    pub(crate) fn is_ticking(&self) -> bool {
        self.phase == Phase::Ticking
    }

    #[inline]
    pub(crate) fn expect(&self, phase: Phase, action: &'static str) -> Result<(), Error> {
        let reason = match self.phase {
            current if current == phase => return Ok(()),
            Phase::Between => "no tick has begun; call `begin_tick` first",
            Phase::Ticking => "a tick is under way; call `end_tick` first",
            Phase::ShutDown => "the runtime has been shut down",
        };
        Err(Error::Lifecycle { action, reason })
    }

    pub(crate) fn close(&mut self) {
        self.phase = Phase::ShutDown;
    }

    /// Brings the program up to date with the tree.
    #[inline]
    pub(crate) fn build(&mut self) -> Result<(), Error> {
        let wanted = (self.tree.revision, if self.is_observed { Tiling::Off } else { self.tiling });
        if self.built_for != Some(wanted) {
            self.program = Program::new(&self.tree, wanted.1)?;
            self.built_for = Some(wanted);
            self.attachments.iter_mut().for_each(|attachment| attachment.gates.fit(self.program.gates));
            for node in self.tree.nodes.values_mut().filter(|node| node.presence == Presence::Arriving) {
                node.presence = Presence::Asleep;
            }
            self.has_sleepers = true;
            self.tree.touch_switches();
        }
        Ok(())
    }

    /// An error means that the tick has not begun. Failures are left to be reported.
    pub(crate) fn begin(&mut self, worlds: &mut [World], delta: f32) -> Result<(), Error> {
        self.expect(Phase::Between, "begin a tick")?;
        worlds.iter().try_for_each(World::check_open)?;
        if !(delta >= 0.0 && delta.is_finite()) {
            return Err(Error::InvalidDelta { delta });
        }
        self.detach(None);
        let number = self.time_on(worlds.first()).tick;
        self.observer.begin_tick(&mut self.tree, number);
        self.is_observed = self.observer.if_active().is_some();
        self.build().inspect_err(|_| self.observer.cancel_tick())?;

        (self.phase, self.skipped) = (Phase::Ticking, 0);
        self.time = Time { delta, leftover: 0.0, mask: Mask::ALL, ..self.time };
        self.clock.elapsed += f64::from(delta);
        self.attachments.iter_mut().for_each(|attachment| attachment.spawned.clear());
        for world in &mut *worlds {
            world.clock.begun = world.clock.ticks + 1;
            world.clock.elapsed += f64::from(delta);
            self.failures.guard("a dropped event or handler", || {
                world.sweep();
                world.bus.trim();
                Ok(())
            });
        }
        self.awaken(worlds);
        if std::mem::take(&mut self.tree.switches_changed) {
            self.selected = None;
            let latch = |id| {
                let node = &self.tree[id];
                Latched { id, parent: node.parent, mask: if node.enabled { node.mask } else { Mask::NONE } }
            };
            self.latched = self.tree.walk(self.tree.root).map(latch).collect();
        }
        worlds.iter_mut().for_each(|world| self.open_inbox(world));
        Ok(())
    }

    #[inline]
    fn open_inbox(&mut self, world: &mut World) {
        let Some(inbox) = world.inbox.get().cloned() else { return };
        let tick = world.clock.ticks;
        inbox.set_next_tick(tick + 1);
        while let Some((key, mut buffer)) = inbox.take_due(tick) {
            if let Err(cause) = buffer.arena.replay_skipping(world, &mut Default::default(), &mut self.skipped) {
                self.failures.push(&format!("inbox buffer {key}"), cause);
            }
        }
    }

    pub(crate) fn run_selected(&mut self, worlds: &mut [World], selection: Selection) {
        if self.selected.replace(selection) != Some(selection) {
            self.select(selection);
        }
        self.time.mask = if let Selection::Mask(mask) = selection { mask } else { Mask::ALL };
        if self.is_observed {
            self.observer.begin_round(self.tree.root);
        }
        self.run_start = self.step;
        // If a tracing subscriber unwinds through here, the steps are lost, and the next tick must build them again.
        let (mut steps, built_for) = (std::mem::take(&mut self.program.steps), self.built_for.take());
        self.run_steps(&mut steps, worlds);
        (self.program.steps, self.built_for) = (steps, built_for);
    }

    /// Works out which nodes and units take part.
    fn select(&mut self, selection: Selection) {
        let run_mask = if let Selection::Mask(mask) = selection { mask } else { Mask::ALL };
        for &Latched { id, parent, mask } in &self.latched {
            let is_reached = parent.map_or(matches!(selection, Selection::Mask(_)), |parent| self.tree[parent].active);
            let node = self.tree.nodes.get_mut(&id).expect("nodes are removed only between ticks");
            node.active = node.presence == Presence::Awake
                && (selection == Selection::Only(id) || is_reached && mask.intersects(run_mask));
            let part = if node.active { Part::Runs } else { Part::Skipped };
            node.units().for_each(|unit| unit.of_mut(&mut self.tree.units).part = part);
        }
        if let Selection::Only(chosen) = selection {
            for unit in self.tree.lineage(chosen).flat_map(|id| self.tree[id].conditions.clone()).collect::<Vec<_>>() {
                unit.of_mut(&mut self.tree.units).part = Part::Waived;
            }
        }
    }

    pub(crate) fn end(&mut self, worlds: &mut [World]) {
        for world in &mut *worlds {
            world.clock.ticks += 1;
            self.edits.append(world.edits.get_mut());
        }
        self.clock.ticks += 1;
        if self.is_observed {
            self.observer.end_tick(&self.tree, &self.program, worlds.len(), self.parallel.threads());
        }
        for edit in std::mem::take(&mut self.edits) {
            // The edit gets the whole schedule, failures included.
            let mut failures = std::mem::take(&mut self.failures);
            failures.guard("a schedule edit", || edit(self));
            self.failures = failures;
        }
        if self.phase == Phase::Ticking {
            self.phase = Phase::Between;
        }
        for id in std::mem::take(&mut self.leaving) {
            self.remove_now(id);
        }
    }

    /// The time that systems are given on `world`.
    #[inline]
    pub(crate) fn time_on(&self, world: Option<&World>) -> Time {
        let clock = world.map_or(self.clock, |world| world.clock);
        Time {
            tick: clock.ticks,
            elapsed: if self.in_fixed_step { self.time.elapsed } else { clock.elapsed },
            ..self.time
        }
    }
}
