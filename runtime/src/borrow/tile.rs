//! Runs neighbouring row systems together, a few rows at a time, so that memory is crossed once for all of them.
//!
//! A row system writes only its own row. So as long as none looks up what another writes, running each of them on
//! rows 0 to 127 before any on row 128 gives the result of running them one after another. A lone row system is a
//! tile of one.

use super::body::{Body, RowBody};
use super::loops::{Dealt, Walker};
use super::needs::Key;
use super::run::{Run, Stage};
use super::segment::Entry;
use crate::commands::{Arena, RangeArena};
use crate::error::{Cause, discard};
use crate::observe::Activity;
use crate::parallel::{Plan, Sharing};
use crate::schedule::{Part, PerSlot, Slot, Unit};
use heddle_scheduler::{Access, Exchange, History};
use heddle_storage::{Store, TableCache, TableId};
use parking_lot::Mutex;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Few enough rows to stay in the first-level cache between systems.
const TILE_ROWS: usize = 128;

/// A set of a tile's systems, by their place in it.
#[derive(Clone, Copy)]
struct Members(u64);

impl Members {
    const MAX: usize = u64::BITS as usize;

    #[inline]
    fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let member = (self.0 != 0).then(|| self.0.trailing_zeros() as usize);
            self.0 &= self.0.wrapping_sub(1);
            member
        })
    }
}

pub(super) struct Tile {
    len: usize,
    own_rows: Access<Key>,
    lookups: Access<Key>,
    /// The tables that any member spans.
    tables: PerSlot<TableCache>,
    history: History,
}

/// A system's earliest failure, with the position of the rows that it was on.
type Earliest = Option<(usize, Cause)>;

impl Tile {
    /// The tile of `unit` alone, if it is a row system.
    pub(super) fn of(unit: &Unit) -> Option<Self> {
        matches!(unit.body, Body::Rows(_)).then(|| Self {
            len: 1,
            own_rows: unit.needs.own_row.clone(),
            lookups: unit.needs.lookups.clone(),
            tables: PerSlot::default(),
            history: History::default(),
        })
    }

    /// Takes in the next system, if that keeps the result and there is data for it to share.
    pub(super) fn admit(&mut self, unit: &Unit) -> bool {
        let needs = &unit.needs;
        let fits = matches!(unit.body, Body::Rows(_))
            && self.len < Members::MAX
            && self.own_rows.touches(&needs.own_row)
            && self.own_rows.conflict(&needs.lookups).is_none()
            && self.lookups.conflict(&needs.own_row).is_none();
        if fits {
            self.len += 1;
            self.own_rows.merge(&needs.own_row);
            self.lookups.merge(&needs.lookups);
        }
        fits
    }

    /// Runs the members, which lead `entries` and stand `offset` places into the stage. Failures are left in their
    /// units; true if there is none.
    ///
    /// # Safety
    /// Nothing else uses those units, nothing that conflicts with them runs meanwhile, and the pass's slot is bound
    /// to the stage's world.
    pub(super) unsafe fn run(
        &mut self,
        entries: &[Entry],
        offset: usize,
        units: &Dealt<'_, Option<Unit>>,
        stage: &Stage<'_>,
    ) -> bool {
        // SAFETY: the caller lends these units, and no two borrows of one are live at once below.
        let unit =
            |member: usize| unsafe { units.one(entries[member].unit.0) }.as_mut().expect("a planned unit exists");
        // SAFETY: row systems do not take the whole world.
        let (pass, store) = (&stage.pass, &unsafe { stage.world() }.store);
        let (slot, len) = (pass.slot, self.len);

        let (mut live, mut succeeded) = (Members(0), true);
        for member in 0..len {
            let Unit { body: Body::Rows(body), bindings, part: Part::Runs, failure, node, .. } = unit(member) else {
                continue;
            };
            let run = stage.run(&bindings[slot], offset + member);
            // SAFETY: the caller's guarantee.
            match unsafe { body.prepare(slot, run) } {
                Ok(()) => live.0 |= 1 << member,
                Err(error) => (*failure, succeeded) = (Some(Cause::Error(error.into())), false),
            }
            // SAFETY: the caller's guarantee.
            pass.observer.inspect(|observer| observer.matched(*node, unsafe { body.matched(slot, run) }.unwrap_or(0)));
        }
        if live.0 == 0 {
            return succeeded;
        }

        let spans =
            |table| (0..len).any(|m| matches!(&unit(m).body, Body::Rows(body) if body.spans(slot, store, table)));
        let tables = self.tables.get_or_default(slot).refresh(store, spans);
        let rows = tables.iter().map(|&table| store.table_len(table)).sum();
        let sweep = || match Plan::of(pass.parallel, pass.parallel.executor.plan_known_loop(&self.history, rows), rows)
        {
            Plan::Inline(_timing) => walk(store, &mut Walker::new(tables), 0..rows, live, |member, piece| {
                let Unit { body: Body::Rows(body), bindings, failure, .. } = unit(member) else { unreachable!() };
                let (binding, body) = (&mut bindings[slot], &**body);
                let run = stage.run(binding, offset + member);
                // SAFETY: the member is prepared, and only this thread works on the tile.
                unsafe { visit(body, slot, run, piece, &mut binding.arena, |cause| keep_first(failure, cause)) }
            }),
            // SAFETY: the caller's guarantee, and the live members are prepared.
            Plan::Shared(sharing) => unsafe { share(sharing, tables, live, (0..len).map(unit), offset, stage) },
        };
        match pass.observer {
            None => sweep(),
            Some(observer) => observer.scope(Activity::Update(unit(0).node), sweep),
        }

        for member in live.iter() {
            let Unit { bindings, failure, .. } = unit(member);
            let binding = &mut bindings[slot];
            binding.ran(pass.tick, stage.run(binding, offset + member).window.now);
            if failure.is_some() {
                binding.arena.clear();
                succeeded = false;
            }
        }
        succeeded
    }
}

#[cold]
fn keep_first(failure: &mut Option<Cause>, cause: Cause) {
    match failure {
        None => *failure = Some(cause),
        Some(_) => discard(cause),
    }
}

/// Some rows of one table, and the position of the first among all of the tile's.
#[derive(Clone)]
struct Piece {
    table: TableId,
    rows: Range<usize>,
    position: usize,
}

/// Calls `visit` for each member on each piece of `positions`, dropping members from tables that it says they miss.
#[inline]
fn walk(
    store: &Store,
    walker: &mut Walker<'_>,
    mut positions: Range<usize>,
    members: Members,
    mut visit: impl FnMut(usize, Piece) -> bool,
) {
    while let Some((table, mut rows)) = walker.next(&mut positions, |table| Some((store.table_len(table), table))) {
        let mut here = members;
        while !rows.is_empty() && here.0 != 0 {
            let end = if here.0.is_power_of_two() {
                rows.end
            } else {
                rows.end.min((rows.start / TILE_ROWS + 1) * TILE_ROWS)
            };
            let piece = Piece { table, rows: rows.start..end, position: positions.start - rows.len() };
            for member in here.iter() {
                if !visit(member, piece.clone()) {
                    here.0 &= !(1 << member);
                }
            }
            rows.start = end;
        }
    }
}

/// Runs one system on one piece, and tells whether it spans the table.
///
/// # Safety
/// As [`RowBody::rows`].
#[inline]
unsafe fn visit(
    body: &dyn RowBody,
    slot: Slot,
    run: Run<'_>,
    piece: Piece,
    arena: &mut Arena,
    fail: impl FnOnce(Cause),
) -> bool {
    let mut error = None;
    // SAFETY: the caller's guarantee.
    let result =
        catch_unwind(AssertUnwindSafe(|| unsafe { body.rows(slot, run, piece.table, piece.rows, arena, &mut error) }));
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

/// What the threads share of one member.
struct Shared<'a> {
    body: &'a dyn RowBody,
    run: Run<'a>,
    exchange: Option<&'a Exchange<Arena>>,
    failure: Mutex<Earliest>,
}

/// Spreads a tile's rows over the threads.
///
/// # Safety
/// As [`Tile::run`], and the `live` ones of `units` are prepared.
unsafe fn share<'a>(
    sharing: Sharing<'_>,
    tables: &[TableId],
    live: Members,
    units: impl Iterator<Item = &'a mut Unit>,
    offset: usize,
    stage: &Stage<'_>,
) {
    // SAFETY: row systems do not take the whole world.
    let (slot, store) = (stage.pass.slot, &unsafe { stage.world() }.store);
    let mut units: Vec<_> = units.collect();
    let members = units.iter_mut().zip(offset..).map(|(unit, offset)| {
        let (Body::Rows(body), binding) = (&unit.body, &mut unit.bindings[slot]) else { unreachable!() };
        let run = stage.run(binding, offset);
        let exchange = unit.needs.records.then(|| binding.arena.begin_loop(sharing.threads));
        Shared { body: &**body, run, exchange, failure: Mutex::new(None) }
    });
    let members: Vec<_> = members.collect();

    let join = || (Walker::new(tables), Vec::with_capacity(members.len()), Arena::default());
    sharing.run(join, |(walker, arenas, unused), range| {
        arenas.extend(
            members.iter().map(|member| member.exchange.map(|exchange| RangeArena::take(exchange, range.start))),
        );
        walk(store, walker, range, live, |index, piece| {
            let (Shared { body, run, failure, .. }, position) = (&members[index], piece.position);
            let arena = arenas[index].as_mut().map_or(&mut *unused, |taken| &mut taken.arena);
            let fail = |cause| {
                let mut earliest = failure.lock();
                let is_earliest = earliest.as_ref().is_none_or(|&(other, _)| position < other);
                let loser = if is_earliest { earliest.replace((position, cause)) } else { Some((position, cause)) };
                drop(earliest);
                discard(loser);
            };
            // SAFETY: the member is prepared, and the ranges of a loop are disjoint.
            unsafe { visit(*body, slot, *run, piece, arena, fail) }
        });
        arenas.clear();
    });

    let failures: Vec<_> = members.into_iter().map(|member| member.failure.into_inner()).collect();
    for (unit, failure) in units.into_iter().zip(failures) {
        unit.bindings[slot].arena.end_loop();
        failure.into_iter().for_each(|(_, cause)| keep_first(&mut unit.failure, cause));
    }
}
