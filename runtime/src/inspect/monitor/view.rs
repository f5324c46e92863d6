//! A frame as the JSON that the page draws. Times are in milliseconds. The format is private to the page.

use crate::base::printable;
use crate::inspect::{CORES, Frame, MonitorLink, Profile, TickReport};
use crate::schedule::program::TaskId;
use crate::schedule::tick::observer::Activity;
use crate::system::SystemId;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::ops::Range;
use std::thread::ThreadId;
use std::time::Duration;

/// Ranges of one job that are closer than this fraction of the tick are drawn as one.
const RESOLUTION: u32 = 2000;
const SERIAL_PARTS: usize = 6;

/// The numbers by which the page knows nodes. None is used twice, so a stale page cannot flip the wrong switch.
#[derive(Default)]
pub(super) struct NodeKeys {
    by_node: FxHashMap<SystemId, u64>,
    issued: u64,
}

impl NodeKeys {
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

pub(super) fn state(link: &MonitorLink, keys: &mut NodeKeys) -> Value {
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
            "longest": ms(row.longest_time()),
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

fn findings(report: &TickReport, keys: &NodeKeys) -> Value {
    let tasks = report.graph.ids().map(|id| {
        let task = &report.graph[id];
        json!({
            "name": printable(&task.name),
            "key": task.activity.and_then(|activity| keys.by_node.get(&activity.node())),
            "isUpdate": matches!(task.activity, Some(Activity::Update(_))),
            "tile": (task.job.len() > 1).then_some(task.job.start),
            "barrier": task.is_barrier,
            "time": report.time_of(id).map(ms),
            "waits": Value::from_iter(task.waits.iter().map(|(on, wait)| json!({"on": on.0, "type": wait.to_string()}))),
        })
    });
    let serial = report.serial_parts().iter().take(SERIAL_PARTS);
    let serial = serial.map(|part| {
        json!({
            "name": printable(part.name()),
            "task": part.task.map(|task| task.0),
            "time": ms(part.time()),
            "loops": ms(part.loop_time()),
        })
    });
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

/// A stretch of time that one thread spent on one task.
struct Bar {
    task: TaskId,
    time: Range<Duration>,
    /// Whether the thread only took a part of a parallel loop, which another thread's job began.
    is_help: bool,
}

struct ThreadLane {
    thread: ThreadId,
    bars: Vec<Bar>,
}

/// Adds `bar` to the lane of `thread`. Help that follows help with the same task within `gap` becomes one bar.
fn add_bar(lanes: &mut Vec<ThreadLane>, thread: ThreadId, bar: Bar, gap: Duration) {
    let Some(lane) = lanes.iter_mut().find(|lane| lane.thread == thread) else {
        return lanes.push(ThreadLane { thread, bars: vec![bar] });
    };
    match lane.bars.last_mut() {
        Some(last) if last.is_help && bar.is_help && last.task == bar.task && bar.time.start <= last.time.end + gap => {
            last.time.end = last.time.end.max(bar.time.end);
        }
        _ => lane.bars.push(bar),
    }
}

/// A lane for each thread, the owning one first.
fn timeline(frame: &Frame, report: &TickReport) -> Value {
    let (number, wall) = report.latest();
    let gap = wall / RESOLUTION;
    let mut lanes = vec![ThreadLane { thread: frame.owner, bars: Vec::new() }];
    for sample in &frame.samples {
        let task = report.graph.task_of(sample.activity);
        let whole = &sample.timings.whole;
        add_bar(&mut lanes, whole.thread, Bar { task, time: whole.time.clone(), is_help: false }, gap);
        for range in sample.timings.ranges.iter().filter(|range| range.thread != whole.thread) {
            add_bar(&mut lanes, range.thread, Bar { task, time: range.time.clone(), is_help: true }, gap);
        }
    }
    let draw = |bar: &Bar| json!({"task": bar.task.0, "start": ms(bar.time.start), "end": ms(bar.time.end), "help": bar.is_help});
    let mut drawn = Vec::from_iter(lanes.iter().map(|lane| Value::from_iter(lane.bars.iter().map(draw))));
    // A thread that did nothing still gets its lane.
    drawn.resize(drawn.len().max(frame.threads), json!([]));
    json!({"number": number, "wall": ms(wall), "lanes": drawn})
}
