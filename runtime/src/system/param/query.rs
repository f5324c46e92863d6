//! Queries as system parameters.

use super::params::{ReadOnlyParam, Sealed, SystemParam};
use crate::base::Error;
use crate::query::{InTurn, Query};
use crate::system::{DeclaredAccess, Run, Setup};
use crate::world::commands::Arena;
use heddle_scheduler::Access;
use heddle_storage::{Declaration, QueryData, QueryFilter, ReadOnlyData, Selection, Store, TableCache, Topic, View};

/// What a query keeps between runs.
pub struct QueryState<D: QueryData, F: QueryFilter> {
    pub(crate) selection: Selection<D, F>,
    pub(crate) tables: TableCache,
}

impl<D: QueryData, F: QueryFilter> QueryState<D, F> {
    pub(crate) fn new(setup: &mut Setup<'_>) -> Self {
        let (world, binding) = setup.parts();
        let declaration = Declaration::of::<D, F>();
        declaration.named.iter().for_each(|&ty| _ = world.store.register(ty));
        for &ty in &declaration.watches {
            let id = world.store.register(ty);
            binding.interests.push(world.store.take_interest(Topic::Marks(Some(id))));
        }
        Self { selection: Selection::new(&world.store), tables: TableCache::default() }
    }

    #[inline]
    pub(crate) fn refresh(&mut self, store: &Store) {
        self.tables.refresh(store, |table| self.selection.spans(store, table));
    }

    /// # Safety
    /// As [`SystemParam::fetch`], for a system that declared this query.
    #[inline]
    pub(crate) unsafe fn lend<'w>(&'w self, run: Run<'w>) -> Query<'w, D, F> {
        // SAFETY: the selection is this world's, a cache lists no table twice, and the query's access is declared.
        unsafe {
            let world = run.world();
            let view = View::new(&world.store, self.selection, self.tables.tables(), run.window);
            Query { view, hierarchy: &world.side.hierarchy, parallel: Some(run.stage.pass.parallel) }
        }
    }
}

impl<D: QueryData + 'static, F: QueryFilter> Sealed for Query<'_, D, F> {}
impl<D: ReadOnlyData + 'static, F: QueryFilter> ReadOnlyParam for Query<'_, D, F> {}

impl<D: QueryData + 'static, F: QueryFilter> SystemParam for Query<'_, D, F> {
    type Item<'w> = Query<'w, D, F>;
    type State = QueryState<D, F>;

    fn declare(needs: &mut DeclaredAccess) {
        let access = needs.query_access(&Declaration::of::<D, F>());
        needs.add(&access);
    }

    fn init(setup: &mut Setup<'_>) -> Self::State {
        QueryState::new(setup)
    }

    #[inline]
    unsafe fn fetch<'w>(
        state: &'w mut Self::State,
        run: Run<'w>,
        _: &mut Option<&'w mut Arena>,
    ) -> Result<Self::Item<'w>, Error> {
        // SAFETY: the caller's guarantee.
        unsafe {
            state.refresh(&run.world().store);
            Ok(state.lend(run))
        }
    }

    unsafe fn matched(state: &mut Self::State, run: Run<'_>) -> Option<usize> {
        // SAFETY: the caller's guarantee.
        unsafe { Self::fetch(state, run, &mut None) }.ok().map(|query| query.count())
    }
}

macro_rules! in_turn_param {
    ($($D:ident $F:ident),*) => {
        impl<$($D: QueryData + 'static, $F: QueryFilter),*> Sealed for InTurn<($(Query<'_, $D, $F>,)*)> {}

        impl<$($D: QueryData + 'static, $F: QueryFilter),*> SystemParam for InTurn<($(Query<'_, $D, $F>,)*)> {
            type Item<'w> = InTurn<($(Query<'w, $D, $F>,)*)>;
            type State = ($(QueryState<$D, $F>,)*);

            fn declare(needs: &mut DeclaredAccess) {
                let mut access = Access::default();
                $(access.merge(&needs.query_access(&Declaration::of::<$D, $F>()));)*
                needs.add(&access);
            }

            fn init(setup: &mut Setup<'_>) -> Self::State {
                <($(Query<$D, $F>,)*)>::init(setup)
            }

            unsafe fn fetch<'w>(state: &'w mut Self::State, run: Run<'w>, arena: &mut Option<&'w mut Arena>) -> Result<Self::Item<'w>, Error> {
                // SAFETY: the queries' access is declared. They may conflict with each other, but hold no borrow of
                // a component themselves, and `InTurn` lends one at a time.
                unsafe { <($(Query<$D, $F>,)*)>::fetch(state, run, arena) }.map(InTurn)
            }

            unsafe fn matched(state: &mut Self::State, run: Run<'_>) -> Option<usize> {
                // SAFETY: the caller's guarantee.
                unsafe { <($(Query<$D, $F>,)*)>::matched(state, run) }
            }
        }
    };
}

in_turn_param!(D0 F0, D1 F1);
in_turn_param!(D0 F0, D1 F1, D2 F2);
in_turn_param!(D0 F0, D1 F1, D2 F2, D3 F3);
