//! Prefabs: trees of entities that are kept outside any world, and copied into one.
//!
//! A prefab is a storage [`Template`] with what lies beside tables: parent links, edges, and the names of its parts.
//! There are three ways to one (a builder, a live tree and JSON), and all go through [`PrefabBuilder`]. Cloning a tree
//! is capturing it and instantiating the result.

mod builder;
mod capture;
mod command;
mod instantiate;
#[cfg(feature = "serde")]
mod json;
mod references;

pub use builder::PrefabBuilder;
pub use command::DeferredInstance;
pub use instantiate::Instance;

use super::copying::RelationType;
use heddle_storage::Entity;
use heddle_storage::template::{Prototype, Template, row_of};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// A tree of entities with their components and edges, from which any world can [make copies](crate::World::instantiate).
///
/// Its entities are its *parts*. They are in no world, so no query sees them and no hook runs for them. A prefab never
/// changes, and a clone of it shares its memory. Make one with a [`PrefabBuilder`], with [`capture`](Self::capture), or
/// with `from_json`.
///
/// ```
/// use heddle_ecs::PrefabBuilder;
/// use heddle_ecs::prelude::*;
///
/// #[derive(Component, Clone)]
/// struct Hp(u32);
/// #[derive(Component, Clone)]
/// struct Armed { turret: Entity }
///
/// let mut registry = Registry::new();
/// registry.add::<Hp>();
/// registry.add::<Armed>();
///
/// let mut tank = PrefabBuilder::new(&registry, Hp(100))?;
/// let turret = tank.add_child(tank.root(), "turret", Hp(30))?;
/// tank.insert(tank.root(), Armed { turret })?;
/// let tank = tank.build()?;
///
/// let mut world = World::new();
/// let veteran = world.instantiate(&tank, Hp(150))?;
/// assert_eq!(world.get::<Hp>(veteran.root())?.0, 150);
/// assert_eq!(Some(world.get::<Armed>(veteran.root())?.turret), veteran.part("turret"));
/// # Ok::<(), heddle_ecs::StateError>(())
/// ```
#[derive(Clone)]
pub struct Prefab(Arc<PrefabData>);

/// Parts are numbered in the order in which their copies are spawned. The root is 0.
struct PrefabData {
    template: Template,
    structure: Structure,
    /// The number of each entity that the prefab was captured from.
    originals: FxHashMap<Entity, usize>,
}

/// What a prefab holds besides components.
#[derive(Clone, Default)]
struct Structure {
    /// The parent of each part after the root. A parent comes before its children, and siblings in their order.
    parents: Vec<usize>,
    /// Those of one relation are in the order they were made.
    edges: Vec<Edge>,
    names: BTreeMap<String, usize>,
}

/// An edge that comes from a part.
#[derive(Clone)]
struct Edge {
    relation: RelationType,
    source: usize,
    target: EdgeTarget,
    data: Prototype,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum EdgeTarget {
    Part(usize),
    Outside(Entity),
}

impl Prefab {
    /// How many entities each instance has.
    pub fn part_count(&self) -> usize {
        self.0.template.rows().len()
    }

    fn part_named(&self, name: &str) -> Option<usize> {
        self.0.structure.names.get(name).copied()
    }

    /// The number of `part`, which is a builder's handle or an entity that was captured.
    fn part_for(&self, part: Entity) -> Option<usize> {
        row_of(part, self.part_count()).or_else(|| self.0.originals.get(&part).copied())
    }
}

impl fmt::Debug for Prefab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.0.structure.names.keys().collect();
        f.debug_struct("Prefab").field("parts", &self.part_count()).field("names", &names).finish_non_exhaustive()
    }
}
