//! An `Rng` that is kept in a component or a singleton is part of the state.

use super::{StateHash, StateHasher};
use crate::system::param::Rng;

impl StateHash for Rng {
    fn hash_state(&self, hasher: &mut StateHasher) {
        let words = self.words();
        hasher.write(&(words.key, words.id_key, words.state));
    }
}
