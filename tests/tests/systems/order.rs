//! The serial order: the tree, replays, constraints, conditions and masks.

use crate::support::*;
use heddle_ecs::prelude::*;
use heddle_ecs::{Context, Error, SystemHook};

/// Adding one and then doubling, twice, turns 1 into 10; a struct keeps its fields and is told the time.
#[test]
fn systems_run_in_order_and_keep_their_fields() -> Outcome {
    struct AddOne(Vec<(f32, f64, u64)>);
    impl System for AddOne {
        type Params<'w> = (ResMut<'w, i32>, Time);

        fn update(&mut self, (mut x, time): Self::Params<'_>) -> SystemResult {
            *x += 1;
            self.0.push((time.delta(), time.elapsed(), time.tick()));
            Ok(())
        }
    }

    at_each_thread_count(|mut schedule| {
        let mut world = World::new();
        world.set_singleton(1);
        schedule.add(AddOne(Vec::new()))?;
        schedule.add(|mut x: ResMut<i32>| *x *= 2)?;
        schedule.tick(&mut world, 0.5)?;
        schedule.tick(&mut world, 0.25)?;
        assert_eq!(*world.singleton::<i32>()?, 10);
        assert_eq!(schedule.system::<AddOne>().unwrap().0, [(0.5, 0.5, 0), (0.25, 0.75, 1)]);
        Ok(())
    })
}

/// In Root[A, G[B], C], each group runs its members' begin hooks, their updates, its replay, and their end hooks.
#[test]
fn hooks_updates_and_replays_nest() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (log, mut world) = (Log::default(), probed_world(""));
        schedule.add(log.probe("A"))?;
        schedule.add(log.group("G").add(log.probe("B")))?;
        schedule.add(log.probe("C"))?;
        schedule.prepare(&mut world)?;
        log.take();
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(
            log.take(),
            "A.begin G.begin C.begin A B.begin B B.replay B.end C A.replay C.replay A.end G.end C.end"
        );
        Ok(())
    })
}

/// In Root[A, G[B], C], A and B spawn: B sees neither entity, C only B's, and A's end hook both.
#[test]
fn spawns_show_after_their_groups_replay() -> Outcome {
    struct A(Vec<Hp>);
    impl System for A {
        type Params<'w> = Commands<'w>;

        const ON_END: Option<SystemHook<Self>> = Some(|this, context| {
            this.0 = all(context.world()?);
            Ok(())
        });

        fn update(&mut self, mut commands: Commands) -> SystemResult {
            commands.spawn(Hp(1));
            Ok(())
        }
    }
    fn b(seen: Query<&Hp>, mut commands: Commands) {
        commands.spawn(Hp(2));
        assert_eq!(seen.count(), 0);
    }

    at_each_thread_count(|mut schedule| {
        let mut world = World::new();
        schedule.add(A(Vec::new()))?;
        schedule.add(Group::new("G").add(b))?;
        schedule.add(|seen: Query<&Hp>, mut commands: Commands| {
            commands.set_singleton(Vec::from_iter(seen.iter().copied()));
        })?;
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(world.singleton::<Vec<Hp>>()?, &[Hp(2)]);
        assert_eq!(schedule.system::<A>().unwrap().0, [Hp(2), Hp(1)]);
        Ok(())
    })
}

fn add_masked_probes(schedule: &mut Schedule, log: &Log) -> Outcome {
    schedule.add(log.probe("A").mask(Mask::new(0b01)))?;
    schedule.add(log.probe("B").mask(Mask::new(0b10)))?;
    schedule.add(log.probe("C"))?;
    schedule.add(log.probe("D").mask(Mask::NONE)).map(drop)
}

/// A run takes the systems whose mask meets its own and tells them that mask; the others get no hook either.
#[test]
fn a_runs_mask_selects_systems() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (log, mut world) = (Log::default(), probed_world(""));
        world.set_singleton(Vec::<Mask>::new());
        add_masked_probes(&mut schedule, &log)?;
        schedule.add((|time: Time, mut masks: ResMut<Vec<Mask>>| masks.push(time.mask())).mask(Mask::new(0b11)))?;
        schedule.begin_tick(&mut world, 1.0)?;
        log.take();

        schedule.run(&mut world, Mask::new(0b01))?;
        assert_eq!(log.take(), "A.begin C.begin A C A.replay C.replay A.end C.end");
        schedule.run(&mut world, Mask::default())?;
        assert_eq!(log.updates(), "A B C");
        schedule.run(&mut world, Mask::NONE)?;
        assert_eq!(log.take(), "");
        assert_eq!(world.singleton::<Vec<Mask>>()?, &[Mask::new(0b01), Mask::ALL]);
        Ok(())
    })
}

/// Two runs between one begin and end each replay their commands, and count as one tick.
#[test]
fn a_tick_holds_several_runs() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (log, mut world) = (Log::default(), probed_world(""));
        add_masked_probes(&mut schedule, &log)?;
        schedule.begin_tick(&mut world, 1.0)?;
        log.take();
        schedule.run(&mut world, Mask::new(0b10))?;
        assert_eq!(log.take(), "B.begin C.begin B C B.replay C.replay B.end C.end");
        schedule.run(&mut world, Mask::new(0b01))?;
        assert_eq!(log.take(), "A.begin C.begin A C A.replay C.replay A.end C.end");
        assert_eq!(world.tick_count(), 0);
        schedule.end_tick(&mut world)?;
        assert_eq!(world.tick_count(), 1);

        schedule.begin_tick(&mut world, 1.0)?;
        schedule.run(&mut world, Mask::default())?;
        schedule.end_tick(&mut world)?;
        let in_parts = log.take();
        schedule.tick(&mut world, 1.0)?;
        assert_eq!((log.take(), world.tick_count()), (in_parts, 3));
        Ok(())
    })
}

/// Declaring A after C gives B, C, A; declaring C after A too is refused with the cycle, and changes nothing.
#[test]
fn constraints_reorder_and_a_cycle_is_named() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (log, mut world) = (Log::default(), probed_world(""));
        let a = schedule.add(log.probe("A").after("C"))?;
        schedule.add(log.probe("B"))?;
        let c = schedule.add(log.probe("C"))?;
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(log.updates(), "B C A");

        let cycle =
            "cannot order group `root`: `A` runs after `C`, which runs after `A`; remove one of these constraints";
        assert_eq!(message(schedule.order(a, c)), cycle);
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(log.updates(), "B C A");

        schedule.remove(c)?;
        assert_eq!(message(schedule.add(log.probe("C").after(a))), cycle);
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(log.updates(), "A B");
        Ok(())
    })
}

/// A condition is asked once, at its place, and sees an earlier write; when false it skips updates and subtrees, but
/// not its own node's hooks.
#[test]
fn a_run_condition_is_asked_at_its_place() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (log, mut world) = (Log::default(), probed_world(""));
        world.set_singleton(true);
        let is_on = || {
            let log = log.clone();
            move |on: Res<bool>, _: Res<Place>| {
                log.note("asked");
                *on
            }
        };
        schedule.add(|mut on: ResMut<bool>| *on = !*on)?;
        schedule.add(log.probe("A").run_if(is_on()))?;
        schedule.add(log.group("G").add(log.probe("B")).add(log.probe("C")).run_if(is_on()))?;
        schedule.prepare(&mut world)?;
        log.take();

        schedule.tick(&mut world, 1.0)?;
        assert_eq!(log.take(), "A.begin G.begin asked asked A.end G.end");
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(log.updates(), "asked A asked B C");
        Ok(())
    })
}

/// C, added first and declared after a label that A and B share, runs last with no replay between; an unused label
/// constrains nothing, and another group's is an error.
#[test]
fn labels_order_without_a_replay() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (log, mut world) = (Log::default(), probed_world(""));
        schedule.add(log.probe("C").after("Physics"))?;
        schedule.add(log.probe("A").label("Physics").after("Unused"))?;
        schedule.add(log.probe("B").label("Physics").before("Unused too"))?;
        schedule.prepare(&mut world)?;
        log.take();
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(log.take(), "A.begin B.begin C.begin A B C A.replay B.replay C.replay A.end B.end C.end");

        let group = schedule.add(Group::new("Late").add(log.probe("D").after("Physics")))?;
        let error = schedule.tick(&mut world, 1.0).unwrap_err();
        assert!(
            matches!(&error, Error::ForeignLabel { group, other_group, .. } if group == "Late" && other_group == "root"),
            "{error}"
        );
        assert!(error.to_string().contains("`Late`") && error.to_string().contains("`root`"));
        assert_eq!((log.take().as_str(), world.tick_count()), ("", 1));
        schedule.remove(group)?;
        schedule.tick(&mut world, 1.0)
    })
}

fn push(pos: &mut Pos) {
    pos.0 += 1.0;
}

fn double(mut all: Query<&mut Pos>) {
    all.for_each(|pos| pos.0 *= 2.0);
}

#[test]
fn the_plan_points_out_a_label_that_nothing_has() -> Outcome {
    let mut schedule = Schedule::new();
    schedule.add(each(push).label("physics"))?;
    schedule.add(double.after("physics").before("phisics").after(|| {}))?;
    let plan = schedule.plan()?.to_string();
    let notes: Vec<_> = plan.lines().filter(|line| line.starts_with("note")).collect();
    let expected = ["\"phisics\", but nothing has that label or name", "a system that is not in the schedule"];
    assert_eq!(notes, expected.map(|what| format!("note: double is ordered against {what}")));
    Ok(())
}

/// Two unconstrained writers of Pos run in the order they were added, and the plan gives Pos as the reason.
#[test]
fn the_plan_names_the_reason_for_an_order() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let mut world = World::new();
        world.spawn(Pos(1.0));
        schedule.add(each(push))?;
        schedule.add(double)?;
        assert_eq!(schedule.plan()?.to_string(), "1. push\n2. double: waits for push (Pos)\n");
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(all::<Pos>(&world), [Pos(4.0)]);
        Ok(())
    })
}

#[test]
fn a_function_a_row_system_and_a_group_can_each_be_an_anchor() -> Outcome {
    let mut schedule = Schedule::with_threads(1)?;
    schedule.add((|| {}).named("last").after("inner"))?;
    schedule.add(Group::new("inner").add((|| {}).named("nested")).after(each(push)))?;
    schedule.add(each(push))?;
    schedule.add(double.before(each(push)))?;
    assert_eq!(Vec::from_iter(schedule.plan()?.order()), ["double", "push", "nested", "last"]);
    Ok(())
}

#[test]
fn the_plan_shows_barriers_and_leaves_out_implied_waits() -> Outcome {
    let mut schedule = Schedule::with_threads(1)?;
    schedule.add(each(push))?;
    schedule.add(double)?;
    schedule.add((|_: Query<&Pos>, _: ResMut<u8>| {}).named("measure"))?;
    schedule.add((|_: Res<u8>, _: Query<&mut Vel>| {}).named("steer"))?;
    schedule.add(Group::new("births").add((|_: Commands| {}).named("breed")))?;
    schedule.add((|_: &mut World| {}).named("save"))?;
    schedule.add(Group::new("physics").fixed_step(0.1).add(each(push)).on_end(|_: &mut Context<'_>| Ok(())))?;
    let plan = schedule.plan()?.to_string();
    let expected = [
        "1. push",
        "2. double: waits for push (Pos)",
        "3. measure: waits for double (Pos)",
        "4. steer: waits for measure (u8)",
        "5. breed",
        "-- replay the commands of births",
        "6. save: runs alone (World)",
        "-- each fixed step of physics:",
        "   7. push",
        "-- end of physics",
        "-- end hook of physics",
    ];
    assert_eq!(Vec::from_iter(plan.lines()), expected);
    Ok(())
}

#[test]
fn a_later_condition_is_asked_only_if_the_earlier_ones_hold() -> Outcome {
    at_each_thread_count(|mut schedule| {
        let (log, mut world) = (Log::default(), probed_world(""));
        let inner = log.clone();
        let second = move || {
            inner.note("second");
            true
        };
        schedule.add(log.probe("A").run_if(|time: Time| time.tick() == 1).run_if(second))?;
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(log.updates(), "");
        schedule.tick(&mut world, 1.0)?;
        assert_eq!(log.updates(), "second A");
        Ok(())
    })
}

/// A system that asks to run before another moves up itself, and leaves the order of the rest alone.
#[test]
fn before_moves_only_the_system_that_asks() {
    let mut schedule = Schedule::with_threads(1).unwrap();
    for system in
        [(|| {}).named("a"), (|| {}).named("b"), (|| {}).named("c").before("a"), (|| {}).named("d").before("c")]
    {
        schedule.add(system).unwrap();
    }
    assert_eq!(Vec::from_iter(schedule.plan().unwrap().order()), ["d", "c", "a", "b"]);
}
