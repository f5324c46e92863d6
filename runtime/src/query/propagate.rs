//! Lends each entity's item together with its parent's, in the order that `ordering.rs` works out.

use super::{Query, ReadItem};
use crate::parallel::LoopPlan;
use crate::world::tables::visit_order::{RowVisit, Walks};
use heddle_scheduler::LoopSite;
use heddle_storage::{PresenceFilter, QueryData, RowId, View};
use std::any::type_name;
use std::ops::Range;
use std::panic::Location;

/// Visits each matching entity after its parent, with the parent's item.
#[track_caller]
pub(super) fn propagate<D: QueryData, F: PresenceFilter, V>(query: Query<'_, D, F>, visit: V)
where
    V: for<'a> Fn(Option<ReadItem<'a, D>>, D::Item<'a>) + Sync,
{
    let key = (std::ptr::from_ref(Location::caller()).addr(), type_name::<V>().as_ptr().addr());
    let mut order = query.hierarchy.orders.take(key);
    query.read_only().update_order(&mut order);

    let visit_range = |range: Range<usize>| {
        // SAFETY: the order is up to date, so it lists matching rows, each once. The ranges below are disjoint, and
        // are whole walks of one round. So a parent is in the same range or in a round that has ended.
        unsafe { visit_all(&query.view, &order.walks.visits[range], &visit) };
    };
    let site = LoopSite::at(key);
    let mut start = 0;
    for (round, &end) in order.round_ends.iter().enumerate() {
        match LoopPlan::new(query.parallel, site, end - start) {
            LoopPlan::Inline(_timing) => visit_range(start..end),
            LoopPlan::Shared(sharing) => {
                // A range of the loop takes the walks that start within it.
                let cut = |item| if round == 0 { item } else { next_walk(&order.walks, start + item) };
                sharing.run(|| (), |(), items| visit_range(cut(items.start)..cut(items.end)));
            }
        }
        start = end;
    }
    query.hierarchy.orders.put_back(key, order);
}

/// Where the first walk starts that does so at `position` or later, or else where the last one ends.
fn next_walk(walks: &Walks, position: usize) -> usize {
    let index = walks.starts.partition_point(|&start| start < position);
    walks.starts.get(index).copied().unwrap_or(walks.visits.len())
}

/// # Safety
/// Each row and parent of `visits` matches, and no visit is its own parent. Meanwhile nothing else uses the items of the
/// rows, or writes those of the parents.
unsafe fn visit_all<D: QueryData, F: PresenceFilter, V>(view: &View<'_, D, F>, visits: &[RowVisit], visit: &V)
where
    V: for<'a> Fn(Option<ReadItem<'a, D>>, D::Item<'a>),
{
    let parents = view.read_only();
    for &RowVisit { row, parent } in visits {
        // SAFETY: the two rows match and differ, nothing else conflicts with their items, and `visit` cannot keep them.
        unsafe {
            let parent = if parent == RowId::NONE { None } else { Some(parents.lend_row(parent)) };
            visit(parent, view.lend_row(row));
        }
    }
}
