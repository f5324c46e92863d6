//! What the jobs of one step share on one world, and the call of a system that is not a row system.

use crate::base::{Cause, Failures};
use crate::parallel::Dealt;
use crate::schedule::tick::observer::{Activity, Observer};
use crate::schedule::worlds::{JobResources, KnownWorld, SystemStates};
use crate::system::param::Time;
use crate::system::{
    CallFailure, CallPoint, Gate, Gates, Participation, PerWorldState, ReservedStamps, Runnable, RunnableId, Runnables,
    StepContext, SystemBody, SystemRun, WorldLoan,
};
use crate::world::World;
use heddle_storage::TableCache;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A system or run condition at its place in the serial order.
#[derive(Clone, Copy)]
pub(crate) struct ProgramEntry {
    pub(crate) runnable: RunnableId,
    /// It runs only if this gate is open.
    pub(crate) behind: Option<Gate>,
    /// The gate that it sets, if it is a run condition.
    pub(crate) opens: Option<Gate>,
}

impl ProgramEntry {
    pub(super) fn activity(&self, runnable: &Runnable) -> Activity {
        match self.opens {
            Some(gate) => Activity::Condition(runnable.node(), gate),
            None => Activity::Update(runnable.node()),
        }
    }
}

/// What one step borrows from its schedule, whichever world it runs on.
pub(crate) struct StepResources<'a> {
    pub(crate) context: StepContext<'a>,
    /// Jobs change the systems' code through shared references, so nobody else may look at it meanwhile.
    pub(crate) runnables: &'a mut Runnables,
    pub(crate) worldless: &'a mut SystemStates,
    pub(crate) observer: Option<&'a Observer>,
    pub(crate) failures: &'a mut Failures,
}

impl StepResources<'_> {
    #[inline]
    pub(super) fn share(&mut self) -> SharedStep<'_> {
        SharedStep {
            context: self.context,
            runnables: self.runnables,
            worldless: Dealt::new(self.worldless.as_mut_slice()),
            observer: self.observer,
            has_failure: AtomicBool::new(false),
        }
    }

    /// Moves the failures of `entries` on one world to the tick's list, in serial order.
    #[cold]
    pub(super) fn report_failures(&mut self, entries: &[ProgramEntry], known: &mut KnownWorld) {
        for entry in entries {
            let runnable = &self.runnables[entry.runnable];
            let world = known.id().filter(|_| runnable.uses_world());
            let states = if runnable.uses_world() { known.states_mut() } else { &mut *self.worldless };
            if let Some(cause) = states.get_mut(entry.runnable).and_then(PerWorldState::take_failure) {
                self.failures.push(runnable.name(), world, cause);
            }
        }
    }
}

/// [`StepResources`] in the form that threads can share.
pub(super) struct SharedStep<'a> {
    context: StepContext<'a>,
    runnables: &'a Runnables,
    worldless: Dealt<'a, Option<PerWorldState>>,
    observer: Option<&'a Observer>,
    has_failure: AtomicBool,
}

// SAFETY: only `runnables` is not `Sync`, because a system's code need only be `Send`. It came from a `&mut`, and
// jobs reach such code only through `CallBody::call`, whose callers keep each system on one thread at a time.
unsafe impl Sync for SharedStep<'_> {}

impl SharedStep<'_> {
    pub(super) fn context(&self) -> &StepContext<'_> {
        &self.context
    }

    #[inline]
    pub(super) fn has_failure(&self) -> bool {
        self.has_failure.load(Relaxed)
    }
}

/// Whether the threads are free to help with a world's loops.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OtherThreads {
    Free,
    OnOtherWorlds,
}

/// What the jobs of one step share on one world.
pub(super) struct WorldJobs<'a> {
    step: &'a SharedStep<'a>,
    loan: WorldLoan<'a>,
    states: Dealt<'a, Option<PerWorldState>>,
    gates: &'a Gates,
    tile_tables: Dealt<'a, TableCache>,
    other_threads: OtherThreads,
}

impl<'a> WorldJobs<'a> {
    /// # Panics
    /// If `known` is not what is kept for `world`.
    #[inline]
    pub(super) fn new(
        step: &'a SharedStep<'a>,
        known: &'a mut KnownWorld,
        world: Option<&'a mut World>,
        time: Time,
        stamps: ReservedStamps,
        other_threads: OtherThreads,
    ) -> Self {
        let JobResources { states, gates, tile_tables } = known.lend(world.as_deref());
        Self {
            step,
            loan: WorldLoan::new(step.context, world, time, stamps),
            states: Dealt::new(states.as_mut_slice()),
            gates,
            tile_tables: Dealt::new(tile_tables),
            other_threads,
        }
    }

    /// For a world that others may be reading too.
    ///
    /// # Safety
    /// Only systems that write nothing in the world are run with the result.
    ///
    /// # Panics
    /// If `known` is not what is kept for `world`.
    pub(super) unsafe fn shared(
        step: &'a SharedStep<'a>,
        known: &'a mut KnownWorld,
        world: &'a World,
        time: Time,
    ) -> Self {
        let JobResources { states, gates, tile_tables } = known.lend(Some(world));
        Self {
            step,
            // SAFETY: the caller runs only systems that write nothing in the world.
            loan: unsafe { WorldLoan::shared(step.context, world, time) },
            states: Dealt::new(states.as_mut_slice()),
            gates,
            tile_tables: Dealt::new(tile_tables),
            other_threads: OtherThreads::Free,
        }
    }

    #[inline]
    pub(super) fn loan(&self) -> &WorldLoan<'a> {
        &self.loan
    }

    #[inline]
    pub(super) fn runnable(&self, id: RunnableId) -> &'a Runnable {
        &self.step.runnables[id]
    }

    #[inline]
    pub(super) fn observer(&self) -> Option<&'a Observer> {
        self.step.observer
    }

    #[inline]
    pub(super) fn other_threads(&self) -> OtherThreads {
        self.other_threads
    }

    #[inline]
    pub(super) fn is_open(&self, gate: Option<Gate>) -> bool {
        self.gates.is_open(gate)
    }

    pub(super) fn note_failure(&self) {
        self.step.has_failure.store(true, Relaxed);
    }

    /// The state on this world of a runnable that uses one.
    ///
    /// # Safety
    /// No other borrow of that state lives while the result does.
    #[inline]
    pub(super) unsafe fn state(&self, id: RunnableId) -> &'a mut PerWorldState {
        // SAFETY: the caller rules out any other borrow of this element.
        unsafe { self.states.one(id.index()) }.as_mut().expect("a system is bound to a world before it runs there")
    }

    /// # Safety
    /// Only the job of that tile calls this, and only once.
    #[inline]
    pub(super) unsafe fn tile_tables(&self, tile: usize) -> &'a mut TableCache {
        // SAFETY: each tile has its own element, and the caller is that tile's one job.
        unsafe { self.tile_tables.one(tile) }
    }

    /// Runs the entry that stands `place` places into its step, if it takes part, and sets its gate.
    ///
    /// # Safety
    /// Nothing that conflicts with the runnable runs meanwhile on this world. It runs on no other world either, unless
    /// its code can be shared by any number.
    #[inline(always)]
    pub(super) unsafe fn run_entry(&self, entry: &ProgramEntry, place: usize) {
        let runnable = self.runnable(entry.runnable);
        let holds = match runnable.participation() {
            Participation::Waived => true,
            Participation::Runs if self.is_open(entry.behind) => {
                // SAFETY: the caller keeps conflicting jobs, and other calls of this code, away.
                unsafe { self.call(entry, runnable, place, CallPoint::Update) }
            }
            Participation::Runs | Participation::Skipped => false,
        };
        if let Some(gate) = entry.opens {
            self.gates.set(gate, holds);
        }
    }

    /// Calls a runnable, leaves any failure in its state, and returns its verdict.
    ///
    /// # Safety
    /// Nothing that conflicts with the runnable runs meanwhile on this world. It runs on no other world either, unless
    /// its code can be shared by any number.
    #[inline(always)]
    unsafe fn call(&self, entry: &ProgramEntry, runnable: &Runnable, place: usize, point: CallPoint) -> bool {
        let step = self.step.context.number;
        let state = if !runnable.uses_world() {
            // SAFETY: such a runnable never runs on two worlds at once, so this call alone has its one state.
            let state = unsafe { self.step.worldless.one(entry.runnable.index()) };
            let state = state.as_mut().expect("a system is bound before it runs");
            if let Some(verdict) = state.verdict_in(step) {
                return verdict;
            }
            state
        } else if self.loan.has_world() {
            // SAFETY: a runnable is in one job, and this is that job on this world.
            unsafe { self.state(entry.runnable) }
        } else {
            return false;
        };
        let SystemBody::Call(body) = runnable.body() else { unreachable!("row systems run in tiles") };
        let run = self.loan.run(state, place);

        let call = move |state: &mut PerWorldState| {
            // SAFETY: `new` checked that the states are this world's. The caller keeps conflicting jobs and other
            // calls of this code away, and the step's `&mut` to the runnables rules out a borrow of the instance.
            catch_unwind(AssertUnwindSafe(|| unsafe { body.call(point, &mut state.params, run, &mut state.arena) }))
        };
        let result = match self.observer() {
            None => call(state),
            Some(observer) => {
                // SAFETY: the state is this world's, and the caller keeps conflicting jobs away.
                unsafe { report_matched(observer, entry, runnable, state, run) };
                let state = &mut *state;
                observer.scope(entry.activity(runnable), move || call(state))
            }
        };

        if point == CallPoint::Update && !matches!(result, Ok(Err(CallFailure::Parameter(_)))) {
            state.count_update(&run);
        }
        let verdict = match result {
            Ok(Ok(verdict)) => verdict,
            Ok(Err(CallFailure::Parameter(error) | CallFailure::Returned(error))) => {
                self.fail(state, Cause::Error(error))
            }
            Err(payload) => self.fail(state, Cause::Panic(payload)),
        };
        if !runnable.uses_world() || entry.opens.is_some() {
            state.keep_verdict(step, verdict);
        }
        verdict
    }

    /// Drops the commands of a call that failed. Its verdict is false.
    #[cold]
    fn fail(&self, state: &mut PerWorldState, cause: Cause) -> bool {
        state.arena.clear();
        state.fail(cause);
        self.note_failure();
        false
    }
}

/// Tells the observer how many entities the queries of a system match.
///
/// # Safety
/// `state` is the runnable's own on the run's world, and nothing that conflicts with it runs meanwhile.
#[cold]
unsafe fn report_matched(
    observer: &Observer,
    entry: &ProgramEntry,
    runnable: &Runnable,
    state: &mut PerWorldState,
    run: SystemRun<'_>,
) {
    if entry.opens.is_none() {
        // SAFETY: the state is this world's, and the caller keeps conflicting jobs away.
        let matched = unsafe { runnable.body().params().matched(&mut state.params, run) };
        if let Some(entities) = matched {
            observer.matched(runnable.node(), entities);
        }
    }
}

/// Calls one system that is not a row system, while nothing else runs.
///
/// # Panics
/// If `known` is not what is kept for `world`.
pub(crate) fn run_alone(
    runnable: RunnableId,
    point: CallPoint,
    resources: &mut StepResources<'_>,
    known: &mut KnownWorld,
    mut world: Option<&mut World>,
    time: Time,
) {
    let entry = ProgramEntry { runnable, behind: None, opens: None };
    let stamps = ReservedStamps::reserve(world.as_deref_mut(), 1);
    let step = resources.share();
    let jobs = WorldJobs::new(&step, known, world, time, stamps, OtherThreads::Free);
    // SAFETY: the world and the runnables are borrowed exclusively for this one call.
    unsafe { jobs.call(&entry, jobs.runnable(runnable), 0, point) };
    if step.has_failure() {
        resources.report_failures(&[entry], known);
    }
}
