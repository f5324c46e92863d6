//! An edit is refused exactly if it would close a cycle of constraints.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, SystemId};

#[derive(Clone, Default)]
struct Member {
    id: Option<SystemId>,
    labels: Vec<u32>,
    before: Vec<u32>,
    after: Vec<u32>,
    after_ids: Vec<SystemId>,
}

fn precedes(a: &Member, b: &Member) -> bool {
    a.before.iter().any(|label| b.labels.contains(label))
        || b.after.iter().any(|label| a.labels.contains(label))
        || a.id.is_some_and(|id| b.after_ids.contains(&id))
}

/// Takes away members that nothing precedes, until none or only cycles are left.
fn has_cycle(members: &[Member]) -> bool {
    let mut left = Vec::from_iter(members);
    while let Some(free) = left.iter().position(|b| !left.iter().any(|a| precedes(a, b))) {
        left.swap_remove(free);
    }
    !left.is_empty()
}

#[test]
fn random_edits_are_refused_exactly_when_a_plain_model_finds_a_cycle() -> Outcome {
    let mut refusals = 0;
    for seed in 0..40 {
        let mut rng = Rng::from_seed(seed);
        let (mut schedule, mut members) = (Schedule::with_threads(1)?, Vec::<Member>::new());
        let label_count = rng.range(2..30u32);
        for _ in 0..60 {
            let mut wanted = members.clone();
            let mut pick = || rng.range(0..members.len().max(1));
            let (first, then) = (pick(), pick());
            let result = if !members.is_empty() && rng.chance(0.1) {
                schedule.remove(wanted.remove(first).id.unwrap())
            } else if !members.is_empty() && rng.chance(0.2) {
                wanted[then].after_ids.push(members[first].id.unwrap());
                schedule.order(members[first].id.unwrap(), members[then].id.unwrap())
            } else {
                let mut labels = || Vec::from_iter((0..rng.range(0..3)).map(|_| rng.range(0..label_count)));
                let mut member = Member { labels: labels(), before: labels(), after: labels(), ..Member::default() };
                if !members.is_empty() && rng.chance(0.4) {
                    member = Member { id: None, after_ids: Vec::new(), ..members[members.len() - 1].clone() };
                }
                let mut system = (|| {}).into_system();
                system = member.labels.iter().fold(system, |system, label| system.label(label.to_string()));
                system = member.before.iter().fold(system, |system, label| system.before(label.to_string()));
                system = member.after.iter().fold(system, |system, label| system.after(label.to_string()));
                let added = schedule.add(system);
                wanted.push(Member { id: added.as_ref().ok().copied(), ..member });
                added.map(drop)
            };
            match &result {
                Ok(()) => members = wanted.clone(),
                Err(Error::OrderCycle { .. }) => refusals += 1,
                Err(other) => panic!("{other}"),
            }
            assert_eq!(result.is_err(), has_cycle(&wanted), "seed {seed}");
        }
        assert_eq!(schedule.plan()?.order().len(), members.len());
    }
    assert!(refusals > 100, "only {refusals} edits were refused");
    Ok(())
}

#[test]
fn a_cycle_through_a_long_chain_is_found() -> Outcome {
    let mut schedule = Schedule::with_threads(1)?;
    for link in 0..500 {
        schedule.add((|| {}).named(format!("{link}")).after(format!("{}", link - 1)))?;
    }
    schedule.add((|| {}).after("100").before("400"))?;
    assert!(matches!(schedule.add((|| {}).after("400").before("100")), Err(Error::OrderCycle { .. })));
    Ok(())
}

#[test]
fn constraints_on_a_removed_system_go_with_it() -> Outcome {
    let mut schedule = Schedule::with_threads(1)?;
    let last = schedule.add((|| {}).named("last"))?;
    for _ in 0..3 {
        let passing = schedule.add(|| {})?;
        schedule.order(passing, last)?;
        schedule.remove(passing)?;
    }
    assert_eq!(schedule.plan()?.to_string(), "1. last\n");
    Ok(())
}
