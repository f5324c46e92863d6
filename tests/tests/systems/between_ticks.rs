//! What the host does between two ticks changes nothing that it does not name.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Runtime, StateError, WorldId};

#[derive(Clone)]
struct Ping;

type Interlude = fn(&mut Runtime, WorldId, &Registry) -> Result<(), StateError>;

const INTERLUDES: [(&str, Interlude); 6] = [
    ("nothing", |_, _, _| Ok(())),
    ("an empty edit", |runtime, _, _| Ok(runtime.edit_schedule(|_| Ok(()))?)),
    ("profiling", |runtime, _, _| {
        Ok(runtime.edit_schedule(|schedule| {
            schedule.set_profiling(true);
            Ok(())
        })?)
    }),
    ("another system", |runtime, _, _| Ok(runtime.add(|| {}).map(drop)?)),
    ("another world", |runtime, _, _| Ok(runtime.add_world(World::new()).map(drop)?)),
    ("a restore, then an edit", |runtime, id, registry| {
        let snapshot = runtime.snapshot_world(id, registry)?;
        runtime.restore_world(id, registry, &snapshot)?;
        Ok(runtime.edit_schedule(|_| Ok(()))?)
    }),
];

fn listen(mut pings: Events<Ping>, heard: Option<ResMut<usize>>) {
    if let Some(mut heard) = heard {
        *heard += pings.read().count();
    }
}

#[test]
fn a_system_that_a_system_added_starts_at_the_next_tick_whatever_comes_between() -> Result<(), StateError> {
    fn recruit(time: Time, mut commands: Commands, heard: Option<Res<usize>>) {
        if time.tick() == 0 && heard.is_some() {
            commands.edit_schedule(|schedule| Ok(schedule.add(listen).map(drop)?));
        }
    }

    let mut registry = Registry::new();
    registry.singleton::<usize>("heard");
    registry.event::<Ping>("ping");
    for (name, interlude) in INTERLUDES {
        let mut runtime = Runtime::new(Schedule::new());
        let id = runtime.add_world(World::new())?;
        runtime.world_mut(id)?.set_singleton(0usize);
        runtime.add(recruit)?;
        runtime.start_up()?;
        runtime.tick(1.0)?;

        interlude(&mut runtime, id, &registry)?;
        assert_eq!(runtime.schedule().id_by_name("listen"), None, "after {name}");
        runtime.world_mut(id)?.send(Ping)?;
        runtime.tick(1.0)?;
        assert_eq!(*runtime.world(id)?.singleton::<usize>()?, 0, "after {name}");

        assert!(runtime.schedule().id_by_name("listen").is_some());
        runtime.world_mut(id)?.send(Ping)?;
        runtime.tick(1.0)?;
        assert_eq!(*runtime.world(id)?.singleton::<usize>()?, 1, "after {name}");
    }
    Ok(())
}

#[test]
fn a_reader_that_is_added_in_mid_tick_hears_nothing_of_that_tick() -> Outcome {
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.set_singleton(0usize);
    schedule.add(|time: Time, mut commands: Commands| {
        if time.tick() == 0 {
            commands.send(Ping);
        }
    })?;
    schedule.begin_tick(&mut world, 1.0)?;
    schedule.add(listen)?;
    schedule.run(&mut world, Mask::ALL)?;
    schedule.end_tick(&mut world)?;
    schedule.tick(&mut world, 1.0)?;
    assert_eq!(*world.singleton::<usize>()?, 0);
    Ok(())
}

#[test]
fn systems_that_one_edit_adds_awaken_in_tree_order() -> Outcome {
    let (log, mut runtime) = (Log::default(), Runtime::new(Schedule::new()));
    runtime.add_world(probed_world("1"))?;
    let old = runtime.add(Group::new("old").add(|| {}))?;
    runtime.start_up()?;
    runtime.edit_schedule(|schedule| {
        schedule.add(log.probe("C"))?;
        schedule.add_to(old, log.probe("B"))?;
        schedule.insert(schedule.root(), 0, log.probe("A"))
    })?;
    assert_eq!(log.take(), "A.awake A.world1 B.awake B.world1 C.awake C.world1");
    Ok(())
}
