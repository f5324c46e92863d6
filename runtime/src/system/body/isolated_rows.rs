//! A row system in which a row's failure is that row's alone.

use super::rows::{RowBatch, RowBody, keep_first};
use super::{CodeSharing, HasParams};
use crate::base::{Cause, SystemResult};
use crate::system::access::DeclaredAccess;
use crate::system::per_world::{ParamState, Setup};
use crate::system::run::SystemRun;
use crate::world::commands::Arena;
use heddle_storage::{Store, TableId};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Hands the system one row at a time, with an arena of that row's own. So other row systems pay nothing for it.
pub(super) struct IsolatedRows(pub(super) Box<dyn RowBody>);

impl HasParams for IsolatedRows {
    fn declare(&self, access: &mut DeclaredAccess) {
        self.0.declare(access);
    }

    fn init(&self, setup: &mut Setup<'_>) -> ParamState {
        self.0.init(setup)
    }

    fn sharing(&self) -> CodeSharing {
        self.0.sharing()
    }

    unsafe fn matched(&self, state: &mut ParamState, run: SystemRun<'_>) -> Option<usize> {
        // SAFETY: the state is the inner system's own, for this world, and nothing conflicting runs.
        unsafe { self.0.matched(state, run) }
    }
}

impl RowBody for IsolatedRows {
    fn spans(&self, state: &ParamState, store: &Store, table: TableId) -> bool {
        self.0.spans(state, store, table)
    }

    fn refresh_tables(&self, state: &mut ParamState, run: &SystemRun<'_>) {
        self.0.refresh_tables(state, run);
    }

    fn tables<'s>(&self, state: &'s ParamState) -> &'s [TableId] {
        self.0.tables(state)
    }

    fn isolates_failures(&self) -> bool {
        true
    }

    unsafe fn prepare(&self, state: &mut ParamState, run: &SystemRun<'_>) -> SystemResult {
        // SAFETY: the state is the inner system's own, for this world, and nothing conflicting runs.
        unsafe { self.0.prepare(state, run) }
    }

    unsafe fn visit(
        &self,
        state: &ParamState,
        run: &SystemRun<'_>,
        batch: RowBatch<'_>,
        arena: &mut Arena,
        error: &mut Option<Cause>,
    ) -> bool {
        // SAFETY: only the lengths of tables are read.
        let store = unsafe { run.world().store() };
        let mut row_arena = Arena::default();
        let mut spans_any = false;
        for tables in batch.tables.chunks(1) {
            for row in batch.rows.start..batch.rows.end.min(store.table_len(tables[0])) {
                let one_row = RowBatch { tables, rows: row..row + 1 };
                let mut failure = None;
                // SAFETY: the run is prepared, and the row is one of the batch that the caller has lent.
                let visit = || unsafe { self.0.visit(state, run, one_row, &mut row_arena, &mut failure) };
                match catch_unwind(AssertUnwindSafe(visit)) {
                    Ok(false) => break,
                    Ok(true) => {}
                    Err(payload) => keep_first(&mut failure, Cause::Panic(payload)),
                }
                spans_any = true;
                match failure {
                    None => arena.append(&mut row_arena),
                    Some(cause) => {
                        row_arena.clear();
                        keep_first(error, cause);
                    }
                }
            }
        }
        spans_any
    }
}
