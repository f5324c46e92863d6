//! Runs one segment on many worlds at once.
//!
//! Worlds share nothing but the systems' code. So the worlds are cut into *packs*, the segment's jobs into *stretches*,
//! and a graph runs each stretch on each pack. A pack does its stretches in serial order. A stretch whose code only one
//! thread may have also meets the packs in order, so it moves through them while other stretches work on other packs.

use super::jobs::{OtherThreads, ProgramEntry, SharedStep, WorldJobs};
use super::segment::SegmentJob;
use crate::parallel::Dealt;
use crate::schedule::worlds::{KnownWorld, WorldIndex};
use crate::system::param::Time;
use crate::system::{CodeSharing, ReservedStamps, Runnables};
use crate::world::World;
use heddle_scheduler::{Access, Affinity, Flow, Graph, JobId, Mode};
use std::ops::Range;

/// With fewer worlds than this for each thread, one world may well be most of the work, and is better given all threads.
const LEAST_WORLDS_PER_THREAD: usize = 4;
/// Enough packs to even out worlds of different sizes.
const PACKS_PER_THREAD: usize = 16;

struct JobStretch {
    jobs: Range<usize>,
    sharing: CodeSharing,
}

/// What the nodes of the graph conflict over.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lane {
    Pack(usize),
    Stretch(usize),
}

pub(super) struct SideBySide {
    stretches: Vec<JobStretch>,
    /// The graph for the latest number of packs.
    flow: Option<(usize, Flow)>,
    /// The stamps that the first stretch has reserved on each world.
    stamps: Vec<ReservedStamps>,
    /// Scratch memory for checking that no known world is listed twice.
    is_listed: Vec<bool>,
}

impl SideBySide {
    /// `None` if any of the systems needs the worlds to take turns.
    pub(super) fn new(jobs: &[SegmentJob], entries: &[ProgramEntry], runnables: &Runnables) -> Option<Self> {
        let mut stretches = Vec::<JobStretch>::new();
        for (number, job) in jobs.iter().enumerate() {
            let sharing = entries[job.places()].iter().map(|entry| runnables[entry.runnable].sharing()).min()?;
            match (sharing, stretches.last_mut()) {
                (CodeSharing::WorldsInTurn, _) => return None,
                (CodeSharing::AnyNumber, Some(last)) if last.sharing == CodeSharing::AnyNumber => last.jobs.end += 1,
                _ => stretches.push(JobStretch { jobs: number..number + 1, sharing }),
            }
        }
        Some(Self { stretches, flow: None, stamps: Vec::new(), is_listed: Vec::new() })
    }

    #[inline]
    pub(super) fn is_worthwhile(worlds: usize, threads: usize) -> bool {
        threads > 1 && worlds >= threads * LEAST_WORLDS_PER_THREAD
    }

    fn plan(stretches: &[JobStretch], packs: usize) -> Flow {
        let mut nodes = Vec::new();
        for pack in 0..packs {
            for (number, stretch) in stretches.iter().enumerate() {
                let mut claims = Access::default();
                claims.claim(Lane::Pack(pack), Mode::Write);
                if stretch.sharing != CodeSharing::AnyNumber {
                    claims.claim(Lane::Stretch(number), Mode::Write);
                }
                nodes.push(claims);
            }
        }
        Flow::new(&Graph::new(&nodes), |_| Affinity::Any)
    }

    /// `jobs` and `entries` are those that `self` was made from.
    #[allow(clippy::too_many_arguments, reason = "each is a borrow of another owner")]
    pub(super) fn run(
        &mut self,
        jobs: &[SegmentJob],
        entries: &[ProgramEntry],
        step: &SharedStep<'_>,
        known: &mut [KnownWorld],
        indices: &[WorldIndex],
        worlds: &mut [World],
        time_on: impl Fn(&World) -> Time + Sync,
    ) {
        self.is_listed.clear();
        self.is_listed.resize(known.len(), false);
        for index in indices {
            assert!(!std::mem::replace(&mut self.is_listed[index.get()], true), "each world has its own index");
        }
        let count = worlds.len();
        self.stamps.resize(count, ReservedStamps::default());

        let executor = &step.context().parallel.executor;
        let packs = count.min(executor.threads() * PACKS_PER_THREAD);
        let stretches = &self.stretches;
        self.flow.take_if(|(planned, _)| *planned != packs);
        let (_, flow) = self.flow.get_or_insert_with(|| (packs, Self::plan(stretches, packs)));

        let worlds = Dealt::new(worlds);
        let known = Dealt::new(known);
        let stamps = Dealt::new(&mut self.stamps);
        executor.run(flow, |JobId(node)| {
            let pack = node / stretches.len();
            let stretch = &stretches[node % stretches.len()];
            let places = pack * count / packs..(pack + 1) * count / packs;
            for (place, index) in places.clone().zip(&indices[places]) {
                // SAFETY: each world is in one pack, whose nodes the graph runs one at a time. No two worlds have the
                // same index, as was checked above.
                let (world, known, stamps) = unsafe { (worlds.one(place), known.one(index.get()), stamps.one(place)) };
                if stretch.jobs.start == 0 {
                    *stamps = ReservedStamps::reserve(Some(world), entries.len());
                }
                let time = time_on(world);
                let on_world = WorldJobs::new(step, known, Some(world), time, *stamps, OtherThreads::OnOtherWorlds);
                for job in &jobs[stretch.jobs.clone()] {
                    // SAFETY: this thread alone runs jobs on this world. Unless the stretch's code can be shared by
                    // any number, the graph runs it on one pack at a time.
                    unsafe { job.run(entries, &on_world) };
                }
            }
        });
    }
}
