//! Lends the targets of a scatter, each to one thread.

use crate::parallel::SharedLoop;
use heddle_storage::{Entity, QueryData, QueryFilter, View};
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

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
    let mut strays = 0;
    for (target, value) in pairs {
        match view.reborrow().lend(target) {
            Some(item) => fold(item, value),
            None => strays += 1,
        }
    }
    strays
}

/// Calls [`absorb`] on the lists of each bucket, in order, and adds up its results. The loop has one item for each value.
pub(crate) fn absorb_buckets<D: QueryData, F: QueryFilter, V: Send>(
    sharing: SharedLoop<'_>,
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
        for (bucket, (first, lists)) in buckets.iter().enumerate() {
            if !range.contains(first) {
                continue;
            }
            let mut missed = 0;
            let lists = std::mem::take(&mut *lists.lock());
            for pairs in lists {
                assert!(pairs.iter().all(|&(target, _)| bucket_of(target) == bucket));
                // SAFETY: this alias is used only for the targets of one bucket, which no other range has.
                missed += absorb(unsafe { view.alias() }, pairs.drain(..), &fold);
            }
            strays.fetch_add(missed, Relaxed);
        }
    };
    sharing.run(|| (), absorb_range);
    strays.into_inner()
}
