//! Queries: the entities that have some components, and those components.

#[allow(unsafe_code)]
mod buckets;
mod claims;
#[allow(unsafe_code)]
mod collect;
mod in_turn;
pub(crate) mod index;
mod lookup;
mod ordering;
mod pairs;
mod parallel;
#[allow(unsafe_code)]
mod propagate;
#[allow(unsafe_code)]
mod rows;
mod scatter;

pub use claims::{Claims, Outcome, Outcomes};
pub use in_turn::InTurn;
pub use scatter::{Emitter, Scatter};

use crate::base::short;
use crate::parallel::Parallel;
use crate::world::World;
use crate::world::tables::Hierarchy;
use heddle_storage::{Filter, PresenceFilter, QueryData, QueryFilter, QueryIter, ReadOnlyData, Slices, View};

/// The item of `D`, to read.
type ReadItem<'a, D> = <<D as QueryData>::ReadOnly as QueryData>::Item<'a>;

/// The enabled entities that have the components of `D` and pass the filter `F`.
///
/// It is a system parameter, and [`World::query`] and [`World::query_mut`] make one outside a system. It visits
/// tables in the order they last became non-empty, and each table's rows in order.
///
/// Methods that take `&self` only read. Whatever a query lends as `&mut T` counts as changed; what it lends as
/// [`Mut<T>`](crate::Mut), only if it is written.
///
/// ```
/// # use heddle_ecs::prelude::*;
/// # struct Pos(f32);
/// # struct Vel(f32);
/// # struct Parked;
/// # impl Component for Pos {}
/// # impl Component for Vel {}
/// # impl Component for Parked {}
/// fn travel(mut movers: Query<(&mut Pos, &Vel), Without<Parked>>) {
///     for (pos, vel) in &mut movers {
///         pos.0 += vel.0;
///     }
/// }
///
/// let mut world = World::new();
/// let ship = world.spawn((Pos(0.0), Vel(2.0)));
/// world.query_mut::<(&mut Pos, &Vel)>().filter::<Without<Parked>>().for_each(|(pos, vel)| pos.0 += vel.0);
/// assert_eq!(world.get::<Pos>(ship)?.0, 2.0);
/// # Ok::<(), heddle_ecs::Error>(())
/// ```
#[must_use]
pub struct Query<'w, D: QueryData, F: QueryFilter = ()> {
    pub(crate) view: View<'w, D, F>,
    pub(crate) hierarchy: &'w Hierarchy,
    pub(crate) parallel: Option<&'w Parallel>,
}

impl World {
    /// A query that only reads.
    #[inline]
    pub fn query<D: ReadOnlyData>(&self) -> Query<'_, D> {
        Query { view: self.store.view(), hierarchy: &self.side.hierarchy, parallel: None }
    }

    /// A query that may write.
    ///
    /// # Panics
    /// If `D` names one type twice, at least once as `&mut`.
    #[inline]
    #[track_caller]
    pub fn query_mut<D: QueryData>(&mut self) -> Query<'_, D> {
        match self.store.view_mut() {
            Ok(view) => Query { view, hierarchy: &self.side.hierarchy, parallel: None },
            Err(name) => panic!("the query asks for `{}` twice, at least once mutably; ask for it once", short(name)),
        }
    }
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// Keeps only the entities that also pass `G`.
    #[inline]
    pub fn filter<G: PresenceFilter>(self) -> Query<'w, D, (F, G)> {
        Query { view: self.view.filter(), hierarchy: self.hierarchy, parallel: self.parallel }
    }

    /// Keeps only the entities that also match `filter`, which replaces any run-time filter given before.
    #[inline]
    pub fn matching(self, filter: &'w Filter) -> Self {
        Self { view: self.view.matching(Some(filter)), ..self }
    }

    /// Runs the `par_` methods on `threads`. A system's query has its schedule's; a world's has only the caller.
    #[inline]
    pub fn on(self, threads: &'w Parallel) -> Self {
        Self { parallel: Some(threads), ..self }
    }

    /// This query for a shorter time, to pass to something that takes one by value.
    #[inline]
    pub fn reborrow(&mut self) -> Query<'_, D, F> {
        Query { view: self.view.reborrow(), hierarchy: self.hierarchy, parallel: self.parallel }
    }

    /// This query with every `&mut T` and `Mut<T>` as `&T`, so that nothing counts as changed.
    #[inline]
    pub fn read_only(&self) -> Query<'_, D::ReadOnly, F> {
        Query { view: self.view.read_only(), hierarchy: self.hierarchy, parallel: self.parallel }
    }

    /// How many entities match.
    pub fn count(&self) -> usize {
        self.view.count()
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        self.view.is_empty()
    }

    /// The items, to read.
    #[inline(always)]
    pub fn iter(&self) -> QueryIter<'_, D::ReadOnly, F> {
        self.view.read_only().iter()
    }

    /// The items.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> QueryIter<'_, D, F> {
        self.view.reborrow().iter()
    }

    /// The items as slices, to read.
    #[inline]
    pub fn slices(&self) -> Slices<'_, D::ReadOnly, F> {
        self.view.read_only().slices()
    }

    /// The items as slices.
    #[inline]
    pub fn slices_mut(&mut self) -> Slices<'_, D, F> {
        self.view.reborrow().slices()
    }

    /// Calls `visit` on each item. The loop is vectorised for the CPU that it runs on, however many tables it spans.
    #[inline]
    pub fn for_each<'a>(&'a mut self, visit: impl FnMut(D::Item<'a>)) {
        self.view.reborrow().for_each(visit);
    }
}

impl<'w, D: QueryData, F: QueryFilter> IntoIterator for Query<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = QueryIter<'w, D, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.view.iter()
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a Query<'_, D, F> {
    type Item = <D::ReadOnly as QueryData>::Item<'a>;
    type IntoIter = QueryIter<'a, D::ReadOnly, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, D: QueryData, F: QueryFilter> IntoIterator for &'a mut Query<'_, D, F> {
    type Item = D::Item<'a>;
    type IntoIter = QueryIter<'a, D, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

crate::base::opaque_debug!([D: QueryData, F: QueryFilter] Query<'_, D, F>);
