//! Systems that only look.

use crate::*;
use heddle_ecs::{Dispatch, Entities, Error, Inbox, IntoSystem, Output, Parallel, Pass, StateHash};
use heddle_tests::THREADS;

#[derive(Component, Clone, StateHash)]
#[heddle(name = "place", hashed)]
struct Place(u64);

#[derive(Component)]
struct NeverSpawned;

struct Zoom(u64);

fn wander(place: &mut Place, mut rng: Rng) {
    place.0 = rng.range(0..1000);
}

fn draw(places: Query<&Place, Without<NeverSpawned>>, zoom: Option<Res<Zoom>>, mut screen: Output<Vec<u64>>) {
    *screen = places.iter().map(|place| place.0 * zoom.as_ref().map_or(1, |zoom| zoom.0)).collect();
}

fn places(count: u64) -> World {
    let mut world = World::new();
    world.spawn_batch((0..count).map(Place));
    world
}

#[test]
fn drawing_any_number_of_times_changes_no_hash() -> Outcome {
    let mut registry = Registry::new();
    registry.add::<Place>();
    let play = |renders| -> Outcome<u64> {
        let mut world = places(100);
        let mut schedule = Schedule::new();
        schedule.add(each(wander))?;
        let mut pass = Pass::new(Vec::<u64>::new());
        pass.add_all((draw, |mut rng: Rng| _ = rng.next_u64()))?;
        for _ in 0..10 {
            schedule.tick(&mut world, 1.0)?;
            for _ in 0..renders {
                pass.run(&world)?;
                assert!(pass.output().iter().eq(world.query::<&Place>().iter().map(|place| &place.0)));
            }
        }
        Ok(schedule.state_hash(&world, &registry)?)
    };
    assert_eq!([play(3)?, play(7)?], [play(0)?; 2]);
    Ok(())
}

#[test]
fn each_run_sees_the_world_that_it_is_given() -> Outcome {
    let mut pass = Pass::new(Vec::<u64>::new());
    pass.add(draw)?;
    let mut zoomed = places(3);
    zoomed.set_singleton(Zoom(10));
    for (world, expected) in [(&places(2), &[0, 1][..]), (&zoomed, &[0, 10, 20]), (&World::new(), &[])] {
        pass.run(world)?;
        assert_eq!(pass.output(), expected);
    }
    Ok(())
}

#[test]
fn the_output_is_written_in_serial_order_at_any_thread_count() -> Outcome {
    let world = places(50_001);
    for threads in THREADS {
        let mut parallel = Parallel::with_threads(threads)?;
        parallel.set_dispatch(Dispatch::Always);
        let mut pass = Pass::new(Vec::<u64>::new());
        pass.set_parallel(parallel);
        let sum = |mut places: Query<&Place>, mut out: Output<Vec<u64>>| {
            out.extend(places.par_reduce(|place| place.0, |a, b| a + b));
        };
        pass.add((|mut out: Output<Vec<u64>>| out.push(3)).after("count"))?;
        pass.add_all((sum, each(|place: &Place| assert!(place.0 < 50_001))))?;
        pass.add((|all: Entities, mut out: Output<Vec<u64>>| out.push(all.len() as u64)).label("count"))?;
        pass.add((|mut out: Output<Vec<u64>>| out.push(0)).run_if(|zoom: Option<Res<Zoom>>| zoom.is_some()))?;
        pass.run(&world)?;
        assert_eq!(pass.output(), &[50_000 * 50_001 / 2, 50_001, 3]);
    }
    Ok(())
}

fn refusal<M>(system: impl IntoSystem<M>) -> String {
    let mut pass = Pass::new(0u32);
    let error = pass.add(system).unwrap_err();
    assert!(matches!(error, Error::InvalidSystem { .. }));
    assert_eq!(pass.plan().unwrap().to_string(), "");
    error.to_string()
}

#[test]
fn a_system_that_could_write_is_refused_by_name() {
    assert!(refusal(each(wander)).contains("wander"));
    for message in [
        refusal(each(wander)),
        refusal(|_: Query<Option<&mut Place>>| {}),
        refusal(|_: ResMut<Zoom>| {}),
        refusal(|_: Commands| {}),
        refusal(|_: Inbox| {}),
        refusal(|_: &mut World| {}),
        refusal(Group::new("outer").add(Group::new("inner").add(each(wander)))),
    ] {
        assert!(message.contains("it can change the world"), "{message}");
    }
}

#[test]
fn a_system_that_needs_a_schedule_is_refused_with_the_reason() {
    for (message, reason) in [
        (refusal(|_: Query<&Place, Changed<Place>>| {}), "since its last run"),
        (refusal(|_: Events<u8>| {}), "since its last run"),
        (refusal(|_: Removed<Place>| {}), "since its last run"),
        (refusal(|_: Local<u8>| {}), "keeps no `Local`"),
        (refusal(|_: Output<String>| {}), "not of the type"),
        (refusal(Group::new("steps").own_clock(Rate::per_second(1))), "no time passes"),
        (refusal(Group::new("hooked").on_begin(|_| Ok(()))), "runs no hooks"),
    ] {
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn a_failure_is_named_and_the_other_systems_still_run() -> Outcome {
    let mut pass = Pass::new(0u32);
    pass.add((|_: Res<Zoom>| {}).named("needs_zoom"))?;
    pass.add(|mut runs: Output<u32>| *runs += 1)?;
    let mut world = World::new();
    assert!(pass.run(&world).unwrap_err().to_string().contains("needs_zoom"));
    world.set_singleton(Zoom(1));
    pass.run(&world)?;
    assert_eq!(*pass.output(), 2);
    Ok(())
}

#[test]
fn an_output_outside_a_pass_is_an_error() -> Outcome {
    let mut schedule = Schedule::new();
    schedule.add(draw)?;
    let error = schedule.tick(&mut places(1), 1.0).unwrap_err();
    assert!(error.to_string().contains("only the systems of a `Pass`"), "{error}");
    Ok(())
}

#[test]
fn the_owner_can_empty_the_output_between_frames() -> Outcome {
    let world = places(2);
    let mut pass = Pass::new(Vec::<u64>::new());
    pass.add(|places: Query<&Place>, mut screen: Output<Vec<u64>>| screen.extend(places.iter().map(|place| place.0)))?;
    pass.run(&world)?;
    pass.output_mut().clear();
    pass.run(&world)?;
    assert_eq!(pass.output(), &[0, 1]);
    Ok(())
}
