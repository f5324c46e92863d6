//! What collectors watch, and how they live beside each other and beside systems.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Collected, CollectorOptions, Error, PackedMut, SystemConfig, Timing};

fn on_pos() -> Filter {
    Filter::new().all_of::<Pos>()
}

fn immediate(filter: Filter) -> CollectorOptions {
    CollectorOptions::new(filter).enter_timing(Timing::Immediate).leave_timing(Timing::Immediate)
}

/// A write shows as changed from the next flush until the one after.
#[test]
fn a_write_shows_for_one_flush() {
    for route in routes() {
        let mut world = World::new();
        let [e, f] = [0, 1].map(|n| world.spawn(Pos(n)));
        let mut watch = Watch::settled(&route, &mut world, on_pos());
        watch.flush(&mut world);

        play!(route, &mut world, edit::<Pos>(e, |pos| pos.0 = 5), edit::<Pos>(e, |pos| pos.0 = 6));
        assert_eq!(watch.peek(&mut world).changed, []);
        assert_eq!(watch.flush(&mut world).changed, [e]);
        play!(route, &mut world, insert(f, Pos(7)));
        assert_eq!(watch.peek(&mut world).changed, [e]);
        assert_eq!(watch.flush(&mut world).changed, [f]);
    }
}

/// A write to a type outside the filter counts only if the collector names that type, or watches all.
#[test]
fn only_watched_types_count() {
    let plain = CollectorOptions::new(on_pos());
    for route in routes() {
        let watching_hp = plain.clone().watch::<Hp<TABLE>>();
        for (options, counts) in [(plain.clone(), false), (watching_hp, true), (plain.clone().watch_all(), true)] {
            let mut world = World::new();
            let e = world.spawn((Pos(0), Hp::<TABLE>(1)));
            let outsider = world.spawn(Hp::<TABLE>(1));
            let mut watch = Watch::settled(&route, &mut world, options);
            play!(route, &mut world, edit::<Hp<TABLE>>(e, |hp| hp.0 = 2), edit::<Hp<TABLE>>(outsider, |hp| hp.0 = 2));
            assert_eq!(watch.flush(&mut world).changed, Vec::from_iter(counts.then_some(e)));
        }
    }
}

/// An entity that matches when the collector is made enters as if it had just started to match.
#[test]
fn existing_matches_enter() {
    let timings = [Timing::Immediate, Timing::Lazy];
    for route in routes() {
        for (add, remove) in timings.into_iter().flat_map(|add| timings.map(|remove| (add, remove))) {
            let mut world = World::new();
            let [e, brief] = [0, 1].map(|n| world.spawn(Pos(n)));
            let options = CollectorOptions::new(on_pos()).enter_timing(add).leave_timing(remove);
            let mut watch = Watch::new(&route, &mut world, options);
            let at_once = add == Timing::Immediate;
            assert_eq!(watch.peek(&mut world), Lists::quiet(&if at_once { vec![e, brief] } else { vec![] }));

            play!(route, &mut world, despawn(brief));
            let left = Vec::from_iter(at_once.then_some(brief));
            assert_eq!(watch.flush(&mut world), Lists { members: vec![e], entered: vec![e], left, changed: vec![e] });
        }
    }
}

/// A second flush empties all three lists and keeps the members.
#[test]
fn a_second_flush_is_empty() {
    for route in routes() {
        let mut world = World::new();
        let [e, f] = [0, 1].map(|n| world.spawn(Pos(n)));
        let mut watch = Watch::settled(&route, &mut world, on_pos());
        let g = route.spawn(&mut world, Pos(2));
        play!(route, &mut world, despawn(f), insert(e, Pos(3)));
        let expected = Lists { members: vec![e, g], entered: vec![g], left: vec![f], changed: vec![e, g] };
        assert_eq!(watch.flush(&mut world), expected);
        assert_eq!(watch.flush(&mut world), Lists::quiet(&[e, g]));
    }
}

/// Reads e every way there is, and has `borrow` borrow f, which alone is tagged. Only f must have changed.
fn assert_only_borrowed_changes<const P: bool>(route: &Route, borrow: impl FnOnce(&mut World, Entity)) {
    let mut world = World::new();
    let (e, f) = (world.spawn(Hp::<P>(1)), world.spawn((Hp::<P>(2), Fly)));
    let mut watch = Watch::settled(route, &mut world, Filter::new().all_of::<Hp<P>>());

    assert_eq!(world.reference::<Hp<P>>(e).unwrap().get(&world).unwrap(), world.get::<Hp<P>>(e).unwrap());
    let query = world.query_mut::<&mut Hp<P>>();
    assert_eq!((query.get(e).unwrap().0, query.iter().count(), query.read_only().into_iter().count()), (1, 2, 2));
    assert_eq!((query.slices().flatten().count(), query.count()), (2, 2));
    borrow(&mut world, f);

    assert_eq!(watch.flush(&mut world).changed, [f]);
}

fn tick_once(route: &Route, world: &mut World, system: SystemConfig) {
    let mut schedule = route.schedule();
    schedule.add(system).unwrap();
    tick(&mut schedule, world);
}

fn mutable_access_is_a_write<const P: bool>() {
    let borrows: [fn(&mut World, Entity); 8] = [
        |world, f| _ = world.get_mut::<Hp<P>>(f).unwrap(),
        |world, f| _ = world.entity_mut(f).unwrap().get_mut::<Hp<P>>().unwrap(),
        |world, f| _ = world.reference::<Hp<P>>(f).unwrap().get_mut(world).unwrap(),
        |world, f| _ = world.query_mut::<&mut Hp<P>>().get_mut(f).unwrap(),
        |world, f| _ = world.query_mut::<&mut Hp<P>>().get_disjoint_mut([f]).unwrap(),
        |world, _| world.query_mut::<&mut Hp<P>>().filter::<With<Fly>>().for_each(|_| {}),
        |world, _| _ = world.query_mut::<Option<&mut Hp<P>>>().filter::<With<Fly>>().iter_mut().next(),
        |world, _| _ = world.query_mut::<&mut Hp<P>>().filter::<With<Fly>>().slices_mut().next(),
    ];
    for route in routes() {
        borrows.into_iter().for_each(|borrow| assert_only_borrowed_changes::<P>(&route, borrow));
        assert_only_borrowed_changes::<P>(&route, |world, f| _ = play!(route, world, edit::<Hp<P>>(f, |_| {})));
        let systems = [
            each(|_: &mut Hp<P>| {}).filter::<With<Fly>>().into_system(),
            (|mut query: Query<&mut Hp<P>, With<Fly>>| query.par_for_each(|_| {})).into_system(),
        ];
        for system in systems {
            assert_only_borrowed_changes::<P>(&route, |world, _| tick_once(&route, world, system));
        }
    }
}

/// Borrowing mutably is a write though nothing is stored, by lookup, reference, query or system; reading is not.
#[test]
fn mutable_access_is_a_write_in_tables() {
    mutable_access_is_a_write::<TABLE>();
}

/// So it is for a packed type.
#[test]
fn mutable_access_is_a_write_packed() {
    mutable_access_is_a_write::<PACKED>();
}

/// A packed view marks the one value that it lends, or every owner of a run.
#[test]
fn a_mutable_view_marks_what_it_lends() {
    for route in routes() {
        assert_only_borrowed_changes::<PACKED>(&route, |world, f| _ = world.packed_mut::<Hp<PACKED>>().get_mut(f));

        let mut world = World::new();
        let all = world.spawn_batch((0..40).map(Hp::<PACKED>));
        let mut watch = Watch::settled(&route, &mut world, Filter::new().all_of::<Hp<PACKED>>());
        assert_eq!(world.packed_mut::<Hp<PACKED>>().values().len(), 40);
        world.packed_mut::<Hp<PACKED>>().range_mut(14..35);
        assert_eq!(watch.flush(&mut world).changed, all[14..35]);
        tick_once(&route, &mut world, (|mut view: PackedMut<Hp<PACKED>>| _ = view.values_mut()).into_system());
        assert_eq!(watch.flush(&mut world).changed, all);
    }
}

/// A despawned member is listed as left under its old handle, and with lazy removal stays a member until the flush.
#[test]
fn despawn_ends_membership() {
    for route in routes() {
        for remove in [Timing::Immediate, Timing::Lazy] {
            let mut world = World::new();
            let e = world.spawn(Pos(0));
            let mut watch = Watch::settled(&route, &mut world, CollectorOptions::new(on_pos()).leave_timing(remove));
            play!(route, &mut world, despawn(e));
            let tenant = route.spawn(&mut world, Pos(1));
            assert_eq!(tenant.slot(), e.slot());

            assert_eq!(watch.peek(&mut world).members, Vec::from_iter((remove == Timing::Lazy).then_some(e)));
            let lists = watch.flush(&mut world);
            assert_eq!((lists.members, lists.entered, lists.left), (vec![tenant], vec![tenant], vec![e]));
        }
    }
}

/// An immediate collector follows a forbidden tag and the enabled flag with no flush.
#[test]
fn immediate_members_follow_tags_and_enabling() {
    for route in routes() {
        let mut world = World::new();
        let e = world.spawn(Pos(0));
        let mut watch = Watch::new(&route, &mut world, immediate(on_pos().none_of::<Sel>()));
        let steps =
            [step!(insert(e, Sel)), step!(remove::<Sel>(e)), step!(set_enabled(e, false)), step!(set_enabled(e, true))];
        let membership = steps.map(|step| {
            route.play(&mut world, vec![step]);
            watch.peek(&mut world).members == [e]
        });
        assert_eq!(membership, [false, true, false, true]);
    }
}

/// Flushing one of two collectors with the same filter takes nothing from the other.
#[test]
fn collectors_are_independent() {
    for route in routes() {
        let mut world = World::new();
        let e = world.spawn(Pos(0));
        let [mut first, mut second] = [(); 2].map(|()| Watch::settled(&route, &mut world, on_pos()));
        let before = second.peek(&mut world);
        let f = route.spawn(&mut world, Pos(1));
        play!(route, &mut world, edit::<Pos>(e, |_| {}));

        let expected = Lists { members: vec![e, f], entered: vec![f], left: vec![], changed: vec![e, f] };
        assert_eq!(first.flush(&mut world), expected);
        first.flush(&mut world);
        assert_eq!(second.peek(&mut world), before);
        assert_eq!(second.flush(&mut world), expected);
    }
}

/// With lazy removal, members keep their indices while a walk removes their component.
#[test]
fn members_can_be_walked_while_they_leave() -> Result<(), Error> {
    let mut world = World::new();
    let all = world.spawn_batch((0..50).map(Pos));
    let collector = world.collector(on_pos());
    collector.flush(&mut world)?;

    let mut visited = Vec::new();
    while let Some(&member) = collector.get(&world)?.members().get(visited.len()) {
        world.remove::<Pos>(member)?;
        visited.push(member);
    }
    assert_eq!(sorted(visited), all);
    assert_eq!(Lists::of(collector.flush(&mut world)?).sorted(), Lists { left: all, ..Lists::default() });
    Ok(())
}

/// A dropped collector's memory is freed and grows no more, while another collector goes on.
#[test]
fn dropping_a_collector_frees_it() {
    let mut world = World::new();
    let all = world.spawn_batch((0..10_000).map(Pos));
    let e = world.spawn(Vel(0));
    let other = world.collector(Filter::new().all_of::<Vel>());
    other.flush(&mut world).unwrap();

    let measured = allocation_counter::measure(|| {
        let collector = world.collector(on_pos());
        collector.flush(&mut world).unwrap();
        drop(collector);
        all.iter().for_each(|&entity| world.insert(entity, Pos(1)).unwrap());
        tick(&mut Schedule::with_threads(1).unwrap(), &mut world);
    });
    assert!(measured.bytes_max > 10_000 * 8, "{measured:?}");
    assert!(measured.bytes_current < 4096, "{measured:?}");

    world.get_mut::<Vel>(e).unwrap();
    assert_eq!(other.flush(&mut world).unwrap().changed(), [e]);
}

/// A collector between two writers sees the first's write in the same tick, and the second's in the next.
#[test]
fn a_system_sees_the_writes_before_its_place() {
    for mut schedule in schedules() {
        let (mut world, seen) = (World::new(), Log::new());
        let (e, f) = (world.spawn((Pos(0), Sel)), world.spawn(Pos(0)));
        let log = seen.clone();
        let first = schedule.add(each(|pos: &mut Pos| pos.0 += 1).filter::<With<Sel>>()).unwrap();
        schedule.add(move |mut moved: Collected<With<Pos>>| log.push(moved.flush().changed().to_vec())).unwrap();
        let second = schedule.add(each(|pos: &mut Pos| pos.0 += 1).filter::<Without<Sel>>()).unwrap();
        // The first tick only lets both entities enter.
        for enabled in [false, true] {
            [first, second].into_iter().for_each(|writer| schedule.set_enabled(writer, enabled).unwrap());
            seen.take();
            tick(&mut schedule, &mut world);
        }
        assert_eq!(seen.take(), [[e]]);
        for _ in 0..50 {
            tick(&mut schedule, &mut world);
            assert_eq!(seen.take(), [[e, f]]);
        }
    }
}

/// Writes from a parallel loop are listed in the order of their handles, not of the rows or threads.
#[test]
fn parallel_writes_are_listed_in_handle_order() {
    for mut schedule in schedules() {
        let (mut world, seen) = (World::new(), Log::new());
        let all = world.spawn_batch((0..5000).map(|n| (Pos(0), Vel(n))));
        all.iter().step_by(3).for_each(|&entity| world.insert(entity, Fly).unwrap());
        world.sort_rows_by_key(|vel: &Vel| std::cmp::Reverse(vel.0));
        let log = seen.clone();
        schedule.add(|mut fliers: Query<&mut Pos, With<Fly>>| fliers.par_for_each(|pos| pos.0 += 1)).unwrap();
        schedule.add(move |mut moved: Collected<With<Pos>>| log.push(moved.flush().changed().to_vec())).unwrap();
        (0..2).for_each(|_| tick(&mut schedule, &mut world));
        assert_eq!(seen.take(), [all.clone(), all.into_iter().step_by(3).collect()]);
    }
}

/// A collector works only with the world that made it.
#[test]
fn a_collector_refuses_another_world() {
    let (mut home, mut other) = (World::new(), World::new());
    let (collector, _local) = (home.collector(on_pos()), other.collector(on_pos()));
    assert_fails!(collector.get(&other), Error::WrongWorld);
    assert_fails!(collector.flush(&mut other), Error::WrongWorld);
}
