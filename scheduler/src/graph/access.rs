//! What a job reads and writes, and when two such claims collide.

/// Whether a claim may share its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Shares with other reads.
    Read,
    /// Shares with nothing.
    Write,
}

/// The part of a key's data that a claim covers: items that have every `with` key and no `without` key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope<K> {
    /// Keys that every covered item has.
    pub with: Vec<K>,
    /// Keys that no covered item has.
    pub without: Vec<K>,
}

impl<K> Default for Scope<K> {
    fn default() -> Self {
        Self { with: Vec::new(), without: Vec::new() }
    }
}

impl<K: Eq> Scope<K> {
    /// Whether an item could be in both scopes.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let excludes = |a: &Self, b: &Self| a.with.iter().any(|key| b.without.contains(key));
        // A scope that excludes itself is empty. The graph relies on any other scope overlapping itself.
        !(excludes(self, other) || excludes(other, self) || excludes(self, self) || excludes(other, other))
    }
}

/// One use of one key.
#[derive(Clone, Debug)]
pub struct Claim<K> {
    /// What is used.
    pub key: K,
    /// How it is used.
    pub mode: Mode,
    /// Which part of it.
    pub scope: Scope<K>,
}

/// Everything that one job uses.
#[derive(Clone, Debug)]
pub struct Access<K>(Vec<Claim<K>>);

impl<K> Default for Access<K> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Copy + Eq> Access<K> {
    /// Adds a claim on all of `key`.
    pub fn claim(&mut self, key: K, mode: Mode) {
        self.claim_within(key, mode, Scope::default());
    }

    /// Adds a claim on part of `key`.
    pub fn claim_within(&mut self, key: K, mode: Mode, scope: Scope<K>) {
        self.0.push(Claim { key, mode, scope });
    }

    /// Adds the claims of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    /// The claims, in the order they were made.
    pub fn claims(&self) -> &[Claim<K>] {
        &self.0
    }

    /// The first key that one side writes where the other uses it.
    pub fn conflict(&self, other: &Self) -> Option<K> {
        self.common(other).find(|(a, b)| a.mode == Mode::Write || b.mode == Mode::Write).map(|(a, _)| a.key)
    }

    /// Whether both sides may use the same data, in any mode.
    pub fn touches(&self, other: &Self) -> bool {
        self.common(other).next().is_some()
    }

    fn common<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a Claim<K>, &'a Claim<K>)> {
        let pairs = self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a, b)));
        pairs.filter(|(a, b)| a.key == b.key && a.scope.overlaps(&b.scope))
    }
}
