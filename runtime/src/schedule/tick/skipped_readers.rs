//! Drops the events that came while their readers were skipped, for the systems that ask for that.
//!
//! It is done as a tick ends, so that nothing but the readers' positions has to last from one tick to the next.

use crate::schedule::Schedule;
use crate::system::{PerWorldState, SystemId};
use crate::world::World;

impl Schedule {
    #[cold]
    pub(super) fn drop_events_of_skipped(&self, world: &World) {
        for top in self.tree.dropping_events() {
            for id in self.tree.walk(top) {
                let node = &self.tree[id];
                for runnable in node.runnables() {
                    let Some(state) = self.worlds.state_on(runnable, world) else { continue };
                    if !state.positions().is_empty() && self.was_skipped(id, state, world) {
                        for position in state.positions() {
                            world.bus.skip_unread(position);
                        }
                    }
                }
            }
        }
    }

    /// Whether the system or run condition with `state`, which belongs to the node `id`, missed this tick because of a
    /// switch or a condition. A fixed-step group that took no step is neither.
    fn was_skipped(&self, id: SystemId, state: &PerWorldState, world: &World) -> bool {
        let tick = self.clock.tick();
        let said_no = |&condition| self.worlds.state_on(condition, world).is_some_and(|state| state.said_no_in(tick));
        let stops_it = |above| !self.tree[above].enabled || self.tree[above].conditions.iter().any(said_no);
        state.runs_in(tick) == 0 && self.tree.lineage(id).any(stops_it)
    }
}
