//! Makes a prefab, or a clone, of a live tree.

use super::{Prefab, PrefabBuilder};
use crate::state::copying::RowOf;
use crate::state::registry::{Kind, Purpose};
use crate::state::{Registry, StateError};
use crate::world::{EntityMut, World};
use heddle_storage::snapshot::AnySlice;
use heddle_storage::template::TemplateRow;
use heddle_storage::{Direction, Entity};
use rustc_hash::FxHashMap;

impl Prefab {
    /// A prefab of `root` and everything below it, as they are now: their components, masks, enabled flags and links,
    /// and the edges that come from them. Their names become the names of the parts.
    ///
    /// In each instance, a reference or an edge to one of these entities goes to its copy, and one to any other entity
    /// stays. Types that the registry [leaves out](Registry::leave_out) are not copied. Neither is an edge to an
    /// outsider in a symmetric relation with one target, since the outsider has no room for a second.
    pub fn capture(world: &World, registry: &Registry, root: Entity) -> Result<Self, StateError> {
        world.check_alive(root)?;
        let tree: Vec<_> = std::iter::once(root).chain(world.descendants(root)).collect();
        let numbers: FxHashMap<_, _> = tree.iter().copied().zip(0..).collect();
        let row_of = |entity| numbers.get(&entity).copied();

        let mut builder = PrefabBuilder::empty(registry);
        for (part, &entity) in tree.iter().enumerate() {
            let row = capture_row(world, registry, entity, &row_of)?;
            match world.parent(entity).and_then(row_of) {
                Some(parent) => _ = builder.push_part(parent, row),
                None => *builder.row_mut(part) = row,
            }
            if let Some(name) = world.name(entity) {
                builder.name_part(part, name)?;
            }
        }
        capture_edges(world, registry, &tree, &row_of, &mut builder)?;
        Ok(builder.finish(numbers))
    }
}

fn capture_row(
    world: &World,
    registry: &Registry,
    entity: Entity,
    row_of: RowOf<'_>,
) -> Result<TemplateRow, StateError> {
    let mut row = TemplateRow::default();
    row.mask = world.mask(entity)?;
    row.enabled = world.is_enabled(entity);
    // Packed types come in the order of their first use, which must not decide whose error or default wins.
    let mut values: Vec<_> = world.store.values_of(entity).collect();
    values.sort_by_key(|(ty, _)| ty.name());
    for (ty, value) in values {
        if let Some(entry) = registry.find_component(ty, Purpose::Copy)? {
            row.insert(ty, entry.prototype(value, row_of)?);
        }
    }
    Ok(row)
}

fn capture_edges(
    world: &World,
    registry: &Registry,
    tree: &[Entity],
    row_of: RowOf<'_>,
    builder: &mut PrefabBuilder<'_>,
) -> Result<(), StateError> {
    for (ty, table) in world.side.relations.iter() {
        let leaving = tree.iter().flat_map(|&entity| table.graph().adjacent(entity, Direction::Outgoing));
        let mut edges: Vec<_> = leaving.map(|(edge, _)| edge).collect();
        if edges.is_empty() {
            continue;
        }
        let Some(entry) = registry.find((Kind::Relation, ty), table.name(), Purpose::Copy)? else { continue };
        // This is the order of making. A symmetric edge within the tree was found from both its ends.
        edges.sort_unstable();
        edges.dedup();
        for edge in edges {
            let (first, second) = table.graph().pair(edge);
            // A symmetric edge may have been made from the outsider's end.
            let (source, target) = if row_of(first).is_some() { (first, second) } else { (second, first) };
            if entry.relation_type().is_exclusive && row_of(target).is_none() {
                continue;
            }
            let source = row_of(source).expect("the edge was found from an entity of the tree");
            builder.add_edge(entry, (source, target), AnySlice::one(table.value(edge)), row_of)?;
        }
    }
    Ok(())
}

impl World {
    /// Copies `root` and everything below it, as [`Prefab::capture`] and [`instantiate`](Self::instantiate) would, and
    /// returns the copy of `root`. That becomes the last child of the parent of `root`, if there is one.
    ///
    /// The copies have no names, and their [`descendants`](Self::descendants) come in the order of the originals. If a
    /// type is not registered or its `Clone` panics, the error names it, and nothing is spawned.
    pub fn clone_tree(&mut self, registry: &Registry, root: Entity) -> Result<Entity, StateError> {
        let prefab = Prefab::capture(self, registry, root)?;
        let copy = self.instantiate_unsettled(&prefab, (), self.parent(root))?.root();
        self.settle()?;
        Ok(copy)
    }
}

impl EntityMut<'_> {
    /// See [`World::clone_tree`]. It returns the copy of this entity.
    pub fn clone_tree(&mut self, registry: &Registry) -> Result<Entity, StateError> {
        let root = self.id();
        self.world_mut().clone_tree(registry, root)
    }
}
