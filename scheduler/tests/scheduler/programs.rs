//! Random jobs, and what it means for two of them to conflict.

use fastrand::Rng;
use heddle_scheduler::{Access, Claim, Mode, Scope};

const TAGS: u32 = 3;

/// `count` jobs with up to three claims each on `keys` keys. Some scopes contradict themselves.
pub fn random_jobs(rng: &mut Rng, count: usize, keys: u32) -> Vec<Access<u32>> {
    let tags = |rng: &mut Rng| (0..TAGS).filter(|_| rng.u8(..6) == 0).collect();
    let mut jobs = vec![Access::default(); count];
    for job in &mut jobs {
        for _ in 0..rng.u8(..4) {
            let mode = if rng.u8(..3) == 0 { Mode::Write } else { Mode::Read };
            job.claim_within(rng.u32(..keys), mode, Scope { with: tags(rng), without: tags(rng) });
        }
    }
    jobs
}

/// The keys on which `a` and `b` conflict, found by trying an item with every set of tags.
pub fn contested_keys(a: &Access<u32>, b: &Access<u32>) -> Vec<u32> {
    let covers = |claim: &Claim<u32>, item: u32| {
        let has = |tag: &u32| item >> tag & 1 == 1;
        claim.scope.with.iter().all(has) && !claim.scope.without.iter().any(has)
    };
    let mut keys = Vec::new();
    for a in a.claims() {
        for b in b.claims() {
            let may_clash = a.key == b.key && (a.mode, b.mode) != (Mode::Read, Mode::Read);
            if may_clash && (0..1 << TAGS).any(|item| covers(a, item) && covers(b, item)) {
                keys.push(a.key);
            }
        }
    }
    keys
}
