//! Runs neighbouring row systems together, a few rows at a time, so that memory is crossed once for all of them.
//!
//! A row system writes only its own row. So as long as none looks up what another writes, running each of them on
//! rows 0 to 255 before any on row 256 gives the result of running them one after another. A lone row system is a
//! tile of one.

use super::batches::BatchCutter;
use super::jobs::{OtherThreads, ProgramEntry, WorldJobs};
use super::member::Member;
use super::tile_meter::{Meter, ThreadMeter, TileMeter, Unmetered};
use crate::parallel::probe::Rewind;
use crate::parallel::{LoopPlan, SharedLoop};
use crate::schedule::tick::observer::{Activity, Observer};
use crate::schedule::worlds::ProgramLayout;
use crate::system::{Participation, RowAccess, RowBatch, Runnable};
use crate::world::commands::Arena;
use heddle_scheduler::CostHistory;
use heddle_storage::{Store, TableId};
use std::ops::Range;

/// Few enough rows to stay in the first-level cache between systems.
const TILE_ROWS: usize = 256;

/// Tables with fewer rows than this, on average, are handed out by their number rather than by their rows.
const SMALL_TABLE_ROWS: usize = 32;

/// Whether neighbouring row systems run together on rows that are in cache. No result depends on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tiling {
    /// They do, except while the schedule is traced.
    #[default]
    On,
    /// Each row system crosses its rows alone.
    Off,
}

/// A set of a tile's systems, by their place in it.
#[derive(Clone, Copy, Default)]
struct MemberSet(u64);

impl MemberSet {
    const MAX: usize = u64::BITS as usize;

    fn insert(&mut self, member: usize) {
        self.0 |= 1 << member;
    }

    fn remove(&mut self, member: usize) {
        self.0 &= !(1 << member);
    }

    fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    #[inline]
    fn iter(self) -> impl Iterator<Item = usize> {
        let mut rest = self;
        std::iter::from_fn(move || {
            let member = (rest.0 != 0).then(|| rest.0.trailing_zeros() as usize)?;
            rest.remove(member);
            Some(member)
        })
    }
}

pub(super) struct Tile {
    /// Its place among the program's tiles.
    number: usize,
    members: usize,
    history: CostHistory,
    /// What all its members together do to rows.
    access: RowAccess,
}

impl Tile {
    /// The tile of `runnable` alone, if that is a row system.
    pub(super) fn of(runnable: &Runnable, layout: &mut ProgramLayout) -> Option<Self> {
        runnable.body().as_rows()?;
        let number = layout.tiles;
        layout.tiles += 1;
        Some(Self { number, members: 1, history: CostHistory::default(), access: runnable.access().rows().clone() })
    }

    /// Takes in the next system, if that keeps the result and there is data to share: with it, or with one of the
    /// row systems that follow it and would otherwise be cut off.
    pub(super) fn admit<'a>(&mut self, next: &'a Runnable, later: impl Iterator<Item = &'a Runnable>) -> bool {
        let own = &mut self.access;
        let other = next.access().rows();
        let row_systems = std::iter::once(next).chain(later).take_while(|runnable| runnable.body().as_rows().is_some());
        let mut within_reach = row_systems.take(MemberSet::MAX - self.members);
        let shares_data = within_reach.any(|runnable| own.own_row.touches(&runnable.access().rows().own_row));
        let keeps_result =
            own.own_row.conflict(&other.lookups).is_none() && own.lookups.conflict(&other.own_row).is_none();
        if !(shares_data && keeps_result) {
            return false;
        }
        self.members += 1;
        own.own_row.merge(&other.own_row);
        own.lookups.merge(&other.lookups);
        own.swept.retain(|ty| !other.swept.contains(ty));
        own.swept.extend(&other.swept);
        true
    }

    /// Runs the members, whose entries start `first_place` places into the step. Failures are left in their states.
    ///
    /// # Safety
    /// `entries` are the tile's own, and nothing that conflicts with them runs on this world meanwhile.
    #[inline]
    pub(super) unsafe fn run(&self, entries: &[ProgramEntry], first_place: usize, jobs: &WorldJobs<'_>) {
        debug_assert_eq!(entries.len(), self.members);
        let run = TileRun { tile: self, entries, first_place, jobs };
        match jobs.observer() {
            None => run.sweep(&Unmetered),
            Some(observer) => run.sweep_observed(observer),
        }
    }
}

/// One run of a tile on one world. While it lives, nothing that conflicts with the tile runs there.
struct TileRun<'a> {
    tile: &'a Tile,
    entries: &'a [ProgramEntry],
    first_place: usize,
    jobs: &'a WorldJobs<'a>,
}

impl<'a> TileRun<'a> {
    /// # Safety
    /// No other borrow of that member lives while the result does.
    #[inline(always)]
    unsafe fn member(&self, member: usize) -> Option<Member<'a>> {
        // SAFETY: the caller rules out a second borrow, and nothing conflicting runs while `self` lives.
        unsafe { Member::of(&self.entries[member], self.first_place + member, self.jobs) }
    }

    #[inline(always)]
    fn store(&self) -> &'a Store {
        // SAFETY: the tile itself reads only the shape of the tables, and prefetches what its members have declared.
        unsafe { self.jobs.loan().world().store() }
    }

    #[cold]
    fn sweep_observed(&self, observer: &Observer) {
        let _uncounted = Rewind::here();
        let mut places = Vec::new();
        let mut systems = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            // SAFETY: the member is dropped at once, and no other lives yet.
            if let Some(matched) = unsafe { self.member(index) }.map(|mut member| member.matched()) {
                let system = self.jobs.runnable(entry.runnable).node();
                observer.matched(system, matched);
                places.push(index);
                systems.push(system);
            }
        }
        match systems[..] {
            [] => {}
            [only] => observer.scope(Activity::Update(only), || self.sweep(&Unmetered)),
            _ => observer.scope_tile(&systems, || {
                let meter = TileMeter::new(self.entries.len());
                self.sweep(&meter);
                let _uncounted = Rewind::here();
                let costs = meter.into_costs();
                places.iter().map(|&index| costs[index]).collect()
            }),
        }
    }

    fn sweep(&self, meter: &impl Meter) {
        let parallel = self.jobs.loan().step().parallel;
        let is_lone = self.entries.len() == 1;
        if is_lone && parallel.threads() == 1 {
            return self.run_one_by_one(meter);
        }
        // A run with nothing to do would teach the tile's history that its rows are free.
        if self.entries.iter().all(|entry| self.jobs.runnable(entry.runnable).participation() != Participation::Runs) {
            return;
        }
        let store = self.store();
        // SAFETY: this is the tile's one job on this world, and it asks once.
        let tables = unsafe { self.jobs.tile_tables(self.tile.number) }.refresh(store, |table| self.spans(table));
        let rows: usize = tables.iter().map(|&table| store.table_len(table)).sum();
        if rows <= TILE_ROWS && self.jobs.other_threads() == OtherThreads::OnOtherWorlds {
            return self.run_one_by_one(meter);
        }
        match LoopPlan::of(parallel, parallel.executor.plan_known_loop(&self.tile.history, rows), rows) {
            // There is nothing to interleave.
            LoopPlan::Inline(_timing) if is_lone || rows <= TILE_ROWS => self.run_one_by_one(meter),
            LoopPlan::Inline(_timing) => self.run_interleaved(tables, rows, meter),
            LoopPlan::Shared(sharing) => self.run_shared(sharing, tables, meter),
        }
    }

    /// Whether any member could match a row of `table`, whether it takes part in this run or not.
    fn spans(&self, table: TableId) -> bool {
        self.entries.iter().any(|entry| {
            // SAFETY: the state is this job's, and no member lives while the tables are listed.
            let state = unsafe { self.jobs.state(entry.runnable) };
            let body = self.jobs.runnable(entry.runnable).body().as_rows();
            body.is_some_and(|body| body.spans(&state.params, self.store(), table))
        })
    }

    #[inline(always)]
    fn run_one_by_one(&self, meter: &impl Meter) {
        let mut meter = meter.on_this_thread();
        for index in 0..self.entries.len() {
            // SAFETY: each member is spent before the next is made.
            if let Some(member) = unsafe { self.member(index) } {
                meter.turn(index, None, || member.run_whole());
            }
        }
    }

    /// It keeps no list of members, so that a tick on one thread allocates nothing.
    #[inline(never)]
    fn run_interleaved(&self, tables: &[TableId], rows: usize, meter: &impl Meter) {
        let mut meter = meter.on_this_thread();
        let mut prepared = MemberSet::default();
        for index in 0..self.entries.len() {
            // SAFETY: the member is dropped at once.
            if unsafe { self.member(index) }.is_some_and(|mut member| meter.turn(index, None, || member.prepare())) {
                prepared.insert(index);
            }
        }
        let mut visit = |index, batch: RowBatch<'_>, _| {
            meter.turn(index, batch.tables.first().copied(), || {
                // SAFETY: the member is prepared and dropped at once. A cache lists no table twice, and only this
                // thread works on the tile.
                unsafe { self.member(index).is_some_and(|mut member| member.visit(batch)) }
            })
        };
        if rows / tables.len() < SMALL_TABLE_ROWS {
            // Looking each table's length up once more would cost a good part of what its few rows do.
            for batch in tables.chunks(TILE_ROWS / rows.div_ceil(tables.len())) {
                for index in prepared.iter() {
                    visit(index, RowBatch::whole(batch), 0);
                }
            }
        } else {
            self.walk(&mut BatchCutter::new(self.store(), tables), 0..rows, prepared, visit);
        }
        for index in prepared.iter() {
            // SAFETY: the member is dropped at once.
            if let Some(mut member) = unsafe { self.member(index) } {
                member.finish();
            }
        }
    }

    /// Spreads the rows over the threads.
    #[inline(never)]
    fn run_shared(&self, sharing: SharedLoop<'_>, tables: &[TableId], meter: &impl Meter) {
        let mut preparing = meter.on_this_thread();
        let mut members = Vec::with_capacity(self.entries.len());
        for index in 0..self.entries.len() {
            // SAFETY: each member is made once.
            if let Some(mut member) = unsafe { self.member(index) }
                && preparing.turn(index, None, || member.prepare())
            {
                members.push((index, member));
            }
        }
        let shared: Vec<_> = members.iter_mut().map(|(index, it)| (*index, it.share(sharing.threads))).collect();
        let mut all = MemberSet::default();
        for index in 0..shared.len() {
            all.insert(index);
        }
        let join = || {
            let cutter = BatchCutter::new(self.store(), tables);
            (cutter, Vec::with_capacity(shared.len()), Arena::default(), meter.on_this_thread())
        };
        sharing.run(join, |(cutter, arenas, unused_arena, meter), range| {
            arenas.extend(shared.iter().map(|(_, member)| member.take_arena(range.start)));
            self.walk(cutter, range, all, |prepared, batch, position| {
                let (index, member) = &shared[prepared];
                let arena = arenas[prepared].as_mut().map_or(&mut *unused_arena, |taken| &mut taken.arena);
                // SAFETY: the member is prepared, a cache lists no table twice, and a loop's ranges are disjoint.
                meter.turn(*index, batch.tables.first().copied(), || unsafe { member.visit(batch, position, arena) })
            });
            arenas.clear();
        });
        let failures: Vec<_> = shared.into_iter().map(|(_, member)| member.into_failure()).collect();
        for ((_, member), failure) in members.iter_mut().zip(failures) {
            member.rejoin(failure);
            member.finish();
        }
    }

    /// Calls `visit` for each member on each batch of `positions`, with the position of the batch's first row. `visit`
    /// tells whether the member can match any row of the batch's tables.
    #[inline]
    fn walk(
        &self,
        cutter: &mut BatchCutter<'_>,
        mut positions: Range<usize>,
        members: MemberSet,
        mut visit: impl FnMut(usize, RowBatch<'_>, usize) -> bool,
    ) {
        let most_rows = if members.len() > 1 { TILE_ROWS } else { usize::MAX };
        let mut position = positions.start;
        while let Some(batch) = cutter.next(&mut positions, most_rows) {
            if positions.start - position > most_rows {
                self.walk_large_table(batch, position, members, &mut visit);
            } else {
                for member in members.iter() {
                    visit(member, batch.clone(), position);
                }
            }
            position = positions.start;
        }
    }

    /// Cuts a part of one table into tiles, and drops the members that turn out not to span the table.
    #[inline]
    fn walk_large_table(
        &self,
        RowBatch { tables, rows }: RowBatch<'_>,
        position: usize,
        mut members: MemberSet,
        visit: &mut impl FnMut(usize, RowBatch<'_>, usize) -> bool,
    ) {
        let prefetcher = self.store().prefetcher(tables[0], &self.tile.access.swept);
        let mut start = rows.start;
        while start < rows.end && members.len() > 0 {
            let end = if members.len() == 1 { rows.end } else { rows.end.min((start / TILE_ROWS + 1) * TILE_ROWS) };
            // Each member asks for a share of the next tile, so that memory is busy while all of them work.
            let share = TILE_ROWS.div_ceil(members.len());
            let mut ahead = end;
            for member in members.iter() {
                if let Some(prefetcher) = &prefetcher {
                    prefetcher.fetch(ahead..ahead + share);
                    ahead += share;
                }
                if !visit(member, RowBatch { tables, rows: start..end }, position + (start - rows.start)) {
                    members.remove(member);
                }
            }
            start = end;
        }
    }
}
