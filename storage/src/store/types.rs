//! The component types that a store has met, and the values of the packed ones.

use super::Store;
use crate::short_sort::sort_short;
use crate::table::{Column, PackedSet};
use crate::{Component, ComponentId, ComponentType};
use rustc_hash::FxHashMap;
use std::any::TypeId;

struct TypeRecord {
    ty: ComponentType,
    packed: Option<Box<PackedSet>>,
    /// The types that list this one in their `REQUIRES`, in name order.
    required_by: Vec<ComponentId>,
}

#[derive(Default)]
pub(crate) struct Types {
    ids: FxHashMap<TypeId, ComponentId>,
    /// By component id.
    records: Vec<TypeRecord>,
    packed_ids: Vec<ComponentId>,
    /// Like operations come in runs, and a comparison is cheaper than a lookup.
    last: Option<(TypeId, ComponentId)>,
    any_required: bool,
}

impl Types {
    /// The id of `ty`, or [`ComponentId::UNKNOWN`].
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
    pub(crate) fn cached_id_of<T: Component>(&mut self) -> ComponentId {
        match self.last {
            Some((ty, id)) if ty == TypeId::of::<T>() => id,
            _ => self.cache_id(TypeId::of::<T>()),
        }
    }

    fn cache_id(&mut self, ty: TypeId) -> ComponentId {
        let id = self.id(ty);
        // An unknown type may get an id later, so that answer must not be kept.
        if id != ComponentId::UNKNOWN {
            self.last = Some((ty, id));
        }
        id
    }

    /// Whether any type requires another. If not, no removal need be checked.
    #[inline]
    pub(super) fn any_required(&self) -> bool {
        self.any_required
    }

    /// The types that directly require `id`, in name order.
    #[inline]
    pub(super) fn required_by(&self, id: ComponentId) -> &[ComponentId] {
        self.records.get(id.index()).map_or(&[], |record| &record.required_by)
    }

    /// The values of `id`, if it is a packed type.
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

    fn add_requirement(&mut self, required: ComponentId, by: ComponentId) {
        let mut required_by = std::mem::take(&mut self.records[required.index()].required_by);
        required_by.push(by);
        sort_short(&mut required_by, |id| self.records[id.index()].ty.name());
        self.records[required.index()].required_by = required_by;
        self.any_required = true;
    }
}

impl Store {
    /// The id of `ty`, given now if it has none. The types that it requires get theirs too.
    pub fn register(&mut self, ty: ComponentType) -> ComponentId {
        if let Some(id) = self.component_id(ty) {
            return id;
        }
        let id = ComponentId(self.types.records.len() as u32);
        let mut packed = None;
        if ty.storage().is_packed() {
            let mut set = Box::new(PackedSet::new(Column::new(id, ty)));
            self.interests.apply(&mut set.table, self.stamp);
            self.types.packed_ids.push(id);
            packed = Some(set);
        }
        self.types.ids.insert(ty.id(), id);
        self.types.records.push(TypeRecord { ty, packed, required_by: Vec::new() });

        // The type has its id by now, so a cycle of requirements ends here.
        for requirement in ty.requirements() {
            let required = self.register(requirement.component_type());
            self.types.add_requirement(required, id);
        }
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
        sort_short(&mut types, |ty| ty.name());
        types
    }
}
