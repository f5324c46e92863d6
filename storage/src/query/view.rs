//! A query bound to a store, with the right to lend what it names.

use super::dynamic::TableVerdict;
use super::{Cursor, Filter, Marking, PresenceFilter, QueryData, QueryFilter, ReadOnlyData, rarely};
use crate::slots::SlotLookup;
use crate::table::{Listing, Sharing, Table};
use crate::{Entity, Stamp, Store, TableId};
use std::marker::PhantomData;

/// The span of history that a view works in.
#[derive(Clone, Copy, Debug, Default)]
pub struct ChangeWindow {
    /// Change filters pass what was marked after this.
    pub since: Stamp,
    /// Mutable loans are marked with this.
    pub now: Stamp,
    /// Whether anything may read the marks while the view writes them.
    pub mark_readers: MarkReaders,
}

/// Who may read the marks of a column while a view writes them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MarkReaders {
    /// Nobody, so a loop may count its rows in a prefix, with plain stores.
    #[default]
    None,
    /// A collector of the same system, which may be flushed on another thread. Every mark must then be atomic.
    OwnCollector,
}

/// The ids of a query's types in one store.
pub struct Selection<D: QueryData, F: QueryFilter> {
    pub(super) data: D::Ids,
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
        let Self { data, filter, .. } = self.renewed(store);
        let table = Listing::of(table, &store.tables[table]);
        D::cursor(data, store, table, Marking::UNUSED).is_some() && F::cursor(filter, store, table).is_some()
    }

    /// This selection, valid for as long as `store` is borrowed. Its ids make cursors only after this.
    #[inline(always)]
    fn renewed(self, store: &Store) -> Self {
        Self { data: D::renew(self.data, store), filter: F::renew(self.filter, store), query: PhantomData }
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
    pub(super) store: &'w Store,
    /// The store's, kept here so that a loop of lookups need not fetch them each time. With a run-time filter, none.
    pub(super) slots: SlotLookup<'w>,
    /// Holds each matching non-empty table once, in iteration order, and maybe others.
    pub(super) tables: &'w [TableId],
    pub(super) selection: Selection<D, F>,
    pub(super) run_time_filter: Option<&'w Filter>,
    pub(super) window: ChangeWindow,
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
        let window = ChangeWindow { now: self.stamp, ..ChangeWindow::default() };
        // SAFETY: the store is borrowed exclusively, and `D` does not alias itself.
        Ok(unsafe { View::new(self, Selection::new(self), self.table_order(), window) })
    }
}

impl<'w, D: QueryData, F: QueryFilter> View<'w, D, F> {
    /// Who may mark the columns of a view that serves one system. Queries that a packed type proves disjoint can share a
    /// column, and so its summaries.
    pub(super) const SHARING: Sharing = if D::PACKED || F::PACKED { Sharing::AnyStamp } else { Sharing::SameStamp };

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
        Self {
            store,
            slots: store.slots.lookup(),
            tables,
            selection: selection.renewed(store),
            run_time_filter: None,
            window,
        }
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
        let Self { store, slots, tables, selection: Selection { data, filter, .. }, run_time_filter, window } = *self;
        View {
            store,
            slots,
            tables,
            selection: Selection { data, filter, query: PhantomData },
            run_time_filter,
            window,
        }
    }

    /// This view, with each item's entity before it.
    #[inline]
    pub fn with_entities(self) -> View<'w, (Entity, D), F> {
        let Self { store, slots, tables, selection: Selection { data, filter, .. }, run_time_filter, window } = self;
        let selection = Selection { data: (Entity::ids(store), data), filter, query: PhantomData };
        View { store, slots, tables, selection, run_time_filter, window }
    }

    /// Narrows the view by another filter type.
    #[inline]
    pub fn filter<G: PresenceFilter>(self) -> View<'w, D, (F, G)> {
        let Self { store, slots, tables, selection: Selection { data, filter, .. }, run_time_filter, window } = self;
        let selection = Selection { data, filter: (filter, G::ids(store)), query: PhantomData };
        View { store, slots, tables, selection, run_time_filter, window }
    }

    /// The tables that the view looks at.
    #[inline]
    pub fn tables(&self) -> &'w [TableId] {
        self.tables
    }

    /// Applies a run-time filter, in place of any earlier one.
    #[inline(always)]
    pub fn matching(self, filter: Option<&'w Filter>) -> Self {
        let slots = if filter.is_some() { SlotLookup::default() } else { self.store.slots.lookup() };
        Self { run_time_filter: filter, slots, ..self }
    }

    /// The place of the query's types in `table`, which is the one that `listing` names.
    #[inline(always)]
    fn typed_cursor(&self, listing: Listing, table: &'w Table, sharing: Sharing) -> Option<Cursor<'w, D, F>> {
        let marking = Marking { stamp: self.window.now, sharing };
        let data = D::cursor(self.selection.data, self.store, listing, marking)?;
        let filter = F::cursor(self.selection.filter, self.store, listing)?;
        Some(Cursor {
            data,
            filter,
            row_filter: None,
            store: self.store,
            table_id: listing.id(),
            table,
            since: self.window.since,
            mark_readers: self.window.mark_readers,
        })
    }

    /// The place in `table`, whose id is `id`, of a view with no run-time filter. Nothing matches in a disabled table,
    /// and [`TableId::NOWHERE`] is one.
    #[inline(always)]
    pub(super) fn enabled_cursor(&self, id: TableId, table: &'w Table, sharing: Sharing) -> Option<Cursor<'w, D, F>> {
        // Looking for a column among the enabled tables tests the flag too, and saves reading the table.
        if !D::NEEDS_COLUMN && !table.enabled {
            return None;
        }
        self.typed_cursor(Listing::Enabled(id), table, sharing)
    }

    /// The view's place in the table `id`, if any row of it can match. Other systems may work on other rows of
    /// the table meanwhile, as those of a tile do.
    #[inline(always)]
    pub fn cursor(&self, id: TableId) -> Option<Cursor<'w, D, F>> {
        self.cursor_sharing(id, Sharing::AnyStamp)
    }

    /// The view's place in the table `id`, given who else may mark its columns.
    #[inline(always)]
    pub(super) fn cursor_sharing(&self, id: TableId, sharing: Sharing) -> Option<Cursor<'w, D, F>> {
        let table = &self.store.tables[id];
        let Some(filter) = self.run_time_filter else { return self.enabled_cursor(id, table, sharing) };
        rarely();
        let row_filter = match filter.on_table(self.store, id) {
            TableVerdict::None => return None,
            TableVerdict::AskEachRow => Some(filter),
            TableVerdict::All => None,
        };
        Some(Cursor { row_filter, ..self.typed_cursor(Listing::of(id, table), table, sharing)? })
    }

    /// The view's place in each table where rows can match, in iteration order.
    #[inline(always)]
    pub fn cursors(&self) -> impl Iterator<Item = Cursor<'w, D, F>> + use<'w, D, F> {
        let view = Self { ..*self };
        self.tables.iter().filter_map(move |&table| view.cursor(table))
    }

    /// Takes off the view the first table in which rows may match, with all before it.
    #[inline(always)]
    pub(super) fn take_first_table(&mut self) -> Option<Cursor<'w, D, F>> {
        while let [table, later @ ..] = self.tables {
            self.tables = later;
            if let Some(cursor) = self.cursor(*table)
                && cursor.may_match()
            {
                return Some(cursor);
            }
        }
        None
    }

    /// How many entities match.
    pub fn count(&self) -> usize {
        self.cursors().flat_map(Cursor::all_matches).map(|matches| matches.len()).sum()
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        self.cursors().all(|cursor| !cursor.has_match())
    }

    /// Calls `visit` on each item, in iteration order.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(D::Item<'w>)) {
        for &table in self.tables {
            if let Some(cursor) = self.cursor_sharing(table, Self::SHARING) {
                // SAFETY: each table is visited once, and the view is spent on its items.
                unsafe { cursor.for_each(0..cursor.rows(), &mut visit) };
            }
        }
    }
}
