//! What the inspector needs beyond text: values as trees of fields, edits of those, and values in snapshots.

use super::Seen;
use crate::base::{Error, short};
use crate::state::registry::Kind;
use crate::state::{Registry, Snapshot, StateHasher};
use crate::world::World;
use heddle_storage::snapshot::{AnySlice, Values};
use heddle_storage::{ComponentType, Entity};

impl Seen<'_> {
    /// The value as plain data, if its type is saved and it is not too large.
    pub(crate) fn tree(&self) -> Option<rmpv::Value> {
        self.entry?.codec()?.tree(self.value)
    }

    pub(crate) fn is_saved(&self) -> bool {
        self.entry.is_some_and(|entry| entry.codec().is_some())
    }

    /// Whether it is a `State`, which must change by its exits and entries.
    pub(crate) fn is_state(&self) -> bool {
        self.entry.is_some_and(|entry| entry.outlasts_merges)
    }

    /// The entities that the value names.
    pub(crate) fn references(&self) -> Vec<Entity> {
        self.entry.and_then(|entry| entry.codec()?.entities_in(self.value)).unwrap_or_default()
    }

    /// The value that `edited`, a changed copy of its [tree](Self::tree), stands for.
    pub(crate) fn edited(&self, edited: &rmpv::Value) -> Result<Values, String> {
        let (Some(entry), Some(tree)) = (self.entry, self.tree()) else {
            return Err("its type is not saved".to_owned());
        };
        let read = entry.codec().expect("a type with a tree is saved").from_tree;
        let signs = |value: AnySlice<'_>| {
            (StateHasher::of(|hasher| entry.hash(value, hasher)), self.registry.text_of(None, value))
        };
        let copy = read(&tree)?;
        let (hash, text) = signs(copy.as_slice());
        let (own_hash, own_text) = signs(self.value);
        // Equal hash sets print in different orders, so only the lengths of the texts are compared.
        if hash != own_hash || text.map(|text| text.len()) != own_text.map(|text| text.len()) {
            return Err("the value has parts that are not saved, which an edit would lose".to_owned());
        }
        read(edited)
    }
}

impl Registry {
    /// The registered name of a component type, or else its Rust name.
    pub(crate) fn component_name(&self, ty: ComponentType) -> String {
        self.entries.get(&(Kind::Component, ty.id())).map_or_else(|| short(ty.name()), |entry| entry.name.clone())
    }

    /// The singletons of `world`, by name.
    pub(crate) fn singletons_of<'a>(&'a self, world: &'a World) -> Vec<Seen<'a>> {
        let singletons = world.store.singletons.values();
        let mut all = Vec::from_iter(singletons.map(|(rust_name, value)| self.see(Kind::Singleton, rust_name, value)));
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    /// The component of type `ty` that `entity` has.
    pub(crate) fn component_of<'a>(&'a self, world: &'a World, entity: Entity, ty: ComponentType) -> Option<Seen<'a>> {
        let (_, value) = world.store.values_of(entity).find(|(held, _)| *held == ty)?;
        Some(self.see(Kind::Component, ty.name(), value))
    }

    /// What `snapshot` holds under the registered `name`: a component of `owner`, or with no owner a singleton.
    pub(crate) fn in_snapshot<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        owner: Option<Entity>,
        name: &str,
    ) -> Option<Seen<'a>> {
        let kind = if owner.is_some() { Kind::Component } else { Kind::Singleton };
        let &(_, ty) = self.names.get(&(kind, name.to_owned()))?;
        let value = match owner {
            Some(entity) => snapshot.image.value_of(entity, ty)?,
            None => snapshot
                .records
                .singletons
                .iter()
                .map(Values::as_slice)
                .find(|value| value.item_type() == ty && !value.is_empty())?,
        };
        Some(self.see(kind, name, value))
    }

    /// Overwrites the component of `owner`, or with no owner the singleton, that has the type of `value`.
    pub(crate) fn overwrite(&self, world: &mut World, owner: Option<Entity>, value: &Values) -> Result<(), Error> {
        let Some(entity) = owner else {
            value.set_singleton(&mut world.store.singletons);
            return Ok(());
        };
        let entry = &self.entries[&(Kind::Component, value.as_slice().item_type())];
        entry.overwrite.expect("every component has one")(world, entity, value.as_slice())
    }
}

impl Snapshot {
    /// About how much memory it takes. What users' values own on the heap is not counted.
    pub(crate) fn bytes(&self) -> usize {
        let side = &self.records.side;
        let edges =
            side.edges.iter().map(|list| size_of_val(list.pairs()) + list.values().len() * list.values().item_size());
        size_of::<Self>()
            + self.image.bytes()
            + size_of_val(&side.names[..])
            + size_of_val(&side.links[..])
            + edges.sum::<usize>()
    }
}
