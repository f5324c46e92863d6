//! Recording, seeking, and replays that diverge or are damaged.

use crate::game::*;
use crate::{Outcome, fixture, reseal};
use heddle_ecs::StateError;
use heddle_ecs::prelude::*;
use heddle_ecs::rollback::{Replay, ReplayOptions, Timeline};

fn recorded(options: ReplayOptions) -> Replay<Throws> {
    let mut timeline = timeline(2);
    timeline.record(options).unwrap();
    play_with_guesses(&mut timeline, 40);
    timeline.replay().unwrap().clone()
}

fn check_every_seek(replay: &Replay<Throws>) -> Outcome {
    let (hashes, _) = plain_run(40);
    let (mut world, mut schedule, registry) = game(3);
    for tick in (replay.ticks().start..=40).rev() {
        replay.seek(tick, &mut world, &mut schedule, &registry)?;
        assert_eq!(world.state_hash(&registry)?, hashes[tick as usize], "tick {tick}");
    }
    assert!(matches!(replay.seek(41, &mut world, &mut schedule, &registry), Err(StateError::OutOfReach { .. })));
    Ok(())
}

#[test]
fn a_replay_file_seeks_to_any_tick() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("game.replay");
    recorded(ReplayOptions::new().key_frame_every(7)).write(&path)?;
    check_every_seek(&Replay::read(&path)?)
}

#[test]
fn a_replay_of_the_first_format_still_plays() -> Outcome {
    let bytes = fixture("replay-v1.bin", || recorded(ReplayOptions::new().key_frame_every(16)).to_bytes().unwrap());
    check_every_seek(&Replay::from_bytes(&bytes)?)
}

#[test]
fn a_recording_can_start_amid_predicted_ticks() -> Outcome {
    let mut timeline = timeline(1);
    for tick in 0..10 {
        timeline.advance(throws(tick))?;
    }
    timeline.confirm(4)?;
    timeline.record(ReplayOptions::new().key_frame_every(3))?;
    play_with_guesses(&mut timeline, 40);
    assert_eq!(timeline.replay().unwrap().ticks(), 4..40);
    check_every_seek(timeline.replay().unwrap())
}

#[test]
fn a_replay_that_diverges_names_the_tick_the_entity_and_both_values() -> Outcome {
    // The expected divergence comes from running the two games side by side.
    let mut games = [game(1), game_with(1, 4)];
    let (tick, entity, [recorded_ball, replayed_ball]) = (0..40)
        .find_map(|tick| {
            let [ours, theirs] = games.each_mut().map(|(world, schedule, _)| {
                world.set_singleton(throws(tick));
                schedule.tick(world, 0.1).unwrap();
                let balls = world.query::<(Entity, &Ball)>();
                Vec::from_iter(
                    balls
                        .iter()
                        .map(|(entity, ball)| (entity, format!("{{height: {}, speed: {}}}", ball.height, ball.speed))),
                )
            });
            ours.into_iter().zip(theirs).find(|(a, b)| a != b).map(|(a, b)| (tick, a.0, [a.1, b.1]))
        })
        .unwrap();

    let (mut world, mut schedule, registry) = game_with(2, 4);
    let replay = Replay::<Throws>::from_bytes(&recorded(ReplayOptions::new()).to_bytes()?)?;
    let error = replay.seek(40, &mut world, &mut schedule, &registry).unwrap_err();
    let start = format!("the replay diverges in tick {tick}");
    let values = format!("{recorded_ball} against {replayed_ball}");
    assert_eq!(
        error.to_string(),
        format!("{start}, recorded against replayed: the `ball` of entity {entity} differs: {values}")
    );

    let error =
        recorded(ReplayOptions::new().without_values()).seek(40, &mut world, &mut schedule, &registry).unwrap_err();
    assert_eq!(error.to_string(), start);
    Ok(())
}

#[test]
fn a_damaged_replay_is_an_error() {
    let good = fixture("replay-v1.bin", Vec::new);
    let (mut world, mut schedule, registry) = game(1);
    for at in (0..good.len()).step_by(7) {
        assert!(Replay::<Throws>::from_bytes(&good[..at]).is_err());
        let mut bad = good.clone();
        bad[at] ^= 4;
        assert!(Replay::<Throws>::from_bytes(&bad).is_err());
        reseal(&mut bad);
        if let Ok(replay) = Replay::<Throws>::from_bytes(&bad) {
            _ = replay.seek(replay.ticks().end, &mut world, &mut schedule, &registry);
        }
    }
    let error = Replay::<String>::from_bytes(&good).unwrap_err().to_string();
    assert!(error.starts_with("cannot load `the replay's inputs`"), "{error}");
}

#[test]
fn a_replay_plays_through_a_tick_in_which_a_system_failed() -> Outcome {
    let schedule = || {
        let mut schedule = Schedule::new();
        schedule
            .add(|is_bad: Res<bool>| -> SystemResult {
                if *is_bad { Err("bad".into()) } else { Ok(()) }
            })
            .unwrap();
        schedule
    };
    let mut timeline = Timeline::new(World::new(), schedule(), Registry::new(), 1.0)?;
    timeline.record(ReplayOptions::new())?;
    timeline.advance(false)?;
    timeline.advance(false)?;
    timeline.correct(0, true)?;
    assert!(timeline.confirm(2).is_err());
    timeline.stop_recording().unwrap().seek(2, &mut World::new(), &mut schedule(), &Registry::new())?;
    Ok(())
}

#[test]
fn a_type_that_is_hashed_but_unsaved_cannot_be_recorded() -> Outcome {
    let mut registry = Registry::new();
    registry.singleton::<u8>("luck").hashed().unsaved();
    let error =
        Timeline::<()>::new(World::new(), Schedule::new(), registry, 1.0)?.record(ReplayOptions::new()).unwrap_err();
    assert!(error.to_string().starts_with("cannot save `luck`: it is hashed but unsaved"));
    Ok(())
}
