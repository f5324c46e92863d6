//! Several worlds, each on its own clock.

use crate::*;
use heddle_ecs::{Error, Runtime, SystemId};
use heddle_tests::{THREADS, eager_schedule};

struct Paused;

fn is_running(paused: Option<Res<Paused>>) -> bool {
    paused.is_none()
}

#[test]
fn a_paused_world_resumes_where_it_stopped() -> Outcome {
    for threads in THREADS {
        let mut runtime = Runtime::new(eager_schedule(threads));
        runtime.add(noting_group(Rate::per_second(1)).run_if(is_running))?;
        let running = runtime.add_world(noting_world())?;
        runtime.start_up()?;
        let paused = runtime.add_world(noting_world())?;
        runtime.world_mut(paused)?.set_singleton(Paused);
        for _ in 0..100 {
            runtime.tick(1.0)?;
        }
        runtime.world_mut(paused)?.remove_singleton::<Paused>()?;
        runtime.tick(1.0)?;

        let all = take_seen(runtime.world_mut(running)?);
        assert_eq!((all.len(), all[0].1), (101, 1.0));
        assert_eq!(take_seen(runtime.world_mut(paused)?), all[..1]);
    }
    Ok(())
}

#[test]
fn a_world_that_joins_late_starts_at_step_zero() -> Outcome {
    let mut runtime = Runtime::new(Schedule::with_threads(1)?);
    runtime.add(noting_group(Rate::per_second(4)))?;
    let early = runtime.add_world(noting_world())?;
    runtime.start_up()?;
    runtime.tick(1.125)?;
    let late = runtime.add_world(noting_world())?;
    runtime.tick(0.375)?;

    let all = take_seen(runtime.world_mut(early)?);
    assert_eq!(all.len(), 6);
    assert_eq!(take_seen(runtime.world_mut(late)?), all[..1]);
    Ok(())
}

#[test]
fn rewinding_one_world_leaves_the_clocks_of_the_others() -> Outcome {
    let mut registry = Registry::new();
    registry.singleton::<Vec<Seen>>("seen");
    let mut runtime = Runtime::new(Schedule::with_threads(1)?);
    runtime.add(noting_group(Rate::per_second(4)))?;
    let rewound = runtime.add_world(noting_world())?;
    let other = runtime.add_world(noting_world())?;
    runtime.start_up()?;
    runtime.tick(0.625)?;
    let snapshot = runtime.snapshot_world(rewound, &registry)?;
    runtime.tick(1.125)?;
    runtime.restore_world(rewound, &registry, &snapshot)?;
    runtime.tick(0.375)?;

    let all = take_seen(runtime.world_mut(other)?);
    assert_eq!(all.len(), 8);
    assert_eq!(take_seen(runtime.world_mut(rewound)?), all[..4]);
    Ok(())
}

/// Moves a fixed step below an own clock and back, twice, and checks that both worlds count their steps on.
/// `tick_and_move` ticks one second, and moves its first id into its second.
fn check_moves_keep_the_count(
    tick_and_move: impl Fn(&mut Runtime, SystemId, SystemId) -> Result<(), Error>,
) -> Outcome {
    let mut runtime = Runtime::new(Schedule::with_threads(1)?);
    let fixed = runtime.add(Group::new("fixed").fixed_step(1.0).add(note_step))?;
    let own = runtime.add(Group::new("own").own_clock(Rate::per_second(1)))?;
    let worlds = [runtime.add_world(noting_world())?, runtime.add_world(noting_world())?];
    runtime.start_up()?;
    let root = runtime.schedule().root();
    for group in [own, root, own, root] {
        tick_and_move(&mut runtime, fixed, group)?;
    }
    for world in worlds {
        let elapsed = Vec::from_iter(take_seen(runtime.world_mut(world)?).iter().map(|seen| seen.1));
        assert_eq!(elapsed, [1.0, 2.0, 3.0, 4.0]);
    }
    Ok(())
}

#[test]
fn a_fixed_step_keeps_its_count_when_it_is_moved_below_an_own_clock_and_back() -> Outcome {
    check_moves_keep_the_count(|runtime, fixed, group| {
        runtime.tick(1.0)?;
        runtime.edit_schedule(|schedule| schedule.move_to(fixed, group, 0))
    })
}

#[test]
fn a_move_in_mid_tick_changes_the_clock_only_from_the_next_tick() -> Outcome {
    check_moves_keep_the_count(|runtime, fixed, group| {
        runtime.begin_tick(1.0)?;
        runtime.edit_schedule(|schedule| schedule.move_to(fixed, group, 0))?;
        runtime.run(Mask::ALL)?;
        runtime.end_tick()
    })
}
