//! Tells which waits are implied by others.
//!
//! Each job remembers its ancestors among the last 4,096 jobs or so, which keeps the cost linear. A wait that
//! reaches further back is kept even if implied: that costs one decrement a tick and changes no order.

use super::JobId;

const WINDOW_WORDS: usize = 64;

/// The ancestors of each job that was seen so far.
#[derive(Default)]
pub(super) struct Ancestors(Vec<RecentAncestors>);

/// One bit for each job from `first_word * 64` on.
struct RecentAncestors {
    first_word: usize,
    words: Vec<u64>,
}

impl Ancestors {
    pub(super) fn begin_job(&mut self) {
        let last_word = self.0.len() / 64;
        let first_word = last_word.saturating_sub(WINDOW_WORDS);
        self.0.push(RecentAncestors { first_word, words: vec![0; last_word - first_word + 1] });
    }

    /// Makes `parent` and its ancestors the current job's. Returns false if `parent` was one already.
    pub(super) fn adopt(&mut self, parent: JobId) -> bool {
        let (own, earlier) = self.0.split_last_mut().expect("a job was begun");
        let Some(word) = (parent.0 / 64).checked_sub(own.first_word) else { return true };
        let bit = 1 << (parent.0 % 64);
        if own.words[word] & bit != 0 {
            return false;
        }
        own.words[word] |= bit;
        let theirs = &earlier[parent.0];
        for (own, theirs) in own.words.iter_mut().zip(&theirs.words[own.first_word - theirs.first_word..]) {
            *own |= theirs;
        }
        true
    }
}
