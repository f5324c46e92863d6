//! A runtime from startup to shutdown: managers, provided values and hooks.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{
    Collected, ComponentHook, Context, Error, Manager, ManagerMut, ManagerRef, Provided, Runtime, SetupHook, Stage,
};
use heddle_tests::eager_schedule;

struct Settings(u32);

/// A manager that notes its hooks.
struct Noting<const NAME: char>(Log);

macro_rules! noting {
    ($($hook:ident),*) => {$(
        fn $hook(&mut self, context: &mut Context<'_>) -> SystemResult {
            self.0.hook(&format!("{NAME}.{}", stringify!($hook)))(context)
        }
    )*};
}

impl<const NAME: char> Manager for Noting<NAME> {
    noting!(created, started, ended, destroyed);
}

struct Mortal(Log);

impl Component for Mortal {
    const ON_DESTROY: Option<ComponentHook<Self>> = Some(|this, _| this.0.note("despawned"));
}

fn with_one_world() -> Result<Runtime, Error> {
    let mut runtime = Runtime::new(eager_schedule(2));
    runtime.add_world(probed_world(""))?;
    Ok(runtime)
}

/// A runtime that has not started, with one of everything that has a hook.
fn full_runtime(log: &Log) -> Result<Runtime, Error> {
    let (mut world, mut runtime) = (probed_world(""), Runtime::new(eager_schedule(2)));
    world.spawn(Mortal(log.clone()));
    runtime.add_world(world)?;
    runtime.add(Group::new("G").add(log.probe("B")))?;
    runtime.edit_schedule(|schedule| schedule.insert(schedule.root(), 0, log.probe("A")))?;
    runtime.add_manager(Noting::<'M'>(log.clone()))?;
    runtime.add_manager(Noting::<'N'>(log.clone()))?;
    for stage in [Stage::Shutdown, Stage::Start, Stage::Build] {
        runtime.on(stage, log.hook(&format!("{stage:?}")))?;
    }
    Ok(runtime)
}

#[track_caller]
fn assert_ill_timed<T>(result: Result<T, Error>, reason: &str) {
    let error = result.err().expect("the call is refused");
    assert!(matches!(error, Error::Lifecycle { .. }) && error.to_string().contains(reason), "{error}");
}

/// Before startup a runtime takes values, managers and systems, calls none of them, and refuses to tick.
#[test]
fn set_up_is_allowed_before_startup_but_ticking_is_not() -> Outcome {
    let log = Log::default();
    let mut runtime = full_runtime(&log)?;
    runtime.provide(Settings(1))?;
    assert_ill_timed(runtime.tick(1.0), "call `start_up` first");
    assert_ill_timed(runtime.begin_tick(1.0), "call `start_up` first");
    assert_eq!(log.take(), "");
    runtime.start_up()?;
    runtime.tick(1.0)
}

/// Each call at the wrong point of a tick or of the runtime's life is an error, and does nothing.
#[test]
fn calls_out_of_turn_are_errors() -> Outcome {
    let log = Log::default();
    let mut runtime = full_runtime(&log)?;
    runtime.start_up()?;
    log.take();
    assert_ill_timed(runtime.start_up(), "already started");
    assert_ill_timed(runtime.run(Mask::ALL), "call `begin_tick` first");
    assert_ill_timed(runtime.end_tick(), "call `begin_tick` first");
    runtime.begin_tick(1.0)?;
    assert_ill_timed(runtime.begin_tick(1.0), "call `end_tick` first");
    assert_ill_timed(runtime.shut_down(), "call `end_tick` first");
    runtime.end_tick()?;
    assert_eq!(log.take(), "");

    runtime.shut_down()?;
    log.take();
    assert_ill_timed(runtime.tick(1.0), "shut down");
    assert_ill_timed(runtime.add(log.probe("late")), "shut down");
    assert_ill_timed(runtime.add_manager(Noting::<'O'>(log.clone())), "shut down");
    assert_ill_timed(runtime.add_world(World::new()), "shut down");
    assert_ill_timed(runtime.start_up(), "shut down");
    assert_ill_timed(runtime.shut_down(), "shut down");
    let world = runtime.worlds().next().unwrap().id();
    assert!(matches!(runtime.world_mut(world)?.try_spawn(()), Err(Error::ShutDown)));
    assert_eq!((log.take().as_str(), runtime.world(world)?.tick_count()), ("", 1));
    Ok(())
}

/// Startup runs the build hook, creates and then starts the managers, runs the start hook, and awakens the systems.
#[test]
fn startup_has_a_fixed_order() -> Outcome {
    let log = Log::default();
    let mut runtime = full_runtime(&log)?;
    runtime.start_up()?;
    assert_eq!(log.take(), "Build M.created N.created M.started N.started Start A.awake A.world B.awake B.world");
    Ok(())
}

/// A tick's begin and end each have a hook, and each run has one that is told its mask.
#[test]
fn tick_hooks_surround_the_runs() -> Outcome {
    let (log, mut runtime) = (Log::default(), with_one_world()?);
    let inner = log.clone();
    runtime.add(log.probe("A"))?;
    runtime.on(Stage::TickEnd, log.hook("end"))?;
    runtime.on(Stage::Run, move |context| inner.hook(&format!("run({})", context.time().mask().bits()))(context))?;
    runtime.on(Stage::TickBegin, log.hook("begin"))?;
    runtime.start_up()?;
    runtime.begin_tick(1.0)?;
    runtime.run(Mask::new(2))?;
    runtime.run(Mask::new(5))?;
    runtime.end_tick()?;
    assert_eq!(log.updates(), "begin run(2) A run(5) A end");
    runtime.tick(1.0)?;
    assert_eq!(log.updates(), format!("begin run({}) A end", u64::MAX));
    Ok(())
}

/// Shutting down, or just dropping, runs the shutdown hook and ends systems, entities and managers, once each.
#[test]
fn shutdown_has_a_fixed_order() -> Outcome {
    for is_explicit in [true, false] {
        let log = Log::default();
        let mut runtime = full_runtime(&log)?;
        runtime.start_up()?;
        log.take();
        let expected = "Shutdown A.destroy B.destroy despawned M.ended N.ended M.destroyed N.destroyed";
        if is_explicit {
            runtime.shut_down()?;
            assert_eq!(log.take(), expected);
        }
        drop(runtime);
        assert_eq!(log.take(), if is_explicit { "" } else { expected });
    }
    Ok(())
}

struct Counter(u32);

impl Manager for Counter {
    fn created(&mut self, context: &mut Context<'_>) -> SystemResult {
        self.0 += context.provided::<Settings>()?.0;
        Ok(())
    }
}

/// A manager is found by its type; a second of that type, or any after startup, is refused.
#[test]
fn one_manager_of_each_type() -> Outcome {
    let mut runtime = with_one_world()?;
    runtime.provide(Settings(0))?;
    assert!(runtime.manager::<Counter>().is_none());
    runtime.add_manager(Counter(1))?;
    assert!(matches!(runtime.add_manager(Counter(2)), Err(Error::AlreadyProvided { .. })));
    runtime.manager_mut::<Counter>().unwrap().0 += 10;
    runtime.start_up()?;
    assert_ill_timed(runtime.add_manager(Noting::<'M'>(Log::default())), "already started");
    assert_eq!(runtime.manager::<Counter>().unwrap().0, 11);
    assert!(runtime.manager::<Noting<'M'>>().is_none());
    Ok(())
}

/// Two systems, a manager and a component hook all get the provided settings, and systems get the manager.
#[test]
fn a_provided_value_reaches_everyone() -> Outcome {
    struct Tuned(u32);
    impl Component for Tuned {
        const ON_CREATE: Option<ComponentHook<Self>> =
            Some(|this, context| this.0 = context.provided::<Settings>().unwrap().0);
    }

    at_each_thread_count(|schedule| {
        let mut runtime = Runtime::new(schedule);
        let early = runtime.add_world(World::new())?;
        runtime.provide(Settings(7))?;
        let late = runtime.add_world(World::new())?;
        runtime.add_manager(Counter(0))?;
        runtime.add(|settings: Provided<Settings>, mut counter: ManagerMut<Counter>| counter.0 += 10 * settings.0)?;
        runtime.add(each(|hp: &mut Hp, settings: Provided<Settings>, counter: ManagerRef<Counter>| {
            hp.0 = 100 * settings.0 + counter.0;
        }))?;
        runtime.start_up()?;
        let spawned = [early, late].map(|id| (id, runtime.world_mut(id).unwrap().spawn((Tuned(0), Hp(0)))));
        runtime.tick(1.0)?;
        for (id, entity) in spawned {
            assert_eq!((runtime.world(id)?.get::<Tuned>(entity)?.0, all(runtime.world(id)?)), (7, vec![Hp(777)]));
        }
        Ok(())
    })
}

/// A system that needs what nobody provided is named with that type, at startup or when added, and is never called.
#[test]
fn a_missing_value_is_an_error() -> Outcome {
    struct Needy(Log);
    impl System for Needy {
        type Params<'w> = Provided<'w, Settings>;

        const ON_AWAKE: Option<SetupHook<Self>> = Some(Self::update);
        const ON_DESTROY: Option<fn(&mut Self)> = Some(|this| this.0.note("destroyed"));

        fn update(&mut self, _: Self::Params<'_>) -> SystemResult {
            self.0.note("called");
            Ok(())
        }
    }

    let (log, mut runtime) = (Log::default(), with_one_world()?);
    let complaint = "`Needy` needs `Settings`, which nobody provided";
    let needy = runtime.add(Needy(log.clone()))?;
    assert!(message(runtime.start_up()).contains(complaint));
    runtime.edit_schedule(|schedule| schedule.remove(needy))?;
    runtime.start_up()?;

    assert!(message(runtime.add(Needy(log.clone()))).contains(complaint));
    assert!(runtime.schedule().system::<Needy>().is_none());
    assert!(message(runtime.edit_schedule(|schedule| schedule.add(Needy(log.clone())))).contains(complaint));
    assert!(message(runtime.add(|_: ManagerRef<Counter>| {})).contains("needs `Counter`"));
    runtime.tick(1.0)?;
    drop(runtime);
    assert_eq!(log.take(), "");
    Ok(())
}

/// A system's query, collector and world access work in its awake hook, and its own fields are as it was built.
#[test]
fn parameters_are_ready_at_awake() -> Outcome {
    struct Census(Vec<usize>);
    impl System for Census {
        type Params<'w> = (Query<'w, &'static Hp>, Collected<'w, With<Sel>>, Entities<'w>, Commands<'w>);

        const ON_AWAKE: Option<SetupHook<Self>> = Some(|this, (living, mut selected, entities, mut commands)| {
            this.0.extend([living.count(), selected.flush().entered().len(), entities.len()]);
            commands.spawn(());
            Ok(())
        });
    }
    struct Whole(usize);
    impl System for Whole {
        type Params<'w> = &'w mut World;

        const ON_AWAKE: Option<SetupHook<Self>> = Some(|this, world| {
            this.0 = world.len();
            Ok(())
        });
    }

    let (mut world, mut runtime) = (World::new(), Runtime::new(eager_schedule(2)));
    world.spawn(Hp(1));
    world.spawn((Hp(2), Sel));
    world.spawn(());
    runtime.add_world(world)?;
    runtime.add(Census(vec![99]))?;
    runtime.add(Whole(0))?;
    runtime.start_up()?;
    assert_eq!(runtime.schedule().system::<Census>().unwrap().0, [99, 2, 1, 3]);
    assert_eq!(runtime.schedule().system::<Whole>().unwrap().0, 4);
    Ok(())
}

/// A system added between ticks, as a value or as its type's default, is injected and awakened at once and only once,
/// and needs no update.
#[test]
fn a_system_added_after_startup_awakens_at_once() -> Outcome {
    #[derive(Default)]
    struct AwakeOnly(Vec<u32>);
    impl System for AwakeOnly {
        type Params<'w> = Provided<'w, Settings>;

        const ON_AWAKE: Option<SetupHook<Self>> = Some(|this, settings| {
            this.0.push(settings.0);
            Ok(())
        });
    }

    let (log, mut runtime) = (Log::default(), with_one_world()?);
    runtime.provide(Settings(7))?;
    runtime.start_up()?;
    runtime.tick(1.0)?;
    runtime.add(log.probe("A"))?;
    assert_eq!(log.take(), "A.awake A.world");
    runtime.add(AwakeOnly::default())?;
    assert_eq!(runtime.schedule().system::<AwakeOnly>().unwrap().0, [7]);
    runtime.tick(1.0)?;
    assert_eq!(log.take(), "A.begin A A.replay A.end");
    assert_eq!(runtime.schedule().system::<AwakeOnly>().unwrap().0, [7]);
    Ok(())
}

/// A system removed between ticks is destroyed there and then, once, and its collector is not handed to a successor.
#[test]
fn a_system_removed_between_ticks_is_destroyed_at_once() -> Outcome {
    struct Watcher(Log);
    impl System for Watcher {
        type Params<'w> = Collected<'w, With<Hp>>;

        const ON_DESTROY: Option<fn(&mut Self)> = Some(|this| this.0.note("destroyed"));

        fn update(&mut self, mut living: Self::Params<'_>) -> SystemResult {
            let living = living.flush();
            self.0.note(format!("+{} -{}", living.entered().len(), living.left().len()));
            Ok(())
        }
    }

    let (log, mut runtime) = (Log::default(), Runtime::new(eager_schedule(2)));
    let world = runtime.add_world(World::new())?;
    let entities = runtime.world_mut(world)?.spawn_batch([Hp(1), Hp(2)]);
    let watcher = runtime.add(Watcher(log.clone()))?;
    runtime.start_up()?;
    runtime.tick(1.0)?;
    runtime.edit_schedule(|schedule| schedule.remove(watcher))?;
    assert_eq!(log.take(), "+2 -0 destroyed");

    runtime.world_mut(world)?.despawn(entities[0])?;
    runtime.add(Watcher(log.clone()))?;
    runtime.tick(1.0)?;
    drop(runtime);
    assert_eq!(log.take(), "+1 -0 destroyed");
    Ok(())
}

#[test]
fn a_failing_hook_is_reported_and_startup_goes_on() -> Outcome {
    let log = Log::default();
    let mut runtime = full_runtime(&log)?;
    runtime.on(Stage::Build, |_| Err("no disk".into()))?;
    assert_eq!(message(runtime.start_up()), "`the build hook` failed: no disk");
    assert!(log.take().ends_with("B.awake B.world"));
    runtime.tick(1.0)
}

#[test]
fn a_failed_edit_loses_no_failure_of_a_hook() -> Outcome {
    let mut runtime = with_one_world()?;
    runtime.start_up()?;
    let edit = |schedule: &mut Schedule| {
        schedule.add(|_: Provided<Settings>| {})?;
        schedule.remove(schedule.root())
    };
    assert!(message(runtime.edit_schedule(edit)).contains("is the root"));
    assert!(message(runtime.tick(1.0)).contains("needs `Settings`"));
    Ok(())
}

#[test]
fn a_hook_that_could_never_run_is_refused() -> Outcome {
    let mut runtime = with_one_world()?;
    runtime.start_up()?;
    assert_ill_timed(runtime.on(Stage::Build, |_| Ok(())), "already started");
    assert_ill_timed(runtime.on(Stage::Start, |_| Ok(())), "already started");
    runtime.on(Stage::Shutdown, |_| Ok(()))
}

#[test]
fn a_hook_can_hold_a_manager_and_a_world_at_once() -> Outcome {
    struct Census(usize);
    impl Manager for Census {}

    let mut runtime = with_one_world()?;
    runtime.add_manager(Census(0))?;
    runtime.on(Stage::TickEnd, |context| {
        let (census, world) = context.manager_and_world_mut::<Census>()?;
        let before = world.len();
        world.spawn_batch([(); 3]);
        census.0 += world.len() - before;
        Ok(())
    })?;
    runtime.start_up()?;
    runtime.tick(1.0)?;
    assert_eq!(runtime.manager::<Census>().unwrap().0, 3);
    Ok(())
}
