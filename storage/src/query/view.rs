//! A query bound to a store, with the right to lend what it names.

use super::dynamic::Verdict;
use super::{Cursor, Filter, PresenceFilter, QueryData, QueryFilter, QueryIter, ReadOnlyData, Slices};
use crate::table::{Listing, Table};
use crate::{Entity, Refusal, Stamp, Store, TableId};
use std::marker::PhantomData;

/// The span of history that a view works in.
#[derive(Clone, Copy, Debug, Default)]
pub struct ChangeWindow {
    /// Change filters pass what was marked after this.
    pub since: Stamp,
    /// Mutable loans are marked with this.
    pub now: Stamp,
}

/// The ids of a query's types in one store.
pub struct Selection<D: QueryData, F: QueryFilter> {
    data: D::Ids,
    filter: F::Ids,
    query: PhantomData<fn() -> (D, F)>,
}

impl<D: QueryData, F: QueryFilter> Clone for Selection<D, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: QueryData, F: QueryFilter> Copy for Selection<D, F> {}

impl<D: QueryData, F: QueryFilter> Selection<D, F> {
    /// Looks the types up. One that `store` has not met matches nothing, for good.
    #[inline]
    pub fn new(store: &Store) -> Self {
        Self { data: D::ids(store), filter: F::ids(store), query: PhantomData }
    }

    /// Whether any row of `table` could match, were it enabled.
    pub fn spans(&self, store: &Store, table: TableId) -> bool {
        let table = Listing::of(table, &store.tables[table]);
        D::cursor(self.data, store, table).is_some() && F::cursor(self.filter, store, table).is_some()
    }

    /// A type that `D` lends twice, at least once mutably.
    #[inline(always)]
    fn aliased_type() -> Option<&'static str> {
        let mut aliased = None;
        D::loans(&mut |written, name, mutable| {
            let mut uses = 0;
            D::loans(&mut |other, _, _| uses += usize::from(other == written));
            if mutable && uses > 1 {
                aliased = Some(name);
            }
        });
        aliased
    }
}

/// Lends the components of the entities that match `D` and `F`, for `'w`. It acts as a `&'w mut` to what `D` writes.
pub struct View<'w, D: QueryData, F: QueryFilter> {
    store: &'w Store,
    /// Holds each matching non-empty table once, in iteration order, and maybe others.
    pub(super) tables: &'w [TableId],
    selection: Selection<D, F>,
    dynamic: Option<&'w Filter>,
    window: ChangeWindow,
}

impl Store {
    /// A view that only reads.
    #[inline]
    pub fn view<D: ReadOnlyData>(&self) -> View<'_, D, ()> {
        // SAFETY: `D` only reads, and whoever writes through `&Store` has promised that no such read happens meanwhile.
        unsafe { View::new(self, Selection::new(self), self.table_order(), ChangeWindow::default()) }
    }

    /// A view that may write. The error is a type that `D` would lend twice.
    #[inline]
    pub fn view_mut<D: QueryData>(&mut self) -> Result<View<'_, D, ()>, &'static str> {
        if let Some(name) = Selection::<D, ()>::aliased_type() {
            return Err(name);
        }
        let window = ChangeWindow { since: Stamp::default(), now: self.tick };
        // SAFETY: the store is borrowed exclusively, and `D` does not alias itself.
        Ok(unsafe { View::new(self, Selection::new(self), self.table_order(), window) })
    }
}

impl<'w, D: QueryData, F: QueryFilter> View<'w, D, F> {
    /// A view of `tables`.
    ///
    /// # Safety
    /// `selection` was made from `store`, and `tables` lists no non-empty table twice. `D` does not alias itself. For
    /// `'w`, on the entities that match, nothing else writes what `D` reads or accesses what `D` writes.
    #[inline(always)]
    pub unsafe fn new(
        store: &'w Store,
        selection: Selection<D, F>,
        tables: &'w [TableId],
        window: ChangeWindow,
    ) -> Self {
        Self { store, tables, selection, dynamic: None, window }
    }

    /// A second view with the same rights.
    ///
    /// # Safety
    /// The two must never lend the same entity's components at once.
    #[inline(always)]
    pub unsafe fn alias(&self) -> Self {
        Self { ..*self }
    }

    /// This view, for a shorter time.
    #[inline(always)]
    pub fn reborrow(&mut self) -> View<'_, D, F> {
        Self { ..*self }
    }

    /// This view, for reading.
    #[inline(always)]
    pub fn read_only(&self) -> View<'_, D::ReadOnly, F> {
        let Self { store, tables, selection: Selection { data, filter, .. }, dynamic, window } = *self;
        View { store, tables, selection: Selection { data, filter, query: PhantomData }, dynamic, window }
    }

    /// Narrows the view by another filter type.
    #[inline]
    pub fn filter<G: PresenceFilter>(self) -> View<'w, D, (F, G)> {
        let Self { store, tables, selection: Selection { data, filter, .. }, dynamic, window } = self;
        let selection = Selection { data, filter: (filter, G::ids(store)), query: PhantomData };
        View { store, tables, selection, dynamic, window }
    }

    /// The tables that the view looks at.
    #[inline]
    pub fn tables(&self) -> &'w [TableId] {
        self.tables
    }

    /// The entities that match.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.cursors().flat_map(|cursor| cursor.runs().flat_map(move |run| cursor.table.entities[run].iter().copied()))
    }

    /// Applies a run-time filter, in place of any earlier one.
    #[inline(always)]
    pub fn matching(self, filter: Option<&'w Filter>) -> Self {
        Self { dynamic: filter, ..self }
    }

    /// `table` is the one that `id` names. Nothing matches in [`TableId::NOWHERE`].
    #[inline(always)]
    fn resolve(&self, id: TableId, table: &'w Table) -> Option<Cursor<'w, D, F>> {
        let store = self.store;
        let listing = if self.dynamic.is_some() { Listing::of(id, table) } else { Listing::Enabled(id) };
        let data = D::cursor(self.selection.data, store, listing)?;
        let filter = F::cursor(self.selection.filter, store, listing)?;
        let is_enabled = || (D::NEEDS_COLUMN || table.enabled).into();
        let row_filter = match self.dynamic.map_or_else(is_enabled, |filter| filter.on_table(store, id)) {
            Verdict::None => return None,
            Verdict::AskEachRow => self.dynamic,
            Verdict::All => None,
        };
        Some(Cursor { data, filter, row_filter, store, table, window: self.window })
    }

    /// The view's place in `table`, if any row of it can match.
    #[inline(always)]
    pub fn cursor(&self, table: TableId) -> Option<Cursor<'w, D, F>> {
        self.resolve(table, &self.store.tables[table])
    }

    /// The view's place in each table where rows can match, in iteration order.
    #[inline(always)]
    pub fn cursors(&self) -> impl Iterator<Item = Cursor<'w, D, F>> + use<'w, D, F> {
        let view = Self { ..*self };
        self.tables.iter().filter_map(move |&table| view.cursor(table))
    }

    /// How many entities match.
    pub fn count(&self) -> usize {
        self.cursors().flat_map(Cursor::runs).map(|run| run.len()).sum()
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        self.cursors().all(|cursor| cursor.first_run(0..cursor.rows()).is_none())
    }

    #[inline(always)]
    fn find(&self, entity: Entity) -> Option<(Cursor<'w, D, F>, usize)> {
        let at = self.store.slots.locate_or_nowhere(entity)?;
        // SAFETY: every slot names a table that exists.
        let table = unsafe { self.store.tables.all().get_unchecked(at.table.index()) };
        let row = at.row as usize;
        self.resolve(at.table, table).filter(|cursor| cursor.accepts(row)).map(|cursor| (cursor, row))
    }

    /// Whether `entity` matches.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.find(entity).is_some()
    }

    /// The item of `entity`.
    #[inline(always)]
    pub fn get(self, entity: Entity) -> Result<D::Item<'w>, Refusal> {
        match self.find(entity) {
            // SAFETY: the row is accepted, and the view is spent on this one item.
            Some((cursor, row)) => Ok(unsafe { cursor.take(row) }),
            None => Err(why_unmatched(self.store, entity)),
        }
    }

    /// The items of several entities. The error has the first that fails, and no refusal if it is a repeat.
    pub fn get_disjoint<const N: usize>(
        self,
        entities: [Entity; N],
    ) -> Result<[D::Item<'w>; N], (Entity, Option<Refusal>)> {
        for (index, &entity) in entities.iter().enumerate() {
            self.find(entity).ok_or_else(|| (entity, Some(why_unmatched(self.store, entity))))?;
            if entities[..index].contains(&entity) {
                return Err((entity, None));
            }
        }
        // SAFETY: the entities differ, and the view is spent on their items.
        Ok(entities.map(|entity| unsafe { self.alias() }.get(entity).expect("found above")))
    }

    /// Calls `visit` on each item, in iteration order.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(D::Item<'w>)) {
        for &table in self.tables {
            if let Some(cursor) = self.cursor(table) {
                // SAFETY: each table is visited once, and the view is spent on its items.
                unsafe { cursor.for_each(0..cursor.rows(), &mut visit) };
            }
        }
    }

    /// The items, one at a time.
    #[inline(always)]
    pub fn iter(self) -> QueryIter<'w, D, F> {
        QueryIter::new(self)
    }

    /// The items, a run at a time.
    #[inline(always)]
    pub fn slices(self) -> Slices<'w, D, F> {
        Slices::new(self)
    }
}

#[inline]
fn why_unmatched(store: &Store, entity: Entity) -> Refusal {
    if store.is_alive(entity) { Refusal::NotFound } else { Refusal::NotAlive }
}
