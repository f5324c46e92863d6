//! A frame as the JSON that the page draws. Times are in milliseconds. The format is private to the page.

use crate::base::printable;
use crate::inspect::{CORES, Frame, Link, Profile, TickReport};
use crate::schedule::program::TaskId;
use crate::system::SystemId;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::ops::Range;
use std::time::Duration;

/// Ranges of one job that are closer than this fraction of the tick are drawn as one.
const RESOLUTION: u32 = 2000;
const SERIAL_PARTS: usize = 6;

/// The numbers by which the page knows nodes. None is used twice, so a stale page cannot flip the wrong switch.
#[derive(Default)]
pub(super) struct Keys {
    by_node: FxHashMap<SystemId, u64>,
    issued: u64,
}

impl Keys {
    fn update(&mut self, profile: &Profile) {
        let known = std::mem::take(&mut self.by_node);
        for row in profile.rows() {
            let key = known.get(&row.id()).copied().unwrap_or_else(|| {
                self.issued += 1;
                self.issued
            });
            self.by_node.insert(row.id(), key);
        }
    }

    pub(super) fn node(&self, key: u64) -> Option<SystemId> {
        self.by_node.iter().find(|&(_, &other)| other == key).map(|(&id, _)| id)
    }
}

fn ms(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

pub(super) fn state(link: &Link, keys: &mut Keys) -> Value {
    let frame = link.frame();
    keys.update(&frame.profile);
    let rows = frame.profile.rows().iter().map(|row| {
        json!({
            "key": keys.by_node[&row.id()],
            "name": printable(row.name()),
            "depth": row.depth(),
            "members": row.members(),
            "enabled": row.is_enabled(),
            "pending": link.pending_switch(row.id()),
            "updates": row.updates(),
            "last": ms(row.last_time()),
            "total": ms(row.total_time()),
            "lastBytes": row.last_bytes(),
            "totalBytes": row.total_bytes(),
            "entities": row.entities(),
        })
    });
    json!({
        "worlds": frame.profile.worlds(),
        "threads": frame.threads,
        "age": ms(frame.made.elapsed()),
        "rows": Value::from_iter(rows),
        "report": frame.report.as_ref().map(|report| findings(report, keys)),
        "timeline": frame.report.as_ref().map(|report| timeline(&frame, report)),
    })
}

fn findings(report: &TickReport, keys: &Keys) -> Value {
    let tasks = report.graph.ids().map(|id| {
        let task = &report.graph[id];
        json!({
            "name": printable(&task.name),
            "key": task.activity.and_then(|activity| keys.by_node.get(&activity.node())),
            "barrier": task.is_barrier,
            "time": report.time_of(id).map(ms),
            "waits": Value::from_iter(task.waits.iter().map(|(on, wait)| json!({"on": on.0, "type": wait.to_string()}))),
        })
    });
    let serial = report.serial_parts().iter().take(SERIAL_PARTS);
    let serial = serial
        .map(|part| json!({"name": printable(part.name()), "time": ms(part.time()), "loops": ms(part.loop_time())}));
    json!({
        "ticks": report.ticks(),
        "wall": ms(report.wall_time()),
        "work": ms(report.work()),
        "replay": ms(report.replay_time()),
        "tasks": Value::from_iter(tasks),
        "path": Value::from_iter(report.critical_path().iter().map(|step| step.task.0)),
        "serial": Value::from_iter(serial),
        "speedups": CORES.map(|cores| json!({"cores": cores, "speedup": report.simulated_speedup(cores)})),
    })
}

/// A lane for each thread, the owning one first.
fn timeline(frame: &Frame, report: &TickReport) -> Value {
    let (number, wall) = report.latest();
    let mut threads = vec![frame.owner];
    let mut lanes = vec![Vec::<(TaskId, Range<Duration>, bool)>::new(); frame.threads];
    for sample in &frame.samples {
        let task = report.graph.task_of(sample.activity);
        let helped = sample.timings.ranges.iter().filter(|range| range.thread != sample.timings.whole.thread);
        for (slice, is_help) in std::iter::once((&sample.timings.whole, false)).chain(helped.map(|range| (range, true)))
        {
            let lane = threads.iter().position(|&thread| thread == slice.thread).unwrap_or_else(|| {
                threads.push(slice.thread);
                threads.len() - 1
            });
            lanes.resize_with(lanes.len().max(lane + 1), Vec::new);
            match lanes[lane].last_mut() {
                Some((last, time, true))
                    if is_help && *last == task && slice.time.start <= time.end + wall / RESOLUTION =>
                {
                    time.end = time.end.max(slice.time.end);
                }
                _ => lanes[lane].push((task, slice.time.clone(), is_help)),
            }
        }
    }
    let bar = |(task, time, is_help): (TaskId, Range<Duration>, bool)| json!({"task": task.0, "start": ms(time.start), "end": ms(time.end), "help": is_help});
    let lanes = lanes.into_iter().map(|lane| Value::from_iter(lane.into_iter().map(bar)));
    json!({"number": number, "wall": ms(wall), "lanes": Value::from_iter(lanes)})
}
