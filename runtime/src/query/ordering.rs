//! Works out the order of a propagation.
//!
//! It goes in rounds, each a parallel loop. The first finds the roots, and lists their children. Each later round takes
//! the list of the one before, and walks down from each entity in it, depth first, since a tree's rows tend to lie in
//! that order. A walk that grows long lists what it has not reached for the next round. So one large tree is split over
//! the threads as well as many small ones, and where it is cut depends on the links alone.

use super::Query;
use super::collect::{Outputs, gather_rows};
use super::rows::Rows;
use crate::parallel::LoopPlan;
use crate::world::tables::visit_order::{RowVisit, VisitOrder, Walks};
use heddle_scheduler::LoopSite;
use heddle_storage::{Entity, QueryFilter, ReadOnlyData, RowId};

/// A walk has at most this many visits: enough to repay its place in a list, and few enough to even out the threads.
const LONGEST_WALK: usize = 256;
/// A walk recurses, so its depth is bounded too.
const DEEPEST_WALK: usize = 32;

impl<D: ReadOnlyData, F: QueryFilter> Query<'_, D, F> {
    /// Makes `order` list each matching row once, after that of its parent. It does little if it already does.
    pub(super) fn update_order(&self, order: &mut VisitOrder) {
        if self.is_current(order) {
            return;
        }
        order.revision = None;
        order.stretches.clear();
        order.entities.clear();
        self.view.for_each_stretch(|first, entities| {
            order.stretches.push((first, entities.len()));
            order.entities.extend_from_slice(entities);
        });

        let VisitOrder { walks, round_ends, spare, .. } = order;
        walks.visits.clear();
        walks.starts.clear();
        round_ends.clear();
        self.add_roots(walks);
        round_ends.push(walks.visits.len());
        while !walks.unreached.is_empty() {
            spare.clear();
            spare.append(&mut walks.unreached);
            self.add_round(round_ends.len(), spare, walks);
            round_ends.push(walks.visits.len());
        }
        debug_assert_eq!(order.walks.visits.len(), order.entities.len());
        order.revision = Some(self.hierarchy.revision());
    }

    /// Whether `order` was made from today's links, and from the same entities in the same rows as match now.
    fn is_current(&self, order: &VisitOrder) -> bool {
        if order.revision != Some(self.hierarchy.revision()) {
            return false;
        }
        let mut stretches = order.stretches.iter();
        let mut listed = &order.entities[..];
        let mut is_same = true;
        self.view.for_each_stretch(|first, entities| {
            is_same = is_same
                && stretches.next() == Some(&(first, entities.len()))
                && listed.split_off(..entities.len()).is_some_and(|listed| are_equal(listed, entities));
        });
        is_same && stretches.next().is_none()
    }

    /// Adds the entities whose parent does not match, and leaves their children unreached.
    fn add_roots(&self, walks: &mut Walks) {
        let find_roots = |rows: &mut Rows<'_, D, F>, walks: &mut Walks| {
            rows.for_each_entity(|entity| {
                if !self.hierarchy.parent(entity).is_some_and(|parent| self.view.contains(parent)) {
                    let row = self.view.row_of(entity).expect("its row matches");
                    walks.visits.push(RowVisit { row, parent: RowId::NONE });
                    walks.unreached.extend(self.hierarchy.children(entity));
                }
            });
        };
        match LoopPlan::new(self.parallel, LoopSite::of::<D>(), self.spanned_rows()) {
            LoopPlan::Inline(_timing) => find_roots(&mut Rows::all(self.view.read_only()), walks),
            LoopPlan::Shared(sharing) => {
                gather_rows(sharing, self.view.read_only(), 1, find_roots, |part| append(walks, part));
            }
        }
    }

    /// Adds a walk from each of `firsts` that matches. Their parents are in earlier rounds.
    fn add_round(&self, round: usize, firsts: &[Entity], walks: &mut Walks) {
        let walk_from = |firsts: &[Entity], walks: &mut Walks| {
            for &entity in firsts {
                let Some(row) = self.view.row_of(entity) else { continue };
                let parent = self.hierarchy.parent(entity).and_then(|parent| self.view.row_of(parent));
                let start = walks.visits.len();
                walks.starts.push(start);
                walks
                    .visits
                    .push(RowVisit { row, parent: parent.expect("it is listed as the child of one that matches") });
                self.walk_below(entity, row, 1, start + LONGEST_WALK, walks);
            }
        };
        // Walks get shorter from round to round, so the first few rounds each keep their own estimate of cost.
        let site = LoopSite::at((std::any::type_name::<Self>().as_ptr(), round.min(4)));
        match LoopPlan::new(self.parallel, site, firsts.len()) {
            LoopPlan::Inline(_timing) => walk_from(firsts, walks),
            LoopPlan::Shared(sharing) => {
                let run_loop = |parts: &Outputs<Walks>| {
                    sharing.run(|| (), |(), range| parts.add(range.start, |part| walk_from(&firsts[range], part)));
                };
                Outputs::gather(run_loop, |part| append(walks, part));
            }
        }
    }

    /// Adds what is below `parent` to the latest walk, until there are `most_visits` in all.
    fn walk_below(&self, parent: Entity, parent_row: RowId, depth: usize, most_visits: usize, walks: &mut Walks) {
        for child in self.hierarchy.children(parent) {
            if walks.visits.len() == most_visits || depth == DEEPEST_WALK {
                walks.unreached.push(child);
            } else if let Some(row) = self.view.row_of(child) {
                walks.visits.push(RowVisit { row, parent: parent_row });
                if self.hierarchy.has_children(child) {
                    self.walk_below(child, row, depth + 1, most_visits, walks);
                }
            }
        }
    }
}

fn append(walks: &mut Walks, mut later: Walks) {
    let offset = walks.visits.len();
    walks.starts.extend(later.starts.iter().map(|start| offset + start));
    walks.visits.append(&mut later.visits);
    walks.unreached.append(&mut later.unreached);
}

/// Compares two lists of one length. Unlike `==`, it does not stop at a difference, so it is vectorised.
fn are_equal(first: &[Entity], second: &[Entity]) -> bool {
    first.iter().zip(second).fold(0, |differing, (a, b)| differing | (a.to_raw() ^ b.to_raw())) == 0
}
