//! The entities that came from another shard, so that the shard learns when it can forget their global ids.
//!
//! The ids themselves are in the `Shard` singleton, where systems read them.

use super::{Effects, SideTable};
use heddle_storage::{Entity, Store};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(crate) struct Arrivals {
    living: FxHashSet<Entity>,
    /// Those despawned since [`take_despawned`](Self::take_despawned), in an order that must not reach a result.
    despawned: Vec<Entity>,
}

impl Arrivals {
    /// Notes that `entity` came from another shard. A checkpoint may also list some that have just been despawned.
    pub(crate) fn add(&mut self, entity: Entity, is_alive: bool) {
        if is_alive {
            self.living.insert(entity);
        } else {
            self.despawned.push(entity);
        }
    }

    pub(crate) fn take_despawned(&mut self) -> Vec<Entity> {
        std::mem::take(&mut self.despawned)
    }
}

impl SideTable for Arrivals {
    #[inline]
    fn holds(&self, entity: Entity) -> bool {
        !self.living.is_empty() && self.living.contains(&entity)
    }

    fn despawned(&mut self, entity: Entity, _: &mut Effects<'_>) {
        if self.holds(entity) {
            self.living.remove(&entity);
            self.despawned.push(entity);
        }
    }

    fn clear(&mut self, _: &mut Store) {
        self.despawned.extend(self.living.drain());
    }

    fn shrink(&mut self) {
        self.living.shrink_to_fit();
    }
}
