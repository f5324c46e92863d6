//! Snapshots that copy only what was written.

use crate::Outcome;
use crate::churn::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Format, Snapshot};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[test]
fn a_refilled_snapshot_holds_all_that_a_save_does() -> Outcome {
    let registry = registry();
    for seed in 0..12 {
        let mut churn = Churn::new(seed, 1 + seed as usize % 3);
        let mut copy = Churn::new(seed, 1);
        churn.world.set_write_tracking(true);
        let mut ring: [Snapshot; 3] = Default::default();
        for step in 0..120 {
            churn.step();
            churn.schedule.snapshot_into(&churn.world, &registry, &mut ring[step % 3])?;
            copy.schedule.restore(&mut copy.world, &registry, &ring[step % 3])?;
            assert_eq!(churn.world.diff(&copy.world, &registry)?, None, "seed {seed}, step {step}");
            if step > 3 && churn.rng.chance(0.05) {
                churn.schedule.restore(&mut churn.world, &registry, &ring[(step + 1) % 3])?;
            }
        }
    }
    Ok(())
}

#[test]
fn tracking_changes_no_result_and_no_saved_byte_through_rewinds() -> Outcome {
    let registry = registry();
    for seed in 0..8 {
        let saves = [false, true].map(|tracks| {
            let mut churn = Churn::new(seed, 2);
            churn.world.set_write_tracking(tracks);
            let mut ring: [Snapshot; 2] = Default::default();
            for step in 0..100 {
                churn.step();
                churn.schedule.snapshot_into(&churn.world, &registry, &mut ring[step % 2]).unwrap();
                if step % 9 == 8 {
                    churn.schedule.restore(&mut churn.world, &registry, &ring[(step + 1) % 2]).unwrap();
                }
            }
            // Equal hash sets are saved in different orders.
            for entity in churn.world.entities().collect::<Vec<_>>() {
                _ = churn.world.remove::<Bag>(entity);
            }
            churn.schedule.save(&churn.world, &registry, Format::Binary).unwrap()
        });
        assert!(saves[0] == saves[1], "seed {seed}");
    }
    Ok(())
}

#[test]
fn only_the_rows_near_a_write_are_cloned() -> Outcome {
    static CLONES: AtomicUsize = AtomicUsize::new(0);
    #[derive(Component)]
    struct Counted(u32);
    impl Clone for Counted {
        fn clone(&self) -> Self {
            CLONES.fetch_add(1, Relaxed);
            Self(self.0)
        }
    }

    let mut registry = registry();
    registry.component::<Counted>("counted");
    let mut world = World::new();
    let mut schedule = Schedule::new();
    schedule.add(each(|hp: &mut Hp| hp.0 += 1))?;
    world.spawn_batch((0..10_000).map(|n| (Counted(n), Hp(0))));
    world.set_write_tracking(true);
    schedule.tick(&mut world, 1.0)?;
    let mut snapshot = world.snapshot(&registry)?;
    assert_eq!(CLONES.swap(0, Relaxed), 10_000);

    schedule.tick(&mut world, 1.0)?;
    world.spawn(Tag);
    world.snapshot_into(&registry, &mut snapshot)?;
    assert_eq!(CLONES.swap(0, Relaxed), 0);

    let entity = world.entities().nth(5000).unwrap();
    world.get_mut::<Counted>(entity)?.0 = 1;
    world.snapshot_into(&registry, &mut snapshot)?;
    assert!((1..=64).contains(&CLONES.swap(0, Relaxed)));
    Ok(())
}

#[test]
fn a_snapshot_of_one_tracked_world_can_be_refilled_from_another() -> Outcome {
    let registry = registry();
    let mut snapshot = Snapshot::new();
    let mut churns = [1, 2].map(|seed| Churn::new(seed, 1));
    let mut copy = World::new();
    for step in 0..20 {
        let churn = &mut churns[step / 2 % 2];
        churn.world.set_write_tracking(true);
        churn.step();
        churn.world.snapshot_into(&registry, &mut snapshot)?;
        copy.restore(&registry, &snapshot)?;
        assert_eq!(churn.world.diff(&copy, &registry)?, None);
    }
    Ok(())
}
