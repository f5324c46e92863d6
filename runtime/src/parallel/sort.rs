//! A stable parallel merge sort.
//!
//! Keys are paired with their items' indices, so no two are equal and only one order is sorted. Each block is sorted
//! alone, and then runs are merged in pairs. Every block of a merge's output finds its own inputs by binary search,
//! so the last merge is as parallel as the first.

use super::Parallel;
use super::blocks::{block_len, fit};

/// The working memory of [`Parallel::sort_by_key`] for items `T` and keys `K`. Keep it in a [`Local`](crate::Local)
/// or a singleton, so that it is reused.
pub struct SortBuffer<T, K> {
    keyed: Vec<(K, usize)>,
    merged: Vec<(K, usize)>,
    sorted: Vec<T>,
}

impl<T, K> SortBuffer<T, K> {
    /// An empty one.
    pub fn new() -> Self {
        Self { keyed: Vec::new(), merged: Vec::new(), sorted: Vec::new() }
    }
}

impl<T, K> Default for SortBuffer<T, K> {
    fn default() -> Self {
        Self::new()
    }
}

crate::base::opaque_debug!([T, K] SortBuffer<T, K>);

impl Parallel {
    /// Sorts `items` by `key`. Items with equal keys keep their order, as in [`slice::sort_by_key`].
    ///
    /// Items and keys are cloned, so it suits plain data. On one thread it allocates only to grow `buffer`. For keys
    /// that are small integers, [`group_by_key`](Self::group_by_key) is faster.
    ///
    /// ```
    /// # use heddle_ecs::prelude::*;
    /// use heddle_ecs::SortBuffer;
    ///
    /// let mut scores = [("ash", 3), ("elm", 1), ("fir", 3), ("oak", 2)];
    /// Parallel::new().sort_by_key(&mut scores, &mut SortBuffer::new(), |&(_, score)| score);
    /// assert_eq!(scores, [("elm", 1), ("oak", 2), ("ash", 3), ("fir", 3)]);
    /// ```
    ///
    /// # Panics
    /// If `key`, a comparison or a clone panics, and `items` is then unchanged. If the order of `K` is not total, it
    /// may panic, or leave some items twice and others out.
    pub fn sort_by_key<T, K>(&self, items: &mut [T], buffer: &mut SortBuffer<T, K>, key: impl Fn(&T) -> K + Sync)
    where
        T: Clone + Send + Sync,
        K: Ord + Clone + Send + Sync,
    {
        let SortBuffer { keyed, merged, sorted } = buffer;
        let len = items.len();
        fit(keyed, len, || (key(&items[0]), 0));
        fit(merged, len, || keyed[0].clone());
        fit(sorted, len, || items[0].clone());

        self.for_blocks(keyed, |first, block| {
            for (index, keyed) in (first..).zip(&mut *block) {
                *keyed = (key(&items[index]), index);
            }
            block.sort_unstable();
        });
        let mut run_len = block_len(len);
        while run_len < len {
            self.for_blocks(merged, |first, block| {
                let pair = keyed.chunks(2 * run_len).nth(first / (2 * run_len)).expect("the buffers are equally long");
                let (left, right) = pair.split_at(run_len.min(pair.len()));
                merge_part(left, right, first % (2 * run_len), block);
            });
            std::mem::swap(keyed, merged);
            run_len *= 2;
        }

        self.for_blocks(sorted, |first, block| {
            for (item, &(_, index)) in block.iter_mut().zip(&keyed[first..]) {
                item.clone_from(&items[index]);
            }
        });
        let blocks = items.chunks_mut(block_len(len)).zip(sorted.chunks_mut(block_len(len)));
        self.for_jobs(blocks, |(items, sorted)| items.swap_with_slice(sorted));
    }
}

/// Fills `out` with what follows the first `skipped` elements in the merge of two sorted runs.
fn merge_part<E: Ord + Clone>(left: &[E], right: &[E], skipped: usize, out: &mut [E]) {
    let mut in_left = share_of_left(left, right, skipped);
    let mut in_right = skipped - in_left;
    for slot in out {
        let takes_left = in_right == right.len() || (in_left < left.len() && left[in_left] < right[in_right]);
        slot.clone_from(if takes_left { &left[in_left] } else { &right[in_right] });
        in_left += usize::from(takes_left);
        in_right += usize::from(!takes_left);
    }
}

/// How many of the `count` least elements of two sorted runs are in the left one.
fn share_of_left<E: Ord>(left: &[E], right: &[E], count: usize) -> usize {
    let mut low = count.saturating_sub(right.len());
    let mut high = count.min(left.len());
    while low < high {
        let middle = low.midpoint(high);
        if left[middle] < right[count - middle - 1] { low = middle + 1 } else { high = middle }
    }
    low
}
