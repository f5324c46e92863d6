//! Stable sorts of rows. The user's key function runs before a table is touched, so it is free to panic.

use super::Store;
use crate::slots::Location;
use crate::table::Table;
use crate::{Component, Entity};

impl Store {
    /// Sorts the rows of each table by a key of their `T`. If `T` is packed, rows that lack it go last.
    pub fn sort_rows_by_key<T: Component, K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        let id = self.types.id_of::<T>();
        for index in 0..self.tables.order().len() {
            let table = self.tables.order()[index];
            if !T::STORAGE.is_packed() && self.tables[table].column(id).is_none() {
                continue;
            }
            let order = sorted_rows(&self.tables[table], |entity| {
                let key = self.get::<T>(entity).ok().map(&mut key);
                (key.is_none(), key)
            });
            if rearrange(&mut self.tables[table], &order) {
                for (row, &entity) in (0..).zip(&self.tables[table].entities) {
                    self.slots.relocate(entity, Location { table, row });
                }
            }
        }
    }

    /// Sorts the dense slice of a packed type by a key.
    pub fn sort_packed_by_key<T: Component, K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        const { assert!(T::STORAGE.is_packed(), "only a type with `Storage::Packed` has a packed view") };
        let id = self.types.id_of::<T>();
        let Some(set) = self.types.packed(id) else { return };
        let order = sorted_rows(&set.table, |entity| self.get::<T>(entity).ok().map(&mut key));
        let set = self.types.packed_mut(id).expect("found above");
        if rearrange(&mut set.table, &order) {
            set.reindex();
        }
    }
}

/// The rows of a table, each once, in a new order.
struct Permutation(Vec<u32>);

fn sorted_rows<K: Ord>(table: &Table, mut key: impl FnMut(Entity) -> K) -> Permutation {
    // Even with an inconsistent `Ord`, a sort only rearranges its elements.
    let mut keyed: Vec<(K, u32)> = table.entities.iter().map(|&entity| key(entity)).zip(0..).collect();
    keyed.sort_by(|a, b| a.0.cmp(&b.0));
    Permutation(keyed.into_iter().map(|(_, row)| row).collect())
}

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
