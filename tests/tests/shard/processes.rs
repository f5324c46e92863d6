//! Tests whose members are real processes: this binary runs the one test again for each.

use crate::cluster::{Place, assert_fails, free_hosts};
use heddle_ecs::prelude::*;
use heddle_ecs::shard::{Shard, ShardErrorKind, ShardId, Sharding};
use serde::{Deserialize, Serialize};
use std::process::{Command, Stdio};

/// Calls `member` in each of `count` new processes. `test` names the caller.
fn in_processes(test: &str, count: usize, member: impl FnOnce(Place)) {
    if let (Ok(process), Ok(hosts)) = (std::env::var("SHARD_TEST_PROCESS"), std::env::var("SHARD_TEST_HOSTS")) {
        let hosts: Vec<_> = hosts.split(',').map(String::from).collect();
        return member(Place { process: process.parse().unwrap(), hosts: &hosts });
    }
    let hosts = free_hosts(count).join(",");
    let spawn = |process: usize| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", &format!("processes::{test}")]).stdout(Stdio::piped());
        command.env("SHARD_TEST_PROCESS", process.to_string()).env("SHARD_TEST_HOSTS", &hosts).spawn().unwrap()
    };
    let children: Vec<_> = (0..count).map(spawn).collect();
    for output in children.into_iter().map(|child| child.wait_with_output().unwrap()).collect::<Vec<_>>() {
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && report.contains(" 1 passed"), "{report}");
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Wrapped<T>(T);
impl<T: Send + Sync + 'static> Component for Wrapped<T> {}

/// The middle one of three processes has a component that the others lack.
#[test]
fn a_peer_with_another_type_is_refused_by_all() {
    in_processes("a_peer_with_another_type_is_refused_by_all", 3, |place| {
        let mut registry = Registry::new();
        if place.process == 1 {
            registry.component::<Wrapped<f32>>("spin").saved();
        }
        let result = place.join(Sharding::new(3, &registry)).start(|_, _, _| Ok(()));
        assert_fails(&result, ShardErrorKind::Mismatch, "the component `spin`");
    });
}

/// The last of three processes has a component of the same name and size, with an integer for a float.
#[test]
fn a_peer_with_other_fields_is_refused_by_all() {
    in_processes("a_peer_with_other_fields_is_refused_by_all", 3, |place| {
        let mut registry = Registry::new();
        match place.process {
            2 => _ = registry.component::<Wrapped<Vec<u32>>>("path").saved(),
            _ => _ = registry.component::<Wrapped<Vec<f32>>>("path").saved(),
        }
        let result = place.join(Sharding::new(3, &registry)).start(|_, _, _| Ok(()));
        assert_fails(&result, ShardErrorKind::Mismatch, "the component `path`");
    });
}

/// A fast shard sends a slow one 200 MB in 400 ticks, and neither process ever holds a quarter of that.
#[test]
#[cfg(target_os = "linux")]
fn memory_stays_bounded_when_one_shard_is_slow() {
    const LOAD: usize = 500_000;
    fn work(shard: Res<Shard>, mut loads: Events<String>, mut received: ResMut<usize>, mut commands: Commands) {
        *received += loads.read().map(String::len).sum::<usize>();
        match shard.id().index() {
            0 => commands.send_to(ShardId::new(1), "x".repeat(LOAD)),
            // Stands for a long tick.
            _ => std::thread::sleep(std::time::Duration::from_millis(3)),
        }
    }
    in_processes("memory_stays_bounded_when_one_shard_is_slow", 2, |place| {
        let mut registry = Registry::new();
        registry.event::<String>("load").saved();
        let setup = |_, world: &mut World, schedule: &mut Schedule| {
            world.set_singleton(0usize);
            Ok(schedule.add(work).map(drop)?)
        };
        let mut run = place.join(Sharding::new(2, &registry)).start(setup).unwrap();
        (0..=400).for_each(|_| run.tick(1.0).unwrap());
        assert_eq!(run.gather(|world| *world.singleton::<usize>().unwrap()).unwrap(), [0, 400 * LOAD]);

        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")).unwrap();
        assert!(peak.parse::<usize>().unwrap() < 50_000, "{peak} kB");
    });
}
