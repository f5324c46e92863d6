//! Gathers what a search finds, and puts it in the order of the handles.
//!
//! Most searches find a few points among a few more. Which of them is a toss-up, so this neither branches on it nor
//! allocates.

use super::strip::Placed;

const ON_STACK: usize = 32;

pub(super) struct Hits<'a, P> {
    /// The first `len` are hits.
    recent: [Option<&'a Placed<P>>; ON_STACK],
    /// The slot of each of `recent`.
    slots: [u32; ON_STACK],
    len: usize,
    /// Takes the hits whenever `recent` is full.
    spilled: Vec<&'a Placed<P>>,
}

impl<P> Default for Hits<'_, P> {
    #[inline]
    fn default() -> Self {
        Self { recent: [None; ON_STACK], slots: [0; ON_STACK], len: 0, spilled: Vec::new() }
    }
}

impl<'a, P> Hits<'a, P> {
    /// Keeps those of `candidates` that `is_hit` accepts.
    #[inline(always)]
    pub(super) fn gather(&mut self, candidates: &'a [Placed<P>], is_hit: impl Fn(&Placed<P>) -> bool) {
        let mut len = self.len;
        for candidate in candidates {
            if len >= ON_STACK {
                self.spill(ON_STACK);
                len = 0;
            }
            self.recent[len] = Some(candidate);
            self.slots[len] = candidate.entity.slot();
            len += usize::from(is_hit(candidate));
        }
        self.len = len;
    }

    #[cold]
    fn spill(&mut self, len: usize) {
        self.spilled.extend(self.recent[..len].iter().flatten());
    }

    /// Puts the hits in the order of their handles. Living entities differ in their slots, so those decide.
    #[inline(never)]
    pub(super) fn sort(&mut self) {
        if !self.spilled.is_empty() {
            self.spill(self.len);
            self.spilled.sort_unstable_by_key(|placed| placed.entity.slot());
            self.len = self.spilled.len();
        } else if self.len > ON_STACK / 2 {
            self.sort_by_rank::<ON_STACK>();
        } else if self.len > 1 {
            self.sort_by_rank::<{ ON_STACK / 2 }>();
        }
    }

    /// Sorts up to `N` hits by counting the lower slots for each, which vectorises.
    #[inline(always)]
    fn sort_by_rank<const N: usize>(&mut self) {
        let unsorted: [_; N] = std::array::from_fn(|place| self.recent[place]);
        let slots: [u32; N] = std::array::from_fn(|place| if place < self.len { self.slots[place] } else { u32::MAX });
        let mut ranks = [0u32; N];
        for lower in slots {
            for (rank, slot) in ranks.iter_mut().zip(slots) {
                *rank += u32::from(lower < slot);
            }
        }
        // The unused places all get the rank `len`. Loops of a fixed length have no end to mispredict.
        for (rank, placed) in ranks.into_iter().zip(unsorted) {
            self.recent[rank as usize] = placed;
        }
    }

    /// The hits, once they are [sorted](Self::sort).
    #[inline]
    pub(super) fn into_iter(self) -> impl ExactSizeIterator<Item = &'a Placed<P>> {
        (0..self.len).map(move |place| match self.spilled.get(place) {
            Some(&placed) => placed,
            None => self.recent[place].expect("the first `len` are hits"),
        })
    }
}
