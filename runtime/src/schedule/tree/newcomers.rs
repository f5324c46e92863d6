//! The nodes that were added and are not yet set up.

use super::{Presence, Tree};
use crate::system::SystemId;
use rustc_hash::{FxHashMap, FxHashSet};

impl Tree {
    /// Lets in the nodes that arrived during the last tick. The caller goes on to set the whole tree up.
    #[inline]
    pub(crate) fn admit_newcomers(&mut self) {
        if self.newcomers.is_empty() {
            return;
        }
        for id in std::mem::take(&mut self.newcomers) {
            if self[id].presence == Presence::Arriving {
                self.set_presence(id, Presence::Asleep);
            }
        }
        self.roster = self.roster.next();
    }

    /// Takes the nodes that were added between ticks, in tree order. Those that a tick added wait for the next one.
    pub(crate) fn take_added_between_ticks(&mut self) -> Vec<SystemId> {
        let is_added = |id: &SystemId| self.nodes[id].presence != Presence::Arriving;
        let added: FxHashSet<_> = self.newcomers.extract_if(is_added).collect();
        // A set that was once large would stay slow to walk.
        self.newcomers.shrink_to_fit();

        // For each group, how many of its members are added nodes or lie above one.
        let mut on_path = FxHashSet::default();
        let mut members_on_path = FxHashMap::<SystemId, usize>::default();
        for &id in &added {
            for above in self.lineage(id) {
                if !on_path.insert(above) {
                    break;
                }
                if let Some(parent) = self[above].parent {
                    *members_on_path.entry(parent).or_default() += 1;
                }
            }
        }

        let mut ordered = Vec::new();
        let mut waiting = vec![self.root];
        while let Some(id) = waiting.pop() {
            if added.contains(&id) {
                ordered.push(id);
            }
            // New members are mostly the last ones, so the search from the back ends early.
            let members = self[id].members().iter().rev().filter(|member| on_path.contains(member));
            waiting.extend(members.take(members_on_path.get(&id).copied().unwrap_or(0)));
        }
        ordered
    }
}
