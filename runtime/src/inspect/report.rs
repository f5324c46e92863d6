//! Answers "why is my tick slow?" from the costs of recent ticks.

use super::profiler::KEPT_TICKS;
use super::text::Align::{Left, Right};
use super::text::{millis, table};
use crate::base::printable;
use crate::parallel::probe::JobPart;
use crate::schedule::Schedule;
use crate::schedule::program::{TaskGraph, TaskId, Wait};
use crate::schedule::tick::observer::Activity;
use heddle_scheduler::{MeasuredJob, makespan};
use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// The machines that a report is shown for.
pub(crate) const CORES: [usize; 3] = [2, 8, 64];
const PRINTED_SERIAL_PARTS: usize = 8;

impl Schedule {
    /// What limits the speed of a tick, from the latest 128 [profiled](Self::set_profiling) ticks that had one tree.
    /// `None` until a tick has been profiled.
    pub fn tick_report(&self) -> Option<TickReport> {
        self.inspection()?.profiler.report(KEPT_TICKS)
    }
}

pub(super) struct JobCost {
    pub(super) task: TaskId,
    pub(super) wall: Duration,
    pub(super) serial_work: Duration,
    pub(super) loop_work: Duration,
    /// In a tile, the first system that ran has those of all.
    pub(super) phases: Vec<JobPart>,
}

pub(super) struct TickCost {
    pub(super) number: u64,
    pub(super) wall: Duration,
    /// The time in which no activity ran.
    pub(super) outside: Duration,
    /// The jobs of each run of a stage on a world.
    pub(super) passes: Vec<Vec<JobCost>>,
}

/// Why a tick takes as long as it does, and what more cores would gain. Print it.
///
/// Every time in it is a mean for one tick.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # use heddle_ecs::Wait;
/// fn earn(mut gold: ResMut<u32>) { *gold += 2 }
/// fn spend(mut gold: ResMut<u32>) { *gold -= 1 }
///
/// let mut world = World::new();
/// world.set_singleton(0u32);
/// let mut schedule = Schedule::new();
/// schedule.add(earn)?;
/// schedule.add(spend)?;
/// schedule.set_profiling(true);
/// schedule.tick(&mut world, 1.0)?;
///
/// let report = schedule.tick_report().expect("a tick was profiled");
/// assert_eq!(report.critical_path()[1].wait(), Some(&Wait::Type("u32".into())));
/// assert_eq!(report.simulated_speedup(64), 1.0);
/// print!("{report}");
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[derive(Clone)]
pub struct TickReport {
    pub(crate) graph: Arc<TaskGraph>,
    /// There is at least one.
    ticks: Vec<Arc<TickCost>>,
    /// Worked out when first asked for, which for the monitor is not on the thread that ticks.
    findings: std::sync::OnceLock<TickFindings>,
}

#[derive(Clone)]
struct TickFindings {
    /// The mean wall time of each task, or `None` if it never ran.
    times: Vec<Option<Duration>>,
    path: Vec<PathStep>,
    serial_parts: Vec<SerialPart>,
}

/// A system, run condition, hook or replay on the critical path.
#[derive(Clone, Debug)]
pub struct PathStep {
    pub(crate) task: TaskId,
    name: String,
    time: Duration,
    wait: Option<Wait>,
}

impl PathStep {
    /// Its name, such as `collide` or `replay of physics`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its wall time. A system that never ran takes none, but can still pass a wait on.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// Why it follows the previous step. `None` for the first.
    pub fn wait(&self) -> Option<&Wait> {
        self.wait.as_ref()
    }
}

/// The work of one system, run condition, hook or replay that only one thread can do.
#[derive(Clone, Debug, Default)]
pub struct SerialPart {
    /// `None` for the time outside systems.
    #[cfg_attr(not(feature = "monitor"), expect(dead_code))]
    pub(crate) task: Option<TaskId>,
    name: String,
    time: Duration,
    loop_time: Duration,
}

impl SerialPart {
    /// As [`PathStep::name`], or `(outside systems)` for the time in which none of those ran.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its time outside parallel loops.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// The rest of its work: the time in its parallel loops, on all threads together.
    pub fn loop_time(&self) -> Duration {
        self.loop_time
    }
}

impl TickReport {
    pub(super) fn new(graph: Arc<TaskGraph>, ticks: Vec<Arc<TickCost>>) -> Self {
        Self { graph, ticks, findings: Default::default() }
    }

    /// How many ticks the means are taken over.
    pub fn ticks(&self) -> usize {
        self.ticks.len()
    }

    /// The time from a tick's begin to its end.
    pub fn wall_time(&self) -> Duration {
        self.mean(self.ticks.iter().map(|tick| tick.wall).sum())
    }

    /// The time on all threads together: what a tick would take on one.
    pub fn work(&self) -> Duration {
        self.serial_parts().iter().map(|part| part.time + part.loop_time).sum()
    }

    /// The time spent applying groups' commands, while no system runs.
    pub fn replay_time(&self) -> Duration {
        let replays = self.graph.ids().filter(|&id| matches!(self.graph[id].activity, Some(Activity::Replay(_))));
        replays.filter_map(|id| self.time_of(id)).sum()
    }

    /// The chain of waits with the longest measured time. A tick gets shorter only if this does, or if it lacks cores.
    pub fn critical_path(&self) -> &[PathStep] {
        &self.findings().path
    }

    /// What cannot be spread over threads, largest first.
    pub fn serial_parts(&self) -> &[SerialPart] {
        &self.findings().serial_parts
    }

    /// How many times as fast as on one core the measured jobs would run on `cores`. Zero counts as one.
    ///
    /// This is a simulation of the executor, not a measurement. It knows the graph, and each job's serial parts and
    /// parallel loops. It leaves out memory bandwidth, caches and the cost of waking threads, so expect less.
    pub fn simulated_speedup(&self, cores: usize) -> f64 {
        let outside: Duration = self.ticks.iter().map(|tick| tick.outside).sum();
        let work: Duration = self.passes().flatten().flat_map(|job| &job.phases).map(JobPart::work).sum();
        let time = outside + self.passes().map(|pass| makespan(self.jobs_of(pass), cores.max(1))).sum();
        if time.is_zero() { 1.0 } else { (outside + work).div_duration_f64(time) }
    }

    /// The wall time of a task, if it ever ran.
    pub(crate) fn time_of(&self, task: TaskId) -> Option<Duration> {
        self.findings().times[task.0]
    }

    /// The number and the wall time of the latest tick.
    pub(crate) fn latest(&self) -> (u64, Duration) {
        self.ticks.last().map(|tick| (tick.number, tick.wall)).unwrap_or_default()
    }

    fn mean(&self, total: Duration) -> Duration {
        total / self.ticks.len() as u32
    }

    fn passes(&self) -> impl Iterator<Item = &[JobCost]> {
        self.ticks.iter().flat_map(|tick| &tick.passes).map(Vec::as_slice).filter(|pass| !pass.is_empty())
    }

    /// Every task of the pass's stage, since one that did not run still passes waits on.
    fn jobs_of<'a>(&self, pass: &'a [JobCost]) -> Vec<MeasuredJob<'a>> {
        let stage = self.graph[pass[0].task].stage.clone();
        let mut jobs = Vec::new();
        let mut last_on_owning_thread = None;
        for (place, task) in self.graph.tasks[stage.clone()].iter().enumerate() {
            let mut waits: Vec<_> = task.waits.iter().map(|(on, _)| on.0 - stage.start).collect();
            // The tasks that need the owning thread also wait for each other.
            if task.needs_owning_thread
                && let Some(previous) = last_on_owning_thread.replace(place)
            {
                waits.push(previous);
            }
            jobs.push(MeasuredJob { phases: &[], waits });
        }
        for job in pass {
            jobs[job.task.0 - stage.start].phases = &job.phases;
        }
        jobs
    }

    fn findings(&self) -> &TickFindings {
        self.findings.get_or_init(|| {
            let times = self.mean_times();
            TickFindings {
                path: critical_path(&self.graph, &times),
                serial_parts: self.find_serial_parts(&times),
                times,
            }
        })
    }

    /// The mean wall time of each task that ever ran.
    fn mean_times(&self) -> Vec<Option<Duration>> {
        let mut totals = vec![None; self.graph.tasks.len()];
        for job in self.passes().flatten() {
            *totals[job.task.0].get_or_insert(Duration::ZERO) += job.wall;
        }
        totals.into_iter().map(|total| total.map(|total| self.mean(total))).collect()
    }

    fn find_serial_parts(&self, times: &[Option<Duration>]) -> Vec<SerialPart> {
        let mut by_task = vec![SerialPart::default(); times.len()];
        for job in self.passes().flatten() {
            let part = &mut by_task[job.task.0];
            part.time += job.serial_work;
            part.loop_time += job.loop_work;
        }
        let mut parts = Vec::new();
        for (id, total) in self.graph.ids().zip(by_task) {
            if times[id.0].is_some() {
                let name = self.graph[id].name.clone();
                let (time, loop_time) = (self.mean(total.time), self.mean(total.loop_time));
                parts.push(SerialPart { task: Some(id), name, time, loop_time });
            }
        }
        let outside = self.mean(self.ticks.iter().map(|tick| tick.outside).sum());
        parts.push(SerialPart { name: "(outside systems)".to_owned(), time: outside, ..SerialPart::default() });
        parts.sort_by_key(|part| Reverse(part.time));
        parts
    }
}

/// The longest path that ends with one task.
struct LongestPath<'a> {
    /// `None` if neither the task nor any that it waits for ever ran.
    length: Option<Duration>,
    /// The wait by which the path reaches the task.
    comes_by: Option<&'a (TaskId, Wait)>,
}

/// The longest path through each stage, one after another.
fn critical_path(graph: &TaskGraph, times: &[Option<Duration>]) -> Vec<PathStep> {
    let mut longest = Vec::<LongestPath<'_>>::new();
    for (task, &time) in graph.tasks.iter().zip(times) {
        let waits = task.waits.iter().filter(|(on, _)| longest[on.0].length.is_some());
        let comes_by = waits.max_by_key(|(on, _)| longest[on.0].length);
        let length = match comes_by.and_then(|(on, _)| longest[on.0].length) {
            Some(before) => Some(before + time.unwrap_or_default()),
            None => time,
        };
        longest.push(LongestPath { length, comes_by });
    }
    let mut path = Vec::new();
    for stage in graph.stages() {
        // The stage's part of the path is found from its end, and then turned round.
        let start = path.len();
        let mut next = stage.filter(|&task| times[task].is_some()).max_by_key(|&task| longest[task].length).map(TaskId);
        while let Some(task) = next {
            let comes_by = longest[task.0].comes_by;
            let wait = match comes_by {
                Some((_, wait)) => Some(wait.clone()),
                None if start > 0 => Some(Wait::Barrier),
                None => None,
            };
            path.push(PathStep { task, name: graph[task].name.clone(), time: times[task.0].unwrap_or_default(), wait });
            next = comes_by.map(|&(on, _)| on);
        }
        path[start..].reverse();
    }
    path
}

impl fmt::Display for TickReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wall = self.wall_time();
        let work = self.work();
        let path = self.critical_path();
        let percent = |part: Duration, all: Duration| {
            format!("{:.1}%", 100.0 * part.div_duration_f64(all.max(Duration::from_nanos(1))))
        };
        let count = self.ticks();
        let (last, _) = self.latest();
        let plural = if count == 1 { "" } else { "s" };
        writeln!(
            f,
            "mean of {count} tick{plural} up to tick {last}: {} ms, with {} ms of work",
            millis(wall),
            millis(work)
        )?;

        writeln!(f, "\ncritical path: {} ms", millis(path.iter().map(PathStep::time).sum()))?;
        let steps = path.iter().map(|step| {
            let wait = step.wait().map(Wait::to_string).unwrap_or_default();
            [millis(step.time), percent(step.time, wall), printable(&step.name), wait]
        });
        let header = ["ms", "of tick", "step", "waits for"].map(String::from);
        table(f, "  ", [Right, Right, Left, Left], std::iter::once(header).chain(steps))?;

        let replay = self.replay_time();
        writeln!(f, "\nserial replay: {} ms, {} of the tick", millis(replay), percent(replay, wall))?;

        writeln!(f, "\nlargest serial parts:")?;
        let parts = self.serial_parts().iter().take(PRINTED_SERIAL_PARTS);
        let parts = parts
            .map(|part| [millis(part.time), percent(part.time, work), millis(part.loop_time), printable(&part.name)]);
        let header = ["serial ms", "of work", "loops ms", "part"].map(String::from);
        table(f, "  ", [Right, Right, Right, Left], std::iter::once(header).chain(parts))?;

        writeln!(f, "\nspeed-up over one core (a simulation from measured costs, not a measurement):")?;
        let speedups = CORES.map(|cores| [format!("{cores} cores"), format!("{:.2}x", self.simulated_speedup(cores))]);
        table(f, "  ", [Right, Right], speedups)
    }
}

impl fmt::Debug for TickReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TickReport")
            .field("ticks", &self.ticks())
            .field("wall_time", &self.wall_time())
            .field("critical_path", &self.critical_path())
            .finish_non_exhaustive()
    }
}
