//! One tree over several worlds.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, Inbox, Provided, Runtime, SetupHook, SystemConfig, WorldId};
use std::sync::{Arc, Mutex};

/// A started runtime with the worlds "1" and "2".
fn on_two_worlds(
    schedule: Schedule,
    systems: impl IntoIterator<Item = SystemConfig>,
) -> Result<(Runtime, [WorldId; 2]), Error> {
    let mut runtime = Runtime::new(schedule);
    let worlds = [runtime.add_world(probed_world("1"))?, runtime.add_world(probed_world("2"))?];
    systems.into_iter().try_for_each(|system| runtime.add(system).map(drop))?;
    runtime.start_up()?;
    Ok((runtime, worlds))
}

/// One instance of each system runs on the first world and then the second; both replay before the end hooks.
#[test]
fn systems_run_on_each_world_between_one_begin_and_end() -> Outcome {
    at_each_thread_count(|schedule| {
        let log = Log::default();
        let (mut runtime, _) = on_two_worlds(schedule, [log.probe("A"), log.probe("B")])?;
        log.take();
        runtime.tick(1.0)?;
        assert_eq!(log.take(), "A.begin B.begin A1 B1 A2 B2 A.replay1 B.replay1 A.replay2 B.replay2 A.end B.end");
        assert_eq!(runtime.schedule().system::<Probe>().unwrap().updates, 2);
        Ok(())
    })
}

/// With a nested group, each world sees the order of a single one, and every hook runs once around all of them.
#[test]
fn a_nested_group_spans_the_worlds() -> Outcome {
    at_each_thread_count(|schedule| {
        let log = Log::default();
        let group = log.group("G").add(log.probe("B")).into_system();
        let (mut runtime, _) = on_two_worlds(schedule, [log.probe("A"), group, log.probe("C")])?;
        log.take();
        runtime.tick(1.0)?;
        assert_eq!(
            log.take(),
            "A.begin G.begin C.begin A1 A2 B.begin B1 B2 B.replay1 B.replay2 B.end C1 C2 \
             A.replay1 C.replay1 A.replay2 C.replay2 A.end G.end C.end"
        );
        Ok(())
    })
}

/// A spawn that is recorded on the first world lands there alone.
#[test]
fn commands_go_to_the_world_they_were_recorded_on() -> Outcome {
    fn spawn_on_first(place: Res<Place>, mut commands: Commands) {
        commands.spawn_batch((place.0 == "1").then_some(Hp(1)));
    }

    at_each_thread_count(|schedule| {
        let (mut runtime, [first, second]) = on_two_worlds(schedule, [spawn_on_first.into_system()])?;
        runtime.tick(1.0)?;
        assert_eq!((all(runtime.world(first)?), runtime.world(second)?.len()), (vec![Hp(1)], 0));
        Ok(())
    })
}

/// A tree with no world ticks without an error, and without calling what needs one.
#[test]
fn no_world_means_no_updates() -> Outcome {
    at_each_thread_count(|schedule| {
        let (log, mut runtime) = (Log::default(), Runtime::new(schedule));
        runtime.add(log.group("G").add(log.probe("A")))?;
        runtime.add(each(|_: &Hp| Err("called")))?;
        runtime.add(|_: &mut World| Err("called"))?;
        runtime.add(|_: Commands| Err("called"))?;
        runtime.start_up()?;
        runtime.tick(1.0)?;
        assert_eq!(log.updates(), "");
        runtime.shut_down()
    })
}

/// Whichever is added last, a system, even a disabled one, greets each world once before it runs there.
#[test]
fn the_add_world_hook_runs_once_for_each_system_and_world() -> Outcome {
    at_each_thread_count(|schedule| {
        let log = Log::default();
        let (mut runtime, _) = on_two_worlds(schedule, [log.probe("A")])?;
        assert_eq!(log.take(), "A.awake A.world1 A.world2");
        runtime
            .edit_schedule(|schedule| schedule.add(log.probe("B")).and_then(|id| schedule.set_enabled(id, false)))?;
        assert_eq!(log.take(), "B.awake B.world1 B.world2");
        runtime.add_world(probed_world("3"))?;
        assert_eq!(log.take(), "A.world3 B.world3");
        runtime.tick(1.0)?;
        assert_eq!(log.take(), "A.begin A1 A2 A3 A.replay1 A.replay2 A.replay3 A.end");
        Ok(())
    })
}

/// The add-world hook uses a query and finds a named entity, and keeps both for that world's updates.
#[test]
fn the_add_world_hook_keeps_state_for_each_world() -> Outcome {
    struct Aim;
    impl System for Aim {
        type Params<'w> = (Query<'w, &'static mut Hp>, Entities<'w>, Local<'w, (Entity, usize)>);

        const ON_ADD_WORLD: Option<SetupHook<Self>> = Some(|_, (all, entities, mut kept)| {
            *kept = (entities.find("Camera")?, all.count());
            Ok(())
        });

        fn update(&mut self, (mut all, _, kept): Self::Params<'_>) -> SystemResult {
            all.get_mut(kept.0)?.0 = kept.1 as u32;
            Ok(())
        }
    }

    at_each_thread_count(|schedule| {
        let mut runtime = Runtime::new(schedule);
        for others in [0, 2] {
            let mut world = World::new();
            world.spawn_batch(vec![Hp(0); others]);
            world.spawn_named("Camera", Hp(0))?;
            runtime.add_world(world)?;
        }
        runtime.add(Aim)?;
        runtime.start_up()?;
        runtime.tick(1.0)?;
        assert_eq!(Vec::from_iter(runtime.worlds().map(all::<Hp>)), [vec![Hp(1)], vec![Hp(0), Hp(0), Hp(3)]]);
        Ok(())
    })
}

/// A world that is taken out keeps its contents, and only the other is updated from then on.
#[test]
fn a_removed_world_is_intact() -> Outcome {
    at_each_thread_count(|schedule| {
        let log = Log::default();
        let systems = [log.probe("A"), each(|hp: &mut Hp| hp.0 += 1).into_system()];
        let (mut runtime, [first, second]) = on_two_worlds(schedule, systems)?;
        let entity = runtime.world_mut(first)?.spawn_named("hero", Hp(0))?;
        runtime.world_mut(second)?.spawn((Hp(10), Sel));
        runtime.tick(1.0)?;
        let mut removed = runtime.remove_world(first)?;
        log.take();
        runtime.tick(1.0)?;
        assert_eq!((log.updates().as_str(), all(runtime.world(second)?)), ("A2", vec![Hp(12)]));
        assert!(matches!(runtime.world(first), Err(Error::UnknownWorld)));

        drop(runtime);
        assert_eq!((removed.find("hero")?, all(&removed)), (entity, vec![Hp(1)]));
        removed.try_spawn(()).map(drop)
    })
}

/// A game system spawns in the UI world that its settings hold; that world alone gets the entity, and keeps its
/// identity.
#[test]
fn a_system_spawns_in_a_world_from_its_settings() -> Outcome {
    struct Settings(Arc<Mutex<World>>);

    at_each_thread_count(|schedule| {
        let (ui, mut runtime) = (Arc::new(Mutex::new(probed_world("ui"))), Runtime::new(schedule));
        runtime.provide(Settings(ui.clone()))?;
        let game = runtime.add_world(probed_world("game"))?;
        runtime.add(|settings: Provided<Settings>, own: Res<Place>| {
            let mut ui = settings.0.lock().unwrap();
            assert_eq!((own.0, ui.singleton::<Place>().unwrap().0), ("game", "ui"));
            ui.spawn(Hp(1));
        })?;
        runtime.start_up()?;
        runtime.tick(1.0)?;
        assert_eq!((all(&ui.lock().unwrap()), runtime.world(game)?.len()), (vec![Hp(1)], 0));
        Ok(())
    })
}

/// With both worlds hosted, the settings hold the UI world's inbox, and the entity arrives there at the next tick.
#[test]
fn a_system_spawns_in_a_hosted_world_through_its_inbox() -> Outcome {
    fn show(ui: Provided<Inbox>, players: Query<&Hp>) -> SystemResult {
        let mut buffer = CommandBuffer::new();
        buffer.spawn_batch(players.iter().map(|hp| Echo(hp.0)));
        Ok(ui.submit(0, buffer)?)
    }

    at_each_thread_count(|schedule| {
        let (ui, mut runtime) = (probed_world("ui"), Runtime::new(schedule));
        runtime.provide(ui.inbox())?;
        let (game, ui) = (runtime.add_world(probed_world("game"))?, runtime.add_world(ui)?);
        runtime.world_mut(game)?.spawn(Hp(7));
        runtime.add(show.run_if(|place: Res<Place>| place.0 == "game"))?;
        runtime.start_up()?;
        runtime.tick(1.0)?;
        runtime.tick(1.0)?;
        assert_eq!((all(runtime.world(ui)?), all::<Echo>(runtime.world(game)?)), (vec![Echo(7)], vec![]));
        Ok(())
    })
}
