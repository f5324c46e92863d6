//! Rows of components, one column a type.
//!
//! Invariant: the list of entities and every column have room for `capacity` rows, and a column's first `len` values
//! are live. A table moves bytes and never runs user code; the store destroys values before it has their rows removed.

mod column;
mod directory;
mod holders;
mod marks;
mod packed;
mod row_set;
mod set;

pub(crate) use column::Column;
pub use directory::ColumnKey;
pub(crate) use directory::Listing;
pub(crate) use holders::Holders;
pub(crate) use marks::Marks;
pub use marks::{RowMarks, Sharing, Stamp, Stamps};
pub(crate) use packed::PackedIndex;
pub use packed::PackedSet;
pub use row_set::RowSet;
pub(crate) use set::{FillTime, Shape, Tables};

use crate::short_sort::sort_short;
use crate::{ComponentId, Entity, Mask};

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

/// How the types of the table that a row moves to differ from those of its own.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// It has them all, and maybe more.
    Gain,
    /// It has all but this one, and no more.
    Lose(ComponentId),
    /// It has some of them, and no more.
    LoseSeveral,
}

/// The entities that share a set of table types, a mask and an enabled flag.
pub struct Table {
    pub(crate) entities: Vec<Entity>,
    /// In type-name order. The directory points into it, so it is never resized or replaced.
    columns: Vec<Column>,
    capacity: usize,
    /// It never changes: the directory lists the table under it.
    pub(crate) enabled: bool,
    /// No column keeps marks, and nothing here is written to the journal.
    pub(crate) unobserved: bool,
    /// No column has a destructor or a destroy hook.
    pub(crate) plain: bool,
    pub(crate) mask: Mask,
    filled_at: FillTime,
    /// Its place in the iteration order, while it has rows.
    order_index: usize,
}

impl Table {
    pub(crate) fn new(mut columns: Vec<Column>, mask: Mask, enabled: bool) -> Self {
        // Two versions of a crate can give two types one name.
        sort_short(&mut columns, |column| (column.ty.name(), column.id));
        Self {
            entities: Vec::new(),
            plain: columns.iter().all(|column| column.ty.destructor().is_none() && column.ty.on_destroy().is_none()),
            columns,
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

    /// How many more rows fit without growing.
    #[inline]
    pub(crate) fn spare(&self) -> usize {
        self.capacity - self.len()
    }

    /// In type-name order.
    #[inline]
    pub(crate) fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The marks of a column may be changed, but not its type.
    pub(crate) fn columns_mut(&mut self) -> &mut [Column] {
        &mut self.columns
    }

    /// A search. [`Tables::column`] is faster.
    #[inline]
    pub(crate) fn column(&self, id: ComponentId) -> Option<&Column> {
        self.columns.iter().find(|column| column.id == id)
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
        for column in &mut self.columns {
            column.try_resize(self.capacity);
        }
    }

    /// Fills `row` with the last row, forgetting its values, and returns the entity that moved.
    #[inline(always)]
    pub(crate) fn swap_remove(&mut self, row: usize) -> Option<Entity> {
        let moved = self.entities.pop()?;
        let last = self.len();
        *self.entities.get_mut(row)? = moved;
        for column in &self.columns {
            // SAFETY: `row < last`, which was a live row, and `&mut self` excludes other users.
            unsafe { column.take_value(row, column, last) };
        }
        if !self.unobserved {
            self.take_marks(row, self, last);
        }
        Some(moved)
    }

    /// Moves `row` to the end of `target`, with the values that both have a column for. The last row takes its place, and
    /// that one's entity is returned.
    ///
    /// # Safety
    /// `row` is `entity`'s, `target` has room for a row, and its types differ from this table's as `step` says.
    #[inline(always)]
    pub(crate) unsafe fn move_row(
        &mut self,
        entity: Entity,
        row: usize,
        target: &mut Self,
        step: Step,
    ) -> Option<Entity> {
        debug_assert!(self.entities[row] == entity && target.spare() > 0);
        let last = self.len() - 1;
        let end = target.len();
        if !self.unobserved {
            target.take_marks(end, self, row);
            self.take_marks(row, self, last);
        }
        // SAFETY: `row` and `last` are live, `end` is spare, and one id means one type. Both tables list their columns
        // in one order, so walking them side by side finds each pair.
        unsafe {
            let moved = *self.entities.get_unchecked(last);
            *self.entities.get_unchecked_mut(row) = moved;
            self.entities.set_len(last);
            target.entities.as_mut_ptr().add(end).write(entity);
            target.entities.set_len(end + 1);
            let mut targets = target.columns.iter();
            for column in &self.columns {
                let into = match step {
                    Step::Gain => Some(targets.find(|into| into.id == column.id).unwrap_unchecked()),
                    Step::Lose(id) => (column.id != id).then(|| targets.next().unwrap_unchecked()),
                    Step::LoseSeveral => match targets.as_slice().first() {
                        Some(into) if into.id == column.id => targets.next(),
                        _ => None,
                    },
                };
                column.vacate(row, last, into.map(|into| (into, end)));
            }
            (row < last).then_some(moved)
        }
    }

    /// Copies the marks of `from_row` of `from` to `row`, for the types that both tables hold.
    #[inline(never)]
    pub(crate) fn take_marks(&self, row: usize, from: &Self, from_row: usize) {
        for source in from.columns.iter().filter(|column| column.marks.is_some()) {
            if let Some(column) = self.column(source.id) {
                column.take_marks(row, source, from_row);
            }
        }
    }

    /// Rearranges the rows so that row `n` is the former row `order[n]`.
    ///
    /// # Safety
    /// `order` is a permutation of the rows.
    pub(crate) unsafe fn permute(&mut self, order: &[u32]) {
        debug_assert_eq!(order.len(), self.len());
        // Allocate first, so that running out of memory changes nothing.
        let mut columns: Vec<Column> = self.columns.iter().map(Column::blank_copy).collect();
        let mut entities = Vec::with_capacity(self.capacity);
        entities.extend(order.iter().map(|&from| self.entities[from as usize]));
        for (new, old) in columns.iter().zip(&self.columns) {
            // SAFETY: the columns have one type and capacity, and each live row is moved once.
            unsafe { new.gather(old, order) };
        }
        self.columns.swap_with_slice(&mut columns);
        self.entities = entities;
    }
}
