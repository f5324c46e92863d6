//! Runs neighbouring row systems together, a few rows at a time, so that memory is crossed once for all of them.
//!
//! A row system writes only its own row. So as long as none looks up what another writes, running each of them on
//! rows 0 to 255 before any on row 256 gives the result of running them one after another. A lone row system is a
//! tile of one.

use super::member::{Member, SharedMember};
use super::segment::Entry;
use crate::parallel::{Dealt, Plan, Sharing};
use crate::query::Walker;
use crate::schedule::tick::observer::Activity;
use crate::system::{Body, Key, Part, PerWorld, Runnable, Stage};
use crate::world::commands::Arena;
use heddle_scheduler::{Access, CostHistory};
use heddle_storage::{ComponentType, Store, TableCache, TableId};
use std::ops::Range;

/// Few enough rows to stay in the first-level cache between systems.
const TILE_ROWS: usize = 256;

/// Whether neighbouring row systems run together on rows that are in cache. No result depends on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tiling {
    /// They do, except while the schedule is profiled or traced.
    #[default]
    On,
    /// Each row system crosses its rows alone.
    Off,
}

/// A set of a tile's systems, by their place in it.
#[derive(Clone, Copy)]
struct Members(u64);

impl Members {
    const MAX: usize = u64::BITS as usize;

    fn first(count: usize) -> Self {
        Self((0..count).map(|member| 1 << member).sum())
    }

    #[inline]
    fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let member = (self.0 != 0).then(|| self.0.trailing_zeros() as usize);
            self.0 &= self.0.wrapping_sub(1);
            member
        })
    }
}

pub(crate) struct Tile {
    len: usize,
    own_rows: Access<Key>,
    lookups: Access<Key>,
    /// What any member takes from every row.
    swept: Vec<ComponentType>,
    /// The tables that any member spans.
    tables: PerWorld<TableCache>,
    history: CostHistory,
}

impl Tile {
    /// The tile of `unit` alone, if it is a row system.
    pub(crate) fn of(unit: &Runnable) -> Option<Self> {
        matches!(unit.body, Body::Rows(_)).then(|| Self {
            len: 1,
            own_rows: unit.needs.own_row.clone(),
            lookups: unit.needs.lookups.clone(),
            swept: unit.needs.swept.clone(),
            tables: PerWorld::default(),
            history: CostHistory::default(),
        })
    }

    /// Takes in the next system, if that keeps the result and there is data to share: with it, or with one of the
    /// row systems that follow it and would otherwise be cut off.
    pub(crate) fn admit<'a>(&mut self, unit: &'a Runnable, later: impl Iterator<Item = &'a Runnable>) -> bool {
        let needs = &unit.needs;
        let run = std::iter::once(unit).chain(later).take_while(|unit| matches!(unit.body, Body::Rows(_)));
        let fits = run.take(Members::MAX - self.len).any(|unit| self.own_rows.touches(&unit.needs.own_row))
            && self.own_rows.conflict(&needs.lookups).is_none()
            && self.lookups.conflict(&needs.own_row).is_none();
        if fits {
            self.len += 1;
            self.own_rows.merge(&needs.own_row);
            self.lookups.merge(&needs.lookups);
            self.swept.retain(|ty| !needs.swept.contains(ty));
            self.swept.extend(&needs.swept);
        }
        fits
    }

    /// Runs the members, which lead `entries` and stand `offset` places into the stage. Failures are left in their
    /// units; true if there is none.
    ///
    /// # Safety
    /// Nothing else uses those units, nothing that conflicts with them runs meanwhile, and the pass's slot is bound
    /// to the stage's world.
    pub(crate) unsafe fn run(
        &mut self,
        entries: &[Entry],
        offset: usize,
        units: &Dealt<'_, Option<Runnable>>,
        stage: &Stage<'_>,
    ) -> bool {
        // SAFETY: the caller lends these units, and no two borrows of one are live at once below.
        let unit =
            |member: usize| unsafe { units.one(entries[member].unit.0) }.as_mut().expect("a planned unit exists");
        // SAFETY: row systems do not take the whole world.
        let (pass, store) = (&stage.pass, &unsafe { stage.world() }.store);
        let (slot, len) = (pass.slot, self.len);

        if (0..len).all(|member| unit(member).part != Part::Runs) {
            return true;
        }
        let spans =
            |table| (0..len).any(|m| matches!(&unit(m).body, Body::Rows(body) if body.spans(slot, store, table)));
        let tables = self.tables.get_or_default(slot).refresh(store, spans);
        let rows: usize = tables.iter().map(|&table| store.table_len(table)).sum();
        // SAFETY: the caller's guarantee.
        let member = |member: usize| unsafe { Member::of(unit(member), stage, offset + member) };

        let mut succeeded = true;
        let mut sweep = || {
            let plan = Plan::of(pass.parallel, pass.parallel.executor.plan_known_loop(&self.history, rows), rows);
            if matches!(plan, Plan::Inline(_)) && (len == 1 || rows <= TILE_ROWS) {
                // There is nothing to interleave, so each system is dealt with in one go.
                for mut member in (0..len).filter_map(member) {
                    if member.prepare() {
                        // SAFETY: the member is prepared, and only this thread works on the tile.
                        tables.iter().for_each(|&table| _ = unsafe { member.visit(table, 0..store.table_len(table)) });
                        member.finish();
                    }
                    succeeded &= !member.has_failed();
                }
                return;
            }
            let prepared = (0..len).filter(|&index| member(index).is_some_and(|mut member| member.prepare()));
            let live = Members(prepared.map(|index| 1 << index).sum());
            match plan {
                Plan::Inline(_timing) => {
                    walk(store, &self.swept, &mut Walker::new(tables), 0..rows, live, |index, piece| {
                        // SAFETY: the member is prepared, and only this thread works on the tile.
                        member(index).is_some_and(|mut member| unsafe { member.visit(piece.table, piece.rows) })
                    })
                }
                // SAFETY: the live members are prepared, and the caller lends them.
                Plan::Shared(sharing) => unsafe {
                    share(sharing, store, &self.swept, tables, live.iter().filter_map(member).collect())
                },
            }
            live.iter().filter_map(member).for_each(|mut member| member.finish());
            succeeded = (0..len).all(|member| unit(member).failure.is_none());
        };
        match pass.observer {
            None => sweep(),
            Some(observer) => {
                let matched = member(0).map_or(0, |mut member| member.matched());
                observer.matched(unit(0).node, matched);
                observer.scope(Activity::Update(unit(0).node), sweep);
            }
        }
        succeeded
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
    swept: &[ComponentType],
    walker: &mut Walker<'_>,
    mut positions: Range<usize>,
    members: Members,
    mut visit: impl FnMut(usize, Piece) -> bool,
) {
    while let Some((table, mut rows)) = walker.next(&mut positions, |table| Some((store.table_len(table), table))) {
        let mut here = members;
        let prefetcher = (!here.0.is_power_of_two()).then(|| store.prefetcher(table, swept)).flatten();
        while !rows.is_empty() && here.0 != 0 {
            let end = if here.0.is_power_of_two() {
                rows.end
            } else {
                rows.end.min((rows.start / TILE_ROWS + 1) * TILE_ROWS)
            };
            let piece = Piece { table, rows: rows.start..end, position: positions.start - rows.len() };
            // Each member asks for a share of the next piece, so that memory is busy while all of them work.
            let mut ahead = prefetcher
                .as_ref()
                .map(|prefetcher| (prefetcher, end, TILE_ROWS.div_ceil(here.0.count_ones() as usize)));
            for member in here.iter() {
                if let Some((prefetcher, first, share)) = &mut ahead {
                    prefetcher.fetch(*first..*first + *share);
                    *first += *share;
                }
                if !visit(member, piece.clone()) {
                    here.0 &= !(1 << member);
                }
            }
            rows.start = end;
        }
    }
}

/// Spreads a tile's rows over the threads.
///
/// # Safety
/// The members are prepared, and nothing else uses the rows of `tables` as they do.
unsafe fn share(
    sharing: Sharing<'_>,
    store: &Store,
    swept: &[ComponentType],
    tables: &[TableId],
    mut members: Vec<Member<'_>>,
) {
    let shared: Vec<SharedMember<'_>> = members.iter_mut().map(|member| member.share(sharing.threads)).collect();
    let join = || (Walker::new(tables), Vec::with_capacity(shared.len()), Arena::default());
    sharing.run(join, |(walker, arenas, unused), range| {
        arenas.extend(shared.iter().map(|member| member.take_arena(range.start)));
        walk(store, swept, walker, range, Members::first(shared.len()), |index, Piece { table, rows, position }| {
            let arena = arenas[index].as_mut().map_or(&mut *unused, |taken| &mut taken.arena);
            // SAFETY: the member is prepared, and the ranges of a loop are disjoint.
            unsafe { shared[index].visit(table, rows, position, arena) }
        });
        arenas.clear();
    });
    let failures: Vec<_> = shared.into_iter().map(SharedMember::into_failure).collect();
    members.iter_mut().zip(failures).for_each(|(member, failure)| member.rejoin(failure));
}
