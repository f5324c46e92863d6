//! A runtime with enough worlds to run them side by side.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, Runtime, StateError};
use heddle_tests::{THREADS, eager_schedule};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

const WORLDS: u32 = 41;

fn hosting(schedule: Schedule) -> Result<Runtime, Error> {
    let mut runtime = Runtime::new(schedule);
    for number in 0..WORLDS {
        let mut world = World::with_seed(number.into());
        world.set_singleton(number);
        // Some worlds are large enough for a row system to be split within them.
        world.spawn_batch((0..number * number / 2).map(|row| (Hp(row % 7), Pos(0.0))));
        runtime.add_world(world)?;
    }
    Ok(runtime)
}

fn add_game(schedule: &mut Schedule) -> Outcome {
    fn wander(pos: &mut Pos, mut rng: Rng) {
        pos.0 += rng.range(-1.0..1.0);
    }
    fn wound(entity: Entity, hp: &mut Hp, pos: &Pos, mut commands: Commands) {
        if hp.0 == 0 {
            commands.despawn(entity);
            commands.spawn((Hp(5), Pos(pos.0 / 2.0)));
        } else if pos.0 > 0.0 {
            hp.0 -= 1;
        }
    }
    fn tally(hurt: Query<&Hp, Changed<Hp>>, mut total: ResMut<u32>, mut runs: Local<u32>) {
        *runs += 1;
        *total += *runs + hurt.iter().map(|hp| hp.0).sum::<u32>();
    }
    schedule.add(each(wander))?;
    schedule.add(each(wound).run_if(|total: Res<u32>| !total.is_multiple_of(3)))?;
    schedule
        .add((|mut all: Query<&mut Pos>| all.par_for_each(|pos| pos.0 *= 0.5)).run_if(|time: Time| time.tick() != 2))?;
    schedule.add(tally).map(drop)
}

#[test]
fn each_world_ends_as_if_it_had_a_schedule_of_its_own() -> Result<(), StateError> {
    let mut registry = Registry::new();
    registry.component::<Hp>("hp").hashed_by(|hp| hp.0);
    registry.component::<Pos>("pos").hashed_by(|pos| pos.0);
    registry.singleton::<u32>("total").hashed();

    let mut expected = Vec::new();
    for world in hosting(Schedule::with_threads(1)?)?.worlds_mut() {
        let mut schedule = Schedule::with_threads(1)?;
        add_game(&mut schedule)?;
        (0..6).try_for_each(|_| schedule.tick(world, 1.0))?;
        expected.push(world.state_hash(&registry)?);
    }
    for threads in THREADS {
        let mut runtime = hosting(eager_schedule(threads))?;
        runtime.edit_schedule(add_game)?;
        runtime.start_up()?;
        (0..6).try_for_each(|_| runtime.tick(1.0))?;
        let hashes: Result<Vec<_>, _> = runtime.worlds().map(|world| world.state_hash(&registry)).collect();
        assert_eq!(hashes?, expected, "{threads} threads");
    }
    Ok(())
}

#[test]
fn a_function_runs_on_two_worlds_at_once() -> Outcome {
    static MEETING: LazyLock<Meeting> = LazyLock::new(|| Meeting::of(2));
    fn attend(_: Res<u32>) {
        MEETING.attend();
    }

    let mut runtime = hosting(eager_schedule(2))?;
    runtime.add(attend)?;
    runtime.start_up()?;
    runtime.tick(1.0)
}

/// A closure can own a value of no size that stands for exclusive access.
#[test]
fn a_closure_meets_the_worlds_one_at_a_time_and_in_order() -> Outcome {
    static IS_INSIDE: AtomicBool = AtomicBool::new(false);
    static SEEN: LazyLock<Log> = LazyLock::new(Log::default);
    struct Token;
    impl Token {
        fn work(&mut self, number: u32) {
            assert!(!IS_INSIDE.swap(true, SeqCst));
            std::thread::yield_now();
            SEEN.note(number.to_string());
            IS_INSIDE.store(false, SeqCst);
        }
    }

    let (mut runtime, mut token) = (hosting(eager_schedule(3))?, Token);
    runtime.add(each(|hp: &mut Hp| hp.0 += 1))?;
    runtime.add(move |number: Res<u32>| token.work(*number))?;
    runtime.start_up()?;
    runtime.tick(1.0)?;
    assert_eq!(SEEN.take(), Vec::from_iter((0..WORLDS).map(|number| number.to_string())).join(" "));
    Ok(())
}

#[test]
fn failures_are_listed_by_world_and_then_in_serial_order() -> Outcome {
    fn fail<const EVERY: u32>(number: Res<u32>) -> Result<(), String> {
        if number.is_multiple_of(EVERY) { Err(format!("{EVERY}:{}", *number)) } else { Ok(()) }
    }

    at_each_thread_count(|schedule| {
        let mut runtime = hosting(schedule)?;
        runtime.add(fail::<20>)?;
        runtime.add(fail::<15>)?;
        runtime.start_up()?;
        let Err(Error::Systems { failures, .. }) = runtime.tick(1.0) else { panic!("the systems fail") };
        let errors = Vec::from_iter(failures.iter().map(|failure| failure.error().unwrap().to_string()));
        assert_eq!(errors, ["20:0", "15:0", "15:15", "20:20", "15:30", "20:40"]);
        Ok(())
    })
}

#[test]
fn worlds_are_found_by_id_after_others_leave_or_change_places() -> Outcome {
    let mut runtime = hosting(Schedule::with_threads(1)?)?;
    let ids = Vec::from_iter(runtime.worlds().map(World::id));
    let mut taken = runtime.remove_world(ids[0])?;
    runtime.remove_world(ids[20])?;
    std::mem::swap(runtime.world_mut(ids[7])?, &mut taken);
    for (number, &id) in (0u32..).zip(&ids) {
        let found = runtime.world(id).ok().map(|world| *world.singleton::<u32>().unwrap());
        assert_eq!(found, Some(number).filter(|number| ![7, 20].contains(number)));
    }
    Ok(())
}
