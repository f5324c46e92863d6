//! Turns jobs in serial order into the waits that keep that order's result.
//!
//! A job waits for every earlier job that it conflicts with, directly or through others. Waits only point
//! backwards, so the serial order is always a valid way to run the graph.

mod access;
mod ancestors;
mod order;

pub use access::{Access, Claim, Mode, Scope};
pub use order::{Cycle, Ordering};

use ancestors::Ancestors;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::hash::Hash;

/// A job's place in serial order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub usize);

/// Why a job cannot start yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependency<K> {
    /// The earlier job.
    pub on: JobId,
    /// A key that one of the two writes and the other uses.
    pub key: K,
}

/// The waits of each job, without those that others imply.
#[derive(Clone, Debug)]
pub struct Graph<K> {
    waits: Vec<Vec<Dependency<K>>>,
}

/// The latest users of one key within one scope. Earlier users are their ancestors.
struct Users<'a, K> {
    scope: &'a Scope<K>,
    writer: Option<JobId>,
    readers: Vec<JobId>,
}

impl<K: Copy + Eq + Hash> Graph<K> {
    /// Builds the graph of `jobs`, given in serial order.
    pub fn new<'a>(jobs: impl IntoIterator<Item = &'a Access<K>>) -> Self
    where
        K: 'a,
    {
        let mut users = FxHashMap::<K, Vec<Users<K>>>::default();
        let mut ancestors = Ancestors::default();
        let mut all_waits = Vec::new();
        for access in jobs {
            let job = JobId(all_waits.len());
            let mut waits = Vec::new();
            for claim in access.claims() {
                find_waits(claim, users.entry(claim.key).or_default(), &mut waits);
            }
            for claim in access.claims() {
                record_use(job, claim, users.entry(claim.key).or_default());
            }
            // Latest first, because only a later job can imply an earlier one.
            waits.sort_by_key(|wait| Reverse(wait.on));
            waits.dedup_by_key(|wait| wait.on);
            ancestors.begin_job();
            waits.retain(|wait| ancestors.adopt(wait.on));
            waits.reverse();
            all_waits.push(waits);
        }
        Self { waits: all_waits }
    }
}

impl<K> Graph<K> {
    /// Every job, in serial order.
    pub fn jobs(&self) -> impl ExactSizeIterator<Item = JobId> + use<K> {
        (0..self.waits.len()).map(JobId)
    }

    /// What `job` waits for, earliest first.
    pub fn waits(&self, job: JobId) -> &[Dependency<K>] {
        &self.waits[job.0]
    }
}

/// Adds to `waits` the latest `users` of a key that `claim` conflicts with.
fn find_waits<K: Copy + Eq>(claim: &Claim<K>, users: &[Users<K>], waits: &mut Vec<Dependency<K>>) {
    // The last writer in this very scope already waits for whatever came before it.
    let covered = users.iter().find(|users| *users.scope == claim.scope).and_then(|users| users.writer);
    for users in users.iter().filter(|users| users.scope.overlaps(&claim.scope)) {
        let readers = match claim.mode {
            Mode::Read => &[],
            Mode::Write => &users.readers[users.readers.partition_point(|&reader| Some(reader) < covered)..],
        };
        let writer = users.writer.filter(|&writer| Some(writer) >= covered);
        for &on in writer.iter().chain(readers) {
            waits.push(Dependency { on, key: claim.key });
        }
    }
}

/// Makes `job` one of the latest `users` of the key that it claims.
fn record_use<'a, K: Eq>(job: JobId, claim: &'a Claim<K>, users: &mut Vec<Users<'a, K>>) {
    let index = users.iter().position(|users| *users.scope == claim.scope).unwrap_or(users.len());
    if index == users.len() {
        users.push(Users { scope: &claim.scope, writer: None, readers: Vec::new() });
    }
    let users = &mut users[index];
    match claim.mode {
        Mode::Read => users.readers.push(job),
        Mode::Write => {
            users.writer = Some(job);
            users.readers.clear();
        }
    }
}
