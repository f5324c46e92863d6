//! Repeats the steps of a fixed-step group as often as its clock says.

use super::steps::StepRunner;
use crate::schedule::program::ProgramStep;
use crate::schedule::tree::{ClockAtTickStart, DueSteps};
use crate::system::{Gate, SystemId};
use crate::world::World;
use std::slice::from_mut;

impl StepRunner<'_> {
    pub(super) fn run_fixed(
        &mut self,
        group: SystemId,
        behind: Option<Gate>,
        steps: &mut [ProgramStep],
        worlds: &mut [World],
    ) {
        if !self.tree.goes_by_own_clock(group) {
            return self.run_on_one_clock(group, behind, steps, worlds);
        }
        // An own clock belongs to a world, so a runtime that has none takes no steps.
        for world in worlds {
            self.run_on_one_clock(group, behind, steps, from_mut(world));
        }
    }

    /// All of `worlds` take the same steps, by the clock of the first.
    fn run_on_one_clock(
        &mut self,
        group: SystemId,
        behind: Option<Gate>,
        steps: &mut [ProgramStep],
        worlds: &mut [World],
    ) {
        let is_chosen = self.tree.is_chosen_within(group);
        // If only something inside the group was chosen, the group is not active, and itself takes no step.
        let is_active = self.tree[group].active;
        if !is_chosen && (!is_active || !self.is_open_anywhere(behind, worlds)) {
            return;
        }
        let fixed = *self.tree[group].fixed_step().expect("the program was built from this tree");
        let current = self.known.step_clock(group, self.tree, worlds.first());
        let start = self.known.tick_start_mut(group, self.tree, worlds.first());
        let mut step_clock = ClockAtTickStart::resume(start, current, self.clock.tick(), self.clock.run_start());
        let due = if is_chosen {
            DueSteps { taken: 1, dropped: 0 }
        } else {
            fixed.advance(&mut step_clock, self.clock.delta())
        };
        if due.dropped > 0 && start.is_some_and(ClockAtTickStart::is_first_run) {
            self.log.dropped_steps.push((group, due.dropped));
        }

        let outer = self.clock.run_time();
        for _ in 0..due.taken {
            if is_active {
                step_clock.steps_taken += 1;
                self.clock.begin_fixed_step(fixed.pace(), step_clock.steps_taken);
            }
            if let Some(observer) = self.observer {
                observer.begin_round(group);
            }
            self.run_steps(steps, worlds);
        }
        self.clock.leave_fixed_steps(outer, fixed.leftover(step_clock));
        self.known.set_step_clock(group, self.tree, worlds.first(), step_clock);
    }
}
