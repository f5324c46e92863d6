//! Predicting, correcting and confirming ticks, and the events that they send.

use crate::Outcome;
use crate::game::*;
use heddle_ecs::StateError;
use heddle_ecs::prelude::*;
use heddle_ecs::rollback::{EventStatus, Timeline};
use heddle_tests::THREADS;
use std::collections::BTreeMap;

#[test]
fn corrected_guesses_end_as_a_plain_run_at_any_thread_count() -> Outcome {
    let (hashes, _) = plain_run(60);
    for threads in THREADS {
        let mut timeline = timeline(threads);
        play_with_guesses(&mut timeline, 60);
        assert_eq!(timeline.confirmed_hash(), hashes[60]);
        assert_eq!(timeline.world().state_hash(timeline.registry())?, hashes[60]);
        assert!(timeline.rollbacks() > 50);
    }
    Ok(())
}

#[test]
fn each_event_is_predicted_once_and_then_gets_one_verdict() {
    let mut timeline = timeline(2);
    let mut feed = timeline.watch::<Landed>();
    play_with_guesses(&mut timeline, 80);

    let mut pending = BTreeMap::new();
    let mut confirmed = Vec::new();
    let mut cancelled = Vec::new();
    for news in feed.take() {
        let event = (news.tick, news.event);
        if news.status == EventStatus::Predicted {
            assert_eq!(pending.insert(news.id, event), None);
            continue;
        }
        assert_eq!(pending.remove(&news.id), Some(event));
        if news.status == EventStatus::Confirmed { &mut confirmed } else { &mut cancelled }.push(event);
    }
    assert_eq!(pending, BTreeMap::new());
    let (_, mut expected) = plain_run(80);
    expected.sort();
    confirmed.sort();
    assert_eq!(confirmed, expected);
    assert!(!cancelled.is_empty());
}

#[test]
fn an_event_that_goes_and_comes_back_is_not_predicted_again() -> Outcome {
    let mut schedule = Schedule::new();
    schedule.add(|rings: Res<u8>, mut commands: Commands| {
        for _ in 0..*rings {
            commands.send("ring");
        }
    })?;
    let mut timeline = Timeline::new(World::new(), schedule, Registry::new(), 1.0)?;
    let mut feed = timeline.watch::<&str>();
    timeline.advance(2u8)?;
    for rings in [0, 1] {
        timeline.correct(0, rings)?;
        timeline.resimulate()?;
    }
    timeline.confirm(1)?;

    use EventStatus::*;
    assert_eq!(
        Vec::from_iter(feed.take().iter().map(|news| news.status)),
        [Predicted, Predicted, Confirmed, Cancelled]
    );
    Ok(())
}

#[test]
fn a_right_guess_costs_no_rewind_and_many_corrections_cost_one() -> Outcome {
    let mut timeline = timeline(1);
    for _ in 0..6 {
        timeline.advance(vec![1, 1])?;
    }
    timeline.correct(0, vec![1, 1])?;
    timeline.resimulate()?;
    assert_eq!(timeline.rollbacks(), 0);
    for tick in [4, 1, 5, 0, 3, 2] {
        timeline.correct(tick, throws(tick))?;
    }
    timeline.confirm(6)?;
    assert_eq!((timeline.rollbacks(), timeline.confirmed_hash()), (1, plain_run(6).0[6]));
    Ok(())
}

#[test]
fn ticks_out_of_reach_are_refused_by_number() -> Outcome {
    let mut timeline = timeline(1);
    timeline.set_max_prediction(3);
    for tick in 0..3 {
        timeline.advance(throws(tick))?;
    }
    assert!(matches!(timeline.advance(throws(3)), Err(StateError::TooFarAhead { ticks: 3, .. })));
    timeline.confirm(2)?;
    timeline.confirm(1)?;
    let error = timeline.correct(1, vec![]).unwrap_err();
    assert_eq!(error.to_string(), "cannot correct tick 1: only the ticks from 2 to 2 are within reach");
    assert!(timeline.correct(3, vec![]).is_err() && timeline.confirm(4).is_err() && timeline.rewind(1).is_err());

    timeline.rewind(2)?;
    assert_eq!(timeline.world().state_hash(timeline.registry())?, plain_run(2).0[2]);
    assert_eq!((timeline.next_tick(), timeline.input(2)), (2, None));
    Ok(())
}

#[test]
fn a_tick_whose_system_fails_still_counts_and_can_be_corrected() -> Outcome {
    let mut schedule = Schedule::new();
    schedule.add(|is_bad: Res<bool>| -> SystemResult {
        if *is_bad { Err("bad".into()) } else { Ok(()) }
    })?;
    let mut timeline = Timeline::new(World::new(), schedule, Registry::new(), 1.0)?;
    assert!(timeline.advance(true).is_err());
    timeline.advance(false)?;
    timeline.correct(0, false)?;
    timeline.confirm(2)?;
    assert_eq!(timeline.world().tick_count(), 2);
    Ok(())
}

#[test]
fn a_tick_that_changes_the_tree_of_systems_is_an_error() -> Outcome {
    let mut schedule = Schedule::new();
    schedule.add(|adds: Res<bool>, mut commands: Commands| {
        if *adds {
            commands.edit_schedule(|schedule| Ok(schedule.add(|| {}).map(drop)?));
        }
    })?;
    let mut timeline = Timeline::new(World::new(), schedule, Registry::new(), 1.0)?;
    timeline.advance(false)?;
    assert!(matches!(timeline.advance(true), Err(StateError::ScheduleChanged { tick: 1, .. })));
    Ok(())
}

#[test]
fn an_input_of_the_same_type_as_a_part_of_the_state_is_refused() {
    let mut world = World::new();
    let mut registry = Registry::new();
    world.set_singleton(1u64);
    registry.singleton::<u64>("score").hashed();
    assert!(matches!(
        Timeline::<u64>::new(world, Schedule::new(), registry, 1.0),
        Err(StateError::InputIsState { .. })
    ));
}
