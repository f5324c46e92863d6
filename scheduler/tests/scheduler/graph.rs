//! The graph against a comparison of all pairs.

use crate::programs::{contested_keys, random_jobs};
use fastrand::Rng;
use heddle_scheduler::{Access, Graph, JobId, Mode, Scope};
use std::collections::{BTreeMap, BTreeSet};

/// No implied wait may reach back this far or less.
const WINDOW: usize = 4096;

#[derive(Clone, PartialEq)]
struct JobSet(Vec<u128>);

impl JobSet {
    fn contains(&self, job: usize) -> bool {
        self.0[job / 128] >> (job % 128) & 1 == 1
    }
}

/// Each job's ancestors, given its parents.
fn ancestors(parents: &[Vec<usize>]) -> Vec<JobSet> {
    let mut all: Vec<JobSet> = Vec::new();
    for own in parents {
        let mut set = vec![0; parents.len().div_ceil(128)];
        for &parent in own {
            set[parent / 128] |= 1 << (parent % 128);
            for (own, theirs) in set.iter_mut().zip(&all[parent].0) {
                *own |= theirs;
            }
        }
        all.push(JobSet(set));
    }
    all
}

/// Each job's earlier conflicts: every pair with a key in common is tried.
fn conflicts(jobs: &[Access<u32>]) -> Vec<Vec<usize>> {
    let mut users = BTreeMap::<u32, Vec<usize>>::new();
    let mut all = Vec::new();
    for (id, job) in jobs.iter().enumerate() {
        let earlier: BTreeSet<_> = job.claims().iter().filter_map(|claim| users.get(&claim.key)).flatten().collect();
        all.push(earlier.into_iter().copied().filter(|&other| !contested_keys(job, &jobs[other]).is_empty()).collect());
        for claim in job.claims().iter() {
            users.entry(claim.key).or_default().push(id);
        }
    }
    all
}

fn parents(graph: &Graph<u32>) -> Vec<Vec<usize>> {
    graph.jobs().map(|job| graph.waits(job).iter().map(|wait| wait.on.0).collect()).collect()
}

fn check(jobs: &[Access<u32>], seed: u64) {
    let graph = Graph::new(jobs);
    let parents = parents(&graph);
    let expected = ancestors(&conflicts(jobs));
    assert!(ancestors(&parents) == expected, "seed {seed}: reachability differs");
    for (job, own) in parents.iter().enumerate() {
        assert!(own.is_sorted_by(|a, b| a < b), "seed {seed}: job {job} waits for {own:?}");
        for wait in graph.waits(JobId(job)) {
            assert!(contested_keys(&jobs[job], &jobs[wait.on.0]).contains(&wait.key), "seed {seed}: {job}, {wait:?}");
            let implied = own.iter().any(|&other| expected[other].contains(wait.on.0));
            assert!(!implied || job - wait.on.0 > WINDOW, "seed {seed}: {wait:?} of {job} is implied");
        }
    }
}

fn writes(keys: &[u32]) -> Access<u32> {
    let mut access = Access::default();
    for &key in keys.iter() {
        access.claim(key, Mode::Write);
    }
    access
}

#[test]
fn waits_order_exactly_the_conflicting_jobs_and_none_is_implied() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let (count, keys) = if seed % 50 == 1 { (200, 12) } else { (rng.usize(..24), rng.u32(1..5)) };
        check(&random_jobs(&mut rng, count, keys), seed);
    }
}

#[test]
fn a_graph_longer_than_the_window_orders_the_same_jobs() {
    check(&random_jobs(&mut Rng::with_seed(1), 6000, 900), 1);
}

#[test]
fn an_implied_wait_is_dropped_up_to_the_edge_of_the_window() {
    for first in [0, 63, 64, 200] {
        for (distance, kept) in [(WINDOW, false), (WINDOW + 64, true)] {
            let mut jobs = vec![Access::default(); first + distance + 1];
            let middle = first + distance - 70;
            let last = first + distance;
            (jobs[first], jobs[middle], jobs[last]) = (writes(&[0, 1]), writes(&[1, 2]), writes(&[0, 2]));
            let waits = Vec::from_iter(Graph::new(&jobs).waits(JobId(last)).iter().map(|wait| wait.on.0));
            assert_eq!(waits, if kept { vec![first, middle] } else { vec![middle] });
        }
    }
}

#[test]
fn old_users_of_another_scope_are_not_waited_for_again() {
    for mode in [Mode::Read, Mode::Write] {
        let mut jobs = vec![writes(&[0]); WINDOW + 200];
        jobs[0] = Access::default();
        jobs[0].claim_within(0, mode, Scope { with: vec![1], without: vec![] });
        let chain = Vec::from_iter((0..jobs.len()).map(|job| Vec::from_iter(job.checked_sub(1))));
        assert!(parents(&Graph::new(&jobs)) == chain);
    }
}

#[test]
fn two_accesses_conflict_where_an_item_could_be_in_both() {
    let jobs = random_jobs(&mut Rng::with_seed(2), 60, 3);
    for a in &jobs {
        let mut as_writer = Access::default();
        for claim in a.claims().iter() {
            as_writer.claim_within(claim.key, Mode::Write, claim.scope.clone());
        }
        for b in &jobs {
            assert_eq!(a.conflict(b), contested_keys(a, b).first().copied(), "{a:?} and {b:?}");
            assert_eq!(a.touches(b), !contested_keys(&as_writer, b).is_empty(), "{a:?} and {b:?}");
        }
    }
}

#[test]
fn merging_keeps_the_claims_of_both_in_order() {
    let mut access = writes(&[3, 1]);
    access.merge(&writes(&[2]));
    assert_eq!(Vec::from_iter(access.claims().iter().map(|claim| claim.key)), [3, 1, 2]);
}
