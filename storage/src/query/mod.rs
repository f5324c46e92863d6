//! Finds the rows that match a query, and lends their components.
//!
//! A query visits tables in iteration order and rows in table order, whatever the storage kind. Within a table it
//! works in *runs* of consecutive matching rows: the whole table, unless a packed type or a change filter is named.
//!
//! A [`View`] is a query bound to a store, and a [`Cursor`] is its place in one table.

mod batch;
mod cache;
mod cursor;
mod data;
mod dynamic;
mod edge_filter;
mod filter;
mod iter;
mod lookup;
mod matching;
mod packed;
mod pairs;
mod prefetch;
mod rows;
mod slices;
mod source;
mod sweep;
mod terms;
mod view;

pub use cache::TableCache;
pub use cursor::Cursor;
pub use data::{Marking, QueryData, ReadOnlyData};
pub use dynamic::Filter;
pub use edge_filter::{HasSource, HasTarget, NoSource, NoTarget};
pub use filter::{Added, Appeared, Changed, Or, PresenceFilter, QueryFilter, With, Without};
pub use iter::QueryIter;
pub use lookup::DisjointRefusal;
pub use packed::{Packed, PackedMut};
pub use rows::RowId;
pub use slices::Slices;
pub use sweep::InstructionSet;
pub use terms::{FromFields, Has, Mut, QueryFields};
pub use view::{ChangeWindow, MarkReaders, Selection, View};

use crate::ComponentType;

/// Tells the optimiser that the path which calls it is seldom taken, so that the other paths get the registers.
#[cold]
#[inline(always)]
fn rarely() {}

/// What a query's type says about the data it touches.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// Types lent by `&T`.
    pub reads: Vec<ComponentType>,
    /// Types lent by `&mut T` or `Mut<T>`.
    pub writes: Vec<ComponentType>,
    /// Types whose marks a filter reads.
    pub watches: Vec<ComponentType>,
    /// Those of `watches` for which a filter also asks when entities were enabled.
    pub watches_enabling: Vec<ComponentType>,
    /// Types that every matching entity has.
    pub with: Vec<ComponentType>,
    /// Types that no matching entity has.
    pub without: Vec<ComponentType>,
    /// Every type that is named at all.
    pub named: Vec<ComponentType>,
}

impl Declaration {
    /// The declaration of the query `D` under the filter `F`.
    pub fn of<D: QueryData, F: QueryFilter>() -> Self {
        let mut declaration = Self::default();
        D::declare(&mut declaration);
        F::declare(&mut declaration);
        declaration
    }

    /// Declares a part that a matching entity need not satisfy, so that it proves nothing.
    fn optional(&mut self, declare: impl FnOnce(&mut Self)) {
        let with = self.with.len();
        let without = self.without.len();
        declare(self);
        self.with.truncate(with);
        self.without.truncate(without);
    }

    fn require(&mut self, ty: ComponentType) {
        self.with.push(ty);
        self.named.push(ty);
    }
}
