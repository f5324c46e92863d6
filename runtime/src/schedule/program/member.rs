//! One row system's part in a tile: its calls on rows, and its first failure.

use crate::base::{Cause, discard};
use crate::system::{Body, DeclaredAccess, Part, PerWorldState, RowBody, Run, Runnable, Stage};
use crate::world::commands::{Arena, RangeArena};
use heddle_scheduler::Exchange;
use heddle_storage::TableId;
use parking_lot::Mutex;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// One system of a tile, during one run.
pub(crate) struct Member<'a> {
    body: &'a mut dyn RowBody,
    run: Run<'a>,
    binding: &'a mut PerWorldState,
    failure: &'a mut Option<Cause>,
    needs: &'a DeclaredAccess,
}

impl<'a> Member<'a> {
    /// `None` if the unit has no part in this run.
    ///
    /// # Safety
    /// Nothing that conflicts with the unit runs meanwhile, but for its own tile, and the pass's slot is bound to
    /// the stage's world.
    #[inline(always)]
    pub(crate) unsafe fn of(unit: &'a mut Runnable, stage: &'a Stage<'a>, offset: usize) -> Option<Self> {
        let Runnable { body: Body::Rows(body), bindings, part: Part::Runs, failure, needs, .. } = unit else {
            return None;
        };
        let binding = &mut bindings[stage.pass.slot];
        Some(Self { body: &mut **body, run: stage.run(binding, offset), binding, failure, needs })
    }

    /// Tells whether its parameters can be had.
    #[inline(always)]
    pub(crate) fn prepare(&mut self) -> bool {
        // SAFETY: guaranteed by the caller of `of`.
        let prepared = unsafe { self.body.prepare(&self.run) };
        prepared.map_err(|error| keep_first(self.failure, Cause::Error(error))).is_ok()
    }

    /// # Safety
    /// As [`RowBody::rows`].
    #[inline(always)]
    pub(crate) unsafe fn visit(&mut self, table: TableId, rows: Range<usize>) -> bool {
        let fail = |cause| keep_first(self.failure, cause);
        // SAFETY: the caller's guarantee.
        unsafe { visit(self.body, &self.run, table, rows, &mut self.binding.arena, fail) }
    }

    pub(crate) fn matched(&mut self) -> usize {
        // SAFETY: guaranteed by the caller of `of`.
        unsafe { self.body.matched(self.run.stage.pass.slot, self.run) }.unwrap_or(0)
    }

    /// Begins a loop on `threads` threads, which [`Self::rejoin`] must end.
    pub(crate) fn share(&mut self, threads: usize) -> SharedMember<'_> {
        let exchange = self.needs.records.then(|| self.binding.arena.begin_loop(threads));
        SharedMember { body: self.body, run: self.run, exchange, failure: Mutex::new(None) }
    }

    pub(crate) fn rejoin(&mut self, failure: Option<Cause>) {
        self.binding.arena.end_loop();
        failure.into_iter().for_each(|cause| keep_first(self.failure, cause));
    }

    #[inline(always)]
    pub(crate) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    #[inline(always)]
    pub(crate) fn finish(&mut self) {
        self.binding.ran(self.run.stage.pass.tick, self.run.window.now);
        if self.failure.is_some() {
            self.binding.arena.clear();
        }
    }
}

#[cold]
fn keep_first(failure: &mut Option<Cause>, cause: Cause) {
    match failure {
        None => *failure = Some(cause),
        Some(_) => discard(cause),
    }
}

/// What the threads of a loop share of one member.
pub(crate) struct SharedMember<'a> {
    body: &'a dyn RowBody,
    run: Run<'a>,
    exchange: Option<&'a Exchange<Arena>>,
    /// The earliest, with the position of the rows that it was on.
    failure: Mutex<Option<(usize, Cause)>>,
}

impl<'a> SharedMember<'a> {
    /// An arena for the range that starts at `position`, if the system records commands.
    pub(crate) fn take_arena(&self, position: usize) -> Option<RangeArena<'a>> {
        self.exchange.map(|exchange| RangeArena::take(exchange, position))
    }

    /// # Safety
    /// As [`RowBody::rows`].
    #[inline]
    pub(crate) unsafe fn visit(&self, table: TableId, rows: Range<usize>, position: usize, arena: &mut Arena) -> bool {
        let fail = |cause| {
            let mut earliest = self.failure.lock();
            let is_earliest = earliest.as_ref().is_none_or(|&(other, _)| position < other);
            let loser = if is_earliest { earliest.replace((position, cause)) } else { Some((position, cause)) };
            drop(earliest);
            discard(loser);
        };
        // SAFETY: the caller's guarantee.
        unsafe { visit(self.body, &self.run, table, rows, arena, fail) }
    }

    pub(crate) fn into_failure(self) -> Option<Cause> {
        self.failure.into_inner().map(|(_, cause)| cause)
    }
}

/// Runs a system on some rows, and tells whether it spans their table.
///
/// # Safety
/// As [`RowBody::rows`].
#[inline(always)]
unsafe fn visit(
    body: &dyn RowBody,
    run: &Run<'_>,
    table: TableId,
    rows: Range<usize>,
    arena: &mut Arena,
    fail: impl FnOnce(Cause),
) -> bool {
    let mut error = None;
    // SAFETY: the caller's guarantee.
    let result = catch_unwind(AssertUnwindSafe(|| unsafe { body.rows(run, table, rows, arena, &mut error) }));
    match (error, result) {
        (None, Ok(spans)) => return spans,
        (None, Err(payload)) => fail(Cause::panic(payload)),
        (Some(error), later) => {
            discard(later);
            fail(Cause::Error(error));
        }
    }
    true
}
