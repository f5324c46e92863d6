//! Runs a program's steps. Each step is done on every world before the next begins.

use super::{Selection, pass};
use crate::schedule::Schedule;
use crate::schedule::program::{Step, run_alone};
use crate::schedule::tick::observer::{Activity, observed};
use crate::schedule::tree::{GroupNode, Kind, TickStart};
use crate::system::{CallPoint, Context, Gate, HookPoint, Part, RunnableId, SystemId, WorldIndex};
use crate::world::World;

impl Schedule {
    pub(crate) fn run_steps(&mut self, steps: &mut [Step], worlds: &mut [World]) {
        for step in steps {
            self.step += 1;
            match step {
                Step::Jobs(segment) => self.on_each(worlds, |this, world, slot| {
                    let pass =
                        pass!(this, slot, this.time_on(world.as_deref()), this.is_observed.then_some(&this.observer));
                    pass.observer.inspect(|observer| observer.begin_pass());
                    segment.run(&mut this.tree.units, world, pass, &this.attachments[slot.0].gates, &mut this.failures);
                }),
                Step::Alone(entry) => self.on_each(worlds, |this, world, slot| {
                    let pass =
                        pass!(this, slot, this.time_on(world.as_deref()), this.is_observed.then_some(&this.observer));
                    let unit = entry.unit.of_mut(&mut this.tree.units);
                    if unit.part == Part::Runs && this.attachments[slot.0].gates.is_open(entry.behind) {
                        run_alone(unit, CallPoint::Update, world, pass, &mut this.failures);
                    }
                }),
                Step::Replay { group, recorders } => self.on_each(worlds, |this, world, slot| {
                    world.into_iter().for_each(|world| this.replay(Some(*group), recorders, world, slot));
                }),
                &mut Step::Hook { node, point, behind } => self.run_hook(node, point, behind, worlds),
                Step::Fixed { group, behind, steps } => self.run_fixed(*group, *behind, steps, worlds),
            }
        }
    }

    /// Calls `work` for each world; with none, once, for the systems that need none.
    #[inline]
    fn on_each(&mut self, worlds: &mut [World], mut work: impl FnMut(&mut Self, Option<&mut World>, WorldIndex)) {
        for index in 0..worlds.len().max(1) {
            let slot = self.attach(worlds.get_mut(index));
            work(self, worlds.get_mut(index), slot);
            if let Some(edits) =
                worlds.get_mut(index).map(|world| world.edits.get_mut()).filter(|edits| !edits.is_empty())
            {
                self.edits.append(edits);
            }
        }
    }

    fn is_open_anywhere(&mut self, gate: Option<Gate>, worlds: &mut [World]) -> bool {
        let mut is_open = false;
        self.on_each(worlds, |this, _, slot| is_open |= this.attachments[slot.0].gates.is_open(gate));
        is_open
    }

    /// Applies the commands of `recorders`, which are `group`'s if it is given.
    pub(crate) fn replay(
        &mut self,
        group: Option<SystemId>,
        recorders: &[RunnableId],
        world: &mut World,
        slot: WorldIndex,
    ) {
        let any_ran = || recorders.iter().any(|unit| unit.of(&self.tree.units).part == Part::Runs);
        let observer = (self.is_observed && group.is_some() && any_ran()).then_some(&self.observer);
        observed(observer, Activity::Replay(group.unwrap_or(self.tree.root)), || {
            for unit in recorders {
                let unit = unit.of_mut(&mut self.tree.units);
                let Some(binding) = unit.bindings.get_mut(slot).filter(|binding| !binding.arena.is_empty()) else {
                    continue;
                };
                if let Err(cause) =
                    binding.arena.replay_skipping(world, &mut self.attachments[slot.0].spawned, &mut self.skipped)
                {
                    self.failures.push(&unit.name, cause);
                }
            }
        });
    }

    fn run_hook(&mut self, id: SystemId, point: HookPoint, behind: Option<Gate>, worlds: &mut [World]) {
        if !self.tree[id].active || !self.is_open_anywhere(behind, worlds) {
            return;
        }
        let time = self.time_on(worlds.first());
        let node = self.tree.nodes.get_mut(&id).expect("a planned node exists");
        let mut context = Context { name: &node.name, worlds, host: &mut self.host, time };
        let hook = || match &mut node.kind {
            Kind::System(unit) => {
                let system = unit.of_mut(&mut self.tree.units).body.instance_mut();
                system.map_or(Ok(()), |system| system.hook(point, &mut context))
            }
            Kind::Group(group) => {
                let hook = if point == HookPoint::Begin { &mut group.on_begin } else { &mut group.on_end };
                hook.as_mut().map_or(Ok(()), |hook| hook(&mut context))
            }
        };
        observed(self.is_observed.then_some(&self.observer), Activity::Hook(id, point), || {
            self.failures.guard(&node.name, hook)
        });
    }

    fn run_fixed(&mut self, group: SystemId, behind: Option<Gate>, steps: &mut [Step], worlds: &mut [World]) {
        let is_forced =
            matches!(self.selected, Some(Selection::Only(id)) if self.tree.lineage(id).any(|up| up == group));
        if !is_forced && (!self.tree[group].active || !self.is_open_anywhere(behind, worlds)) {
            return;
        }
        let (outer, was_in_step, is_active) = (self.time, self.in_fixed_step, self.tree[group].active);
        let (tick, run) = (self.clock.ticks, self.run_start);
        let Ok(GroupNode { fixed: Some(clock), tick_start, .. }) = self.tree.group_mut(group) else { return };
        let start = tick_start.filter(|start| start.tick == tick).unwrap_or(TickStart { tick, run, clock: *clock });
        let mut fixed = if start.run == run { *clock } else { start.clock };
        *tick_start = Some(TickStart { run, ..start });
        let count = if is_forced { 1 } else { fixed.advance(outer.delta) };
        for _ in 0..count {
            // If only something inside the group was chosen, the group itself takes no step.
            if is_active {
                fixed.steps_taken += 1;
                (self.time.delta, self.time.elapsed) = (fixed.step, fixed.steps_taken as f64 * f64::from(fixed.step));
                self.in_fixed_step = true;
            }
            if self.is_observed {
                self.observer.begin_round(group);
            }
            self.run_steps(steps, worlds);
        }
        (self.time, self.in_fixed_step) =
            (crate::system::param::Time { leftover: fixed.leftover(), ..outer }, was_in_step);
        self.tree.group_mut(group).into_iter().for_each(|group| group.fixed = Some(fixed));
    }
}
