//! All the tables of a store, and the order in which they are visited.
//!
//! Tables iterate in the order they last became non-empty. So empty tables, and the order in which tables were
//! made, never reach a result.

use super::directory::Directory;
use super::{Column, ColumnKey, Listing, Table, TableId};
use crate::{ComponentId, Mask};
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut};

/// When a table last became non-empty. Rises along the iteration order, and never repeats in one store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FillTime(u64);

/// What tells one table from another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    /// Sorted.
    pub(crate) types: Vec<ComponentId>,
    pub(crate) mask: Mask,
    pub(crate) enabled: bool,
}

pub(crate) struct Tables {
    /// The directory points into these tables, so whoever borrows one mutably must never replace or swap it.
    list: Vec<Table>,
    directory: Directory,
    by_shape: FxHashMap<Shape, TableId>,
    /// The non-empty tables, with [`TableId::NOWHERE`] where one has left.
    order: Vec<TableId>,
    /// How many have left.
    gaps: usize,
    /// Advances whenever the order changes.
    clock: FillTime,
}

impl Default for Tables {
    fn default() -> Self {
        let list = vec![Table::new(Vec::new(), Mask::NONE, false)];
        Self {
            list,
            directory: Directory::default(),
            by_shape: FxHashMap::default(),
            order: Vec::new(),
            gaps: 0,
            clock: FillTime::default(),
        }
    }
}

impl Table {
    pub(crate) fn shape(&self) -> Shape {
        let mut types: Vec<_> = self.columns.iter().map(|column| column.id).collect();
        types.sort_unstable();
        Shape { types, mask: self.mask, enabled: self.enabled }
    }

    #[inline]
    pub(crate) fn filled_at(&self) -> FillTime {
        self.filled_at
    }
}

impl Tables {
    #[inline]
    pub(crate) fn order(&self) -> &[TableId] {
        &self.order
    }

    #[inline]
    pub(crate) fn clock(&self) -> FillTime {
        self.clock
    }

    /// By id, the empty ones too.
    #[inline]
    pub(crate) fn all(&self) -> &[Table] {
        &self.list
    }

    /// By id, the empty ones too. None may be replaced or swapped.
    pub(crate) fn all_mut(&mut self) -> &mut [Table] {
        &mut self.list
    }

    /// The column of the type `id` in `table`.
    #[inline(always)]
    pub(crate) fn column(&self, table: TableId, id: ComponentId) -> Option<&Column> {
        self.listed(Listing::Enabled(table), id).or_else(|| self.listed(Listing::Disabled(table), id))
    }

    /// The column of the type `id` in `table`, unless that is listed as enabled and is not, or the other way round.
    #[inline(always)]
    pub(crate) fn listed(&self, table: Listing, id: ComponentId) -> Option<&Column> {
        // SAFETY: the listed tables are those of `list`, which is borrowed.
        unsafe { self.directory.find(table, id) }
    }

    /// The key to the columns of the type `id`, for as long as the tables are borrowed.
    #[inline(always)]
    pub(crate) fn key(&self, id: ComponentId) -> ColumnKey {
        self.directory.key(id)
    }

    /// Two different tables at once.
    #[inline(always)]
    pub(crate) fn pair(&mut self, first: TableId, second: TableId) -> [&mut Table; 2] {
        let Ok(pair) = self.list.get_disjoint_mut([first.index(), second.index()]) else { unreachable!() };
        pair
    }

    pub(crate) fn find(&self, shape: &Shape) -> Option<TableId> {
        self.by_shape.get(shape).copied()
    }

    pub(crate) fn add(&mut self, table: Table) -> TableId {
        let id = TableId(u32::try_from(self.list.len()).expect("a world has fewer than 2^32 tables"));
        self.by_shape.insert(table.shape(), id);
        self.list.push(table);
        self.directory.list(id, &self.list[id.index()]);
        id
    }

    /// Puts a table that has just got its first row last in the order.
    pub(crate) fn enlist(&mut self, id: TableId) {
        self.clock.0 += 1;
        let table = &mut self.list[id.index()];
        table.filled_at = self.clock;
        table.order_index = self.order.len();
        self.order.push(id);
    }

    /// Takes a table that has just lost its last row out of the order.
    pub(crate) fn delist(&mut self, id: TableId) {
        self.clock.0 += 1;
        self.order[self.list[id.index()].order_index] = TableId::NOWHERE;
        self.gaps += 1;
        if self.gaps * 2 > self.order.len() {
            self.order.retain(|&id| id != TableId::NOWHERE);
            self.gaps = 0;
            for (index, id) in self.order.iter().enumerate() {
                self.list[id.index()].order_index = index;
            }
        }
    }

    /// Empties the order. Every table must be empty, or be enlisted again.
    pub(crate) fn delist_all(&mut self) {
        self.clock.0 += 1;
        self.order.clear();
        self.gaps = 0;
    }

    /// Frees the empty tables and spare capacity. The rest keep their order, under new ids.
    pub(crate) fn shrink(&mut self) {
        let old = std::mem::replace(self, Self { clock: self.clock, ..Self::default() });
        self.delist_all();
        let mut kept: Vec<_> = old.list.into_iter().filter(|table| table.len() > 0).collect();
        kept.sort_by_key(Table::filled_at);
        for mut table in kept {
            table.shrink();
            let id = self.add(table);
            self.enlist(id);
        }
    }
}

impl Index<TableId> for Tables {
    type Output = Table;

    #[inline]
    fn index(&self, id: TableId) -> &Table {
        &self.list[id.index()]
    }
}

impl IndexMut<TableId> for Tables {
    #[inline]
    fn index_mut(&mut self, id: TableId) -> &mut Table {
        &mut self.list[id.index()]
    }
}
