//! A stretch of the serial order with no barrier in it, run as a graph of jobs.

use super::tile::{Tile, Tiling};
use crate::base::{Cause, Failures};
use crate::parallel::Dealt;
use crate::schedule::tick::observer::Activity;
use crate::system::{Body, CallPoint, Gate, Gates, Key, Part, Pass, Runnable, RunnableId, Stage, WorldUse};
use crate::world::World;
use heddle_scheduler::{Access, Flow, Graph, JobId, Mode};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A system or run condition at its place in the serial order.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) unit: RunnableId,
    /// It runs only if this is open.
    pub(crate) behind: Option<Gate>,
    /// The gate that it sets, if it is a run condition.
    pub(crate) opens: Option<Gate>,
}

struct Job {
    /// Its place in `entries`; a tile takes those that follow too.
    first: usize,
    tile: Option<Tile>,
}

pub(crate) struct Segment {
    pub(crate) entries: Vec<Entry>,
    jobs: Vec<Job>,
    /// With tiling off, job `n` is entry `n`.
    pub(crate) graph: Graph<Key>,
    flow: Flow,
}

impl Segment {
    /// Plans `entries`, which are distinct units and do not take the whole world. The segment must be run only with
    /// these very units.
    pub(crate) fn new(entries: Vec<Entry>, units: &[Option<Runnable>], tiling: Tiling) -> Self {
        let needs = |entry: &Entry| &entry.unit.of(units).needs;
        let claims = entries.iter().flat_map(|entry| needs(entry).access.claims());
        let written = claims.filter(|claim| claim.mode == Mode::Write).map(|claim| claim.key);
        let mut seen = rustc_hash::FxHashSet::default();
        let written: Vec<_> = written.filter(|&key| matches!(key, Key::Component(_)) && seen.insert(key)).collect();

        let (mut jobs, mut accesses) = (Vec::<Job>::new(), Vec::<Access<Key>>::new());
        for (index, entry) in entries.iter().enumerate() {
            let (unit, needs) = (entry.unit.of(units), needs(entry));
            assert!(needs.reach < WorldUse::Whole);
            let open = jobs.last_mut().filter(|job| tiling == Tiling::On && entries[job.first].behind == entry.behind);
            let later = entries[index + 1..].iter().take_while(|later| later.behind == entry.behind);
            let later = later.map(|later| later.unit.of(units));
            if !open.and_then(|job| job.tile.as_mut()).is_some_and(|tile| tile.admit(unit, later)) {
                jobs.push(Job { first: index, tile: Tile::of(unit) });
                accesses.push(Access::default());
            }
            let access = accesses.last_mut().expect("the entry has a job");
            access.merge(&needs.access);
            let watched = needs.watched.iter().map(|&ty| Key::Component(ty));
            let watched = watched.chain(written.iter().copied().take(if needs.watches_all { usize::MAX } else { 0 }));
            watched.chain(entry.behind.map(Key::Gate)).for_each(|key| access.claim(key, Mode::Read));
            entry.opens.into_iter().for_each(|gate| access.claim(Key::Gate(gate), Mode::Write));
        }
        let graph = Graph::new(&accesses);
        let flow = Flow::new(&graph, |job| needs(&entries[jobs[job.0].first]).affinity);
        Self { entries, jobs, graph, flow }
    }

    /// Runs every job on `world`, which must be the one that the pass's slot is bound to.
    pub(crate) fn run(
        &mut self,
        units: &mut [Option<Runnable>],
        world: Option<&mut World>,
        pass: Pass<'_>,
        gates: &Gates,
        failures: &mut Failures,
    ) {
        let (entries, stage) = (&self.entries, Stage::new(pass, world, self.entries.len()));
        let (dealt, jobs, failed) = (Dealt::new(units), Dealt::new(&mut self.jobs), AtomicBool::new(false));
        pass.parallel.executor.run(&mut self.flow, |JobId(id)| {
            // SAFETY: each job runs once, each unit is in one job, and no job runs beside one that it conflicts with.
            let succeeded = unsafe {
                let Job { first, tile } = jobs.one(id);
                let entry = entries[*first];
                let is_open = gates.is_open(entry.behind);
                match tile {
                    Some(tile) => {
                        !is_open || !stage.has_world() || tile.run(&entries[*first..], *first, &dealt, &stage)
                    }
                    None => {
                        let unit = dealt.one(entry.unit.0).as_mut().expect("a planned unit exists");
                        let holds = match unit.part {
                            Part::Runs => is_open && call(unit, CallPoint::Update, &stage, *first, entry.opens),
                            part => part == Part::Waived,
                        };
                        entry.opens.into_iter().for_each(|gate| gates.set(gate, holds));
                        unit.failure.is_none()
                    }
                }
            };
            if !succeeded {
                failed.store(true, Relaxed);
            }
        });
        if failed.into_inner() {
            entries.iter().for_each(|entry| entry.unit.of_mut(units).report(failures));
        }
    }
}

/// Calls one unit that is not a row system while nothing else runs. `world` must be the one that the pass's slot is
/// bound to.
pub(crate) fn run_alone(
    unit: &mut Runnable,
    point: CallPoint,
    world: Option<&mut World>,
    pass: Pass<'_>,
    failures: &mut Failures,
) {
    // SAFETY: the world is borrowed for this one call.
    unsafe { call(unit, point, &Stage::new(pass, world, 1), 0, None) };
    unit.report(failures);
}

/// Calls a unit, leaves any failure in it, and returns its verdict.
///
/// # Safety
/// Nothing that conflicts with the unit runs meanwhile, and the pass's slot is bound to the stage's world.
#[inline]
unsafe fn call(unit: &mut Runnable, point: CallPoint, stage: &Stage<'_>, offset: usize, opens: Option<Gate>) -> bool {
    let pass = &stage.pass;
    if unit.needs.reach > WorldUse::Nothing && !stage.has_world() {
        return false;
    }
    if unit.needs.reach == WorldUse::Nothing && std::mem::replace(&mut unit.last_step, pass.step) == pass.step {
        return unit.verdict;
    }
    let slot = unit.slot(pass.slot);
    let (Body::Call(body), binding) = (&mut unit.body, &mut unit.bindings[slot]) else {
        unreachable!("rows run in tiles")
    };
    let run = stage.run(binding, offset);
    if let (Some(observer), None, CallPoint::Update) = (pass.observer, opens, point) {
        // SAFETY: the caller's guarantee.
        unsafe { body.matched(slot, run) }.inspect(|&entities| observer.matched(unit.node, entities));
    }
    let mut was_called = true;
    let mut call = || {
        // SAFETY: the caller's guarantee.
        let outcome =
            || unsafe { body.call(point, slot, run, &mut binding.arena) }.inspect_err(|_| was_called = false)?;
        Cause::catch(outcome)
    };
    let outcome = match pass.observer {
        None => call(),
        Some(observer) => {
            observer.scope(opens.map_or(Activity::Update(unit.node), |gate| Activity::Condition(unit.node, gate)), call)
        }
    };
    if was_called && point == CallPoint::Update {
        binding.ran(pass.tick, run.window.now);
    }
    unit.verdict = outcome.unwrap_or_else(|cause| {
        binding.arena.clear();
        unit.failure = Some(cause);
        false
    });
    unit.verdict
}
