//! Systems that return an error or panic.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, Failure};
use std::panic::panic_any;

fn failures(result: Outcome) -> Vec<Failure> {
    match result {
        Err(Error::Systems { failures, .. }) => failures,
        other => panic!("no system failed: {other:?}"),
    }
}

/// A system writes, records and then fails or panics: it is named, its writes stay and its commands go, the rest of
/// the tick completes, and it runs again.
#[test]
fn a_failure_is_reported_and_the_tick_completes() -> Outcome {
    for (panics, report) in [(false, "`F` failed: no fuel"), (true, "`F` panicked: no fuel")] {
        at_each_thread_count(|mut schedule| {
            let (log, mut world) = (Log::default(), probed_world(""));
            world.spawn(Hp(0));
            let flaky = move |mut all: Query<&mut Hp>, mut commands: Commands, time: Time| {
                all.for_each(|hp| hp.0 += 1);
                commands.spawn(Echo(time.tick() as u32));
                assert!(!panics || time.tick() > 0, "no fuel");
                if time.tick() > 0 { Ok(()) } else { Err("no fuel") }
            };
            schedule.add(log.probe("A"))?;
            schedule.add(flaky.named("F"))?;
            schedule.add(log.probe("B"))?;
            schedule.prepare(&mut world)?;
            log.take();

            assert_eq!(message(schedule.tick(&mut world, 1.0)), report);
            assert_eq!(log.take(), "A.begin B.begin A B A.replay B.replay A.end B.end");
            assert_eq!((all(&world), all::<Echo>(&world)), (vec![Hp(1)], vec![]));
            schedule.tick(&mut world, 1.0)?;
            assert_eq!((all(&world), all(&world)), (vec![Hp(2)], vec![Echo(1)]));
            Ok(())
        })?;
    }
    Ok(())
}

/// Of two failures, the earlier in the tree is listed first even when it happens last.
#[test]
fn failures_are_listed_in_tree_order() -> Outcome {
    let (meeting, mut schedule) = (Meeting::of(2), heddle_tests::eager_schedule(2));
    let (wait, release) = (meeting.guest(), meeting.guest());
    let slow = move || {
        wait();
        Err("slow")
    };
    schedule.add(slow.named("first"))?;
    schedule.add((|_: Option<ResMut<u8>>| Err("fast")).named("second"))?;
    schedule.add(move |_: Option<ResMut<u8>>| release())?;
    assert_eq!(message(schedule.tick(&mut World::new(), 1.0)), "`first` failed: slow; `second` failed: fast");
    Ok(())
}

/// A row system fails at rows 500 and 90,000: all rows are visited, the first error is reported, its commands are
/// dropped, and its neighbours are unharmed.
#[test]
fn a_row_system_reports_its_first_error() -> Outcome {
    fn check(row: &Source, hp: &mut Hp, mut commands: Commands) -> Result<(), String> {
        hp.0 += 1;
        if row.0.is_multiple_of(1000) {
            commands.spawn(Sel);
        }
        if hp.0 == 1 && [500, 90_000].contains(&row.0) { Err(format!("row {}", row.0)) } else { Ok(()) }
    }

    at_each_thread_count(|mut schedule| {
        let (log, mut world) = (Log::default(), probed_world(""));
        world.spawn_batch((0..100_000).map(|row| (Source(row), Hp(0))));
        schedule.add(each(check))?;
        schedule.add(each(|hp: &mut Hp| hp.0 += 10))?;
        schedule.add(log.probe("B"))?;

        assert_eq!(message(schedule.tick(&mut world, 1.0)), "`check` failed: row 500");
        assert!(all::<Hp>(&world) == [Hp(11)].repeat(100_000) && world.len() == 100_000);
        assert!(log.take().ends_with("B B.replay B.end"));
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(all::<Sel>(&world).len(), 100);
        Ok(())
    })
}

/// One of eight parallel systems panics while a ninth depends on it: the tick ends, with that system's name and
/// payload.
#[test]
fn a_panic_keeps_its_payload_and_frees_its_dependents() -> Outcome {
    #[derive(Debug, PartialEq)]
    struct Payload(u32);

    at_each_thread_count(|mut schedule| {
        let mut world = World::new();
        world.set_singleton(0u32);
        let meeting = Meeting::of(schedule.parallel().threads());
        for _ in 0..7 {
            schedule.add(meeting.guest())?;
        }
        let culprit = move |mut count: ResMut<u32>| {
            meeting.attend();
            *count += 1;
            panic_any(Payload(7))
        };
        schedule.insert(schedule.root(), 3, culprit.named("culprit"))?;
        schedule.add(|mut count: ResMut<u32>| *count *= 10)?;

        let [failure] = <[_; 1]>::try_from(failures(schedule.tick(&mut world, 1.0))).unwrap();
        assert_eq!(failure.system(), "culprit");
        assert_eq!(failure.into_panic().unwrap().downcast_ref(), Some(&Payload(7)));
        assert_eq!(*world.singleton::<u32>()?, 10);
        Ok(())
    })
}

#[test]
fn a_returned_error_keeps_its_type() -> Outcome {
    let mut schedule = Schedule::with_threads(1)?;
    schedule.add(|| "x".parse::<u8>().map(drop))?;
    let failures = failures(schedule.tick(&mut World::new(), 1.0));
    assert!(failures[0].error().unwrap().is::<std::num::ParseIntError>());
    Ok(())
}

#[test]
fn a_missing_singleton_fails_only_the_systems_that_need_it() -> Outcome {
    struct Gravity;

    at_each_thread_count(|mut schedule| {
        let mut world = World::new();
        world.spawn(Hp(0));
        schedule.add((|_: Res<Gravity>| {}).named("whole"))?;
        schedule.add(each(|hp: &mut Hp, _: Res<Gravity>| hp.0 += 1).named("rows"))?;
        schedule.add(each(|hp: &mut Hp, gravity: Option<Res<Gravity>>| hp.0 += gravity.map_or(10, |_| 100)))?;
        let failures = failures(schedule.tick(&mut world, 1.0));
        assert_eq!(Vec::from_iter(failures.iter().map(Failure::system)), ["whole", "rows"]);
        assert!(failures.iter().all(|failure| failure.to_string().contains("`Gravity` is not set")));
        assert_eq!(all::<Hp>(&world), [Hp(10)]);
        Ok(())
    })
}

#[test]
fn a_condition_that_panics_counts_as_false() -> Outcome {
    fn broken() -> bool {
        panic!("no answer")
    }

    at_each_thread_count(|mut schedule| {
        let (log, mut world) = (Log::default(), probed_world(""));
        schedule.add(log.probe("A").run_if(broken))?;
        schedule.add(log.probe("B"))?;
        assert_eq!(message(schedule.tick(&mut world, 1.0)), "`A (if broken)` panicked: no answer");
        assert_eq!(log.updates(), "B");
        Ok(())
    })
}

#[test]
fn a_bad_delta_or_thread_count_is_refused() -> Outcome {
    let (mut world, mut schedule) = (World::new(), Schedule::with_threads(1)?);
    for delta in [-1.0, f32::NAN, f32::INFINITY] {
        assert!(matches!(schedule.tick(&mut world, delta), Err(Error::InvalidDelta { .. })));
    }
    assert_eq!(world.tick_count(), 0);
    for threads in [0, 4097] {
        assert!(matches!(Schedule::with_threads(threads), Err(Error::Threads { .. })));
    }
    Ok(())
}

#[test]
fn the_source_of_a_failed_tick_is_the_users_own_error() -> Outcome {
    use std::error::Error as _;
    use std::num::ParseIntError;

    let mut schedule = Schedule::new();
    schedule.add_all((|| panic!("first"), || "x".parse::<u8>().map(drop)))?;
    let error = schedule.tick(&mut World::new(), 1.0).unwrap_err();
    let expected = "x".parse::<u8>().unwrap_err();
    assert_eq!(error.source().unwrap().downcast_ref::<ParseIntError>(), Some(&expected));

    let Error::Systems { failures, .. } = &error else { panic!("{error}") };
    assert!(failures[0].source().is_none());
    assert_eq!(failures[1].source().unwrap().downcast_ref::<ParseIntError>(), Some(&expected));
    let wrapped = heddle_ecs::StateError::from(error);
    assert_eq!(wrapped.source().unwrap().downcast_ref::<ParseIntError>(), Some(&expected));
    Ok(())
}

#[test]
fn a_failure_names_its_world() -> Outcome {
    let mut runtime = heddle_ecs::Runtime::new(Schedule::new());
    runtime.add_world(probed_world("fine"))?;
    let lacking = runtime.add_world(World::new())?;
    runtime.add_all(((|_: Res<Place>| {}).named("place"), (|| Err("always")).named("worldless")))?;
    runtime.start_up()?;
    let Err(Error::Systems { failures, .. }) = runtime.tick(1.0) else { panic!("the systems fail") };
    assert_eq!(
        Vec::from_iter(failures.iter().map(|it| (it.system(), it.world()))),
        [("worldless", None), ("place", Some(lacking))]
    );
    assert_eq!(failures[0].to_string(), "`worldless` failed: always");
    assert!(failures[1].to_string().ends_with("first (on world 2 of 2)"), "{}", failures[1]);
    Ok(())
}

#[test]
fn errors_can_be_compared_by_kind() {
    use heddle_ecs::ErrorKind;

    let mut world = World::new();
    let entity = world.spawn(());
    assert_eq!(world.get::<Hp>(entity).map_err(|error| error.kind()), Err(ErrorKind::MissingComponent));
    world.despawn(entity).unwrap();
    assert_eq!(world.get::<Hp>(entity).map_err(|error| error.kind()), Err(ErrorKind::NotAlive));
}

#[test]
fn an_isolated_row_that_fails_loses_only_its_own_commands() -> Outcome {
    fn echo(source: &Source, mut commands: Commands) -> Result<(), String> {
        let echo = commands.spawn(());
        commands.insert(echo, Echo(source.0));
        assert_ne!(source.0, 700);
        if source.0 % 5 == 3 { Err(format!("row {}", source.0)) } else { Ok(()) }
    }

    at_each_thread_count(|mut schedule| {
        let mut world = World::new();
        world.spawn_batch((0..1000).map(Source));
        world.spawn_batch((1000..1010).map(|row| (Source(row), Sel)));
        world.spawn_batch((0..300).map(|row| (Source(row), Fly)));
        schedule.add_all((each(|_: &mut Source| {}), each(echo).filter::<Without<Fly>>().isolate_failures()))?;
        assert_eq!(message(schedule.tick(&mut world, 1.0)), "`echo` failed: row 3");
        assert_eq!(all::<Echo>(&world), Vec::from_iter((0..1010).filter(|&row| row % 5 != 3 && row != 700).map(Echo)));
        assert_eq!((world.len(), schedule.skipped_commands()), (1310 + 807, 0));
        Ok(())
    })
}
