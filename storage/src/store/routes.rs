//! Finds the table that an operation takes an entity to, and remembers it for the next time.

use super::Store;
use super::bundles::BundleId;
use super::copies::CopyPlan;
use crate::table::{Column, Shape, Table};
use crate::{ComponentId, Mask, TableId};
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// The table that a change `K` takes each table's rows to.
struct Moves<K> {
    known: FxHashMap<(TableId, K), TableId>,
    /// Like operations come in runs, and a comparison is cheaper than a lookup.
    last: Option<((TableId, K), TableId)>,
}

impl<K> Default for Moves<K> {
    fn default() -> Self {
        Self { known: FxHashMap::default(), last: None }
    }
}

impl<K: Copy + Eq + Hash> Moves<K> {
    #[inline(always)]
    fn get(&mut self, from: TableId, change: K) -> Option<TableId> {
        match self.last {
            Some((key, to)) if key == (from, change) => Some(to),
            _ => self.look_up((from, change)),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, key: (TableId, K)) -> Option<TableId> {
        let to = *self.known.get(&key)?;
        self.last = Some((key, to));
        Some(to)
    }

    fn learn(&mut self, from: TableId, change: K, to: TableId) {
        self.known.insert((from, change), to);
    }
}

#[derive(Default)]
pub(super) struct Routes {
    /// By bundle id, the table that it spawns into; [`TableId::NOWHERE`] until that is known.
    spawn: Vec<TableId>,
    insert: Moves<BundleId>,
    remove: Moves<ComponentId>,
    remove_bundle: Moves<BundleId>,
    /// Keyed by the new mask and enabled flag.
    mask_and_enabled: Moves<(Mask, bool)>,
    /// For the templates that were copied lately, the oldest first.
    pub(super) copy_plans: Vec<CopyPlan>,
}

impl Routes {
    pub(super) fn add_bundle(&mut self) {
        self.spawn.push(TableId::NOWHERE);
    }

    /// Forgets every table id, for when the tables get new ones.
    pub(super) fn forget_tables(&mut self) {
        *self = Self { spawn: vec![TableId::NOWHERE; self.spawn.len()], ..Self::default() };
    }
}

impl Store {
    /// The table of `shape`, made if need be.
    pub(crate) fn table_of(&mut self, shape: &Shape) -> TableId {
        if let Some(table) = self.tables.find(shape) {
            return table;
        }
        let columns = shape.types.iter().map(|&id| Column::new(id, self.component_type(id))).collect();
        let mut table = Table::new(columns, shape.mask, shape.enabled);
        self.interests.apply(&mut table, self.stamp);
        self.tables.add(table)
    }

    /// The table of `shape` with a column for each table type that `bundle` holds or requires.
    fn table_with(&mut self, mut shape: Shape, bundle: BundleId) -> TableId {
        for entry in &self.bundles[bundle].entries {
            if self.types.packed(entry.id).is_none() {
                shape.types.push(entry.id);
            }
        }
        shape.types.sort_unstable();
        shape.types.dedup();
        self.table_of(&shape)
    }

    /// The table that is `from` without the columns of `removed`.
    pub(super) fn table_without(&mut self, from: TableId, removed: &[ComponentId]) -> TableId {
        let mut shape = self.tables[from].shape();
        shape.types.retain(|id| !removed.contains(id));
        self.table_of(&shape)
    }

    /// Where `bundle` spawns, enabled and with every layer.
    #[inline]
    pub(super) fn spawn_table(&mut self, bundle: BundleId) -> TableId {
        match self.routes.spawn[bundle.index()] {
            TableId::NOWHERE => self.learn_spawn_table(bundle),
            table => table,
        }
    }

    #[cold]
    fn learn_spawn_table(&mut self, bundle: BundleId) -> TableId {
        let table = self.table_with(Shape { types: Vec::new(), mask: Mask::ALL, enabled: true }, bundle);
        self.routes.spawn[bundle.index()] = table;
        table
    }

    #[inline]
    pub(super) fn table_after_insert(&mut self, from: TableId, bundle: BundleId) -> TableId {
        match self.routes.insert.get(from, bundle) {
            Some(to) => to,
            None => self.learn_insert(from, bundle),
        }
    }

    #[cold]
    fn learn_insert(&mut self, from: TableId, bundle: BundleId) -> TableId {
        let to = self.table_with(self.tables[from].shape(), bundle);
        self.routes.insert.learn(from, bundle, to);
        to
    }

    #[inline]
    pub(super) fn table_after_remove(&mut self, from: TableId, id: ComponentId) -> TableId {
        match self.routes.remove.get(from, id) {
            Some(to) => to,
            None => self.learn_remove(from, id),
        }
    }

    #[cold]
    fn learn_remove(&mut self, from: TableId, id: ComponentId) -> TableId {
        let to = self.table_without(from, &[id]);
        self.routes.remove.learn(from, id, to);
        to
    }

    pub(super) fn table_after_remove_bundle(&mut self, from: TableId, bundle: BundleId) -> TableId {
        if let Some(to) = self.routes.remove_bundle.get(from, bundle) {
            return to;
        }
        let removed = self.bundles[bundle].written.clone();
        let to = self.table_without(from, &removed);
        self.routes.remove_bundle.learn(from, bundle, to);
        to
    }

    /// The table with the columns of `from`, and this mask and enabled flag.
    pub(super) fn table_with_mask_and_enabled(&mut self, from: TableId, mask: Mask, enabled: bool) -> TableId {
        if let Some(to) = self.routes.mask_and_enabled.get(from, (mask, enabled)) {
            return to;
        }
        let to = self.table_of(&Shape { mask, enabled, ..self.tables[from].shape() });
        self.routes.mask_and_enabled.learn(from, (mask, enabled), to);
        to
    }
}
