//! `#[derive(SystemParam)]`.

use heddle_ecs::prelude::*;
use heddle_ecs::{NonSend, SystemParam};
use heddle_tests::{THREADS, eager_schedule};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::rc::Rc;
use std::thread::{self, ThreadId};

#[derive(Component)]
struct Pos(u32);
#[derive(Component)]
struct Wall(u32);
#[derive(Component)]
struct Crashed;
struct Speed(u32);

#[derive(SystemParam)]
struct Arena<'w, Rules: Send + Sync, Marker = ()> {
    walls: Query<'w, &'static Wall>,
    rules: Res<'w, Rules>,
    #[heddle(skip)]
    _marker: PhantomData<Marker>,
}

#[derive(SystemParam)]
struct Driving<'w>(Arena<'w, Speed>, Commands<'w>);

fn drive(entity: Entity, pos: &mut Pos, driving: &mut Driving) {
    pos.0 += driving.0.rules.0;
    if driving.0.walls.iter().any(|wall| wall.0 <= pos.0) {
        driving.1.insert(entity, Crashed);
    }
}

#[test]
fn a_struct_of_parameters_serves_a_system_a_row_system_and_a_condition() {
    let in_rows = |entity: Entity, pos: &mut Pos, mut driving: Driving| drive(entity, pos, &mut driving);
    let in_a_loop = |mut cars: Query<(Entity, &mut Pos)>, mut driving: Driving| {
        for (entity, pos) in cars.iter_mut() {
            drive(entity, pos, &mut driving);
        }
    };
    for threads in THREADS {
        for system in [each(in_rows).into_system(), in_a_loop.into_system()] {
            let mut world = World::new();
            world.set_singleton(Speed(5));
            let cars = world.spawn_batch((0..1000).map(Pos));
            let mut schedule = eager_schedule(threads);
            schedule.add(system.run_if(|arena: Arena<Speed>| arena.walls.count() > 0)).unwrap();

            schedule.tick(&mut world, 1.0).unwrap();
            world.spawn(Wall(900));
            schedule.tick(&mut world, 1.0).unwrap();

            let crashed = world.query::<Entity>().filter::<With<Crashed>>();
            assert_eq!(Vec::from_iter(crashed.iter()), cars[895..]);
        }
    }
}

#[test]
fn a_conflict_inside_a_struct_is_refused() {
    #[derive(SystemParam)]
    #[allow(dead_code)]
    struct Tuning<'w> {
        arena: Arena<'w, Speed>,
        speed: ResMut<'w, Speed>,
    }
    let mut schedule = Schedule::new();

    let within = schedule.add(|_: Tuning| {}).unwrap_err();
    let beside = schedule.add(each(|_: &mut Wall, _: Driving| {})).unwrap_err();

    assert!(within.to_string().contains("`Speed`"), "{within}");
    assert!(beside.to_string().contains("`Wall`"), "{beside}");
}

#[test]
fn a_value_that_is_not_send_stays_on_its_thread_inside_a_struct() {
    type Visits = Rc<RefCell<Vec<ThreadId>>>;
    #[derive(SystemParam)]
    struct Window<'w>(NonSend<'w, Visits>);
    #[derive(SystemParam)]
    struct Screen<'w> {
        window: Window<'w>,
        frames: Local<'w, u32>,
    }
    let visits = Visits::default();
    let mut world = World::new();
    world.set_non_send(visits.clone());
    let mut schedule = eager_schedule(4);
    for _ in 0..8 {
        schedule.add(thread::yield_now).unwrap();
    }
    let draw = |mut screen: Screen| {
        *screen.frames += 1;
        screen.window.0.borrow_mut().push(thread::current().id());
        assert_eq!(*screen.frames as usize, screen.window.0.borrow().len());
    };
    schedule.add(draw).unwrap();

    for _ in 0..100 {
        schedule.tick(&mut world, 1.0).unwrap();
    }

    assert_eq!(*visits.borrow(), [thread::current().id(); 100]);
}
