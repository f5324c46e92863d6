//! The profile, as data and as a log. The rows that need the counting allocator are in `counted.rs`.

use crate::*;
use heddle_ecs::Runtime;
use heddle_tests::{THREADS, eager_schedule};
use std::sync::{Arc, Barrier};
use std::time::{Duration, Instant};

const NAP: Duration = Duration::from_millis(2);

/// Ticks of a schedule that nobody profiles leave every counter at zero.
#[test]
fn counters_stay_zero_until_profiling_is_on() {
    let mut schedule = eager_schedule(2);
    schedule.add(Group::new("group").add(each(travel)).add(breed)).unwrap();
    tick(&mut schedule, &mut world_of(10), 3);

    let profile = schedule.profile();
    assert_eq!(profile.rows().len(), 4);
    for row in profile.rows() {
        let figures = (row.updates(), row.last_time(), row.total_time(), row.entities());
        assert_eq!(figures, (0, Duration::ZERO, Duration::ZERO, None), "{}", row.name());
    }
    assert!(schedule.tick_report().is_none());
}

/// A system two groups deep naps for 2 ms in each of ten ticks; it and its groups show that between ticks.
#[test]
fn updates_and_times_are_readable_at_any_depth() {
    let (mut schedule, mut world) = (eager_schedule(2), World::new());
    schedule.add(Group::new("outer").add(Group::new("inner").add(|| std::thread::sleep(NAP)))).unwrap();
    schedule.set_profiling(true);
    let start = Instant::now();
    for ticks in 1..=10 {
        let before = schedule.profile();
        tick(&mut schedule, &mut world, 1);
        for (row, before) in schedule.profile().rows().iter().zip(before.rows()) {
            assert_eq!(row.updates(), u64::from(ticks), "{}", row.name());
            assert!(row.last_time() >= NAP && (NAP * ticks..=start.elapsed()).contains(&row.total_time()), "{row:?}");
            assert_eq!(row.total_time(), before.total_time() + row.last_time());
        }
    }
}

/// Without the counting allocator, a system that allocates shows no number of bytes.
#[test]
fn bytes_are_not_measured_without_the_counting_allocator() {
    let mut schedule = eager_schedule(1);
    let id = schedule.add(|| drop(std::hint::black_box(vec![0u8; 4096]))).unwrap();
    schedule.set_profiling(true);
    tick(&mut schedule, &mut World::new(), 1);

    assert_eq!((row(&schedule, id).last_bytes(), row(&schedule, id).total_bytes()), (None, None));
    assert_eq!(schedule.profile().to_string().matches("n/a").count(), 4);
}

/// Queries match 3 entities in one world and 4 in another: that is 7 entities and one update, in every tick.
#[test]
fn entities_add_up_over_worlds_and_updates_do_not() {
    let mut runtime = Runtime::new(eager_schedule(2));
    runtime.add_world(world_of(3)).unwrap();
    runtime.add_world(world_of(4)).unwrap();
    runtime.add(Group::new("group").add(each(travel)).add(|_: Query<&Pos>| {}).add(count).add(|| {})).unwrap();
    runtime.edit_schedule(turn_profiling_on).unwrap();
    runtime.start_up().unwrap();

    for n in 1..=2 {
        runtime.tick(1.0).unwrap();
        let profile = runtime.schedule().profile();
        let figures = Vec::from_iter(profile.rows().iter().map(|row| (row.updates(), row.entities())));
        assert_eq!(figures, [(n, None), (n, None), (n, Some(7)), (n, Some(7)), (n, None), (n, None)]);
        assert_eq!(profile.worlds(), 2);
    }
}

/// The log has a header and an aligned row for each node in tree order, with depth, member count and switch.
#[test]
fn the_log_is_an_aligned_tree() {
    let mut schedule = eager_schedule(1);
    schedule.add(Group::new("physics").add(each(travel).after("steer")).add(each(steer))).unwrap();
    let off = schedule.add(count).unwrap();
    schedule.set_enabled(off, false).unwrap();
    schedule.set_profiling(true);
    tick(&mut schedule, &mut world_of(12), 3);

    let profile = schedule.profile();
    let times = |row: usize| {
        let [last, sum] = [ProfileRow::last_time, ProfileRow::total_time].map(|time| time(&profile.rows()[row]));
        format!("{:>7.3}  {:>6.3}", last.as_secs_f64() * 1e3, sum.as_secs_f64() * 1e3)
    };
    let log = profile.to_string();
    let expected = [
        "worlds: 1      on  last ms  sum ms  updates  last mem  sum mem  entities".to_owned(),
        format!("root [2]        +  {}        3       n/a      n/a", times(0)),
        format!("  physics [2]   +  {}        3       n/a      n/a", times(1)),
        format!("    travel      +  {}        3       n/a      n/a        12", times(2)),
        format!("    steer       +  {}        3       n/a      n/a        12", times(3)),
        "  count         -    0.000   0.000        0       n/a      n/a".to_owned(),
    ];
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(Vec::from_iter(log.lines().map(words)), expected.each_ref().map(|line| words(line)));
    // On a stalled machine the times have more digits, which widens their columns.
    if profile.rows()[0].total_time() < Duration::from_millis(99) {
        assert_eq!(Vec::from_iter(log.lines()), expected);
    }
}

/// Two members of a group run side by side: the group's time is less than their sum, and no less than either.
#[test]
fn a_groups_time_is_wall_time() {
    let (mut schedule, meeting) = (eager_schedule(2), Arc::new(Barrier::new(2)));
    let meet = |meeting: Arc<Barrier>| move || _ = meeting.wait();
    schedule.add(Group::new("pair").add(meet(meeting.clone())).add(meet(meeting))).unwrap();
    schedule.set_profiling(true);
    tick(&mut schedule, &mut World::new(), 5);

    let times = Vec::from_iter(schedule.profile().rows().iter().map(ProfileRow::total_time));
    let [root, pair, a, b] = times[..] else { panic!("{times:?}") };
    assert!(a.max(b) <= pair && pair < a + b && pair <= root, "{times:?}");
}

#[test]
fn a_rare_system_keeps_the_cost_of_its_latest_run() {
    let (mut schedule, mut world) = (eager_schedule(1), world_of(0));
    let nap = |_: &mut World| std::thread::sleep(NAP);
    let rare = schedule.add(nap.run_if(|ticks: Res<u32>| *ticks == 1)).unwrap();
    schedule.add(count).unwrap();
    schedule.set_profiling(true);
    tick(&mut schedule, &mut world, 2);
    let ran = row(&schedule, rare);
    tick(&mut schedule, &mut world, 200);

    let later = row(&schedule, rare);
    assert!(ran.last_time() >= NAP && later.longest_time() >= NAP && later.total_time() > ran.total_time());
    assert_eq!((later.updates(), later.last_time()), (1, ran.last_time()));
}

/// The figures of a disabled system or group stand still, as do all once profiling is off.
#[test]
fn figures_stop_growing_when_disabled_or_off() {
    let (mut schedule, mut world) = (eager_schedule(2), world_of(10));
    let system = schedule.add(each(travel).run_if(|| true)).unwrap();
    let group = schedule.add(Group::new("group").add(breed).on_begin(|_| Ok(()))).unwrap();
    let other = schedule.add(count).unwrap();
    let sums = |schedule: &Schedule, id| (row(schedule, id).updates(), row(schedule, id).total_time());
    schedule.set_profiling(true);
    tick(&mut schedule, &mut world, 2);

    let before = [system, group].map(|id| sums(&schedule, id));
    [system, group].into_iter().for_each(|id| schedule.set_enabled(id, false).unwrap());
    tick(&mut schedule, &mut world, 3);
    assert_eq!([system, group].map(|id| sums(&schedule, id)), before);
    assert_eq!((before[0].0, before[1].0, sums(&schedule, other).0), (2, 2, 5));

    let before = schedule.profile().to_string();
    schedule.set_profiling(false);
    tick(&mut schedule, &mut world, 3);
    assert_eq!(schedule.profile().to_string(), before);
}

/// Row systems and commands give the serial, unprofiled result while profiling comes and goes.
#[test]
fn results_never_depend_on_profiling() {
    let run = |threads, is_profiled: fn(usize) -> bool| {
        let (mut schedule, mut world) = (eager_schedule(threads), world_of(1000));
        schedule.add(Group::new("group").add(each(travel)).add(each(steer)).add(breed)).unwrap();
        for number in 0..6 {
            schedule.set_profiling(is_profiled(number));
            tick(&mut schedule, &mut world, 1);
        }
        Vec::from_iter(
            world.query::<(Entity, &Pos, &Vel)>().into_iter().map(|(entity, pos, vel)| (entity, pos.0, vel.0)),
        )
    };
    let expected = run(1, |_| false);
    for threads in THREADS {
        assert!(run(threads, |_| true) == expected && run(threads, |n| n % 2 == 0) == expected, "{threads} threads");
    }
}

#[test]
fn each_fixed_step_and_each_run_is_an_update() {
    let (mut schedule, mut world) = (eager_schedule(2), world_of(5));
    let inner = Group::new("steps").fixed_step(0.25).add(each(travel));
    schedule.add(Group::new("outer").add(inner)).unwrap();
    schedule.add(count.run_if(|| false)).unwrap();
    schedule.set_profiling(true);
    schedule.begin_tick(&mut world, 0.75).unwrap();
    (0..2).for_each(|_| schedule.run(&mut world, Mask::ALL).unwrap());
    schedule.end_tick(&mut world).unwrap();

    let profile = schedule.profile();
    assert_eq!(Vec::from_iter(profile.rows().iter().map(ProfileRow::updates)), [2, 2, 6, 6, 0]);
    assert_eq!(profile.rows()[3].entities(), Some(5));
}

#[test]
fn figures_follow_a_system_through_edits_until_they_are_reset() {
    let (mut schedule, mut world) = (eager_schedule(2), world_of(5));
    let (kept, removed) = (schedule.add(count).unwrap(), schedule.add(breed).unwrap());
    schedule.set_profiling(true);
    schedule.begin_tick(&mut world, 1.0).unwrap();
    let group = schedule.add(Group::new("late").fixed_step(1.0)).unwrap();
    schedule.move_to(kept, group, 0).unwrap();
    schedule.remove(removed).unwrap();
    schedule.run(&mut world, Mask::ALL).unwrap();
    schedule.end_tick(&mut world).unwrap();
    tick(&mut schedule, &mut world, 2);

    assert_eq!((row(&schedule, kept).updates(), row(&schedule, kept).depth()), (3, 2));
    assert!(schedule.profile().get(removed).is_none());
    assert_eq!(schedule.tick_report().unwrap().ticks(), 2);
    schedule.reset_profile();
    assert_eq!((row(&schedule, kept).updates(), schedule.tick_report().is_none()), (0, true));
}

#[test]
fn a_system_whose_loop_panics_is_still_counted() {
    let (mut schedule, mut world) = (eager_schedule(3), World::new());
    let id = schedule.add(|parallel: Parallel| parallel.for_range(0..9, |item| assert_ne!(item, 4))).unwrap();
    schedule.set_profiling(true);
    (0..2).for_each(|_| assert!(schedule.tick(&mut world, 1.0).is_err()));
    assert_eq!(row(&schedule, id).updates(), 2);
}

#[test]
fn names_stay_text_and_keep_the_columns_aligned() {
    let mut schedule = eager_schedule(1);
    schedule.add(count.named("a\n\u{1b}[2J\u{202e}")).unwrap();
    schedule.add(count.named("物理")).unwrap();
    let log = schedule.profile().to_string();
    let starts = Vec::from_iter(log.lines().skip(2).map(|line| line.split('+').next().unwrap()));
    assert_eq!(starts, [r"  a\n\u{1b}[2J\u{202e}   ", "  物理                   "]);
}
