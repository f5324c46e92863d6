//! Groups that run once for each fixed stretch of time.

use crate::support::*;
use heddle_ecs::Error;
use heddle_ecs::prelude::*;

/// A world, and a group of steps of a quarter second that notes the time of each.
fn stepped() -> (World, Group) {
    let mut world = World::new();
    world.set_singleton(Vec::<Time>::new());
    (world, Group::new("physics").fixed_step(0.25).add(|time: Time, mut steps: ResMut<Vec<Time>>| steps.push(time)))
}

fn take_steps(world: &mut World) -> Vec<Time> {
    world.set_singleton(Vec::new()).unwrap()
}

/// An hour fed to a 60 Hz step runs eight steps, or as many as configured, and the rest is forgotten.
#[test]
fn catch_up_is_bounded() -> Outcome {
    for (limit, expected) in [(None, 8), (Some(3), 3), (Some(500), 500)] {
        let ((mut world, group), mut schedule) = (stepped(), Schedule::with_threads(1)?);
        let group = group.fixed_step(1.0 / 60.0);
        schedule.add(if let Some(limit) = limit { group.max_steps(limit) } else { group })?;
        schedule.tick(&mut world, 3600.0)?;
        assert_eq!(take_steps(&mut world).len(), expected);
        schedule.tick(&mut world, 1.0 / 60.0)?;
        assert_eq!(take_steps(&mut world).len(), 1);
    }
    Ok(())
}

#[test]
fn time_adds_up_to_steps_and_a_leftover() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (mut world, group) = stepped();
        let group = schedule.add(group)?;
        schedule.add(|time: Time, mut commands: Commands| commands.set_singleton(time))?;
        let ticks: [(f32, &[f64], f32); 4] =
            [(0.125, &[], 0.5), (0.1875, &[0.25], 0.25), (0.625, &[0.5, 0.75], 0.75), (0.0625, &[1.0], 0.0)];
        for (delta, elapsed, leftover) in ticks {
            schedule.tick(&mut world, delta)?;
            let steps = take_steps(&mut world);
            assert_eq!(Vec::from_iter(steps.iter().map(|time| time.elapsed())), elapsed);
            assert!(steps.iter().all(|time| time.delta() == 0.25));
            let after = world.singleton::<Time>()?;
            assert_eq!((after.delta(), after.leftover(), schedule.leftover(group)?), (delta, leftover, leftover));
        }
        Ok(())
    })
}

#[test]
fn each_step_sees_the_commands_of_the_one_before() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let mut world = World::new();
        let count = |all: Query<&Hp>, mut commands: Commands| _ = commands.spawn(Hp(all.count() as u32));
        schedule.add(Group::new("physics").fixed_step(0.25).add(count))?;
        schedule.tick(&mut world, 0.75)?;
        assert_eq!(all::<Hp>(&world), [Hp(0), Hp(1), Hp(2)]);
        Ok(())
    })
}

#[test]
fn step_takes_exactly_that_many_and_keeps_the_leftover() -> Outcome {
    let ((mut world, group), mut schedule) = (stepped(), Schedule::with_threads(1)?);
    let group = schedule.add(group.max_steps(2))?;
    let draw = schedule.add((|mut commands: Commands| _ = commands.spawn(())).named("draw"))?;
    schedule.tick(&mut world, 0.125)?;
    schedule.step(&mut world, group, 5)?;
    let steps = Vec::from_iter(take_steps(&mut world).iter().map(|time| (time.tick(), time.elapsed())));
    assert_eq!(steps, [(1, 0.25), (2, 0.5), (3, 0.75), (4, 1.0), (5, 1.25)]);
    assert_eq!((schedule.leftover(group)?, world.len()), (0.5, 1));
    assert_eq!(message(schedule.step(&mut world, draw, 1)), "`draw` is not a fixed-step group");
    Ok(())
}

#[test]
fn a_paused_group_saves_up_no_time() -> Outcome {
    let ((mut world, group), mut schedule) = (stepped(), Schedule::with_threads(1)?);
    schedule.add(group.run_if(|time: Time| time.tick() >= 3))?;
    (0..4).try_for_each(|_| schedule.tick(&mut world, 0.25))?;
    assert_eq!(take_steps(&mut world).len(), 1);
    Ok(())
}

#[test]
fn time_passes_once_in_a_tick_of_several_runs() -> Outcome {
    let (log, mut world, mut schedule) = (Log::default(), probed_world(""), Schedule::with_threads(1)?);
    let (early, late) = (Mask::new(0b01), Mask::new(0b10));
    schedule.add(Group::new("G").fixed_step(0.25).add(log.probe("A").mask(early)).add(log.probe("B").mask(late)))?;
    for _ in 0..4 {
        schedule.begin_tick(&mut world, 0.125)?;
        schedule.run(&mut world, early)?;
        schedule.run(&mut world, late)?;
        schedule.end_tick(&mut world)?;
    }
    assert_eq!(log.updates(), "A B A B");
    Ok(())
}

#[test]
fn a_step_that_cannot_be_taken_is_refused() -> Outcome {
    let mut schedule = Schedule::with_threads(1)?;
    for (step, limit) in [(0.0, 1), (-1.0, 1), (f32::NAN, 1), (f32::INFINITY, 1), (1.0, 0)] {
        let refused = schedule.add(Group::new("G").fixed_step(step).max_steps(limit));
        assert!(matches!(refused, Err(Error::InvalidSystem { .. })));
    }
    assert!(schedule.members(schedule.root())?.is_empty());
    Ok(())
}

#[test]
fn worlds_that_are_ticked_in_turn_have_a_clock_each() -> Outcome {
    let (mut first, group) = stepped();
    let (mut second, _) = stepped();
    let mut schedule = Schedule::new();
    schedule.add(group)?;
    for _ in 0..60 {
        schedule.tick(&mut first, 0.125)?;
        schedule.tick(&mut second, 0.125)?;
    }
    let steps = take_steps(&mut first);
    assert_eq!((steps.len(), steps[29].elapsed()), (30, 7.5));
    assert_eq!(take_steps(&mut second), steps);
    Ok(())
}

#[test]
fn one_worlds_ticks_and_restores_leave_another_worlds_clock_alone() -> Result<(), heddle_ecs::StateError> {
    let (mut first, mut second, registry) = (World::new(), World::new(), Registry::new());
    let mut schedule = Schedule::new();
    let group = schedule.add(Group::new("physics").fixed_step(1.0).add(|_: Commands| {}))?;
    schedule.tick(&mut first, 0.25)?;
    let early = schedule.snapshot(&first, &registry)?;
    schedule.tick(&mut first, 0.5)?;
    schedule.tick(&mut second, 0.5)?;
    let hash = schedule.state_hash(&second, &registry)?;

    schedule.restore(&mut first, &registry, &early)?;
    schedule.tick(&mut first, 0.125)?;
    assert_eq!(schedule.leftover(group)?, 0.375);
    assert_eq!(schedule.state_hash(&second, &registry)?, hash);
    schedule.tick(&mut second, 0.125)?;
    assert_eq!(schedule.leftover(group)?, 0.625);
    Ok(())
}

#[test]
fn a_world_that_replaces_the_last_one_takes_over_its_clock() -> Outcome {
    let (mut world, group) = stepped();
    let mut schedule = Schedule::new();
    schedule.add(group)?;
    schedule.tick(&mut world, 0.375)?;
    world = stepped().0;
    schedule.tick(&mut world, 0.125)?;
    assert_eq!(Vec::from_iter(take_steps(&mut world).iter().map(|time| time.elapsed())), [0.5]);
    Ok(())
}
