//! Turns the events of profiled ticks into each node's figures, and keeps the costs of recent ticks.

use super::profile::{Figures, Profile};
use super::report::{JobCost, TickCost, TickReport};
use crate::parallel::probe::counts_allocations;
use crate::schedule::program::Program;
use crate::schedule::program::TaskGraph;
use crate::schedule::tick::observer::Activity;
use crate::schedule::tick::observer::{Sample, TickEvent, TickRecord};
use crate::schedule::tree::{Tree, TreeRevision};
use crate::system::SystemId;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

/// Enough for a mean to take in work that is done only every few dozen ticks.
pub(super) const KEPT_TICKS: usize = 128;

#[derive(Default)]
pub(super) struct Profiler {
    figures: FxHashMap<SystemId, Figures>,
    worlds: usize,
    /// The graph of the latest profiled tick, with the revision of the tree that it shows.
    graph: Option<(TreeRevision, Arc<TaskGraph>)>,
    /// Which build of the program `graph` shows. A change of tiling changes only this.
    build: u64,
    /// The latest ticks of `graph`, oldest first.
    ticks: VecDeque<Arc<TickCost>>,
}

/// What one node did in one tick.
#[derive(Default)]
struct NodeTick {
    busy: Vec<Range<Duration>>,
    bytes: u64,
    updates: u64,
    /// The latest round that `updates` counts.
    counted: Option<Round>,
    /// The latest round in which its queries were counted, and their sum over the worlds.
    entities: Option<(Round, usize)>,
}

/// One run of the root, or one step of a fixed-step group. It is known by the place of its event in the tick.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Round(usize);

impl Profiler {
    /// Counts a tick in, and returns its samples.
    pub(super) fn end(&mut self, record: TickRecord, tree: &Tree, program: &Program) -> Vec<Sample> {
        let TickRecord { number, revision: planned_from, wall, mut events, worlds, .. } = record;
        if self.graph.as_ref().is_none_or(|(revision, _)| *revision != planned_from) || self.build != program.builds() {
            self.build = program.builds();
            self.figures.retain(|&id, _| tree.get(id).is_ok());
            self.ticks.clear();
            self.graph = None;
        }
        let (_, graph) = self.graph.get_or_insert_with(|| (planned_from, Arc::new(TaskGraph::new(tree, program))));

        let mut inside = Duration::ZERO;
        for (id, mut share) in shares(&events, tree) {
            let mut time = covered(&mut share.busy);
            if id == tree.root() {
                // The root's time is the whole tick, so that its row shows what no system accounts for.
                inside = time;
                time = wall;
            }
            let entities = share.entities.map(|(_, entities)| entities);
            self.figures.entry(id).or_default().add(time, share.bytes, share.updates, entities);
        }
        let outside = wall.saturating_sub(inside);
        let passes = passes(&mut events, graph);
        if self.ticks.len() == KEPT_TICKS {
            self.ticks.pop_front();
        }
        self.ticks.push_back(Arc::new(TickCost { number, wall, outside, passes }));
        self.worlds = worlds;
        let mut samples = Vec::new();
        for event in events {
            if let TickEvent::Done(sample) = event {
                samples.push(sample);
            }
        }
        samples
    }

    pub(super) fn profile(&self, tree: &Tree) -> Profile {
        Profile::new(tree, self.worlds, &self.figures, counts_allocations())
    }

    /// The report on the latest `ticks` ticks.
    pub(super) fn report(&self, ticks: usize) -> Option<TickReport> {
        let ticks = self.ticks.range(self.ticks.len().saturating_sub(ticks)..).cloned().collect();
        Some(TickReport::new(self.graph.as_ref()?.1.clone(), ticks))
    }

    /// Whether the recent ticks are of the tree as it is now.
    pub(super) fn is_current(&self, tree: &Tree) -> bool {
        self.graph.as_ref().is_some_and(|(revision, _)| *revision == tree.revision())
    }
}

/// Gives each activity to its node and to every group above it.
fn shares(events: &[TickEvent], tree: &Tree) -> FxHashMap<SystemId, NodeTick> {
    let mut shares = FxHashMap::from_iter([(tree.root(), NodeTick::default())]);
    let mut rounds = FxHashMap::default();
    let is_fixed = |id: &SystemId| tree[*id].fixed_step().is_some();
    // A node updates once in a round of the nearest group that has rounds, however many worlds there are.
    let round_of = |id, rounds: &FxHashMap<SystemId, Round>| {
        rounds.get(&tree.lineage(id).find(is_fixed).unwrap_or(tree.root())).copied().unwrap_or(Round(0))
    };
    for (place, event) in events.iter().enumerate() {
        match event {
            TickEvent::Pass => {}
            &TickEvent::Round(group) => {
                rounds.insert(group, Round(place));
                if group == tree.root() {
                    shares.entry(group).or_default().count(Round(place));
                }
            }
            &TickEvent::Matched(id, count) => {
                let round = round_of(id, &rounds);
                let entities = &mut shares.entry(id).or_default().entities;
                let other_worlds = entities.filter(|&(seen, _)| seen == round).map_or(0, |(_, count)| count);
                *entities = Some((round, other_worlds + count));
            }
            TickEvent::Done(sample) => {
                for id in tree.lineage(sample.activity.node()) {
                    let share = shares.entry(id).or_default();
                    share.busy.push(sample.timings.whole.time.clone());
                    share.bytes = share.bytes.saturating_add(sample.timings.bytes);
                    if matches!(sample.activity, Activity::Update(_)) {
                        share.count(round_of(id, &rounds));
                    }
                }
            }
        }
    }
    shares
}

impl NodeTick {
    fn count(&mut self, round: Round) {
        if self.counted != Some(round) {
            self.counted = Some(round);
            self.updates += 1;
        }
    }
}

/// The time that at least one of `stretches` covers.
fn covered(stretches: &mut [Range<Duration>]) -> Duration {
    stretches.sort_unstable_by_key(|stretch| stretch.start);
    let mut total = Duration::ZERO;
    let mut reached = Duration::ZERO;
    for stretch in stretches {
        total += stretch.end.saturating_sub(stretch.start.max(reached));
        reached = reached.max(stretch.end);
    }
    total
}

/// Takes the samples' phases, and sorts them into runs of one stage on one world.
fn passes(events: &mut [TickEvent], graph: &TaskGraph) -> Vec<Vec<JobCost>> {
    let mut passes = Vec::<Vec<JobCost>>::new();
    for event in events {
        match event {
            TickEvent::Pass => passes.push(Vec::new()),
            TickEvent::Done(sample) => {
                let task = graph.task_of(sample.activity);
                let job = JobCost {
                    task,
                    wall: sample.timings.whole.len(),
                    serial_work: sample.timings.serial_work,
                    loop_work: sample.timings.loop_work,
                    phases: std::mem::take(&mut sample.timings.phases),
                };
                match passes.last_mut() {
                    Some(pass) if !graph[task].is_barrier => pass.push(job),
                    _ => passes.push(vec![job]),
                }
            }
            TickEvent::Round(_) | TickEvent::Matched(..) => {}
        }
    }
    passes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_stretches_are_covered_once() {
        let mut stretches =
            [20..30, 0..10, 2..4, 8..12].map(|s| Duration::from_secs(s.start)..Duration::from_secs(s.end));
        assert_eq!(covered(&mut stretches), Duration::from_secs(22));
    }
}
