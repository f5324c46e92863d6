//! Which clock a fixed-step group goes by on each world.

use super::KnownWorlds;
use crate::schedule::tree::{ClockAtTickStart, StepClock, Tree};
use crate::system::SystemId;
use crate::world::World;
use std::sync::Arc;

/// Whether the worlds have a clock each for a group that does not go by an own clock.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum StepClocks {
    /// Each world is ticked by a call of its own, so its time passes apart from the others'.
    OnePerWorld,
    /// A runtime ticks its worlds together.
    Shared,
}

const NOT_STEPPED: &str = "only a fixed-step group has a clock";

impl KnownWorlds {
    pub(crate) fn share_step_clocks(&mut self) {
        self.step_clocks = StepClocks::Shared;
    }

    /// The clock that `group` goes by on `world`. With no world, it is the latest.
    pub(crate) fn step_clock(&self, group: SystemId, tree: &Tree, world: Option<&World>) -> StepClock {
        let fixed = tree[group].fixed_step().expect(NOT_STEPPED);
        let Some(world) = world else { return fixed.latest() };
        let kept = self.find(world).and_then(|known| known.step_clocks.get(&group)).copied();
        if tree.goes_by_own_clock(group) {
            return kept.unwrap_or(fixed.initial());
        }
        if self.step_clocks == StepClocks::Shared {
            return fixed.latest();
        }
        // A new world that replaces the last one, as a new level does, goes on from where that one stopped.
        let replaces_last = self.last_stepped.strong_count() == 0;
        kept.unwrap_or(if replaces_last { fixed.latest() } else { fixed.initial() })
    }

    /// With no world, it sets the clock of every world, met or not.
    pub(crate) fn set_step_clock(&mut self, group: SystemId, tree: &mut Tree, world: Option<&World>, clock: StepClock) {
        let is_shared = self.step_clocks == StepClocks::Shared && !tree.goes_by_own_clock(group);
        let fixed = tree.fixed_step_mut(group).expect(NOT_STEPPED);
        fixed.set_latest(clock);
        if is_shared {
            return;
        }
        if let Some(world) = world {
            self.last_stepped = Arc::downgrade(&world.alive);
            let index = self.index_of(Some(world));
            self.worlds[index.0].step_clocks.insert(group, clock);
        } else {
            fixed.set_initial(clock);
            for known in &mut self.worlds {
                known.step_clocks.remove(&group);
            }
        }
    }

    /// Has the moves in `tree` count. Below an own clock each world has its own clock for a group, so where the worlds
    /// shared one until the move, each goes on from that.
    pub(crate) fn follow_moves(&mut self, tree: &mut Tree) {
        for group in tree.finish_moves() {
            if self.step_clocks == StepClocks::Shared {
                let shared = tree[group].fixed_step().expect(NOT_STEPPED).latest();
                for index in self.by_id.values() {
                    self.worlds[index.0].step_clocks.insert(group, shared);
                }
            }
        }
    }

    /// Where it is kept how the clock of `group` stood on `world` when the tick first reached it.
    pub(crate) fn tick_start_mut<'a>(
        &'a mut self,
        group: SystemId,
        tree: &'a mut Tree,
        world: Option<&World>,
    ) -> &'a mut Option<ClockAtTickStart> {
        if tree.goes_by_own_clock(group) {
            let index = self.index_of(world);
            self.worlds[index.0].tick_starts.entry(group).or_default()
        } else {
            tree.fixed_step_mut(group).expect(NOT_STEPPED).tick_start_mut()
        }
    }
}
