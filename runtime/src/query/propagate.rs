//! Lends each entity's item together with its parent's.
//!
//! It works in rounds, each a parallel loop. The first visits the roots, and lists their children. Each later round
//! takes the list of the one before, and walks down from each entity in it, depth first, since a tree's rows tend to lie
//! in that order. A walk that grows long lists what it has not reached for the next round. So one large tree is split
//! over the threads as well as many small ones, and where it is cut depends on the links alone.

use super::collect::{gather, gather_rows};
use super::rows::Rows;
use super::{Query, ReadItem};
use crate::parallel::Plan;
use crate::world::tables::Hierarchy;
use heddle_scheduler::LoopSite;
use heddle_storage::{Entity, PresenceFilter, QueryData, View};
use std::any::type_name;
use std::panic::Location;

/// A walk visits at most this many entities: enough to repay a place in a list, and few enough to even out the threads.
const LONGEST_WALK: usize = 256;
/// A walk recurses, so its depth is bounded too.
const DEEPEST_WALK: usize = 32;

/// Visits each matching entity after its parent, with the parent's item.
#[track_caller]
pub(super) fn propagate<D: QueryData, F: PresenceFilter, V>(query: Query<'_, D, F>, visit: V)
where
    V: for<'a> Fn(Option<ReadItem<'a, D>>, D::Item<'a>) + Sync,
{
    // Walks get shorter from round to round, so the first few rounds each keep their own estimate of cost.
    let caller = Location::caller();
    let site = |round: usize| LoopSite::at((std::ptr::from_ref(caller), type_name::<V>().as_ptr(), round.min(4)));
    let rows = query.spanned_rows();
    let Query { view, hierarchy, parallel } = query;
    let forest = Forest { view, hierarchy, visit };
    let [mut listed, mut next] = hierarchy.spare.lock().pop().unwrap_or_default();

    let entities = forest.view.read_only();
    // SAFETY: each row is given to one call, and nothing else is visited in this round.
    let visit_roots = |rows: &mut Rows<'_, _, _>, next: &mut _| unsafe { forest.visit_roots(rows, next) };
    match Plan::new(parallel, site(0), rows) {
        Plan::Inline(_timing) => visit_roots(&mut Rows::all(entities), &mut listed),
        Plan::Shared(sharing) => gather_rows(sharing, entities, 1, &mut listed, visit_roots),
    }

    let mut round = 0;
    while !listed.is_empty() {
        round += 1;
        // SAFETY: an entity is listed by the one visit of its parent, instead of being walked to, and each range of the
        // list is given to one call. The earlier rounds have ended.
        let walk_from = |starts: &[Entity], next: &mut _| unsafe { forest.walk_from(starts, next) };
        match Plan::new(parallel, site(round), listed.len()) {
            Plan::Inline(_timing) => walk_from(&listed, &mut next),
            Plan::Shared(sharing) => gather(&mut next, |lists| {
                sharing.run(|| (), |(), range| lists.add(range.start, |list| walk_from(&listed[range], list)));
            }),
        }
        listed.clear();
        std::mem::swap(&mut listed, &mut next);
    }
    // Each list goes back to the part that it played, which it has grown large enough for.
    if round % 2 == 1 {
        std::mem::swap(&mut listed, &mut next);
    }
    hierarchy.spare.lock().push([listed, next]);
}

/// The matching entities, the links between them, and the user's function.
struct Forest<'w, D: QueryData, F: PresenceFilter, V> {
    view: View<'w, D, F>,
    hierarchy: &'w Hierarchy,
    visit: V,
}

/// One walk down a tree.
struct Walk<'a> {
    visits_left: usize,
    /// The entities that it leaves to the next round. Their parents have been visited.
    next: &'a mut Vec<Entity>,
}

impl<D, F, V> Forest<'_, D, F, V>
where
    D: QueryData,
    F: PresenceFilter,
    V: for<'a> Fn(Option<ReadItem<'a, D>>, D::Item<'a>),
{
    /// Visits those of `rows` whose parent does not match, and adds their children to `next`.
    ///
    /// # Safety
    /// Nothing else uses the items of `rows` meanwhile.
    unsafe fn visit_roots(&self, rows: &mut Rows<'_, D::ReadOnly, F>, next: &mut Vec<Entity>) {
        rows.for_each_entity(|entity| {
            if !self.hierarchy.parent(entity).is_some_and(|parent| self.view.contains(parent)) {
                // SAFETY: nothing else uses this entity's item, and `visit` cannot keep it.
                let item = unsafe { self.view.alias() }.lend(entity).expect("its row matches");
                (self.visit)(None, item);
                next.extend(self.hierarchy.children(entity));
            }
        });
    }

    /// Walks down from each of `starts`, and adds what it does not reach to `next`.
    ///
    /// # Safety
    /// The parent of each has been visited, and is no longer written. Nothing else uses the items of `starts`, or of
    /// anything below them, meanwhile.
    unsafe fn walk_from(&self, starts: &[Entity], next: &mut Vec<Entity>) {
        for &start in starts {
            let parent = self.hierarchy.parent(start).expect("it was listed as a child");
            // SAFETY: its parent is only read, and its tree is this call's alone.
            unsafe { self.walk(start, parent, 1, &mut Walk { visits_left: LONGEST_WALK - 1, next }) };
        }
    }

    /// Visits `entity` if it matches, and then what is below it.
    ///
    /// # Safety
    /// `parent` is its parent, matches, and is no longer written. Nothing else uses the item of `entity`, or of anything
    /// below it, meanwhile.
    #[inline(always)]
    unsafe fn walk(&self, entity: Entity, parent: Entity, depth: usize, walk: &mut Walk<'_>) {
        // SAFETY: nothing else uses this entity's item, and `visit` cannot keep it.
        let Some(item) = unsafe { self.view.alias() }.lend(entity) else { return };
        (self.visit)(Some(self.view.read_only().lend(parent).expect("it was visited")), item);
        if self.hierarchy.has_children(entity) {
            // SAFETY: the entity matches and has been written, and its tree is this call's alone.
            unsafe { self.walk_children(entity, depth, walk) };
        }
    }

    /// # Safety
    /// `parent` matches, and is no longer written. Nothing else uses the items below it meanwhile.
    unsafe fn walk_children(&self, parent: Entity, depth: usize, walk: &mut Walk<'_>) {
        for child in self.hierarchy.children(parent) {
            if walk.visits_left == 0 || depth == DEEPEST_WALK {
                walk.next.push(child);
            } else {
                walk.visits_left -= 1;
                // SAFETY: the parent is only read, and the child's tree is this call's alone.
                unsafe { self.walk(child, parent, depth + 1, walk) };
            }
        }
    }
}
