//! Sorts rows. The user's comparisons run before a table is touched, so they are free to panic or to contradict
//! each other.

use super::Store;
use crate::Component;
use crate::slots::Location;
use crate::table::Table;
use std::ops::Deref;

/// A value on its way to a new row. It cannot be made or copied, and its lifetime keeps it from another list, so a
/// list that keeps its length has only been rearranged.
pub struct Sorted<'a, T> {
    value: &'a T,
    row: u32,
}

impl<T> Deref for Sorted<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value
    }
}

impl Store {
    /// Has `sort` order the rows of each table by their `T`. If `T` is packed, rows that lack it go last.
    pub fn sort_rows<T: Component>(&mut self, mut sort: impl FnMut(&mut Vec<Sorted<'_, T>>)) {
        let id = self.types.id_of::<T>();
        for index in 0..self.tables.order().len() {
            let table = self.tables.order()[index];
            if !T::STORAGE.is_packed() && self.tables[table].column(id).is_none() {
                continue;
            }
            let order = self.sorted_rows(&self.tables[table], &mut sort);
            if rearrange(&mut self.tables[table], &order) {
                for (row, &entity) in (0..).zip(&self.tables[table].entities) {
                    self.slots.relocate(entity, Location { table, row });
                }
            }
        }
    }

    /// Has `sort` order the dense slice of a packed type.
    pub fn sort_packed<T: Component>(&mut self, sort: impl FnOnce(&mut Vec<Sorted<'_, T>>)) {
        const { assert!(T::STORAGE.is_packed(), "only a type with `Storage::Packed` has a packed view") };
        let id = self.types.id_of::<T>();
        let Some(set) = self.types.packed(id) else { return };
        let order = self.sorted_rows(&set.table, sort);
        let set = self.types.packed_mut(id).expect("found above");
        if rearrange(&mut set.table, &order) {
            set.reindex();
        }
    }

    fn sorted_rows<T: Component>(&self, table: &Table, sort: impl FnOnce(&mut Vec<Sorted<'_, T>>)) -> Permutation {
        let mut holders = Vec::with_capacity(table.len());
        let mut others = Vec::new();
        let id = self.types.id_of::<T>();
        let column = table.column(id);
        let set = self.types.packed(id);
        for (row, &entity) in (0..).zip(&table.entities) {
            let place = match set {
                Some(set) => set.row(entity).map(|row| set.column().at(row)),
                None => column.map(|column| column.at(row as usize)),
            };
            match place {
                // SAFETY: it is a live row of a column of `T`s, and the callers borrow the store exclusively.
                Some(value) => holders.push(Sorted { value: unsafe { &*value.cast::<T>() }, row }),
                None => others.push(row),
            }
        }
        sort(&mut holders);
        Permutation(holders.into_iter().map(|sorted| sorted.row).chain(others).collect())
    }
}

/// Rows of a table, none twice, in a new order.
struct Permutation(Vec<u32>);

/// Tells whether any row moved.
fn rearrange(table: &mut Table, Permutation(order): &Permutation) -> bool {
    assert_eq!(order.len(), table.len());
    let moves = !order.is_sorted();
    if moves {
        // SAFETY: a `Permutation` of this length lists each row once.
        unsafe { table.permute(order) };
    }
    moves
}
