//! The check that a simulation can be rewound.

use crate::churn::{Churn, registry};
use heddle_ecs::prelude::*;
use heddle_ecs::{StateError, check_determinism, check_rollback};

fn count(mut score: ResMut<u32>) {
    *score += 1;
}

fn double(mut score: ResMut<u32>) {
    *score = *score * 2 % 1000;
}

fn with_suspect<M>(suspect: impl IntoSystem<M>) -> (World, Schedule) {
    let mut world = World::new();
    world.set_singleton(0u32);
    let mut schedule = Schedule::new();
    schedule.add_all((count, suspect.named("suspect"), double)).unwrap();
    (world, schedule)
}

fn blamed(result: Result<(), StateError>) -> (u64, String) {
    match result {
        Err(StateError::NotRepeatable { tick, system: Some(system), .. }) => (tick, system),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_local_counter_passes_the_determinism_check_and_is_named_by_this_one() {
    let build = || {
        with_suspect(|mut calls: Local<u32>, mut score: ResMut<u32>| {
            *calls += 1;
            *score += *calls;
        })
    };
    check_determinism(&registry(), 20, 1.0, build).unwrap();
    let result = check_rollback(&registry(), 20, 1.0, |_| (), build);
    let message = result.as_ref().unwrap_err().to_string();
    assert!(message.contains("in the system `suspect`: the singleton `score` differs: 2 against 3"), "{message}");
    assert_eq!(blamed(result), (0, "suspect".into()));
}

#[test]
fn a_flag_that_is_set_once_is_named_though_only_a_deeper_rewind_shows_it() {
    let build = || {
        with_suspect(|mut is_enraged: Local<bool>, time: Time, mut score: ResMut<u32>| {
            *is_enraged |= time.tick() == 30;
            *score += u32::from(*is_enraged);
        })
    };
    check_rollback(&registry(), 30, 1.0, |_| (), build).unwrap();
    assert_eq!(blamed(check_rollback(&registry(), 40, 1.0, |_| (), build)), (23, "suspect".into()));
}

#[test]
fn a_sound_simulation_passes() {
    check_rollback(
        &registry(),
        20,
        0.5,
        |_| (),
        || {
            let Churn { mut world, schedule, .. } = Churn::new(1, 2);
            world.set_singleton(0u32);
            (world, schedule)
        },
    )
    .unwrap();
}

#[test]
fn a_game_is_checked_with_the_inputs_and_the_registry_of_its_timeline() {
    let build = || {
        let (world, schedule, _) = crate::game::game(2);
        (world, schedule)
    };
    check_rollback(&crate::game::game(1).2, 30, 0.1, crate::game::throws, build).unwrap();
}
