//! Worlds and schedules that change places, or tick, in the middle of a tick.
//!
//! The two worlds here meet their types in opposite orders. So an id or a table that a system remembered from one
//! would name a value of another type in the other.

use crate::kinds::{Dense, Heap, Kind, Parts, Plain, Wide};
use crate::survey::Survey;
use crate::{ledger, serial_schedule};
use heddle_ecs::prelude::*;
use heddle_ecs::{Collected, Error, Runtime};
use std::mem::{replace, swap};
use std::sync::{Arc, Mutex};

type Shared<T> = Arc<Mutex<T>>;

fn shared<T>(value: T) -> Shared<T> {
    Arc::new(Mutex::new(value))
}

/// Its one `Heap` holds 1.
fn left() -> World {
    let mut world = World::new();
    world.spawn((Heap::new(1), Dense::new(1)));
    world.spawn((Plain::new(1), Wide::new(1)));
    world.set_singleton(1u32);
    world.set_singleton(String::from("left"));
    world
}

/// Its one `Heap` holds 2.
fn right() -> World {
    let mut world = World::new();
    world.spawn((Wide::new(2), Plain::new(2)));
    world.spawn((Dense::new(2), Heap::new(2)));
    world.set_singleton(String::from("right"));
    world.set_singleton(2u32);
    world
}

/// A query system and a row system that each log the number of the world that they see.
fn witnesses(log: &Shared<Vec<u32>>) -> Group {
    let (log, row_log) = (log.clone(), log.clone());
    let query = move |heaps: Query<(&Heap, &Dense)>, number: Res<u32>, mut members: Collected<With<Heap>>| {
        let (heap, dense) = heaps.get(members.flush().members()[0]).unwrap();
        assert_eq!([heap.value(), dense.value()], [*number; 2]);
        log.lock().unwrap().extend(heaps.iter().map(|(heap, _)| heap.value()));
    };
    let row = move |heap: &mut Heap| row_log.lock().unwrap().push(heap.value());
    Group::new("witnesses").add(query).add(each(row))
}

fn taken(log: &Shared<Vec<u32>>) -> Vec<u32> {
    std::mem::take(&mut log.lock().unwrap())
}

/// One schedule ticks two worlds in turn, then a new world in the place of one that was dropped.
#[test]
fn systems_follow_the_world_they_are_given() {
    let (mut schedule, log) = (serial_schedule(), shared(Vec::new()));
    schedule.add(witnesses(&log)).unwrap();
    let mut worlds = [left(), right()];
    for index in [0, 1, 0, 1] {
        schedule.tick(&mut worlds[index], 1.0).unwrap();
    }
    worlds[0] = right();
    schedule.tick(&mut worlds[0], 1.0).unwrap();
    assert_eq!(taken(&log), [1, 1, 2, 2, 1, 1, 2, 2, 2, 2]);
}

/// A tick begins on one world, and its runs are given another.
#[test]
fn a_run_may_get_another_world_than_its_tick() {
    let (mut schedule, log, mut first) = (serial_schedule(), shared(Vec::new()), left());
    schedule.add(witnesses(&log)).unwrap();
    schedule.begin_tick(&mut first, 1.0).unwrap();
    schedule.run(&mut first, Mask::ALL).unwrap();
    drop(first);
    schedule.run(&mut right(), Mask::ALL).unwrap();
    schedule.run(&mut left(), Mask::ALL).unwrap();
    schedule.end_tick(&mut right()).unwrap();
    assert_eq!(taken(&log), [1, 1, 2, 2, 1, 1]);
}

/// A system, a command, a hook and a handler each swap the world; the systems after them see the new one.
#[test]
fn a_world_may_be_swapped_through_any_mutable_borrow() {
    for route in ["system", "command", "hook", "handler"] {
        let (mut world, spare, mut schedule, log) = (left(), shared(right()), serial_schedule(), shared(Vec::new()));
        let exchange = {
            let spare = spare.clone();
            move |world: &mut World| swap(world, &mut spare.lock().unwrap())
        };
        let mut subscriptions = Vec::new();
        let swapper = match route {
            "system" => Group::new(route).add(exchange),
            "command" => Group::new(route).add(move |mut commands: Commands| commands.run(exchange.clone())),
            "hook" => Group::new(route).add(Group::new("inner").on_end(move |context| {
                exchange(context.world_mut()?);
                Ok(())
            })),
            _ => {
                for world in [&mut world, &mut spare.lock().unwrap()] {
                    let exchange = exchange.clone();
                    subscriptions.push(world.subscribe(move |world, _: &()| exchange(world)));
                }
                Group::new(route).add(|mut commands: Commands| commands.send(()))
            }
        };
        schedule.add(witnesses(&log)).unwrap();
        schedule.add(swapper).unwrap();
        schedule.add(witnesses(&log)).unwrap();

        (0..3).for_each(|_| schedule.tick(&mut world, 1.0).unwrap());

        assert_eq!(taken(&log), [1, 1, 2, 2, 2, 2, 1, 1, 1, 1, 2, 2], "{route}");
        // A world that holds a handler which holds that world would never be freed.
        drop(subscriptions);
        spare.lock().unwrap().shrink();
    }
    assert_eq!(ledger::live(), 0);
}

/// A handler takes its world away and leaves a new one; the old world still delivers events.
#[test]
fn a_world_that_a_handler_swaps_out_still_delivers() {
    let (mut world, kept, log) = (left(), shared(None), shared(Vec::new()));
    let (keeper, logger) = (kept.clone(), log.clone());
    let _next = world.subscribe(move |world, _: &()| *keeper.lock().unwrap() = Some(replace(world, right())));
    let _log = world.subscribe(move |_, &number: &u32| logger.lock().unwrap().push(number));

    world.send(()).unwrap();
    let mut old = kept.lock().unwrap().take().unwrap();
    old.send(1u32).unwrap();
    world.send(2u32).unwrap();

    assert_eq!(taken(&log), [1]);
}

/// A command replaces the world between the spawns of one buffer.
#[test]
fn the_rest_of_a_buffer_goes_to_the_new_world() {
    let (mut world, mut buffer) = (left(), CommandBuffer::new());
    buffer.spawn_batch((0..10).map(Heap::new));
    buffer.run(|world| *world = right());
    buffer.spawn_batch((10..20).map(Heap::new));

    buffer.flush(&mut world).unwrap();

    assert!(world.query::<&Heap>().iter().map(Kind::value).eq([2].into_iter().chain(10..20)));
    assert_eq!(Survey::of(&world).booked(), ledger::live());
}

/// A schedule edit swaps the ticking schedule with another, or ends the tick, rebuilds the tree and ticks again.
#[test]
fn an_edit_may_swap_or_tick_its_schedule() {
    let (mut world, mut schedule, log) = (left(), serial_schedule(), shared(Vec::new()));
    let (first, spare) = (schedule.add(witnesses(&log)).unwrap(), shared(serial_schedule()));
    let again = witnesses(&log);
    world.edit_schedule(move |schedule| {
        assert!(matches!(schedule.tick(&mut right(), 1.0), Err(Error::Lifecycle { .. })));
        schedule.end_tick(&mut right())?;
        schedule.remove(first)?;
        schedule.add(again)?;
        Ok(schedule.tick(&mut right(), 1.0)?)
    });
    schedule.tick(&mut world, 1.0).unwrap();
    assert_eq!(taken(&log), [1, 1, 2, 2]);

    let other = spare.clone();
    world.edit_schedule(move |schedule| {
        swap(schedule, &mut other.lock().unwrap());
        Ok(())
    });
    (0..2).for_each(|_| schedule.tick(&mut world, 1.0).unwrap());
    let mut spare = spare.lock().unwrap();
    spare.end_tick(&mut world).unwrap();
    spare.tick(&mut right(), 1.0).unwrap();
    assert_eq!(taken(&log), [1, 1, 2, 2]);
}

/// A hook swaps two of a runtime's worlds, and the host later replaces one.
#[test]
fn a_runtime_follows_worlds_that_change_places() {
    let (mut runtime, log) = (Runtime::new(serial_schedule()), shared(Vec::new()));
    let [first, _] = [left(), right()].map(|world| runtime.add_world(world).unwrap());
    let swapper = Group::new("swapper").on_end(|context| {
        let mut worlds = context.worlds_mut();
        swap(worlds.next().unwrap(), worlds.next().unwrap());
        Ok(())
    });
    runtime.add(swapper).unwrap();
    runtime.add(witnesses(&log)).unwrap();
    runtime.start_up().unwrap();

    (0..2).for_each(|_| runtime.tick(1.0).unwrap());
    drop(replace(runtime.world_mut(first).unwrap(), right()));
    runtime.tick(1.0).unwrap();

    assert_eq!(taken(&log), [1, 1, 2, 2, 2, 2, 1, 1, 2, 2, 2, 2]);
}

/// A system ticks a schedule of its own on the very world that is ticking, and on one kept in a singleton.
#[test]
fn a_tick_may_run_inside_a_tick() {
    let (mut world, mut schedule, log) = (left(), serial_schedule(), shared(Vec::new()));
    world.set_singleton(right());
    let [mut same, mut nested] = [(); 2].map(|()| serial_schedule());
    same.add(witnesses(&log)).unwrap();
    nested.add(witnesses(&log)).unwrap();
    schedule.add(move |world: &mut World| same.tick(world, 1.0)).unwrap();
    schedule.add(move |mut inner: ResMut<World>| nested.tick(&mut inner, 1.0)).unwrap();
    schedule.add(witnesses(&log)).unwrap();

    (0..2).for_each(|_| schedule.tick(&mut world, 1.0).unwrap());

    assert_eq!(taken(&log), [1, 1, 2, 2, 1, 1].repeat(2));
}

/// A shrink in mid-tick gives every table a new number, under systems that remember the old ones.
#[test]
fn tables_may_be_renumbered_in_mid_tick() {
    let (mut world, mut schedule, log) = (right(), serial_schedule(), shared(Vec::new()));
    schedule.add(witnesses(&log)).unwrap();
    let renumber = |world: &mut World| {
        let (wide, _) = world.query::<(Entity, &Wide)>().iter().next().unwrap();
        world.despawn(wide).unwrap();
        world.shrink();
        world.spawn((Wide::new(9), Plain::new(9)));
    };
    schedule.add(renumber).unwrap();
    schedule.add(witnesses(&log)).unwrap();

    (0..2).for_each(|_| schedule.tick(&mut world, 1.0).unwrap());

    assert_eq!(taken(&log), [2; 8]);
}
