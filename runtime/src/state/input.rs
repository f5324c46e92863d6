//! A tick that may have to be taken back and run again with the same input, or another.

use super::StateError;
use crate::schedule::Schedule;
use crate::world::World;
use smallvec::SmallVec;
use std::any::Any;

impl Schedule {
    /// Runs one tick. The input is a singleton only meanwhile, so it is no part of the state. Nor is the tree of
    /// systems, so a tick that changes it is an error.
    pub(crate) fn tick_with_input<I: Any + Send + Sync>(
        &mut self,
        world: &mut World,
        delta: f32,
        input: I,
    ) -> Result<(), StateError> {
        let tick = world.tick_count();
        let systems_before: SmallVec<[_; 64]> = self.tree().walk(self.root()).collect();
        world.set_singleton(input);
        let ticked = self.tick(world, delta);
        _ = world.remove_singleton::<I>();
        if !self.tree().walk(self.root()).eq(systems_before) {
            return Err(StateError::ScheduleChanged { tick });
        }
        Ok(ticked?)
    }
}
