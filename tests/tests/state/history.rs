//! Any history, a snapshot, any detour, a restore and any future give that future with no detour.

use crate::FORMATS;
use crate::sim::{Sim, registry};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn steps() -> impl Strategy<Value = Vec<(u8, u32)>> {
    prop::collection::vec((0..20u8, 0..1000u32), 0..40)
}

/// What can be seen after each step, and after enough ticks for every reader to run.
fn play(sim: &mut Sim, steps: &[(u8, u32)]) -> Vec<(String, u64)> {
    let registry = registry();
    let seen = steps.iter().chain(&[(19, 0); 6]).map(|&(action, number)| {
        sim.act(action, number);
        (sim.describe(), sim.schedule.state_hash(&sim.world, &registry).unwrap())
    });
    seen.collect()
}

fn after(history: &[(u8, u32)]) -> Sim {
    let mut sim = Sim::new(1);
    history.iter().for_each(|&(action, number)| sim.act(action, number));
    sim
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_detour_leaves_no_trace(history in steps(), detour in steps(), future in steps()) {
        let (registry, expected) = (registry(), play(&mut after(&history), &future));
        // The snapshot's memory held another state first.
        let mut sim = after(&detour);
        let mut snapshot = sim.schedule.snapshot(&sim.world, &registry)?;
        let mut own = after(&history);
        own.schedule.snapshot_into(&own.world, &registry, &mut snapshot)?;
        play(&mut own, &detour);

        for target in [&mut own, &mut sim, &mut Sim::new(3)] {
            target.schedule.restore(&mut target.world, &registry, &snapshot)?;
            prop_assert_eq!(&play(target, &future), &expected);
        }
    }

    #[test]
    fn a_detour_through_a_file_leaves_no_trace(history in steps(), detour in steps(), future in steps()) {
        let (registry, expected) = (registry(), play(&mut after(&history), &future));
        for format in FORMATS {
            let mut own = after(&history);
            let save = own.schedule.save(&own.world, &registry, format)?;
            play(&mut own, &detour);

            for target in [&mut own, &mut Sim::new(1)] {
                target.schedule.load(&mut target.world, &registry, &save)?;
                prop_assert_eq!(&play(target, &future), &expected);
            }
        }
    }
}
