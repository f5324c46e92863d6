//! A [`Scatter`] as part of a world's state.

use super::hasher::{StateHash, StateHasher};
use crate::query::Scatter;

/// The values that wait, by target and then in the order they were emitted.
impl<V: StateHash> StateHash for Scatter<V> {
    fn hash_state(&self, hasher: &mut StateHasher) {
        let pairs = self.waiting();
        hasher.write(&pairs.len());
        for pair in pairs {
            hasher.write(pair);
        }
    }
}
