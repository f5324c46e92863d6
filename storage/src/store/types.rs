//! The component types and bundles that a store has met, and the cached moves between its tables.

use super::{Refusal, Store};
use crate::table::{Column, PackedSet, Shape, Table};
use crate::{Bundle, Component, ComponentId, ComponentType, Mask, TableId};
use rustc_hash::FxHashMap;
use std::any::TypeId;
use std::hash::Hash;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct BundleId(u32);

pub(crate) struct TypeRecord {
    pub(crate) ty: ComponentType,
    pub(crate) packed: Option<Box<PackedSet>>,
}

pub(crate) struct BundleRecord {
    /// In the order of [`Bundle::types`].
    pub(crate) written: Box<[ComponentId]>,
    pub(crate) by_name: Box<[ComponentId]>,
    /// Where the bundle spawns; [`TableId::NOWHERE`] until known.
    pub(crate) table: TableId,
}

/// The table that a change `K` takes each table's rows to.
struct Moves<K> {
    known: FxHashMap<(TableId, K), TableId>,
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
        self.known.get(&key).copied().inspect(|&to| self.last = Some((key, to)))
    }

    fn learn(&mut self, from: TableId, change: K, to: TableId) {
        self.known.insert((from, change), to);
    }
}

#[derive(Default)]
pub(crate) struct Types {
    ids: FxHashMap<TypeId, ComponentId>,
    pub(crate) records: Vec<TypeRecord>,
    pub(crate) packed_ids: Vec<ComponentId>,
    bundle_ids: FxHashMap<TypeId, BundleId>,
    bundles: Vec<BundleRecord>,
    /// Like operations come in runs, and a comparison is cheaper than a lookup.
    last_type: Option<(TypeId, ComponentId)>,
    last_bundle: Option<(TypeId, BundleId)>,
    after_insert: Moves<BundleId>,
    after_remove: Moves<ComponentId>,
    /// Keyed by the new mask and enabled flag.
    after_restand: Moves<(Mask, bool)>,
}

impl Types {
    #[inline]
    pub(crate) fn id(&self, ty: TypeId) -> ComponentId {
        self.ids.get(&ty).copied().unwrap_or(ComponentId::UNKNOWN)
    }

    #[inline]
    pub(crate) fn id_of<T: Component>(&self) -> ComponentId {
        self.id(TypeId::of::<T>())
    }

    /// As [`Self::id_of`], but faster for the type that was asked for last.
    #[inline]
    pub(crate) fn recall<T: Component>(&mut self) -> ComponentId {
        match self.last_type {
            Some((ty, id)) if ty == TypeId::of::<T>() => id,
            _ => self.remember(TypeId::of::<T>()),
        }
    }

    fn remember(&mut self, ty: TypeId) -> ComponentId {
        let id = self.id(ty);
        self.last_type = (id != ComponentId::UNKNOWN).then_some((ty, id));
        id
    }

    #[inline]
    pub(crate) fn bundle(&self, id: BundleId) -> &BundleRecord {
        &self.bundles[id.0 as usize]
    }

    #[inline]
    pub(crate) fn packed(&self, id: ComponentId) -> Option<&PackedSet> {
        self.records.get(id.index())?.packed.as_deref()
    }

    #[inline]
    pub(crate) fn packed_mut(&mut self, id: ComponentId) -> Option<&mut PackedSet> {
        self.records.get_mut(id.index())?.packed.as_deref_mut()
    }

    #[inline]
    pub(crate) fn packed_sets(&self) -> impl Iterator<Item = &PackedSet> {
        self.packed_ids.iter().filter_map(|&id| self.packed(id))
    }

    pub(crate) fn packed_sets_mut(&mut self) -> impl Iterator<Item = &mut PackedSet> {
        self.records.iter_mut().filter_map(|record| record.packed.as_deref_mut())
    }

    /// Drops every cached table id.
    pub(crate) fn forget_tables(&mut self) {
        self.bundles.iter_mut().for_each(|bundle| bundle.table = TableId::NOWHERE);
        (self.after_insert, self.after_remove, self.after_restand) = Default::default();
    }
}

impl Store {
    /// The id of `ty`, given now if it has none.
    pub fn register(&mut self, ty: ComponentType) -> ComponentId {
        if let Some(&id) = self.types.ids.get(&ty.id()) {
            return id;
        }
        let id = ComponentId(self.types.records.len() as u32);
        let mut packed = ty.storage().is_packed().then(|| Box::new(PackedSet::new(Column::new(id, ty))));
        if let Some(set) = &mut packed {
            self.interests.apply(&mut set.table, self.tick);
            self.types.packed_ids.push(id);
        }
        self.types.ids.insert(ty.id(), id);
        self.types.records.push(TypeRecord { ty, packed });
        id
    }

    /// The id of `ty`, if it has one.
    pub fn component_id(&self, ty: ComponentType) -> Option<ComponentId> {
        self.types.ids.get(&ty.id()).copied()
    }

    /// The type that has the id `id`.
    pub fn component_type(&self, id: ComponentId) -> ComponentType {
        self.types.records[id.index()].ty
    }

    /// Every type met so far, in name order.
    pub fn component_types(&self) -> Vec<ComponentType> {
        let mut types: Vec<_> = self.types.records.iter().map(|record| record.ty).collect();
        types.sort_by_key(|ty| ty.name());
        types
    }

    #[inline]
    pub(super) fn bundle<B: Bundle>(&mut self) -> Result<BundleId, Refusal> {
        match self.types.last_bundle {
            Some((ty, id)) if ty == TypeId::of::<B>() => Ok(id),
            _ => self.find_bundle(TypeId::of::<B>(), |types| B::types(&mut |ty| types.push(ty))),
        }
    }

    fn find_bundle(&mut self, bundle: TypeId, list: fn(&mut Vec<ComponentType>)) -> Result<BundleId, Refusal> {
        let id = match self.types.bundle_ids.get(&bundle) {
            Some(&id) => id,
            None => self.register_bundle(bundle, list)?,
        };
        self.types.last_bundle = Some((bundle, id));
        Ok(id)
    }

    #[cold]
    fn register_bundle(&mut self, bundle: TypeId, list: fn(&mut Vec<ComponentType>)) -> Result<BundleId, Refusal> {
        let mut types = Vec::new();
        list(&mut types);
        if let Some(twice) = (0..types.len()).find(|&index| types[..index].contains(&types[index])) {
            return Err(Refusal::DuplicateType(types[twice]));
        }
        let written: Box<[_]> = types.into_iter().map(|ty| self.register(ty)).collect();
        let mut by_name = written.clone();
        by_name.sort_by_key(|&id| self.component_type(id).name());
        let id = BundleId(self.types.bundles.len() as u32);
        self.types.bundles.push(BundleRecord { written, by_name, table: TableId::NOWHERE });
        self.types.bundle_ids.insert(bundle, id);
        Ok(id)
    }

    /// The table of `shape`, made if need be.
    pub(crate) fn table_of(&mut self, shape: &Shape) -> TableId {
        self.tables.find(shape).unwrap_or_else(|| {
            let columns = shape.types.iter().map(|&id| Column::new(id, self.component_type(id))).collect();
            let mut table = Table::new(columns, shape.mask, shape.enabled);
            self.interests.apply(&mut table, self.tick);
            self.tables.add(table)
        })
    }

    fn table_with(&mut self, mut shape: Shape, bundle: BundleId) -> TableId {
        shape.types.extend(self.types.bundle(bundle).written.iter().filter(|&&id| self.types.packed(id).is_none()));
        shape.types.sort_unstable();
        shape.types.dedup();
        self.table_of(&shape)
    }

    #[inline]
    pub(super) fn spawn_table(&mut self, bundle: BundleId) -> TableId {
        match self.types.bundle(bundle).table {
            TableId::NOWHERE => self.learn_spawn_table(bundle),
            table => table,
        }
    }

    #[cold]
    fn learn_spawn_table(&mut self, bundle: BundleId) -> TableId {
        let table = self.table_with(Shape { types: Vec::new(), mask: Mask::ALL, enabled: true }, bundle);
        self.types.bundles[bundle.0 as usize].table = table;
        table
    }

    #[inline]
    pub(super) fn table_after_insert(&mut self, from: TableId, bundle: BundleId) -> TableId {
        match self.types.after_insert.get(from, bundle) {
            Some(to) => to,
            None => self.learn_insert(from, bundle),
        }
    }

    #[cold]
    fn learn_insert(&mut self, from: TableId, bundle: BundleId) -> TableId {
        let to = self.table_with(self.tables[from].shape(), bundle);
        self.types.after_insert.learn(from, bundle, to);
        to
    }

    #[inline]
    pub(super) fn table_after_remove(&mut self, from: TableId, id: ComponentId) -> TableId {
        match self.types.after_remove.get(from, id) {
            Some(to) => to,
            None => self.learn_remove(from, id),
        }
    }

    #[cold]
    fn learn_remove(&mut self, from: TableId, id: ComponentId) -> TableId {
        let mut shape = self.tables[from].shape();
        shape.types.retain(|&other| other != id);
        let to = self.table_of(&shape);
        self.types.after_remove.learn(from, id, to);
        to
    }

    pub(super) fn table_after_restand(&mut self, from: TableId, mask: Mask, enabled: bool) -> TableId {
        if let Some(to) = self.types.after_restand.get(from, (mask, enabled)) {
            return to;
        }
        let to = self.table_of(&Shape { mask, enabled, ..self.tables[from].shape() });
        self.types.after_restand.learn(from, (mask, enabled), to);
        to
    }
}
