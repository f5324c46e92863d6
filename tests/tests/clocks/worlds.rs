//! Several worlds, each on its own clock.

use crate::*;
use heddle_ecs::Runtime;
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
