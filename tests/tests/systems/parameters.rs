//! What systems can ask for.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, InTurn, Runtime};

/// Systems narrowed to a tag, by type or at run time, or with a second query, see only the tagged and can record.
#[test]
fn narrowed_systems_see_only_tagged_entities() -> Outcome {
    fn echo(source: &Source, mut commands: Commands) {
        commands.spawn(Echo(source.0));
    }
    fn with_own_query(everyone: Query<&Source>, tagged: Query<&Source, With<Sel>>, mut commands: Commands) {
        commands.spawn_batch(tagged.iter().map(|source| Echo(source.0 + 100 * everyone.count() as u32)));
    }

    at_each_thread_count(|mut schedule| {
        let mut world = World::new();
        world.spawn(Source(1));
        world.spawn((Source(2), Sel));
        world.spawn((Source(3), Sel, Fly));
        schedule.add(each(echo).filter::<With<Sel>>())?;
        schedule.add(each(echo).matching(Filter::new().all_of::<Sel>()))?;
        schedule.add(with_own_query)?;
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(all::<Echo>(&world), [2, 3, 2, 3, 302, 303].map(Echo));
        Ok(())
    })
}

/// A system that takes nothing of a world is called once a run, at its place, however many worlds there are.
#[test]
fn a_worldless_system_runs_once_a_run() -> Outcome {
    for places in [&[][..], &["1"], &["1", "2", "3"]] {
        at_each_thread_count(|schedule| {
            let (log, mut runtime) = (Log::default(), Runtime::new(schedule));
            places.iter().try_for_each(|place| runtime.add_world(probed_world(place)).map(drop))?;
            let inner = log.clone();
            // The probes' groups are barriers, so that the log has one order.
            runtime.add(Group::new("before").add(log.probe("A")))?;
            runtime.add(move |_: Time, mut calls: Local<u32>| {
                *calls += 1;
                inner.note(format!("X{}", *calls));
            })?;
            runtime.add(Group::new("after").add(log.probe("B")))?;
            runtime.start_up()?;
            runtime.begin_tick(1.0)?;
            for run in ["X1", "X2"] {
                runtime.run(Mask::ALL)?;
                let on_each = |name| places.iter().map(move |place| format!("{name}{place}"));
                let expected = Vec::from_iter(on_each("A").chain([run.to_owned()]).chain(on_each("B")));
                assert_eq!(log.updates(), expected.join(" "));
            }
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn a_local_belongs_to_one_parameter_of_one_system_on_one_world() -> Outcome {
    fn count(mut ones: Local<u32>, mut tens: Local<u32>, mut commands: Commands) {
        (*ones, *tens) = (*ones + 1, *tens + 10);
        commands.spawn(Hp(*ones + *tens));
    }

    at_each_thread_count(|mut schedule| {
        let (mut first, mut second) = (World::new(), World::new());
        schedule.add(count)?;
        schedule.tick(&mut first, 1.0)?;
        schedule.add(count)?;
        schedule.tick(&mut second, 1.0)?;
        schedule.tick(&mut first, 1.0)?;
        assert_eq!((all(&first), all(&second)), (vec![Hp(11), Hp(22), Hp(11)], vec![Hp(11), Hp(11)]));
        Ok(())
    })
}

#[test]
fn in_turn_lends_queries_that_conflict() -> Outcome {
    fn share(mut queries: InTurn<(Query<&mut Hp, With<Sel>>, Query<&Hp>, Query<&mut Hp>)>) {
        queries.first().par_for_each(|hp| hp.0 *= 10);
        let total = queries.second().iter().map(|hp| hp.0).sum::<u32>();
        queries.third().par_for_each(|hp| hp.0 += total);
    }

    at_each_thread_count(|mut schedule| {
        let mut world = World::new();
        world.spawn_batch([Hp(1), Hp(2)]);
        world.spawn((Hp(3), Sel));
        schedule.add(share)?;
        schedule.add((|_: Query<&Hp, Without<Sel>>| {}).named("reader"))?;
        assert_eq!(schedule.plan()?.to_string(), "1. share\n2. reader: waits for share (Hp)\n");
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(all::<Hp>(&world), [Hp(34), Hp(35), Hp(63)]);
        Ok(())
    })
}

#[test]
fn parameters_that_would_alias_are_refused_with_a_way_out() -> Outcome {
    let mut schedule = Schedule::with_threads(1)?;
    for (system, aliased, way_out) in [
        ((|_: Query<&mut Hp>, _: Query<&Hp>| {}).into_system(), "Hp", "InTurn"),
        ((|_: InTurn<(Query<&mut Hp>, Query<&Pos>)>, _: Query<&Hp>| {}).into_system(), "Hp", "InTurn"),
        ((|_: ResMut<u8>, _: Res<u8>| {}).into_system(), "u8", "once"),
        ((|_: &mut World, _: Res<u8>| {}).into_system(), "World", "from that world"),
        (each(|_: &mut Hp, _: &Hp| {}).into_system(), "Hp", "once"),
        (each(|_: &mut Hp, _: Query<&Hp>| {}).into_system(), "Hp", "cannot look up what it writes"),
    ] {
        let error = schedule.add(system).unwrap_err();
        assert!(matches!(&error, Error::AccessConflict { data, .. } if data == aliased), "{error}");
        assert!(error.to_string().contains(way_out), "{error}");
    }
    assert_eq!(schedule.plan()?.order().len(), 0);
    Ok(())
}

#[test]
fn a_row_system_looks_up_the_finished_writes_of_the_one_before() -> Outcome {
    struct Opposite(Entity);
    impl Component for Opposite {}

    at_each_thread_count(|mut schedule| {
        let mut world = World::new();
        let entities = world.spawn_batch((0..1500).map(|row| (Hp(row), Echo(0))));
        entities.iter().zip(entities.iter().rev()).try_for_each(|(&one, &other)| world.insert(one, Opposite(other)))?;
        schedule.add(each(|hp: &mut Hp, _: &Echo| hp.0 *= 2))?;
        schedule
            .add(each(|echo: &mut Echo, other: &Opposite, all: Query<&Hp>| all.get(other.0).map(|hp| echo.0 = hp.0)))?;
        schedule.add(each(|hp: &mut Hp, _: &Echo| hp.0 = 0))?;
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(all::<Echo>(&world), Vec::from_iter((0..1500).rev().map(|row| Echo(row * 2))));
        Ok(())
    })
}

/// Such a system marks row by row, since its collector could be flushed while another thread runs its loop.
#[test]
fn a_system_that_writes_what_its_collector_watches_marks_exactly_the_rows_it_took() -> Outcome {
    fn write_some(mut all: Query<&mut Hp>, mut seen: Collected<With<Hp>>, time: Time, mut changed: ResMut<Vec<usize>>) {
        match time.tick() {
            1 => _ = all.iter_mut(),
            2 => std::thread::scope(|scope| _ = scope.spawn(|| all.iter_mut().take(30).map(|hp| hp.0 += 1).count())),
            3 => all.for_each(|hp| hp.0 += 1),
            _ => {}
        }
        changed.push(seen.flush().changed().len());
    }

    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.set_singleton(Vec::<usize>::new());
    world.spawn_batch((0..100).map(Hp));
    schedule.add(write_some)?;
    (0..5).try_for_each(|_| schedule.tick(&mut world, 1.0))?;
    assert_eq!(*world.singleton::<Vec<usize>>()?, [100, 0, 30, 100, 0]);
    Ok(())
}
