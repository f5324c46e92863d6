//! Changing a tree, between ticks and during them.

use crate::support::*;
use heddle_ecs::Error;
use heddle_ecs::prelude::*;

/// Inserting B at 1, moving C to the front and removing A each show in the next tick; an index past the end is refused.
#[test]
fn insert_move_and_remove() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (log, mut world, root) = (Log::default(), probed_world(""), schedule.root());
        let (a, c) = (schedule.add(log.probe("A"))?, schedule.add(log.probe("C"))?);
        let mut tick = |schedule: &mut Schedule| schedule.tick(&mut world, 1.0).map(|()| log.updates());

        schedule.insert(root, 1, log.probe("B"))?;
        assert_eq!(tick(&mut schedule)?, "A B C");
        schedule.move_to(c, root, 0)?;
        assert_eq!(tick(&mut schedule)?, "C A B");
        schedule.remove(a)?;
        assert_eq!(tick(&mut schedule)?, "C B");

        assert!(matches!(schedule.insert(root, 3, log.probe("D")), Err(Error::IndexPastEnd { index: 3, .. })));
        assert!(matches!(schedule.move_to(c, root, 2), Err(Error::IndexPastEnd { index: 2, .. })));
        assert_eq!(tick(&mut schedule)?, "C B");
        Ok(())
    })
}

/// A disabled system, or anything in a disabled group, gets no call; enabled again, it has its place and its state.
#[test]
fn disabled_systems_and_groups_are_passed_over() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (log, mut world) = (Log::default(), probed_world(""));
        let a = schedule.add(log.probe("A"))?;
        let group = schedule.add(log.group("G").add(log.probe("B")))?;
        schedule.add(log.probe("C"))?;
        schedule.prepare(&mut world)?;
        log.take();
        let mut tick = |schedule: &mut Schedule| schedule.tick(&mut world, 1.0).map(|()| log.take());
        let whole = tick(&mut schedule)?;

        schedule.set_enabled(a, false)?;
        assert_eq!(tick(&mut schedule)?, "G.begin C.begin B.begin B B.replay B.end C C.replay G.end C.end");
        schedule.set_enabled(group, false)?;
        assert_eq!(tick(&mut schedule)?, "C.begin C C.replay C.end");
        assert!(!schedule.is_enabled(a) && !schedule.is_enabled(group));

        schedule.set_enabled(a, true)?;
        schedule.set_enabled(group, true)?;
        assert_eq!(tick(&mut schedule)?, whole);
        assert_eq!(schedule.system::<Probe>().unwrap().updates, 2);
        Ok(())
    })
}

/// A system added during a tick is not found, awakened or run until the next tick begins.
#[test]
fn a_system_added_in_mid_tick_waits() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (log, mut world) = (Log::default(), probed_world(""));
        schedule.begin_tick(&mut world, 1.0)?;
        let id = schedule.add(log.probe("N"))?;
        schedule.run(&mut world, Mask::ALL)?;
        schedule.end_tick(&mut world)?;
        assert!(schedule.system::<Probe>().is_none() && schedule.id_by_name("N").is_none());
        assert_eq!(log.take(), "");

        schedule.begin_tick(&mut world, 1.0)?;
        assert_eq!((schedule.id_by_type::<Probe>(), log.take().as_str()), (Some(id), "N.awake N.world"));
        schedule.run(&mut world, Mask::ALL)?;
        assert_eq!(log.updates(), "N");
        Ok(())
    })
}

/// A system removed during a tick takes part in that tick's runs, and is destroyed as it ends.
#[test]
fn a_system_removed_in_mid_tick_lasts_the_tick() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (log, mut world) = (Log::default(), probed_world(""));
        let a = schedule.add(log.probe("A"))?;
        schedule.begin_tick(&mut world, 1.0)?;
        log.take();
        schedule.remove(a)?;
        for mask in [Mask::ALL, Mask::new(1)] {
            schedule.run(&mut world, mask)?;
            assert_eq!(log.take(), "A.begin A A.replay A.end");
        }
        schedule.end_tick(&mut world)?;
        assert_eq!(log.take(), "A.destroy");
        schedule.tick(&mut world, 1.0)?;
        drop(schedule);
        assert_eq!(log.take(), "");
        Ok(())
    })
}

/// Finding by type gives the running instance that is first in the tree, however deep, and nothing for other types.
#[test]
fn find_a_system_by_type() -> Outcome {
    struct Absent;
    impl System for Absent {
        type Params<'w> = ();
    }

    let (log, mut world, mut schedule) = (Log::default(), probed_world(""), Schedule::with_threads(1)?);
    schedule.add(log.probe("shallow"))?;
    let outer =
        schedule.insert(schedule.root(), 0, Group::new("outer").add(Group::new("inner").add(log.probe("deep"))))?;
    schedule.tick(&mut world, 1.0)?;
    assert_eq!(schedule.system::<Probe>().map(|probe| (probe.name, probe.updates)), Some(("deep", 1)));
    assert!(schedule.system::<Absent>().is_none());

    schedule.system_mut::<Probe>().unwrap().name = "renamed";
    log.take();
    schedule.tick(&mut world, 1.0)?;
    assert_eq!(log.updates(), "renamed shallow");
    schedule.remove(outer)?;
    assert_eq!(schedule.system::<Probe>().unwrap().name, "shallow");
    Ok(())
}

#[test]
fn a_system_edits_the_tree_for_the_next_tick() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (log, mut world) = (Log::default(), probed_world(""));
        let (a, b) = (schedule.add(log.probe("A"))?, schedule.add(log.probe("B"))?);
        let mut newcomer = Some(log.probe("N"));
        let editor = move |mut commands: Commands| {
            let Some(newcomer) = newcomer.take() else { return };
            commands.edit_schedule(move |schedule| {
                schedule.remove(a)?;
                schedule.set_enabled(b, false)?;
                schedule.add(newcomer)?;
                Ok(())
            });
        };
        schedule.insert(schedule.root(), 0, Group::new("first").add(editor))?;
        schedule.prepare(&mut world)?;
        log.take();
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(log.take(), "A.begin B.begin A B A.replay B.replay A.end B.end A.destroy");
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(log.take(), "N.awake N.world N.begin N N.replay N.end");
        Ok(())
    })
}

#[test]
fn an_edit_that_fails_is_reported_by_its_tick() -> Outcome {
    let (mut world, mut schedule) = (World::new(), Schedule::with_threads(1)?);
    schedule.add(|world: &mut World| world.edit_schedule(|schedule| Ok(schedule.remove(schedule.root())?)))?;
    let expected = "`a schedule edit` failed: `root` is the root, which cannot be removed";
    assert_eq!((message(schedule.tick(&mut world, 1.0)).as_str(), world.tick_count()), (expected, 1));
    Ok(())
}

#[test]
fn switches_flipped_in_mid_tick_wait_for_the_next() -> Outcome {
    let (log, mut world, mut schedule) = (Log::default(), probed_world(""), Schedule::with_threads(1)?);
    let (a, b) = (schedule.add(log.probe("A"))?, schedule.add(log.probe("B"))?);
    schedule.begin_tick(&mut world, 1.0)?;
    schedule.set_enabled(a, false)?;
    schedule.set_mask(b, Mask::NONE)?;
    schedule.run(&mut world, Mask::new(1))?;
    schedule.end_tick(&mut world)?;
    assert_eq!(log.updates(), "A B");
    schedule.tick(&mut world, 1.0)?;
    assert_eq!(log.updates(), "");
    Ok(())
}

#[test]
fn a_move_in_mid_tick_waits_for_the_next() -> Outcome {
    let (log, mut world, mut schedule) = (Log::default(), probed_world(""), Schedule::with_threads(1)?);
    let (a, off) = (schedule.add(log.probe("A"))?, schedule.add(Group::new("off"))?);
    schedule.set_enabled(off, false)?;
    schedule.begin_tick(&mut world, 1.0)?;
    schedule.move_to(a, off, 0)?;
    schedule.run(&mut world, Mask::new(1))?;
    schedule.end_tick(&mut world)?;
    assert_eq!(log.updates(), "A");
    schedule.tick(&mut world, 1.0)?;
    assert_eq!(log.updates(), "");
    Ok(())
}

#[test]
fn edits_that_make_no_sense_are_refused() -> Outcome {
    let mut schedule = Schedule::with_threads(1)?;
    let outer = schedule.add(Group::new("outer"))?;
    let inner = schedule.add_to(outer, Group::new("inner"))?;
    let leaf = schedule.add_to(inner, (|| {}).named("leaf"))?;
    assert_eq!(message(schedule.move_to(outer, inner, 0)), "`outer` cannot be moved into itself");
    assert_eq!(message(schedule.add_to(leaf, || {})), "`leaf` is a system, not a group");
    assert_eq!(message(schedule.order(outer, leaf)), "`leaf` can be ordered only against members of its own group");
    assert!(matches!(schedule.remove(Schedule::with_threads(1)?.root()), Err(Error::UnknownSystem)));
    assert_eq!((schedule.members(outer)?, schedule.members(inner)?), (&[inner][..], &[leaf][..]));
    schedule.remove(outer)?;
    assert!(matches!(schedule.name(leaf), Err(Error::UnknownSystem)));
    Ok(())
}

#[test]
fn tick_only_runs_one_node_whatever_its_switches_say() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (log, mut world) = (Log::default(), probed_world(""));
        schedule.add(log.probe("A"))?;
        let group = log.group("G").add(log.probe("B")).add(log.probe("C").run_if(|| false));
        let group = schedule.add(group.run_if(|| false))?;
        let c = schedule.members(group)?[1];
        schedule.set_enabled(group, false)?;
        schedule.prepare(&mut world)?;
        log.take();

        schedule.tick_only(&mut world, c, 1.0)?;
        assert_eq!(log.take(), "C.begin C C.replay C.end");
        schedule.tick_only(&mut world, group, 1.0)?;
        assert_eq!(log.take(), "G.begin B.begin C.begin B B.replay B.end C.end G.end");
        schedule.tick(&mut world, 1.0)?;
        assert_eq!((log.updates().as_str(), world.tick_count()), ("A", 3));
        Ok(())
    })
}

#[test]
fn several_systems_are_added_in_order_or_not_at_all() -> Outcome {
    let (log, mut schedule) = (Log::default(), Schedule::new());
    let ids = schedule.add_all((
        log.probe("A"),
        each(|_: &Hp| {}).named("B"),
        Group::new("G").add_all(["C", "D"].map(|name| log.probe(name))),
    ))?;
    assert_eq!(schedule.members(schedule.root())?, ids);
    assert!(schedule.plan()?.order().eq(["A", "B", "C", "D"]));

    let refused = schedule.add_all((log.probe("E"), |_: ResMut<u8>, _: Res<u8>| {}, log.probe("F")));
    assert!(message(refused).contains("asks for `u8` twice"));
    assert_eq!(schedule.members(schedule.root())?, ids);
    assert_eq!(log.take(), "");
    Ok(())
}

#[test]
fn a_struct_system_is_reached_by_its_id_and_given_back() -> Outcome {
    let (log, mut world, mut schedule) = (Log::default(), probed_world(""), Schedule::new());
    let ids = schedule.add_all((log.probe("A"), log.probe("B"), (|| {}).named("plain")))?;
    schedule.system_by_id_mut::<Probe>(ids[1])?.updates = 10;
    schedule.tick(&mut world, 1.0)?;
    assert_eq!(schedule.system_by_id::<Probe>(ids[0])?.updates, 1);
    assert!(message(schedule.take_system::<Probe>(ids[2])).starts_with("`plain` is not a struct system"));

    schedule.begin_tick(&mut world, 1.0)?;
    assert!(message(schedule.take_system::<Probe>(ids[1])).contains("a tick is under way"));
    schedule.end_tick(&mut world)?;
    log.take();
    let taken = schedule.take_system::<Probe>(ids[1])?;
    assert_eq!((taken.name, taken.updates, log.take().as_str()), ("B", 11, "B.destroy"));
    assert!(schedule.plan()?.order().eq(["A", "plain"]));
    Ok(())
}

#[test]
fn an_id_prints_its_name_and_number() -> Outcome {
    let mut schedule = Schedule::new();
    let ids = schedule.add_all(["heal", "heal", "two\nlines", &"é".repeat(40)].map(|name| (|| {}).named(name)))?;
    assert_eq!(
        format!("{} {} {:?} {}", schedule.root(), ids[0], ids[1], ids[2]),
        r"root#0 heal#1 SystemId(heal#2) two\nlines#3"
    );
    assert_eq!(ids[3].to_string(), "é".repeat(16) + "…#4");
    Ok(())
}
