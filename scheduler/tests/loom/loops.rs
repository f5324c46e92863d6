//! Each row is claimed once, and the lender sees what every range did.

use crate::flows::{PAIR, Program};
use crate::harness::{Datum, data, executor, fail, failure, model, split};
use heddle_scheduler::{Exchange, Executor, FreeListId};
use std::ops::Range;

/// Writes each row before, in and after a loop.
fn visit_rows(executor: &Executor, rows: &[Datum]) {
    let before = Vec::from_iter(rows.iter().map(Datum::bump));
    split(executor, rows.len()).run(
        || (),
        |(), range| {
            for row in &rows[range] {
                row.bump();
            }
        },
    );
    assert!(rows.iter().zip(before).all(|(row, before)| row.bump() == before + 2), "a row was not visited once");
}

#[test]
fn rows_are_claimed_once() {
    model(3, || visit_rows(&executor(1), &data::<4>()));
}

#[test]
fn rows_are_claimed_once_on_three_threads() {
    model(2, || visit_rows(&executor(2), &data::<3>()));
}

#[test]
fn two_loops_in_a_row() {
    model(2, || {
        let executor = executor(1);
        let rows = data::<2>();
        for _ in 0..2 {
            visit_rows(&executor, &rows);
        }
    });
}

#[test]
fn a_loop_in_each_of_two_jobs() {
    model(1, || {
        let executor = executor(1);
        let rows = [data::<2>(), data::<2>()];
        Program::new(PAIR, &[]).tick(&executor, |job| visit_rows(&executor, &rows[job]));
    });
}

#[test]
fn failing_ranges_stop_no_other_and_the_earliest_is_reported() {
    model(3, || {
        let executor = executor(1);
        let rows = data::<3>();
        let visit = |(): &mut (), range: Range<usize>| {
            for row in range {
                rows[row].bump();
                if row < 2 {
                    fail(row);
                }
            }
        };
        assert_eq!(failure(|| split(&executor, 3).run(|| (), visit)), 0);
        assert_eq!(rows.each_ref().map(Datum::get), [1; 3]);
    });
}

#[test]
fn buffers_come_back_in_row_order() {
    model(3, || {
        let executor = executor(1);
        let mut exchange = Exchange::<(Datum, Vec<usize>)>::new(2);
        let list = FreeListId::current();
        exchange.recycle(list, Default::default());
        split(&executor, 3).run(
            || (),
            |(), range| {
                let (writes, mut rows) = exchange.take(list);
                writes.bump();
                rows.extend(range.clone());
                exchange.hand_back(range.start, list, (writes, rows));
            },
        );
        let replayed = Vec::from_iter(exchange.finish().map(|(_, (writes, rows))| (writes.get(), rows)));
        assert_eq!(replayed, [0, 1, 2].map(|row| (1, vec![row])), "replay left row order");
    });
}
