//! The code of a row system: a function that is called for each matching row of some tables.

use super::{CodeSharing, HasParams};
use crate::base::{Cause, SystemResult, discard};
use crate::system::access::DeclaredAccess;
use crate::system::param::{QueryState, RowParam};
use crate::system::per_world::{ParamState, Setup};
use crate::system::row::RowFn;
use crate::system::run::SystemRun;
use crate::world::commands::Arena;
use heddle_storage::{Declaration, Filter, QueryData, QueryFilter, Store, TableId};
use std::marker::PhantomData;
use std::ops::Range;

/// The rows that one call hands to a row system: several whole tables, or a part of one.
#[derive(Clone)]
pub(crate) struct RowBatch<'a> {
    pub(crate) tables: &'a [TableId],
    /// The rows to visit in each table. The range is cut at the table's end.
    pub(crate) rows: Range<usize>,
}

impl<'a> RowBatch<'a> {
    #[inline]
    pub(crate) fn whole(tables: &'a [TableId]) -> Self {
        Self { tables, rows: 0..usize::MAX }
    }
}

pub(crate) trait RowBody: HasParams + Sync {
    /// Whether any row of `table` could match.
    fn spans(&self, state: &ParamState, store: &Store, table: TableId) -> bool;

    /// Catches up with the tables that have filled or emptied.
    fn refresh_tables(&self, state: &mut ParamState, run: &SystemRun<'_>);

    /// The tables that the system spanned at the last refresh.
    fn tables<'s>(&self, state: &'s ParamState) -> &'s [TableId];

    /// Whether a row that fails has dropped its own commands, so that those of the other rows can stay.
    fn isolates_failures(&self) -> bool {
        false
    }

    /// Begins a run, and tells whether the parameters can be had.
    ///
    /// # Safety
    /// `state` was made for the run's world, and nothing that conflicts with the system runs meanwhile.
    unsafe fn prepare(&self, state: &mut ParamState, run: &SystemRun<'_>) -> SystemResult;

    /// Calls the system for the matching rows of `batch`, and leaves its first error in `error`. Returns false if no
    /// row of those tables can match.
    ///
    /// # Safety
    /// `prepare` succeeded for this run. The batch lists no table twice, and nothing else uses its rows meanwhile in a
    /// way that conflicts with the system.
    unsafe fn visit(
        &self,
        state: &ParamState,
        run: &SystemRun<'_>,
        batch: RowBatch<'_>,
        arena: &mut Arena,
        error: &mut Option<Cause>,
    ) -> bool;

    /// Does `prepare`, and then `visit` on all the system's own tables. The result is that of `prepare`.
    ///
    /// # Safety
    /// `state` was made for the run's world, and nothing that conflicts with the system runs meanwhile.
    unsafe fn run_whole(
        &self,
        state: &mut ParamState,
        run: &SystemRun<'_>,
        arena: &mut Arena,
        error: &mut Option<Cause>,
    ) -> SystemResult {
        // SAFETY: the caller promises that the state is this world's, and that nothing conflicting runs.
        unsafe { self.prepare(state, run) }?;
        self.refresh_tables(state, run);
        let tables = self.tables(state);
        if !tables.is_empty() {
            // SAFETY: the run is prepared, a query lists no table twice, and nothing conflicting runs.
            unsafe { self.visit(state, run, RowBatch::whole(tables), arena, error) };
        }
        Ok(())
    }
}

type RowData<Func, M> = <<Func as RowFn<M>>::Params as RowParam>::Data;

/// What a row system keeps for one world.
struct RowState<P: RowParam, F: QueryFilter> {
    query: QueryState<P::Data, F>,
    params: P::State,
}

pub(super) struct RowSystem<Func, M, F> {
    function: Func,
    filter: Option<Filter>,
    types: PhantomData<fn() -> (M, F)>,
}

impl<Func, M, F> RowSystem<Func, M, F> {
    pub(super) fn new(function: Func, filter: Option<Filter>) -> Self {
        Self { function, filter, types: PhantomData }
    }
}

impl<Func: RowFn<M>, M: 'static, F: QueryFilter> HasParams for RowSystem<Func, M, F> {
    fn declare(&self, access: &mut DeclaredAccess) {
        Func::Params::declare(access);
        let declaration = Declaration::of::<RowData<Func, M>, F>();
        let takes_every_row = !F::PER_ROW && !RowData::<Func, M>::PACKED;
        let swept = if takes_every_row { [&declaration.reads[..], &declaration.writes].concat() } else { Vec::new() };
        access.add_own_row(&declaration, swept);
    }

    fn init(&self, setup: &mut Setup<'_>) -> ParamState {
        ParamState::new(RowState::<Func::Params, F> {
            query: QueryState::new(setup),
            params: Func::Params::init(setup),
        })
    }

    fn sharing(&self) -> CodeSharing {
        CodeSharing::AnyNumber
    }

    unsafe fn matched(&self, state: &mut ParamState, run: SystemRun<'_>) -> Option<usize> {
        let query = &mut state.get_mut::<RowState<Func::Params, F>>().query;
        query.refresh(run.world());
        // SAFETY: the system has declared this query, and the caller promises that nothing conflicting runs.
        Some(unsafe { query.view(run) }.matching(self.filter.as_ref()).count())
    }
}

impl<Func: RowFn<M>, M: 'static, F: QueryFilter> RowBody for RowSystem<Func, M, F> {
    fn spans(&self, state: &ParamState, store: &Store, table: TableId) -> bool {
        state.get::<RowState<Func::Params, F>>().query.spans(store, table)
    }

    #[inline]
    unsafe fn prepare(&self, state: &mut ParamState, run: &SystemRun<'_>) -> SystemResult {
        let params = &mut state.get_mut::<RowState<Func::Params, F>>().params;
        // SAFETY: the caller promises that the state is this world's, and that nothing conflicting runs.
        Ok(unsafe { Func::Params::prepare(params, *run) }?)
    }

    #[inline]
    unsafe fn visit(
        &self,
        state: &ParamState,
        run: &SystemRun<'_>,
        batch: RowBatch<'_>,
        arena: &mut Arena,
        error: &mut Option<Cause>,
    ) -> bool {
        // SAFETY: `prepare` succeeded for this run, and nothing else uses the batch's rows in a way that conflicts.
        unsafe { self.function.visit_rows::<F>(self.filter.as_ref(), state.get(), run, batch, arena, error) }
    }

    #[inline]
    fn refresh_tables(&self, state: &mut ParamState, run: &SystemRun<'_>) {
        state.get_mut::<RowState<Func::Params, F>>().query.refresh(run.world());
    }

    #[inline]
    fn tables<'s>(&self, state: &'s ParamState) -> &'s [TableId] {
        state.get::<RowState<Func::Params, F>>().query.tables()
    }
}

/// The one loop that a user's row function is compiled into.
///
/// It is a method of the function's own type because rustc puts such a method in the function's codegen unit. In any
/// other unit the optimiser would not see a large function's body, which then could be neither vectorised nor given the
/// loop's instructions.
trait RowLoop<M>: RowFn<M> {
    /// Does the work of [`RowBody::visit`].
    ///
    /// # Safety
    /// `state` has been prepared for this run. The batch lists no table twice, and nothing else uses its rows meanwhile in
    /// a way that conflicts with the system.
    unsafe fn visit_rows<F: QueryFilter>(
        &self,
        filter: Option<&Filter>,
        state: &RowState<Self::Params, F>,
        run: &SystemRun<'_>,
        batch: RowBatch<'_>,
        arena: &mut Arena,
        error: &mut Option<Cause>,
    ) -> bool;
}

impl<Func: RowFn<M>, M> RowLoop<M> for Func {
    #[inline(never)]
    unsafe fn visit_rows<F: QueryFilter>(
        &self,
        filter: Option<&Filter>,
        state: &RowState<Self::Params, F>,
        run: &SystemRun<'_>,
        batch: RowBatch<'_>,
        arena: &mut Arena,
        error: &mut Option<Cause>,
    ) -> bool {
        let RowState { query, params } = state;
        // SAFETY: the system has declared this query. Other threads hold views like this one, but the caller promises
        // that none of them lends the rows of this batch.
        let view = unsafe { query.view(*run) }.matching(filter);
        // SAFETY: the caller promises that `prepare` succeeded for this run.
        let mut shared = unsafe { Func::Params::share(params, *run, &mut Some(arena)) };
        let mut visit_row = inlined(
            #[inline(always)]
            move |data| {
                if let Err(failure) = self.call(Func::Params::item(data, &mut shared)) {
                    keep_first(error, Cause::Error(failure));
                }
            },
        );
        // SAFETY: the batch lists no table twice, and it alone has these rows. The function accepts any lifetime, so no
        // borrow outlives its row.
        unsafe { view.for_each_in(batch.tables, batch.rows, &mut visit_row) }
    }
}

#[cold]
pub(super) fn keep_first(first: &mut Option<Cause>, error: Cause) {
    match first {
        None => *first = Some(error),
        Some(_) => discard(error),
    }
}

/// Lets a closure have an attribute, which Rust allows only in an argument.
#[inline(always)]
fn inlined<T, F: FnMut(T)>(closure: F) -> F {
    closure
}
