//! Tells whether one member's constraints close a cycle, without ordering its whole group.
//!
//! The group had no cycle before, so any new one passes through that member. It can be found by searching forwards or
//! backwards from there, and one of the two searches is nearly always short.

use super::Tree;
use super::labels::{LabelIndex, LabelUsers};
use crate::system::{Label, SystemId};
use rustc_hash::FxHashSet;

/// How many members the first, shortest searches may look at.
const FIRST_BUDGET: usize = 16;

#[derive(Clone, Copy)]
enum SearchDirection {
    ToLater,
    ToEarlier,
}

enum SearchEnd {
    Cycle,
    NoCycle,
    OutOfBudget,
}

impl Tree {
    pub(super) fn closes_cycle(&self, id: SystemId) -> bool {
        let Some(group) = self[id].parent.and_then(|parent| self[parent].group()) else { return false };
        if self.has_twin(id, &group.labels) {
            return false;
        }
        let mut budget = FIRST_BUDGET;
        loop {
            for direction in [SearchDirection::ToLater, SearchDirection::ToEarlier] {
                match self.search(id, &group.labels, direction, budget) {
                    SearchEnd::Cycle => return true,
                    SearchEnd::NoCycle => return false,
                    SearchEnd::OutOfBudget => {}
                }
            }
            budget *= 4;
        }
    }

    /// Whether an earlier member stands in the same constraints, as the systems of one phase do. A cycle through `id`
    /// would pass through that twin just as well, so there is none.
    fn has_twin(&self, id: SystemId, index: &LabelIndex) -> bool {
        let own = &self[id].labels;
        let peers = match (own.after.first(), own.before.first()) {
            (Some(label), _) => index.get(label).map(|users| &users.after),
            (None, Some(label)) => index.get(label).map(|users| &users.before),
            (None, None) => None,
        };
        let Some(&peer) = peers.into_iter().flatten().rev().find(|&&peer| peer != id) else { return false };
        let other = &self[peer].labels;
        let is_named = |label: &&Label| index.get(label).is_some_and(LabelUsers::is_named);
        own.before == other.before
            && own.after == other.after
            && own.own.iter().filter(is_named).eq(other.own.iter().filter(is_named))
    }

    fn search(&self, start: SystemId, index: &LabelIndex, direction: SearchDirection, mut budget: usize) -> SearchEnd {
        let mut waiting = vec![start];
        // Many members can lead to one list, which is then followed only once.
        let mut followed = FxHashSet::default();
        while let Some(id) = waiting.pop() {
            let labels = &self[id].labels;
            let (named, namers): (_, fn(&LabelUsers) -> &Vec<SystemId>) = match direction {
                SearchDirection::ToLater => (&labels.before, |users| &users.after),
                SearchDirection::ToEarlier => (&labels.after, |users| &users.before),
            };
            let holders = named.iter().filter_map(|label| index.get(label)).map(|users| &users.holders);
            let naming = labels.own.iter().filter_map(|label| index.get(label)).map(namers);
            for next in holders.chain(naming) {
                if next.is_empty() || !followed.insert(std::ptr::from_ref(next)) {
                    continue;
                }
                if next.len() > budget {
                    return SearchEnd::OutOfBudget;
                }
                if next.contains(&start) {
                    return SearchEnd::Cycle;
                }
                budget -= next.len();
                waiting.extend(next);
            }
        }
        SearchEnd::NoCycle
    }
}
