//! Rows of components, one column a type.
//!
//! Invariant: every column has room for `capacity` rows, and its first `len` values are live. A table moves bytes
//! and never runs user code; the store destroys values before it has their rows removed.

mod column;
mod marks;
mod packed;
mod set;

pub(crate) use column::Column;
pub(crate) use marks::Marks;
pub use marks::{Sharing, Tick};
pub(crate) use packed::PackedSet;
pub(crate) use set::{FillTime, Shape, Tables};

use crate::{ComponentId, Entity, Mask};

const NO_COLUMN: u32 = u32::MAX;
const MIN_CAPACITY: usize = 4;

/// A table's number in one store. Like a [`ComponentId`], it must never reach a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TableId(pub(crate) u32);

impl TableId {
    /// A table that is always empty: the place of dead entities, and of gaps in the iteration order.
    pub(crate) const NOWHERE: Self = Self(0);

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The entities that share a set of table types, a mask and an enabled flag.
pub struct Table {
    pub(crate) entities: Vec<Entity>,
    /// In type-name order.
    pub(crate) columns: Box<[Column]>,
    /// By component id.
    column_of: Box<[u32]>,
    capacity: usize,
    pub(crate) enabled: bool,
    /// No column keeps marks, and nothing here is written to the journal.
    pub(crate) unobserved: bool,
    /// No column has a destructor or a destroy hook.
    pub(crate) plain: bool,
    pub(crate) mask: Mask,
    filled_at: FillTime,
    order_index: usize,
}

impl Table {
    pub(crate) fn new(mut columns: Vec<Column>, mask: Mask, enabled: bool) -> Self {
        columns.sort_by_key(|column| column.ty.name());
        let mut column_of = vec![NO_COLUMN; columns.iter().map(|column| column.id.index() + 1).max().unwrap_or(0)];
        for (index, column) in columns.iter().enumerate() {
            column_of[column.id.index()] = index as u32;
        }
        Self {
            entities: Vec::new(),
            plain: columns.iter().all(|column| column.ty.0.drop.is_none() && column.ty.0.on_destroy.is_none()),
            columns: columns.into(),
            column_of: column_of.into(),
            capacity: 0,
            enabled,
            unobserved: true,
            mask,
            filled_at: FillTime::default(),
            order_index: 0,
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.entities.len()
    }

    #[inline]
    pub(crate) fn spare(&self) -> usize {
        self.capacity - self.len()
    }

    #[inline]
    pub(crate) fn column(&self, id: ComponentId) -> Option<&Column> {
        self.columns.get(*self.column_of.get(id.index())? as usize)
    }

    /// Makes room for one more row.
    #[inline]
    pub(crate) fn reserve_row(&mut self) {
        if self.spare() == 0 {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        assert!(self.try_reserve(1), "out of memory for a table of {} rows", self.len());
    }

    /// Makes room for `rows` more rows, if there is memory for them.
    pub(crate) fn try_reserve(&mut self, rows: usize) -> bool {
        if rows <= self.spare() {
            return true;
        }
        let capacity = self.len().saturating_add(rows).max(self.capacity.saturating_mul(2)).max(MIN_CAPACITY);
        let grown = self.entities.try_reserve_exact(capacity - self.len()).is_ok()
            && self.columns.iter_mut().all(|column| column.try_resize(capacity));
        if grown {
            self.capacity = capacity;
        } else {
            self.shrink();
        }
        grown
    }

    pub(crate) fn shrink(&mut self) {
        self.capacity = self.len();
        self.entities.shrink_to_fit();
        // A column that cannot shrink stays larger than `capacity`, which is allowed.
        self.columns.iter_mut().for_each(|column| _ = column.try_resize(self.capacity));
    }

    /// Fills `row` with the last row, forgetting its values, and returns the entity that moved.
    #[inline(always)]
    pub(crate) fn swap_remove(&mut self, row: usize) -> Option<Entity> {
        let moved = self.entities.pop()?;
        let last = self.len();
        *self.entities.get_mut(row)? = moved;
        // SAFETY: `row < last`, which was a live row, and `&mut self` excludes other users.
        self.columns.iter().for_each(|column| unsafe { column.take_value(row, column, last) });
        if !self.unobserved {
            self.take_marks(row, self, last);
        }
        Some(moved)
    }

    /// Copies the marks of `from_row` of `from` to `row`, for the types that both tables hold.
    #[inline(never)]
    pub(crate) fn take_marks(&self, row: usize, from: &Self, from_row: usize) {
        for source in from.columns.iter().filter(|column| column.marks.is_some()) {
            self.column(source.id).inspect(|column| column.take_marks(row, source, from_row));
        }
    }

    /// Rearranges the rows so that row `n` is the former row `order[n]`.
    ///
    /// # Safety
    /// `order` is a permutation of the rows.
    pub(crate) unsafe fn permute(&mut self, order: &[u32]) {
        // Allocate first, so that running out of memory changes nothing.
        let columns: Box<[Column]> = self.columns.iter().map(Column::blank_copy).collect();
        let mut entities = Vec::with_capacity(self.capacity);
        entities.extend(order.iter().map(|&from| self.entities[from as usize]));
        for (new, old) in columns.iter().zip(&self.columns) {
            for (row, &from) in order.iter().enumerate() {
                // SAFETY: the columns have one type and capacity, and each live row is moved once.
                unsafe { new.take_value(row, old, from as usize) };
                new.take_marks(row, old, from as usize);
            }
        }
        (self.columns, self.entities) = (columns, entities);
    }
}
