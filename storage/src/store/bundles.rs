//! What a store knows of each bundle type that it has met.

use super::{Refusal, Store};
use crate::component::FlatBundle;
use crate::short_sort::sort_short;
use crate::{ComponentId, ComponentType, Requirement};
use rustc_hash::FxHashMap;
use std::any::TypeId;
use std::ops::Index;

/// A bundle type's number in one store.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct BundleId(u32);

impl BundleId {
    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A type that an entity has once a bundle is inserted.
#[derive(Clone, Copy)]
pub(super) struct BundleEntry {
    pub(super) id: ComponentId,
    /// `None` if the bundle holds the value. Otherwise the type is only required, and this makes it where it is missing.
    pub(super) default: Option<Requirement>,
}

pub(super) struct BundleRecord {
    /// The types that the bundle holds, in the order of [`FlatBundle::visit_types`].
    pub(super) written: Box<[ComponentId]>,
    /// Those and the types that they require, in name order, which is the order of hooks and notes.
    pub(super) entries: Box<[BundleEntry]>,
    /// Whether a type that is only required has a create hook, or is packed and so may be observed on its own.
    pub(super) has_eventful_defaults: bool,
}

#[derive(Default)]
pub(super) struct Bundles {
    ids: FxHashMap<TypeId, BundleId>,
    records: Vec<BundleRecord>,
    /// Like operations come in runs, and a comparison is cheaper than a lookup.
    last: Option<(TypeId, BundleId)>,
}

impl Index<BundleId> for Bundles {
    type Output = BundleRecord;

    #[inline]
    fn index(&self, id: BundleId) -> &BundleRecord {
        &self.records[id.index()]
    }
}

/// Adds the types of one bundle to a list. It is a plain function so that the code that calls it is compiled once.
type ListTypes = fn(&mut Vec<ComponentType>);

impl Store {
    /// The id of `B`, given now if it has none. A bundle that holds a type twice is refused.
    #[inline]
    pub(super) fn bundle_id<B: FlatBundle>(&mut self) -> Result<BundleId, Refusal> {
        match self.bundles.last {
            Some((ty, id)) if ty == TypeId::of::<B>() => Ok(id),
            _ => self.find_bundle(TypeId::of::<B>(), |types| B::visit_types(&mut |ty| types.push(ty))),
        }
    }

    fn find_bundle(&mut self, bundle: TypeId, list: ListTypes) -> Result<BundleId, Refusal> {
        let id = match self.bundles.ids.get(&bundle) {
            Some(&id) => id,
            None => self.register_bundle(bundle, list)?,
        };
        self.bundles.last = Some((bundle, id));
        Ok(id)
    }

    #[cold]
    fn register_bundle(&mut self, bundle: TypeId, list: ListTypes) -> Result<BundleId, Refusal> {
        let mut types = Vec::new();
        list(&mut types);
        for (index, ty) in types.iter().enumerate() {
            if types[..index].contains(ty) {
                return Err(Refusal::DuplicateType(*ty));
            }
        }

        let written: Box<[_]> = types.iter().map(|&ty| self.register(ty)).collect();
        let mut entries: Vec<_> = written.iter().map(|&id| BundleEntry { id, default: None }).collect();
        let mut has_eventful_defaults = false;
        for requirement in Requirement::missing_from(&types) {
            let ty = requirement.component_type();
            has_eventful_defaults |= ty.on_create().is_some() || ty.storage().is_packed();
            entries.push(BundleEntry { id: self.register(ty), default: Some(requirement) });
        }
        sort_short(&mut entries, |entry| self.component_type(entry.id).name());

        let id = BundleId(self.bundles.records.len() as u32);
        self.bundles.records.push(BundleRecord { written, entries: entries.into(), has_eventful_defaults });
        self.bundles.ids.insert(bundle, id);
        self.routes.add_bundle();
        Ok(id)
    }
}
