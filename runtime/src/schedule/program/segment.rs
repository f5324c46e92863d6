//! A stretch of the serial order with no barrier in it, run as a graph of jobs.

use super::jobs::{OtherThreads, ProgramEntry, StepResources, WorldJobs};
use super::side_by_side::SideBySide;
use super::tile::{Tile, Tiling};
use crate::schedule::worlds::{KnownWorld, ProgramLayout, WorldIndex};
use crate::system::param::Time;
use crate::system::{AccessKey, Participation, ReservedStamps, Runnables, WorldUse};
use crate::world::World;
use heddle_scheduler::{Access, Flow, Graph, JobId, Mode};
use heddle_storage::ComponentType;
use rustc_hash::FxHashSet;
use std::ops::Range;

/// What one thread takes on at a time: one entry, or a tile of row systems.
pub(super) struct SegmentJob {
    places: Range<usize>,
    tile: Option<Box<Tile>>,
}

impl SegmentJob {
    /// Its places among the segment's entries.
    pub(super) fn places(&self) -> Range<usize> {
        self.places.clone()
    }

    /// # Safety
    /// `entries` are those of the job's segment, and no job that conflicts with this one runs on this world meanwhile.
    /// The job runs on no other world either, unless all its code can be shared by any number.
    #[inline]
    pub(super) unsafe fn run(&self, entries: &[ProgramEntry], jobs: &WorldJobs<'_>) {
        let first = self.places.start;
        match &self.tile {
            // SAFETY: the caller keeps conflicting jobs, and other calls of this code, away.
            None => unsafe { jobs.run_entry(&entries[first], first) },
            Some(tile) if jobs.is_open(entries[first].behind) && jobs.loan().has_world() => {
                // SAFETY: these are the tile's own entries, and the caller keeps conflicting jobs away.
                unsafe { tile.run(&entries[self.places()], first, jobs) }
            }
            Some(_) => {}
        }
    }
}

pub(crate) struct Segment {
    entries: Vec<ProgramEntry>,
    jobs: Vec<SegmentJob>,
    /// With tiling off, job `n` is entry `n`.
    graph: Graph<AccessKey>,
    flow: Flow,
    /// `None` if the worlds must take turns.
    side_by_side: Option<SideBySide>,
}

impl Segment {
    /// Plans `entries`, which are distinct runnables that do not take the whole world. Its tiles are added to `layout`.
    pub(super) fn new(
        entries: Vec<ProgramEntry>,
        runnables: &Runnables,
        tiling: Tiling,
        layout: &mut ProgramLayout,
    ) -> Self {
        let mut seen = FxHashSet::default();
        for entry in &entries {
            assert!(seen.insert(entry.runnable.index()), "a runnable has one place in the serial order");
            assert!(runnables[entry.runnable].access().world_use() < WorldUse::Whole);
        }
        let jobs = cut_into_jobs(&entries, runnables, tiling, layout);
        let written = written_components(&entries, runnables);
        let claims: Vec<_> = jobs.iter().map(|job| claims_of(&entries[job.places()], runnables, &written)).collect();
        let graph = Graph::new(&claims);
        let flow = Flow::new(&graph, |job| runnables[entries[jobs[job.0].places.start].runnable].access().affinity());
        let side_by_side = SideBySide::new(&jobs, &entries, runnables);
        Self { entries, jobs, graph, flow, side_by_side }
    }

    pub(super) fn entries(&self) -> &[ProgramEntry] {
        &self.entries
    }

    pub(super) fn jobs(&self) -> &[SegmentJob] {
        &self.jobs
    }

    pub(super) fn graph(&self) -> &Graph<AccessKey> {
        &self.graph
    }

    /// Runs every job on `world`.
    ///
    /// # Panics
    /// If `known` is not what is kept for `world`, or the runnables are not those that the segment was planned with.
    #[inline]
    pub(crate) fn run(
        &mut self,
        resources: &mut StepResources<'_>,
        known: &mut KnownWorld,
        mut world: Option<&mut World>,
        time: Time,
    ) {
        let Self { entries, jobs, flow, .. } = self;
        let stamps = ReservedStamps::reserve(world.as_deref_mut(), entries.len());
        let executor = &resources.context.parallel.executor;
        let step = resources.share();
        let on_world = WorldJobs::new(&step, known, world, time, stamps, OtherThreads::Free);
        // SAFETY: the graph holds every claim of each job, and the executor never runs a job beside one that it
        // conflicts with. No other world runs meanwhile.
        executor.run(flow, |JobId(job)| unsafe { jobs[job].run(entries, &on_world) });
        if step.has_failure() {
            resources.report_failures(entries, known);
        }
    }

    /// As [`Self::run`], one job at a time on the caller's thread. Tiling must be off. It calls `after` with the name of
    /// each system that has run.
    pub(crate) fn run_one_by_one(
        &mut self,
        resources: &mut StepResources<'_>,
        known: &mut KnownWorld,
        mut world: Option<&mut World>,
        time: Time,
        after: &mut dyn FnMut(&str, &World),
    ) {
        let stamps = ReservedStamps::reserve(world.as_deref_mut(), self.entries.len());
        for job in &self.jobs {
            debug_assert_eq!(job.places.len(), 1, "a tile would hide which of its systems wrote a value");
            let entry = &self.entries[job.places.start];
            let step = resources.share();
            let on_world = WorldJobs::new(&step, known, world.as_deref_mut(), time, stamps, OtherThreads::Free);
            let is_system_that_runs = entry.opens.is_none() && on_world.is_open(entry.behind);
            // SAFETY: the world and the runnables are borrowed exclusively for this one job.
            unsafe { job.run(&self.entries, &on_world) };
            if step.has_failure() {
                resources.report_failures(&self.entries, known);
            }
            let runnable = &resources.runnables[entry.runnable];
            if is_system_that_runs
                && runnable.participation() == Participation::Runs
                && let Some(world) = &world
            {
                after(runnable.name(), world);
            }
        }
    }

    /// As [`Self::run`], on a world that others may be reading too.
    ///
    /// # Panics
    /// If any of the segment's systems could change the world.
    pub(crate) fn look_at(
        &mut self,
        resources: &mut StepResources<'_>,
        known: &mut KnownWorld,
        world: &World,
        time: Time,
    ) {
        let Self { entries, jobs, flow, .. } = self;
        for entry in &*entries {
            assert!(!resources.runnables[entry.runnable].access().can_change_world(), "a pass only looks");
        }
        let executor = &resources.context.parallel.executor;
        let step = resources.share();
        // SAFETY: no entry writes in the world, as was just checked.
        let on_world = unsafe { WorldJobs::shared(&step, known, world, time) };
        // SAFETY: the graph holds every claim of each job, and the executor never runs a job beside one that it
        // conflicts with. Whoever else holds the world can only read it.
        executor.run(flow, |JobId(job)| unsafe { jobs[job].run(entries, &on_world) });
        if step.has_failure() {
            resources.report_failures(entries, known);
        }
    }

    /// Whether [`Self::run_side_by_side`] is possible, and better than giving all the threads to one world at a time.
    #[inline]
    pub(crate) fn prefers_side_by_side(&self, worlds: usize, threads: usize) -> bool {
        self.side_by_side.is_some() && SideBySide::is_worthwhile(worlds, threads)
    }

    /// Runs every job on each of `worlds`, with the result of running on one after another. What is kept for
    /// `worlds[n]` is `known[indices[n]]`.
    pub(crate) fn run_side_by_side(
        &mut self,
        resources: &mut StepResources<'_>,
        known: &mut [KnownWorld],
        indices: &[WorldIndex],
        worlds: &mut [World],
        time_on: impl Fn(&World) -> Time + Sync,
    ) {
        let side_by_side = self.side_by_side.as_mut().expect("the caller has asked `prefers_side_by_side`");
        let step = resources.share();
        side_by_side.run(&self.jobs, &self.entries, &step, known, indices, worlds, time_on);
        if step.has_failure() {
            for index in indices {
                resources.report_failures(&self.entries, &mut known[index.get()]);
            }
        }
    }
}

fn cut_into_jobs(
    entries: &[ProgramEntry],
    runnables: &Runnables,
    tiling: Tiling,
    layout: &mut ProgramLayout,
) -> Vec<SegmentJob> {
    let mut jobs = Vec::<SegmentJob>::new();
    for (place, entry) in entries.iter().enumerate() {
        let runnable = &runnables[entry.runnable];
        let later = entries[place + 1..].iter().take_while(|later| later.behind == entry.behind);
        if tiling == Tiling::On
            && let Some(SegmentJob { places, tile: Some(tile) }) = jobs.last_mut()
            && entries[places.start].behind == entry.behind
            && tile.admit(runnable, later.map(|later| &runnables[later.runnable]))
        {
            places.end += 1;
        } else {
            jobs.push(SegmentJob { places: place..place + 1, tile: Tile::of(runnable, layout).map(Box::new) });
        }
    }
    jobs
}

/// Each component type that any of `entries` writes, once.
fn written_components(entries: &[ProgramEntry], runnables: &Runnables) -> Vec<ComponentType> {
    let mut seen = FxHashSet::default();
    let mut written = Vec::new();
    for entry in entries {
        for claim in runnables[entry.runnable].access().claims().claims() {
            if let AccessKey::Component(ty) = claim.key
                && claim.mode == Mode::Write
                && seen.insert(ty)
            {
                written.push(ty);
            }
        }
    }
    written
}

/// All that one job claims: what its entries declare, the marks that they watch, and their gates.
fn claims_of(entries: &[ProgramEntry], runnables: &Runnables, written: &[ComponentType]) -> Access<AccessKey> {
    let mut claims = Access::default();
    for entry in entries {
        let access = runnables[entry.runnable].access();
        claims.merge(access.claims());
        for &ty in access.watched(written) {
            claims.claim(AccessKey::Component(ty), Mode::Read);
        }
        if let Some(gate) = entry.behind {
            claims.claim(AccessKey::Gate(gate), Mode::Read);
        }
        if let Some(gate) = entry.opens {
            claims.claim(AccessKey::Gate(gate), Mode::Write);
        }
    }
    claims
}
