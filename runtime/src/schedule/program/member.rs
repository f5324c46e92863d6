//! One row system's part in a tile: its calls on rows, and its first failure.

use super::jobs::{ProgramEntry, WorldJobs};
use crate::base::{Cause, PanicPayload, discard};
use crate::system::{ParamState, Participation, PerWorldState, RowBatch, RowBody, SystemRun};
use crate::world::commands::{Arena, RangeArena};
use heddle_scheduler::Exchange;
use parking_lot::Mutex;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// One system of a tile, during one run on one world.
pub(super) struct Member<'a> {
    body: &'a dyn RowBody,
    run: SystemRun<'a>,
    state: &'a mut PerWorldState,
    jobs: &'a WorldJobs<'a>,
    records_commands: bool,
}

impl<'a> Member<'a> {
    /// The entry that stands `place` places into its step. `None` if it has no part in this run.
    ///
    /// # Safety
    /// No other member of this entry lives meanwhile, and nothing that conflicts with its system runs on this world,
    /// apart from its own tile.
    #[inline(always)]
    pub(super) unsafe fn of(entry: &ProgramEntry, place: usize, jobs: &'a WorldJobs<'a>) -> Option<Self> {
        let runnable = jobs.runnable(entry.runnable);
        if runnable.participation() != Participation::Runs {
            return None;
        }
        let body = runnable.body().as_rows().expect("a tile holds only row systems");
        // SAFETY: the caller promises that this is the entry's only member.
        let state = unsafe { jobs.state(entry.runnable) };
        let records_commands = runnable.records_commands();
        Some(Self { body, run: jobs.loan().run(state, place), state, jobs, records_commands })
    }

    /// Does the system's whole run on this thread.
    #[inline(always)]
    pub(super) fn run_whole(mut self) {
        let mut error = None;
        let PerWorldState { params, arena, .. } = self.state;
        // SAFETY: the state is this world's, and the caller of `of` keeps conflicting jobs away. No other member of
        // the tile is at work while this call lasts.
        let result =
            catch_unwind(AssertUnwindSafe(|| unsafe { self.body.run_whole(params, &self.run, arena, &mut error) }));
        match result {
            Ok(Err(unprepared)) => return self.fail(Cause::Error(unprepared)),
            Ok(Ok(())) if error.is_none() => {}
            Ok(Ok(())) => self.fail(first_cause(error, None)),
            Err(payload) => self.fail(first_cause(error, Some(payload))),
        }
        self.finish();
    }

    /// Tells whether its parameters can be had.
    #[inline(always)]
    pub(super) fn prepare(&mut self) -> bool {
        // An index calls the user's code as it is brought up to date, and that may panic.
        // SAFETY: the state is this world's, and the caller of `of` keeps conflicting jobs away.
        match Cause::catch(|| unsafe { self.body.prepare(&mut self.state.params, &self.run) }) {
            Ok(()) => true,
            Err(cause) => {
                self.fail(cause);
                false
            }
        }
    }

    /// Runs the system on `batch`, and tells whether any row of those tables could match.
    ///
    /// # Safety
    /// The member is prepared, the batch lists no table twice, and no other thread works on the tile.
    #[inline(always)]
    pub(super) unsafe fn visit(&mut self, batch: RowBatch<'_>) -> bool {
        // SAFETY: the caller promises the preparation, and that nobody else has these rows.
        let result = unsafe { visit(self.body, &self.state.params, &self.run, batch, &mut self.state.arena) };
        result.unwrap_or_else(|cause| {
            self.fail(cause);
            true
        })
    }

    pub(super) fn matched(&mut self) -> usize {
        // SAFETY: the state is this world's, and the caller of `of` keeps conflicting jobs away.
        unsafe { self.body.matched(&mut self.state.params, self.run) }.unwrap_or(0)
    }

    /// Begins a loop on `threads` threads, which [`Self::rejoin`] must end.
    pub(super) fn share(&mut self, threads: usize) -> SharedMember<'_> {
        let exchange = self.records_commands.then(|| self.state.arena.begin_loop(threads));
        SharedMember { body: self.body, params: &self.state.params, run: self.run, exchange, failure: Mutex::new(None) }
    }

    pub(super) fn rejoin(&mut self, failure: Option<Cause>) {
        self.state.arena.end_loop();
        if let Some(cause) = failure {
            self.fail(cause);
        }
    }

    /// Ends a run that was prepared.
    #[inline(always)]
    pub(super) fn finish(&mut self) {
        self.state.count_update(&self.run);
        if self.state.has_failed() && !self.body.isolates_failures() {
            self.state.arena.clear();
        }
    }

    #[inline(always)]
    fn fail(&mut self, cause: Cause) {
        self.state.fail(cause);
        self.jobs.note_failure();
    }
}

/// What the threads of a loop share of one member.
pub(super) struct SharedMember<'a> {
    body: &'a dyn RowBody,
    params: &'a ParamState,
    run: SystemRun<'a>,
    exchange: Option<&'a Exchange<Arena>>,
    /// The earliest failure, with the position of the batch that it was in.
    failure: Mutex<Option<(usize, Cause)>>,
}

impl<'a> SharedMember<'a> {
    /// An arena for the range that starts at `position`, if the system records commands.
    pub(super) fn take_arena(&self, position: usize) -> Option<RangeArena<'a>> {
        self.exchange.map(|exchange| RangeArena::take(exchange, position))
    }

    /// Runs the system on the batch at `position`, and tells whether any row of those tables could match.
    ///
    /// # Safety
    /// The member is prepared, the batch lists no table twice, and no other thread has any of its rows.
    #[inline]
    pub(super) unsafe fn visit(&self, batch: RowBatch<'_>, position: usize, arena: &mut Arena) -> bool {
        // SAFETY: the caller promises the preparation, and that nobody else has these rows.
        unsafe { visit(self.body, self.params, &self.run, batch, arena) }.unwrap_or_else(|cause| {
            self.keep_if_earliest(position, cause);
            true
        })
    }

    #[cold]
    fn keep_if_earliest(&self, position: usize, cause: Cause) {
        let mut earliest = self.failure.lock();
        let is_earliest = earliest.as_ref().is_none_or(|&(other, _)| position < other);
        let later = if is_earliest { earliest.replace((position, cause)) } else { Some((position, cause)) };
        // Dropping a failure runs user code, so it happens outside the lock.
        drop(earliest);
        discard(later);
    }

    pub(super) fn into_failure(self) -> Option<Cause> {
        self.failure.into_inner().map(|(_, cause)| cause)
    }
}

/// Runs a system on one batch, and catches its panic.
///
/// # Safety
/// The run is prepared, the batch lists no table twice, and nothing else uses its rows in a conflicting way.
#[inline(always)]
unsafe fn visit(
    body: &dyn RowBody,
    params: &ParamState,
    run: &SystemRun<'_>,
    batch: RowBatch<'_>,
    arena: &mut Arena,
) -> Result<bool, Cause> {
    let mut error = None;
    // SAFETY: the caller promises the preparation, and that nobody else has these rows.
    match catch_unwind(AssertUnwindSafe(|| unsafe { body.visit(params, run, batch, arena, &mut error) })) {
        Ok(spans) if error.is_none() => Ok(spans),
        result => Err(first_cause(error, result.err())),
    }
}

/// A panic ends a batch, so any error in the same batch came before it.
#[cold]
fn first_cause(error: Option<Cause>, panic: Option<PanicPayload>) -> Cause {
    match error {
        Some(error) => {
            discard(panic);
            error
        }
        None => Cause::Panic(panic.expect("there was an error or a panic")),
    }
}
