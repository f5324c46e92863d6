//! Events that are sent for a later tick.

use crate::{FORMATS, fails_with};
use heddle_ecs::prelude::*;
use heddle_ecs::{Error, Format};
use heddle_tests::{THREADS, eager_schedule};

/// What was heard, each with its tick.
type Diary = Vec<(u64, String)>;

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.event::<u32>("number").hashed().saved();
    registry.event::<String>("word").hashed().saved();
    registry.singleton::<Diary>("diary").hashed().saved();
    registry
}

fn listening_world() -> World {
    fn note<E: ToString>(world: &mut World, event: &E) {
        let tick = world.tick_count();
        world.singleton_mut::<Diary>().unwrap().push((tick, event.to_string()));
    }
    let mut world = World::new();
    world.set_singleton(Diary::new());
    world.subscribe(note::<u32>).keep();
    world.subscribe(note::<String>).keep();
    world
}

/// Events of two types, which take turns in tick 2.
fn waiting_world() -> World {
    let mut world = listening_world();
    world.send_at(4, 40u32).unwrap();
    world.send_at(2, "b".to_owned()).unwrap();
    world.send_after(2, 20u32).unwrap();
    world.send_at(2, "a".to_owned()).unwrap();
    world.send_after(0, 0u32).unwrap();
    world
}

const HEARD: [(u64, &str); 5] = [(0, "0"), (2, "b"), (2, "20"), (2, "a"), (4, "40")];

#[track_caller]
fn assert_hears(world: &mut World, expected: &[(u64, &str)]) {
    let mut schedule = eager_schedule(1);
    while world.tick_count() < 6 {
        schedule.tick(world, 1.0).unwrap();
    }
    let diary = world.singleton::<Diary>().unwrap();
    assert_eq!(Vec::from_iter(diary.iter().map(|(tick, text)| (*tick, text.as_str()))), expected);
}

#[test]
fn events_arrive_at_their_ticks_in_the_order_they_were_sent() {
    assert_hears(&mut waiting_world(), &HEARD);
}

#[test]
fn a_system_reads_in_the_due_tick_what_rows_sent_by_command() {
    struct Fuse(u32);
    impl Component for Fuse {}
    fn light(fuse: &Fuse, time: Time, mut commands: Commands) {
        if time.tick() == 1 && fuse.0.is_multiple_of(2) {
            commands.send_after(u64::from(1 + fuse.0 % 3), fuse.0);
        } else if time.tick() == 1 {
            commands.send_at(u64::from(2 + fuse.0 % 3), fuse.0);
        }
    }
    fn hear(mut booms: Events<u32>, time: Time, mut heard: ResMut<Vec<(u64, u32)>>) {
        heard.extend(booms.read().map(|&fuse| (time.tick(), fuse)));
    }
    let mut expected = Vec::from_iter((0..3_000).map(|fuse| (u64::from(2 + fuse % 3), fuse)));
    expected.sort();
    for threads in THREADS {
        let mut world = World::new();
        world.spawn_batch((0..3_000).map(Fuse));
        world.set_singleton(Vec::<(u64, u32)>::new());
        let mut schedule = eager_schedule(threads);
        schedule.add(hear).unwrap();
        schedule.add(each(light)).unwrap();
        for _ in 0..6 {
            schedule.tick(&mut world, 1.0).unwrap();
        }
        assert_eq!(world.singleton::<Vec<(u64, u32)>>().unwrap(), &expected, "{threads} threads");
    }
}

#[test]
fn a_tick_that_has_begun_is_refused_but_no_delay_means_at_once() {
    let mut world = listening_world();
    let mut schedule = eager_schedule(1);
    let late = |mut commands: Commands| {
        commands.send_at(0, 1u32);
        commands.send_after(0, 2u32);
    };
    schedule.add(late).unwrap();
    let error = schedule.tick(&mut world, 1.0).unwrap_err().to_string();
    assert!(error.contains("tick 0 has already begun"), "{error}");
    assert!(matches!(world.send_at(0, 3u32), Err(Error::TickPassed { tick: 0, next: 1, .. })));
    world.send_after(u64::MAX, 4u32).unwrap();
    assert_hears(&mut world, &[(0, "2")]);
}

#[test]
fn a_handler_that_panics_costs_no_other_event() {
    let mut world = listening_world();
    world.subscribe(|_, _: &()| panic!("a dud")).keep();
    world.send_at(0, ()).unwrap();
    world.send_at(0, 7u32).unwrap();
    assert!(eager_schedule(1).tick(&mut world, 1.0).unwrap_err().to_string().contains("a dud"));
    assert_hears(&mut world, &[(0, "7")]);
}

#[test]
fn a_restore_brings_back_the_waiting_events_and_drops_newer_ones() {
    let registry = registry();
    let mut world = waiting_world();
    let mut snapshot = world.snapshot(&registry).unwrap();
    world.snapshot_into(&registry, &mut snapshot).unwrap();
    let hash = world.state_hash(&registry).unwrap();
    assert_hears(&mut world, &HEARD);
    world.send_at(9, 90u32).unwrap();

    world.restore(&registry, &snapshot).unwrap();
    assert_eq!(world.state_hash(&registry).unwrap(), hash);
    assert_hears(&mut world, &HEARD);
}

#[test]
fn a_save_keeps_the_waiting_events_and_their_order() {
    let registry = registry();
    for format in FORMATS {
        let mut world = listening_world();
        world.load(&registry, &waiting_world().save(&registry, format).unwrap()).unwrap();
        assert_eq!(world.diff(&waiting_world(), &registry).unwrap(), None);
        assert_hears(&mut world, &HEARD);
    }
}

#[test]
fn a_saved_list_that_no_world_could_have_written_is_refused() {
    let registry = registry();
    let mut world = listening_world();
    eager_schedule(1).tick(&mut world, 1.0).unwrap();
    world.send_at(5, 50u32).unwrap();
    let good: serde_json::Value = serde_json::from_slice(&world.save(&registry, Format::Json).unwrap()).unwrap();
    assert_eq!(good["version"], 2);
    for due in [serde_json::json!([]), serde_json::json!([[5, 0], [5, 1]])] {
        let mut bad = good.clone();
        bad["history"]["later"][0]["due"] = due;
        fails_with(world.load(&registry, bad.to_string().as_bytes()), "`number`");
    }
    assert_hears(&mut world, &[(5, "50")]);
}

#[test]
fn the_hash_covers_each_waiting_value_its_tick_and_its_place() {
    let registry = registry();
    let with = |events: &[(u64, u32)]| {
        let mut world = World::new();
        for &(tick, event) in events {
            world.send_at(tick, event).unwrap();
        }
        world
    };
    let worlds = [&[][..], &[(1, 7)], &[(2, 7)], &[(1, 8)], &[(1, 7), (1, 8)], &[(1, 8), (1, 7)]].map(with);
    for (index, world) in worlds.iter().enumerate() {
        for other in &worlds[..index] {
            let difference = world.diff(other, &registry).unwrap().expect("the hashes differ");
            assert_eq!(difference.to_string(), "the events that wait for later ticks differ");
        }
    }
    assert_eq!(with(&[(2, 7), (1, 8)]).diff(&with(&[(1, 8), (2, 7)]), &registry).unwrap(), None);
}

#[test]
fn a_waiting_event_must_be_registered_or_left_out() {
    let mut registry = registry();
    let mut world = listening_world();
    world.send_at(3, 1.5f32).unwrap();
    fails_with(world.snapshot(&registry), "the event `f32`");
    fails_with(world.state_hash(&registry), "the event `f32`");
    fails_with(world.save(&registry, Format::Binary), "the event `f32`");

    registry.leave_out::<f32>();
    world.restore(&registry, &listening_world().snapshot(&registry).unwrap()).unwrap();
    world.subscribe(|world, _: &f32| world.send(15u32).unwrap()).keep();
    assert_hears(&mut world, &[(3, "15")]);
}

#[test]
fn the_waiting_events_that_version_2_wrote_still_load() {
    let mut world = listening_world();
    world.load(&registry(), include_bytes!("../../fixtures/later-events-v2.json")).unwrap();
    assert_hears(&mut world, &HEARD);
}
