//! The report on why a tick is slow. Naps give jobs a least cost; no test has an upper bound on a time.

use crate::*;
use heddle_ecs::{NonSend, Runtime, SerialPart, TickReport, Wait};
use heddle_tests::eager_schedule;
use std::thread::sleep;
use std::time::Duration;

const MS: Duration = Duration::from_millis(1);

fn report_on(schedule: &mut Schedule, world: &mut World, ticks: usize) -> TickReport {
    schedule.set_profiling(true);
    tick(schedule, world, ticks);
    schedule.tick_report().unwrap()
}

fn path(report: &TickReport) -> Vec<(&str, Option<Wait>)> {
    report.critical_path().iter().map(|step| (step.name(), step.wait().cloned())).collect()
}

fn part<'a>(report: &'a TickReport, name: &str) -> &'a SerialPart {
    report.serial_parts().iter().find(|part| part.name() == name).unwrap()
}

fn on(ty: &str) -> Option<Wait> {
    Some(Wait::Type(ty.to_owned()))
}

#[track_caller]
fn assert_simulates(report: &TickReport, cores: usize, expected: Duration) {
    let ratio = report.simulated_speedup(cores) / report.work().div_duration_f64(expected);
    assert!((ratio - 1.0).abs() < 0.001, "off by a factor of {ratio} on {cores} cores:\n{report}");
}

#[test]
fn the_critical_path_names_each_wait() {
    let mut schedule = eager_schedule(2);
    let spawn = |_: Query<&Pos>, commands: Commands| breed(commands);
    schedule.add(Group::new("physics").add(each(travel)).add(spawn.named("spawn"))).unwrap();
    schedule.add(count.run_if(|| true).named("late")).unwrap();
    schedule.add((|_: &mut World| {}).named("alone")).unwrap();
    let report = report_on(&mut schedule, &mut world_of(100), 3);

    let (names, waits): (Vec<_>, Vec<_>) = path(&report).into_iter().unzip();
    assert_eq!([&names[..3], &names[4..]].concat(), ["travel", "spawn", "replay of physics", "late", "alone"]);
    let barrier = Some(Wait::Barrier);
    assert_eq!(waits, [None, on("Pos"), barrier.clone(), barrier.clone(), Some(Wait::Condition), barrier]);
    assert_eq!(report.replay_time(), report.critical_path()[2].time());
    assert!(report.replay_time() > Duration::ZERO && report.ticks() == 3);

    let text = report.to_string();
    assert!(text.lines().any(|line| line.split_whitespace().skip(2).eq(["spawn", "Pos"])), "{text}");
    for wanted in ["critical path", "serial replay", "serial parts", "a simulation", " 2 cores", " 8 cores", "64 cores"]
    {
        assert!(text.contains(wanted), "{text}");
    }
}

#[test]
fn the_critical_path_takes_the_branch_that_measured_longer() {
    for (chained, lone) in [(3, 1), (1, 6)] {
        let mut schedule = eager_schedule(1);
        let ids = [
            schedule.add((move |_: ResMut<u32>| sleep(MS * chained)).named("a")).unwrap(),
            schedule.add((move || sleep(MS * lone)).named("lone")).unwrap(),
            schedule.add((move |_: Res<u32>| sleep(MS * chained)).named("b")).unwrap(),
        ];
        let report = report_on(&mut schedule, &mut world_of(0), 1);
        let [a, lone, b] = ids.map(|id| row(&schedule, id).last_time());
        let expected = if a + b > lone { vec![("a", None), ("b", on("u32"))] } else { vec![("lone", None)] };
        assert_eq!(path(&report), expected);
        assert_simulates(&report, 2, (a + b).max(lone) + part(&report, "(outside systems)").time());
    }
}

#[test]
fn a_wait_passes_through_a_disabled_system() {
    let mut schedule = eager_schedule(1);
    let ids = ["a", "b", "c", "d"].map(|name| schedule.add(count.named(name)).unwrap());
    [ids[1], ids[3]].into_iter().for_each(|id| schedule.set_enabled(id, false).unwrap());
    let report = report_on(&mut schedule, &mut world_of(0), 1);
    assert_eq!(path(&report), [("a", None), ("b", on("u32")), ("c", on("u32"))]);
    assert_eq!((report.critical_path()[1].time(), report.simulated_speedup(8)), (Duration::ZERO, 1.0));
}

#[test]
fn a_systems_serial_part_is_told_from_its_loop_whether_inline_or_shared() {
    for threads in [1, 2] {
        let mut schedule = eager_schedule(threads);
        let mixed = |parallel: Parallel| {
            sleep(MS);
            parallel.for_range(0..8, |_| sleep(MS));
            sleep(MS);
        };
        schedule.add(mixed.named("mixed")).unwrap();
        let report = report_on(&mut schedule, &mut World::new(), 2);

        let (mixed, outside) = (part(&report, "mixed"), part(&report, "(outside systems)").time());
        assert!(mixed.time() >= 2 * MS && mixed.loop_time() >= 8 * MS, "{report}");
        assert!(report.serial_parts().is_sorted_by(|a, b| a.time() >= b.time()));
        // Amdahl's law, until there are more cores than items.
        for (cores, used) in [(0, 1), (1, 1), (2, 2), (8, 8), (64, 8)] {
            assert_simulates(&report, cores, outside + mixed.time() + mixed.loop_time() / used);
        }
    }
}

#[test]
fn worlds_and_fixed_steps_are_simulated_one_after_another() {
    let mut runtime = Runtime::new(eager_schedule(2));
    (0..2).for_each(|_| _ = runtime.add_world(world_of(1)).unwrap());
    runtime.add(Group::new("steps").fixed_step(0.5).add((|_: Res<u32>| sleep(MS)).named("nap"))).unwrap();
    runtime.edit_schedule(turn_profiling_on).unwrap();
    runtime.start_up().unwrap();
    runtime.tick(1.0).unwrap();

    let report = runtime.schedule().tick_report().unwrap();
    assert!(part(&report, "nap").time() >= 4 * MS);
    assert_eq!((report.work(), report.simulated_speedup(64)), (report.wall_time(), 1.0));
}

#[test]
fn systems_bound_to_the_owning_thread_are_not_simulated_side_by_side() {
    let (mut schedule, mut world) = (eager_schedule(1), World::new());
    world.set_non_send(0u8);
    world.set_non_send(0u16);
    schedule.add(|_: NonSend<u8>| {}).unwrap();
    schedule.add(|_: NonSend<u16>| {}).unwrap();
    assert_eq!(report_on(&mut schedule, &mut world, 1).simulated_speedup(8), 1.0);
}

#[test]
fn an_empty_schedule_has_a_report_of_its_latest_128_ticks() {
    let report = report_on(&mut eager_schedule(1), &mut World::new(), 130);
    assert_eq!((report.ticks(), path(&report), report.simulated_speedup(8)), (128, vec![], 1.0));
    assert!(report.to_string().starts_with("mean of 128 ticks up to tick 129:"), "{report}");
}
