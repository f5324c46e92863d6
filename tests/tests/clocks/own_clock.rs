//! One world on an own clock.

use crate::*;
use heddle_ecs::{Error, Format, StateHash};
use heddle_tests::{THREADS, eager_schedule};
use std::time::Duration;

/// The steps that a group at `rate` takes in ticks of these lengths.
fn steps_in(rate: Rate, deltas: impl IntoIterator<Item = f32>) -> Outcome<Vec<Vec<Seen>>> {
    let mut world = noting_world();
    let mut schedule = Schedule::with_threads(1)?;
    schedule.add(noting_group(rate))?;
    let mut ticks = Vec::new();
    for delta in deltas {
        schedule.tick(&mut world, delta)?;
        ticks.push(take_seen(&mut world));
    }
    Ok(ticks)
}

#[test]
fn steps_and_draws_do_not_depend_on_the_frame_rate() -> Outcome {
    let at = |frames: usize| steps_in(Rate::per_second(64), vec![1.0 / frames as f32; frames]);
    let expected = at(64)?.concat();
    assert_eq!(Vec::from_iter(expected.iter().map(|seen| seen.0)), Vec::from_iter(0..64));
    assert!(expected.windows(2).all(|pair| pair[0].2 != pair[1].2));
    for frames in [1, 7, 32, 41, 60, 128, 144, 165] {
        assert_eq!(at(frames)?.concat(), expected, "{frames} frames a second");
    }
    Ok(())
}

#[derive(Component, Clone, StateHash)]
#[heddle(name = "place", hashed)]
struct Place(u64);

#[test]
fn rows_and_spawns_do_not_depend_on_the_frame_rate_or_the_threads() -> Outcome {
    fn wander(place: &mut Place, mut rng: Rng, mut commands: Commands) {
        place.0 ^= rng.next_u64();
        if rng.chance(0.01) {
            commands.spawn(Place(place.0));
        }
    }
    let play = |threads, frames: u32| -> Outcome<Vec<(Entity, u64)>> {
        let mut world = World::new();
        world.spawn_batch((0..1000).map(Place));
        let mut schedule = eager_schedule(threads);
        schedule.add(Group::new("physics").own_clock(Rate::per_second(20)).add(each(wander)))?;
        for _ in 0..frames {
            schedule.tick(&mut world, 1.0 / frames as f32)?;
        }
        Ok(world.query::<(Entity, &Place)>().iter().map(|(entity, place)| (entity, place.0)).collect())
    };
    let expected = play(1, 20)?;
    assert!(expected.len() > 1100);
    for (threads, frames) in THREADS.into_iter().zip([3, 144, 60, 8]) {
        assert_eq!(play(threads, frames)?, expected);
    }
    Ok(())
}

#[test]
fn a_delta_that_floats_cannot_hold_gives_the_steps_that_it_stands_for() -> Outcome {
    for (delta, steps) in [(1.0, 10), (0.7, 7), (0.1, 1), (0.3, 3)] {
        for tick in steps_in(Rate::per_second(10), [delta; 1000])? {
            assert_eq!(tick.len(), steps, "{delta}");
        }
    }
    Ok(())
}

#[test]
fn an_hour_of_frames_is_an_hour_of_steps() -> Outcome {
    let steps = steps_in(Rate::per_second(60), vec![1.0 / 144.0; 144 * 3600])?.concat();
    assert_eq!((steps.len(), steps[steps.len() - 1].1), (60 * 3600, 3600.0));
    Ok(())
}

#[test]
fn no_step_is_dropped_unless_a_limit_is_set_and_then_each_is_counted() -> Outcome {
    let daily = Rate::every(Duration::from_secs(86_400));
    assert_eq!(steps_in(daily, [365.0 * 86_400.0])?[0].len(), 365);

    let mut world = noting_world();
    let mut schedule = Schedule::with_threads(1)?;
    let group = schedule.add(noting_group(daily).max_steps(8))?;
    schedule.tick(&mut world, 365.0 * 86_400.0)?;
    assert_eq!((take_seen(&mut world).len(), schedule.dropped_steps(group)?), (8, 357));
    schedule.tick(&mut world, 86_400.0)?;
    assert_eq!((take_seen(&mut world)[0].0, schedule.dropped_steps(group)?), (8, 0));
    Ok(())
}

#[test]
fn a_fixed_step_counts_what_it_drops_too() -> Outcome {
    let mut schedule = Schedule::with_threads(1)?;
    let group = schedule.add(Group::new("physics").fixed_step(0.25).add(note_step))?;
    schedule.tick(&mut noting_world(), 5.0)?;
    assert_eq!(schedule.dropped_steps(group)?, 12);
    Ok(())
}

#[test]
fn stepping_by_hand_gives_the_steps_that_time_would() -> Outcome {
    let mut world = noting_world();
    let mut schedule = Schedule::with_threads(1)?;
    let group = schedule.add(noting_group(Rate::per_second(30)))?;
    schedule.step(&mut world, group, 30)?;
    assert_eq!(take_seen(&mut world), steps_in(Rate::per_second(30), [1.0])?[0]);
    Ok(())
}

#[test]
fn a_group_within_an_own_clock_numbers_its_own_steps() -> Outcome {
    let inner = [noting_group(Rate::per_second(8)), Group::new("physics").fixed_step(0.125).add(note_step)];
    for inner in inner {
        let mut world = noting_world();
        let mut schedule = Schedule::with_threads(1)?;
        schedule.add(Group::new("outer").own_clock(Rate::per_second(2)).add(inner))?;
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(take_seen(&mut world), steps_in(Rate::per_second(8), [1.0])?[0]);
    }
    Ok(())
}

#[test]
fn the_clock_comes_back_with_a_snapshot_or_a_save() -> Outcome {
    let mut registry = Registry::new();
    registry.leave_out::<Vec<Seen>>();
    let mut world = noting_world();
    let mut schedule = Schedule::with_threads(1)?;
    schedule.add(noting_group(Rate::per_second(60)))?;
    let go_on = |schedule: &mut Schedule, world: &mut World| {
        world.set_singleton(Vec::<Seen>::new());
        let mut ticks = Vec::new();
        for _ in 0..101 {
            schedule.tick(world, 1.0 / 144.0).unwrap();
            ticks.push(take_seen(world));
        }
        ticks
    };
    go_on(&mut schedule, &mut world);
    let snapshot = schedule.snapshot(&world, &registry)?;
    let saves = [schedule.save(&world, &registry, Format::Binary)?, schedule.save(&world, &registry, Format::Json)?];
    let expected = go_on(&mut schedule, &mut world);

    schedule.restore(&mut world, &registry, &snapshot)?;
    assert_eq!(go_on(&mut schedule, &mut world), expected);
    for save in saves {
        let mut world = World::new();
        let mut schedule = Schedule::with_threads(1)?;
        schedule.add(noting_group(Rate::per_second(60)))?;
        schedule.load(&mut world, &registry, &save)?;
        assert_eq!(go_on(&mut schedule, &mut world), expected);
    }
    Ok(())
}

#[test]
fn a_rate_of_nothing_is_refused() {
    for rate in [Rate::per_second(0), Rate::every(Duration::ZERO)] {
        assert!(matches!(Schedule::new().add(noting_group(rate)), Err(Error::InvalidSystem { .. })));
    }
}
