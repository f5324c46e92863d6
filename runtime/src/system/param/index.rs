//! Indexes as system parameters. Fetching one brings it up to date.

use super::row::{SharedParam, shared_in_rows};
use super::{QueryState, ReadOnlyParam, SealedParam, SpareArena, SystemParam};
use crate::base::Error;
use crate::query::Query;
use crate::query::index::{
    IndexContents, IndexedQuery, Keyed, Located, SharedIndex, Space, SpatialContents, SpatialIndex, ValueContents,
    ValueIndex,
};
use crate::system::access::DeclaredAccess;
use crate::system::per_world::Setup;
use crate::system::run::SystemRun;
use crate::world::changes::indexes::Retention;
use heddle_storage::{Entity, PresenceFilter};
use std::sync::Arc;

/// What an index parameter keeps between runs.
pub struct IndexState<C: IndexContents, F: PresenceFilter> {
    index: Arc<SharedIndex<C, F>>,
    query: QueryState<(Entity, &'static C::Indexed), ((), F)>,
}

impl<C: IndexContents, F: PresenceFilter> IndexState<C, F> {
    fn new(setup: &mut Setup<'_>) -> Self {
        Self { index: SharedIndex::of(setup.world(), Retention::UntilSweep), query: QueryState::new(setup) }
    }

    /// # Safety
    /// The state was made for the run's world, the system has declared the index, and nothing runs meanwhile that
    /// conflicts with it.
    unsafe fn update(&mut self, run: SystemRun<'_>) -> Result<(), Error> {
        // SAFETY: an index declares this query, and the caller promises the right world and no conflicting use.
        let all = unsafe { IndexedQuery::<C::Indexed, F>::fetch(&mut self.query, run, &mut None) }?;
        // SAFETY: an update reads only what the query may, and the singletons that its kind of index declares.
        let store = unsafe { run.world().store() };
        self.index.update(store, all, run.window().now, run.step().parallel);
        Ok(())
    }
}

/// Makes `$Index` a parameter. Beside its component, an update of `$Contents` reads the singleton `$Setting`.
macro_rules! index_param {
    ($Index:ident, $Bound:ident, $Contents:ident $(, $Setting:ty)?) => {
        impl<T: $Bound, F: PresenceFilter> SealedParam for $Index<'_, T, F> {}
        impl<T: $Bound, F: PresenceFilter> ReadOnlyParam for $Index<'_, T, F> {}

        impl<T: $Bound, F: PresenceFilter> SystemParam for $Index<'_, T, F> {
            type Item<'w> = $Index<'w, T, F>;
            type State = IndexState<$Contents<T>, F>;

            fn declare(access: &mut DeclaredAccess) {
                access.need_schedule("an index is kept up to date in the world, which a `Pass` may not change; use a `Query`");
                Query::<&'static T, F>::declare(access);
                $(access.read_setting::<$Setting>();)?
            }

            fn init(setup: &mut Setup<'_>) -> Self::State {
                IndexState::new(setup)
            }

            unsafe fn fetch<'w>(
                state: &'w mut Self::State,
                run: SystemRun<'w>,
                _: &mut SpareArena<'w>,
            ) -> Result<Self::Item<'w>, Error> {
                // SAFETY: the index is declared, and the caller promises the right world and that nothing conflicting runs.
                unsafe { state.update(run) }?;
                Ok($Index::new(state.index.read()))
            }
        }

        impl<T: $Bound, F: PresenceFilter> SharedParam for $Index<'_, T, F> {
            #[inline]
            unsafe fn fetch_shared<'w>(state: &'w Self::State, _: SystemRun<'w>) -> Result<Self::Item<'w>, Error> {
                Ok($Index::new(state.index.read()))
            }

            #[inline(always)]
            fn for_row<'a, 'w: 'a>(shared: &'a mut Self::Item<'w>) -> Self::Item<'a> {
                shared.reborrow()
            }
        }

        shared_in_rows!([T: $Bound, F: PresenceFilter] $Index<'_, T, F>);
    };
}

index_param!(ValueIndex, Keyed, ValueContents);
index_param!(SpatialIndex, Located, SpatialContents, Space<T>);
