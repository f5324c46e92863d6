//! Lends each range of a split loop its own rows.

use crate::parallel::{Plan, Sharing};
use crate::world::Levels;
use crate::{Entity, PresenceFilter, Query, QueryData, QueryFilter};
use heddle_scheduler::Site;
use heddle_storage::{TableId, View};
use parking_lot::Mutex;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A mutable slice whose elements are lent to different threads.
pub(super) struct Dealt<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: a thread gets only `&mut T` out of it, and only to elements that no other has.
unsafe impl<T: Send> Sync for Dealt<'_, T> {}

impl<'a, T> Dealt<'a, T> {
    pub(super) fn new(items: &'a mut [T]) -> Self {
        Self { start: items.as_mut_ptr(), len: items.len(), borrow: PhantomData }
    }

    /// # Safety
    /// Nothing else uses these elements while the result lives.
    #[inline]
    pub(super) unsafe fn range(&self, range: Range<usize>) -> &'a mut [T] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: the range is within the borrowed slice, and the caller rules out other users.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) }
    }

    /// # Safety
    /// As [`Self::range`].
    #[inline]
    pub(super) unsafe fn one(&self, index: usize) -> &'a mut T {
        // SAFETY: the caller's guarantee.
        unsafe { &mut self.range(index..index + 1)[0] }
    }
}

/// Calls `visit` on parts of `items` that cover it, each with the index of its start.
pub(crate) fn split_slice<T: Send>(sharing: Sharing<'_>, items: &mut [T], visit: impl Fn(usize, &mut [T]) + Sync) {
    let items = Dealt::new(items);
    // SAFETY: the ranges are disjoint.
    sharing.run(|| (), |(), range| visit(range.start, unsafe { items.range(range) }));
}

/// Turns positions among the rows of a list of tables into tables and rows. Positions must not fall.
pub(super) struct Walker<'a> {
    /// The tables that are not wholly behind.
    tables: &'a [TableId],
    /// The position of the first row of `tables[0]`.
    start: usize,
}

impl<'a> Walker<'a> {
    pub(super) fn new(tables: &'a [TableId]) -> Self {
        Self { tables, start: 0 }
    }

    /// Takes the first table's worth off `positions`. `open` gives a table's length and whatever else is wanted of
    /// it, or `None` to pass it over.
    #[inline]
    pub(super) fn next<T>(
        &mut self,
        positions: &mut Range<usize>,
        open: impl Fn(TableId) -> Option<(usize, T)>,
    ) -> Option<(T, Range<usize>)> {
        while positions.start < positions.end {
            let Some((&table, rest)) = self.tables.split_first() else { break };
            match open(table) {
                Some((len, table)) if positions.start < self.start + len => {
                    let rows = positions.start - self.start..len.min(positions.end - self.start);
                    positions.start = self.start + rows.end;
                    return Some((table, rows));
                }
                passed => (self.tables, self.start) = (rest, self.start + passed.map_or(0, |(len, _)| len)),
            }
        }
        positions.start = positions.end;
        None
    }
}

/// The right to lend a range of a query's rows, once each.
pub(crate) struct Rows<'w, D: QueryData, F: QueryFilter> {
    view: View<'w, D, F>,
    walker: Walker<'w>,
    positions: Range<usize>,
}

impl<'w, D: QueryData, F: QueryFilter> Rows<'w, D, F> {
    pub(crate) fn all(view: View<'w, D, F>) -> Self {
        Self { walker: Walker::new(view.tables()), view, positions: 0..usize::MAX }
    }

    /// Where the next row stands among all of the query's.
    pub(crate) fn position(&self) -> usize {
        self.positions.start
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.positions.is_empty() || self.walker.tables.is_empty()
    }

    /// Calls `visit` on those of the next `count` rows that match.
    #[inline]
    pub(crate) fn for_next(&mut self, count: usize, mut visit: impl FnMut(D::Item<'w>)) {
        let mut positions = self.positions.start..self.positions.start.saturating_add(count).min(self.positions.end);
        self.positions.start = positions.end;
        let open = |table| self.view.cursor(table).map(|cursor| (cursor.rows(), cursor));
        while let Some((cursor, rows)) = self.walker.next(&mut positions, open) {
            // SAFETY: the rows are within the table, were this value's to lend, and are no longer.
            unsafe { cursor.for_each(rows, &mut visit) };
        }
    }

    #[inline]
    pub(crate) fn for_each(&mut self, visit: impl FnMut(D::Item<'w>)) {
        self.for_next(usize::MAX, visit);
    }
}

/// Deals the rows of `view` out to `visit`. Each item of the loop stands for `block` rows.
pub(crate) fn split_rows<'w, D: QueryData, F: QueryFilter>(
    sharing: Sharing<'_>,
    view: View<'w, D, F>,
    block: usize,
    visit: impl Fn(&mut Rows<'w, D, F>) + Sync,
) {
    // SAFETY: each alias lends only the positions that it is given below, and those are disjoint.
    let join = || Rows::all(unsafe { view.alias() });
    sharing.run(join, |rows, range| {
        rows.positions = range.start * block..range.end * block;
        visit(rows);
    });
}

/// The targets of a scatter are dealt into this many buckets, each folded by one thread.
pub(crate) const BUCKETS: usize = 64;

/// Neighbouring slots share a bucket, since their rows tend to share cache lines.
#[inline]
pub(crate) fn bucket_of(target: Entity) -> usize {
    target.slot() as usize / 64 % BUCKETS
}

/// Folds each value into its target, and tells how many targets did not match.
#[inline]
pub(crate) fn absorb<D: QueryData, F: QueryFilter, V>(
    mut view: View<'_, D, F>,
    pairs: impl Iterator<Item = (Entity, V)>,
    fold: &impl Fn(D::Item<'_>, V),
) -> usize {
    pairs.map(|(target, value)| usize::from(view.reborrow().get(target).map(|item| fold(item, value)).is_err())).sum()
}

/// As [`absorb`] for the lists of each bucket, in order. The loop has one item for each value.
pub(crate) fn absorb_buckets<D: QueryData, F: QueryFilter, V: Send>(
    sharing: Sharing<'_>,
    view: View<'_, D, F>,
    buckets: [Vec<&mut Vec<(Entity, V)>>; BUCKETS],
    fold: impl Fn(D::Item<'_>, V) + Sync,
) -> usize {
    // A bucket goes to the range that holds the position of its first value.
    let mut values = 0;
    let buckets = buckets.map(|lists| {
        let first = values;
        values += lists.iter().map(|pairs| pairs.len()).sum::<usize>();
        (first, Mutex::new(lists))
    });
    let strays = AtomicUsize::new(0);
    let absorb_range = |(): &mut (), range: Range<usize>| {
        for (bucket, (_, lists)) in buckets.iter().enumerate().filter(|(_, (first, _))| range.contains(first)) {
            let lists = std::mem::take(&mut *lists.lock());
            let pairs = lists.into_iter().flat_map(|pairs| pairs.drain(..));
            let pairs = pairs.inspect(|&(target, _)| assert_eq!(bucket_of(target), bucket));
            // SAFETY: this alias is used only for the targets of one bucket, which no other range has.
            strays.fetch_add(absorb(unsafe { view.alias() }, pairs, &fold), Relaxed);
        }
    };
    sharing.run(|| (), absorb_range);
    strays.into_inner()
}

/// Visits the matching entities level by level, each with its parent's item.
pub(crate) fn propagate<D: QueryData, F: PresenceFilter>(
    Query { view, hierarchy, parallel }: Query<'_, D, F>,
    site: Site,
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
