//! Lends each entity's item together with its parent's.

use super::Query;
use crate::parallel::Plan;
use crate::world::tables::Levels;
use heddle_scheduler::LoopSite;
use heddle_storage::{Entity, PresenceFilter, QueryData};

/// Visits the matching entities level by level, each with its parent's item.
pub(crate) fn propagate<D: QueryData, F: PresenceFilter>(
    Query { view, hierarchy, parallel }: Query<'_, D, F>,
    site: LoopSite,
    visit: impl for<'a> Fn(Option<<D::ReadOnly as QueryData>::Item<'a>>, D::Item<'a>) + Sync,
) {
    let Levels { mut order, mut ends } = hierarchy.spare.lock().pop().unwrap_or_default();
    let is_root = |entity| !hierarchy.parent(entity).is_some_and(|parent| view.contains(parent));
    view.entities().for_each(|entity| order.extend(is_root(entity).then_some(entity)));
    let mut start = 0;
    while start < order.len() {
        let end = order.len();
        for index in start..end {
            order.extend(hierarchy.children(order[index]).filter(|&child| view.contains(child)));
        }
        ends.push(end);
        start = end;
    }

    let mut start = 0;
    for &end in &ends {
        let visit_all = |entities: &[Entity]| {
            for &entity in entities {
                let parent = hierarchy.parent(entity).filter(|_| start > 0);
                // SAFETY: a level lists each entity once and goes out in disjoint ranges, so only this call writes
                // `entity`. Parents are on the level before, which is done and is now only read.
                let (above, own) = unsafe { (view.alias(), view.alias()) };
                let parent = parent.map(|parent| above.read_only().get(parent).expect("it matched"));
                visit(parent, own.get(entity).expect("it matched"));
            }
        };
        let level = &order[start..end];
        match Plan::new(parallel, site, level.len()) {
            Plan::Inline(_timing) => visit_all(level),
            Plan::Shared(sharing) => sharing.run(|| (), |(), range| visit_all(&level[range])),
        }
        start = end;
    }
    order.clear();
    ends.clear();
    hierarchy.spare.lock().push(Levels { order, ends });
}
