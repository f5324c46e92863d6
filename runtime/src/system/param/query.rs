//! Queries as system parameters.

use super::row::{SharedParam, shared_in_rows};
use super::{ReadOnlyParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::query::{InTurn, Query};
use crate::system::access::DeclaredAccess;
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use crate::system::shared_world::SharedWorld;
use heddle_scheduler::Access;
use heddle_storage::{
    Declaration, QueryData, QueryFilter, ReadOnlyData, Selection, Store, TableCache, TableId, Topic, View,
};

/// What a query keeps between runs.
pub struct QueryState<D: QueryData, F: QueryFilter> {
    selection: Selection<D, F>,
    tables: TableCache,
}

impl<D: QueryData, F: QueryFilter> QueryState<D, F> {
    pub(crate) fn new(setup: &mut Setup<'_>) -> Self {
        let selection = match setup.looked_at() {
            Some(world) => Selection::new(&world.store),
            None => {
                track_types(&Declaration::of::<D, F>(), setup);
                Selection::new(&setup.world().store)
            }
        };
        Self { selection, tables: TableCache::default() }
    }

    /// Whether any row of `table` could match.
    pub(crate) fn spans(&self, store: &Store, table: TableId) -> bool {
        self.selection.spans(store, table)
    }

    /// Catches up with the tables that have filled or emptied.
    #[inline]
    pub(crate) fn refresh(&mut self, world: SharedWorld<'_>) {
        // SAFETY: only the shape of the tables is read.
        let store = unsafe { world.store() };
        self.tables.refresh(store, |table| self.selection.spans(store, table));
    }

    /// The tables that it spanned at the last refresh.
    #[inline]
    pub(crate) fn tables(&self) -> &[TableId] {
        self.tables.tables()
    }

    /// # Safety
    /// The state was made for the run's world, the system has declared this query, and for `'w` nothing else uses what
    /// the view lends in a conflicting way.
    #[inline]
    pub(crate) unsafe fn view<'w>(&'w self, run: SystemRun<'w>) -> View<'w, D, F> {
        // SAFETY: the selection is this world's, a cache lists no table twice, and the query's access is declared.
        unsafe { View::new(run.world().store(), self.selection, self.tables.tables(), run.window()) }
    }

    /// # Safety
    /// The state was made for the run's world, the system has declared this query, and for `'w` nothing runs that
    /// conflicts with it.
    #[inline]
    unsafe fn lend<'w>(&'w self, run: SystemRun<'w>) -> Query<'w, D, F> {
        // SAFETY: the caller promises the right world, the declaration, and no conflicting use.
        let view = unsafe { self.view(run) };
        Query { view, hierarchy: run.world().hierarchy(), parallel: Some(run.step().parallel) }
    }
}

/// Makes the query's types known to the world, and has it keep marks for those that the query watches.
fn track_types(declaration: &Declaration, setup: &mut Setup<'_>) {
    for &ty in &declaration.named {
        setup.world().store.register(ty);
    }
    for &ty in &declaration.watches {
        let id = setup.world().store.register(ty);
        let interest = setup.world().store.take_interest(Topic::Marks(Some(id)));
        setup.keep_interest(interest);
        if declaration.watches_enabling.contains(&ty) {
            let interest = setup.world().store.take_interest(Topic::Enabling(Some(id)));
            setup.keep_interest(interest);
        }
    }
}

impl<D: QueryData + 'static, F: QueryFilter> SealedParam for Query<'_, D, F> {}
impl<D: ReadOnlyData + 'static, F: QueryFilter> ReadOnlyParam for Query<'_, D, F> {}

impl<D: QueryData + 'static, F: QueryFilter> SystemParam for Query<'_, D, F> {
    type Item<'w> = Query<'w, D, F>;
    type State = QueryState<D, F>;

    fn declare(access: &mut DeclaredAccess) {
        let claims = access.query_claims(&Declaration::of::<D, F>());
        access.add(&claims);
    }

    fn init(setup: &mut Setup<'_>) -> Self::State {
        QueryState::new(setup)
    }

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut Self::State,
        run: SystemRun<'w>,
        _: &mut SpareArena<'w>,
    ) -> Result<Self::Item<'w>, Error> {
        state.refresh(run.world());
        // SAFETY: the query is declared, and the caller promises the right world and that nothing conflicting runs.
        Ok(unsafe { state.lend(run) })
    }

    unsafe fn matched(state: &mut Self::State, run: SystemRun<'_>) -> Option<usize> {
        state.refresh(run.world());
        // SAFETY: the query is declared, and the caller promises the right world and that nothing conflicting runs.
        Some(unsafe { state.view(run) }.count())
    }
}

impl<D: ReadOnlyData + 'static, F: QueryFilter> SharedParam for Query<'_, D, F> {
    #[inline(always)]
    unsafe fn fetch_shared<'w>(state: &'w Self::State, run: SystemRun<'w>) -> Result<Self::Item<'w>, Error> {
        // SAFETY: the query is declared and only reads, so every batch of rows may have one.
        Ok(unsafe { state.lend(run) })
    }

    #[inline(always)]
    fn for_row<'a, 'w: 'a>(shared: &'a mut Self::Item<'w>) -> Self::Item<'a> {
        shared.reborrow()
    }
}

shared_in_rows!([D: ReadOnlyData + 'static, F: QueryFilter] Query<'_, D, F>);

macro_rules! in_turn_param {
    ($($D:ident $F:ident),*) => {
        impl<$($D: QueryData + 'static, $F: QueryFilter),*> SealedParam for InTurn<($(Query<'_, $D, $F>,)*)> {}

        impl<$($D: QueryData + 'static, $F: QueryFilter),*> SystemParam for InTurn<($(Query<'_, $D, $F>,)*)> {
            type Item<'w> = InTurn<($(Query<'w, $D, $F>,)*)>;
            type State = ($(QueryState<$D, $F>,)*);

            fn declare(access: &mut DeclaredAccess) {
                let mut claims = Access::default();
                $(claims.merge(&access.query_claims(&Declaration::of::<$D, $F>()));)*
                access.add(&claims);
            }

            fn init(setup: &mut Setup<'_>) -> Self::State {
                <($(Query<$D, $F>,)*)>::init(setup)
            }

            unsafe fn fetch<'w>(state: &'w mut Self::State, run: SystemRun<'w>, arena: &mut SpareArena<'w>) -> Result<Self::Item<'w>, Error> {
                // SAFETY: the queries' access is declared. They may conflict with each other, but hold no borrow of
                // a component themselves, and `InTurn` lends one at a time.
                unsafe { <($(Query<$D, $F>,)*)>::fetch(state, run, arena) }.map(InTurn)
            }

            unsafe fn matched(state: &mut Self::State, run: SystemRun<'_>) -> Option<usize> {
                // SAFETY: the caller promises that the state is this world's, and that nothing conflicting runs.
                unsafe { <($(Query<$D, $F>,)*)>::matched(state, run) }
            }
        }
    };
}

in_turn_param!(D0 F0, D1 F1);
in_turn_param!(D0 F0, D1 F1, D2 F2);
in_turn_param!(D0 F0, D1 F1, D2 F2, D3 F3);
